/* Level `full`: a private view of the file system, which enforces what Landlock cannot express. */
#include "shim.h"

#include <dirent.h>
#include <sched.h>
#include <search.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

enum { TREE_CLONE = 1, RECURSIVE = 0x8000, FROM_FD = 0x04, ONTO_FD = 0x40, READ_ONLY = 0x01, NO_DEVICES = 0x04 };

static void write_file(const char *path, const char *text) {
  int fd = must(open(path, O_WRONLY | O_CLOEXEC), path);
  must(write(fd, text, strlen(text)), path);
  close(fd);
}

static void map_to_itself(const char *path, unsigned id) {
  char line[32];
  snprintf(line, sizeof line, "%u %u 1", id, id);
  write_file(path, line);
}

static void unshare_as_oneself(int kinds) {
  unsigned user = geteuid(), group = getegid();
  /* Root needs no user namespace, and in one it would not see the real owners of files. */
  if (user == 0 && unshare(kinds) == 0) return;
  must(unshare(CLONE_NEWUSER | kinds), "unshare");
  write_file("/proc/self/setgroups", "deny");
  map_to_itself("/proc/self/uid_map", user);
  map_to_itself("/proc/self/gid_map", group);
}

void enter_namespaces(const struct policy *policy) {
  unshare_as_oneself(CLONE_NEWNS | (has_own_pids(policy) ? CLONE_NEWPID : 0));
  must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), "making mounts private");
  /* A command may have terminals of its own, and never sees the user's. */
  if (policy->scope == SCOPE_WORKSPACE)
    must(mount("devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=666"), "/dev/pts");
}

static int copy_of(int fd, const char *path) {
  return must(syscall(NR_OPEN_TREE, fd, "", TREE_CLONE | O_CLOEXEC | AT_EMPTY_PATH | RECURSIVE), path);
}

static void set_attributes(int tree, uint64_t attributes, int flags, const char *path) {
  struct { uint64_t set, clear, propagation, user_namespace; } change = {.set = attributes};
  must(syscall(NR_MOUNT_SETATTR, tree, "", AT_EMPTY_PATH | flags, &change, sizeof change), path);
}

static int restricted(int tree, uint64_t attributes, const char *path) {
  set_attributes(tree, attributes, RECURSIVE, path);
  return tree;
}

static void attach(int tree, int place, const char *path) {
  must(syscall(NR_MOVE_MOUNT, tree, "", place, "", FROM_FD | ONTO_FD), path);
  close(tree);
}

/* Opening a covered path fails, so that it cannot pass for an empty one. */
static void cover(int place, const char *path) {
  struct stat about;
  must(fstat(place, &about), path);
  if (S_ISDIR(about.st_mode)) {
    must(mount("hidden", path, "tmpfs", MS_RDONLY, "mode=000"), path);
  } else {
    int null = open_real("/dev/null");
    attach(restricted(copy_of(null, path), READ_ONLY | NO_DEVICES, path), place, path);
    close(null);
  }
}

/* What does not exist is skipped: creating a mount point would leave files behind. */
static void apply(const struct rule *rule, int writable_copy) {
  const char *path = rule->path;
  if (rule->kind > RULE_FRESH && rule->kind != RULE_PARENT) return;
  int place = open_real(path);
  if (place < 0) return;
  if (writable_copy >= 0) attach(writable_copy, place, path);
  if (rule->kind == RULE_PIN) attach(copy_of(place, path), place, path);
  if (rule->kind == RULE_PROTECT) attach(restricted(copy_of(place, path), READ_ONLY, path), place, path);
  if (rule->kind == RULE_HIDE || rule->kind == RULE_COVER) cover(place, path);
  if (rule->kind == RULE_FRESH) must(mount("fresh", path, "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777"), path);
  close(place);
}

/* An entry with this mode is only a mount point for one of the user's entries. */
enum { MOUNT_POINT_MODE = S_ISVTX };

/* The private /tmp, seen without the mounts on it. */
static int private_tmp = -1;
static bool is_tmp_writable;

bool writes_private_tmp(void) { return is_tmp_writable; }

static mode_t mount_point_type(int folder, const char *name) {
  struct stat about;
  bool is_one = !fstatat(folder, name, &about, AT_SYMLINK_NOFOLLOW) && (about.st_mode & 07777) == MOUNT_POINT_MODE;
  return is_one ? about.st_mode & S_IFMT : 0;
}

bool is_persons_in_tmp(const char *path) {
  const char *rest = below(path, "/tmp");
  if (!rest) return false;
  char name[NAME_MAX + 1];
  snprintf(name, sizeof name, "%.*s", (int)strcspn(rest, "/"), rest);
  return mount_point_type(private_tmp, name);
}

static mode_t needed_type(int folder, const char *name) {
  struct stat about;
  if (!strcmp(name, ".") || !strcmp(name, "..") || fstatat(folder, name, &about, AT_SYMLINK_NOFOLLOW)) return 0;
  return S_ISDIR(about.st_mode) ? S_IFDIR : S_IFREG;
}

static DIR *list(int folder) { return fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)); }

static bool mount_entry(int from, int into, const char *name) {
  int tree = syscall(NR_OPEN_TREE, from, name, TREE_CLONE | O_CLOEXEC | AT_SYMLINK_NOFOLLOW | RECURSIVE);
  bool is_mounted = syscall(NR_MOVE_MOUNT, tree, "", into, name, FROM_FD) == 0;
  close(tree);
  return is_mounted;
}

/*
 * Mounts each entry of one folder in another, on the mount points that the last command left where they still fit.
 * Other programs change that folder, so an entry that fails is skipped.
 */
static void mount_entries(int from, int into) {
  DIR *present = list(from);
  size_t mounted = 0, found = 0;
  for (struct dirent *entry; present && (entry = readdir(present));) {
    const char *name = entry->d_name;
    mode_t old = mount_point_type(into, name);
    if (old && mount_entry(from, into, name) && ++mounted) continue;
    if (old) unlinkat(into, name, old == S_IFDIR ? AT_REMOVEDIR : 0);
    mode_t type = needed_type(from, name);
    if (type == S_IFDIR) mkdirat(into, name, MOUNT_POINT_MODE);
    if (type == S_IFREG) mknodat(into, name, S_IFREG | MOUNT_POINT_MODE, 0);
    if (type && mount_point_type(into, name)) mounted += mount_entry(from, into, name);
  }
  if (present) closedir(present);

  /* Whatever is still seen as a mount point has nothing on it. */
  DIR *all = list(into);
  while (all && readdir(all)) found++;
  if (all) rewinddir(all);
  for (struct dirent *entry; found > mounted + 2 && (entry = readdir(all));) {
    mode_t type = mount_point_type(into, entry->d_name);
    if (type && !needed_type(from, entry->d_name)) unlinkat(into, entry->d_name, type == S_IFDIR ? AT_REMOVEDIR : 0);
  }
  if (all) closedir(all);
}

/*
 * Landlock lets a command read all that is under its private /tmp. So the folder around a hidden path there keeps the
 * entries that it has now, and a file that the user makes or replaces later does not show through.
 */
static void freeze(int folder, const char *path) {
  struct statfs system;
  struct stat about;
  if (fstatfs(folder, &system) || fstat(folder, &about)) return;
  if (!S_ISDIR(about.st_mode) || !(about.st_mode & 0111) || !(system.f_flags & ST_RDONLY)) return;
  must(mount("frozen", path, "tmpfs", MS_NOSUID | MS_NODEV, "mode=555"), path);
  int frozen = must(open_real(path), path);
  mount_entries(folder, frozen);
  set_attributes(frozen, READ_ONLY, 0, path);
  close(frozen);
}

/* Most hidden paths share a few folders, and each is tried once. */
static void freeze_folders(const struct policy *policy) {
  void *tried = NULL;
  EACH_RULE(rule, policy) {
    char *path = rule->kind == RULE_HIDE && below(rule->path, "/tmp") ? strdup(rule->path) : NULL;
    for (int folder = -1; path && folder < 0;) {
      path = strndup(path, strrchr(path, '/') - path);
      char **known = below(path, "/tmp") ? tsearch(path, &tried, (int (*)(const void *, const void *))strcmp) : NULL;
      if (!known || *known != path) break;
      if ((folder = open_real(path)) >= 0) freeze(folder, path), close(folder);
    }
  }
}

/* The user's entries are read-only by now. With an overlay instead, a write to one of them would seem to work. */
static void mount_private_tmp(const struct policy *policy, int copy) {
  int shared = must(open_real("/tmp"), "/tmp");
  if (is_tmp_writable) freeze_folders(policy);
  int own = must(dup(copy), "/tmp");
  attach(copy, shared, "/tmp");
  mount_entries(shared, own);
  if (!is_tmp_writable) set_attributes(own, READ_ONLY, 0, "/tmp");
  close(own);
  close(shared);
}

void arrange_mounts(const struct policy *policy) {
  /* Copied before everything is made read-only, and put back after. */
  int writable[policy->rule_count + 1], tmp_copy = -1;
  EACH_RULE(rule, policy) {
    bool is_writable = rule->kind == RULE_WRITE || rule->kind == RULE_PARENT || rule->kind == RULE_TMP;
    int place = is_writable ? open_real(rule->path) : -1;
    int copy = writable[rule - policy->rules] = place < 0 ? -1 : copy_of(place, rule->path);
    if (rule->kind == RULE_TMP) private_tmp = place, tmp_copy = copy;
    else if (place >= 0) close(place);
  }
  bool has_private_tmp = tmp_copy >= 0 && open_real("/tmp") >= 0;
  is_tmp_writable = has_private_tmp && policy->scope == SCOPE_WORKSPACE;
  if (is_tmp_writable) begin_landlock(policy);
  if (policy->scope != SCOPE_OUTSIDE) {
    close(restricted(open_real("/"), READ_ONLY, "/"));
    must(mount("proc", "/proc", "proc", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL), "/proc");
  }
  EACH_RULE(rule, policy) apply(rule, writable[rule - policy->rules]);
  if (has_private_tmp) mount_private_tmp(policy, tmp_copy);
}

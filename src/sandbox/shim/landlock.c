/* Landlock: what a command may read, write and connect to. It needs no privilege, so both levels use it. */
#include "shim.h"

#include <dirent.h>
#include <pthread.h>

/* From the kernel's landlock.h, which on the machine that builds may be older than the kernel that runs. */
enum {
  WRITE_FILE = 1 << 1,
  READ_FILE = 1 << 2,
  REMOVE = 1 << 4 | 1 << 5,
  MAKE_DEVICE = 1 << 6 | 1 << 11,
  MAKE_SOCKET = 1 << 9,
  MAKE = 1 << 7 | 1 << 8 | MAKE_SOCKET | 1 << 10 | 1 << 12,
  REFER = 1 << 13,
  TRUNCATE = 1 << 14,
  IOCTL_DEVICE = 1 << 15,
  RESOLVE_UNIX = 1 << 16,

  USE_FILE = READ_FILE | WRITE_FILE | TRUNCATE | IOCTL_DEVICE,
  CHANGE_FOLDER = REMOVE | MAKE | REFER,
};
enum { SCOPE_ABSTRACT_SOCKETS = 1 << 0, SCOPE_SIGNALS = 1 << 1 };

/* The rest of /dev is closed even to reading: a disk would give away hidden files, and a terminal what is typed. */
static const char *const DEVICES[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"};
static const char *const TERMINALS[] = {"/dev/ptmx", "/dev/pts"};

struct ruleset {
  int fd;
  uint64_t handled;
  const struct policy *policy;
};

int landlock_abi(void) {
  enum { VERSION = 1 };
  int abi = syscall(NR_LANDLOCK_CREATE_RULESET, NULL, 0, VERSION);
  return abi < 0 ? 0 : abi;
}

static void allow(const struct ruleset *ruleset, int fd, uint64_t rights, const char *path) {
  enum { PATH_BENEATH = 1 };
  struct __attribute__((packed)) { uint64_t rights; int32_t fd; } rule = {rights & ruleset->handled, fd};
  if (rule.rights == 0) return;
  /* EBADFD is for the kernel's internal files, such as a mounted namespace, which Landlock does not govern. */
  if (syscall(NR_LANDLOCK_ADD_RULE, ruleset->fd, PATH_BENEATH, &rule, 0) < 0 && errno != EBADFD) must(-1, path);
}

static void allow_path(const struct ruleset *ruleset, const char *path, uint64_t rights) {
  int fd = open_real(path);
  if (fd < 0) return;
  struct stat about;
  must(fstat(fd, &about), path);
  allow(ruleset, fd, S_ISDIR(about.st_mode) ? rights : rights & ~CHANGE_FOLDER, path);
  close(fd);
}

/* Whether a second thread adds the rules for reading. */
static bool is_walking;

/* The hidden paths under one folder, relative to it. */
struct hidden {
  const char **paths;
  size_t count;
};

static void allow_reading_in(const struct ruleset *ruleset, int fd, const char *folder, struct hidden hidden);

static void allow_reading(const struct ruleset *ruleset, int folder_fd, const char *folder, const char *name,
                          struct hidden hidden) {
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX || !strcmp(path, "/dev")) return;
  /* A private /tmp gets a rule of its own, and /proc gets one once it is mounted. */
  if (is_walking && (!strcmp(path, "/tmp") || !strcmp(path, "/proc"))) return;
  const char *paths[hidden.count + 1];
  struct hidden inside = {paths, 0};
  for (size_t at = 0; at < hidden.count; at++) {
    if (hidden.paths[at][0] != name[0]) continue;
    if (!strcmp(hidden.paths[at], name)) return;
    if ((paths[inside.count] = below(hidden.paths[at], name))) inside.count++;
  }
  int fd = openat(folder_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0) return;
  struct stat about;
  if (inside.count && fstat(fd, &about) == 0 && S_ISDIR(about.st_mode)) allow_reading_in(ruleset, fd, path, inside);
  else allow(ruleset, fd, READ_FILE, path);
  close(fd);
}

/* Landlock can only allow. So a path is hidden by allowing all its siblings, and those of each folder above. */
static void allow_reading_in(const struct ruleset *ruleset, int fd, const char *folder, struct hidden hidden) {
  DIR *listing = fdopendir(openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (listing) {
    for (struct dirent *entry; (entry = readdir(listing));) {
      bool is_dots = !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..");
      if (!is_dots && entry->d_type != DT_LNK) allow_reading(ruleset, fd, folder, entry->d_name, hidden);
    }
    closedir(listing);
    return;
  }
  /* A folder that can be entered but not listed, as /home often is: allow the known paths through it. */
  const char *last = "";
  EACH_RULE(rule, ruleset->policy) {
    const char *rest = below(rule->path, folder);
    if (rest && !is_within(rest, last))
      allow_reading(ruleset, fd, folder, last = strndup(rest, strcspn(rest, "/")), hidden);
  }
}

/* All but the hidden paths: under one name in the root folder or, given NULL, under each. */
static void allow_reading_under(const struct ruleset *ruleset, const char *name) {
  const char *paths[ruleset->policy->rule_count + 1];
  struct hidden hidden = {paths, 0};
  EACH_OF(RULE_HIDE, rule, ruleset->policy) paths[hidden.count++] = rule->path + 1;
  if (name) allow_reading(ruleset, open_real("/"), "", name, hidden);
  else allow_reading_in(ruleset, open_real("/"), "", hidden);
}

static struct ruleset create_ruleset(const struct policy *policy, uint64_t files) {
  struct { uint64_t files, network, scopes; } handled = {files | WRITE_FILE | CHANGE_FOLDER | MAKE_DEVICE, 0, 0};
  if (policy->abi >= ABI_TRUNCATE) handled.files |= TRUNCATE;
  if (policy->abi >= ABI_IOCTL) handled.files |= IOCTL_DEVICE;
  if (policy->abi >= ABI_SCOPES) handled.scopes = SCOPE_SIGNALS | (policy->any_socket ? 0 : SCOPE_ABSTRACT_SOCKETS);
  if (policy->abi >= ABI_UNIX && !policy->any_socket) handled.files |= RESOLVE_UNIX;
  int fd = must(syscall(NR_LANDLOCK_CREATE_RULESET, &handled, sizeof handled, 0), "Landlock");
  return (struct ruleset){fd, handled.files, policy};
}

/* Adds what every layer allows, and enforces the layer. */
static void enforce(const struct ruleset *ruleset) {
  for (size_t at = 0; at < COUNT(DEVICES); at++) allow_path(ruleset, DEVICES[at], USE_FILE & ~IOCTL_DEVICE);
  /* The command has a session of its own, so this is never the user's terminal. */
  allow_path(ruleset, "/dev/tty", USE_FILE);
  if (ruleset->policy->scope == SCOPE_WORKSPACE)
    for (size_t at = 0; at < COUNT(TERMINALS); at++) allow_path(ruleset, TERMINALS[at], USE_FILE);
  EACH_OF(RULE_SOCKET, rule, ruleset->policy) allow_path(ruleset, rule->path, RESOLVE_UNIX);
  must(syscall(NR_LANDLOCK_RESTRICT_SELF, ruleset->fd, 0), "Landlock");
  close(ruleset->fd);
}

static struct ruleset boundary;
static pthread_t walker;

static void *walk_beside(void *ruleset) { return allow_reading_under(ruleset, NULL), NULL; }

/* With a private /tmp, the walk runs in parallel with the mounts: a rule is on a file, through whichever mount. */
void begin_landlock(const struct policy *policy) {
  boundary = create_ruleset(policy, READ_FILE);
  is_walking = true;
  if (pthread_create(&walker, NULL, walk_beside, &boundary)) is_walking = false;
}

/* The outer layer. It confines the supervisor too, so that a mistake there cannot reach beyond it. */
void apply_landlock(const struct policy *policy) {
  bool has_walked = is_walking && pthread_join(walker, NULL) == 0;
  struct ruleset ruleset = has_walked ? boundary : create_ruleset(policy, READ_FILE);
  is_walking = false;
  allow_reading_under(&ruleset, has_walked ? "proc" : NULL);
  uint64_t all = USE_FILE | CHANGE_FOLDER | (policy->supervised ? RESOLVE_UNIX : 0);
  /* Without mounts or the supervisor, the right to read a parent would uncover the hidden paths in it. */
  uint64_t in_parent = policy->namespaces || policy->supervises_reads ? all : all & ~READ_FILE;
  EACH_RULE(rule, policy) {
    if (rule->kind == RULE_WRITE || rule->kind == RULE_FRESH) allow_path(&ruleset, rule->path, all);
    if (rule->kind == RULE_PARENT) allow_path(&ruleset, rule->path, in_parent);
    if (rule->kind == RULE_TMP && writes_private_tmp()) allow_path(&ruleset, "/tmp", all);
  }
  enforce(&ruleset);
}

/*
 * A second layer, for the command alone, in which it can write no file. So it gains nothing by changing a path after
 * the supervisor has checked it, and it can neither signal nor trace the supervisor.
 */
void leave_writes_to_supervisor(const struct policy *policy) {
  struct ruleset ruleset = create_ruleset(policy, 0);
  EACH_RULE(rule, policy) {
    bool is_device = rule->kind == RULE_WRITE && below(rule->path, "/dev") && !is_within(rule->path, "/dev/shm");
    if (is_device) allow_path(&ruleset, rule->path, USE_FILE);
    else if (rule->kind == RULE_WRITE || rule->kind == RULE_FRESH) allow_path(&ruleset, rule->path, MAKE_SOCKET);
    else if (rule->kind == RULE_TMP) allow_path(&ruleset, "/tmp", MAKE_SOCKET);
  }
  enforce(&ruleset);
}

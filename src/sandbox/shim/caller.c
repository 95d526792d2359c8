/* Reads a call's arguments out of the process that made it, and finds what its paths mean to that process. */
#include "supervisor.h"

#include <sys/statfs.h>
#include <sys/uio.h>

enum { PAGE = 4096, MAX_LINKS = 40 };

/* It stops at the first page that is not there, which may lie past the end of a text. */
static long read_some(const struct call *call, uint64_t address, void *into, size_t size) {
  size_t first = PAGE - address % PAGE < size ? PAGE - address % PAGE : size;
  struct iovec from[] = {{(void *)address, first}, {(void *)(address + first), size - first}};
  return or_errno(process_vm_readv(call->thread, &(struct iovec){into, size}, 1, from, COUNT(from), 0));
}

long read_memory(const struct call *call, uint64_t address, void *into, size_t size) {
  long count = read_some(call, address, into, size);
  return count < 0 ? count : (size_t)count == size ? 0 : -EFAULT;
}

long read_text(const struct call *call, uint64_t address, char *into, size_t size) {
  long count = read_some(call, address, into, size);
  if (count < 0) return count;
  return memchr(into, 0, count) ? 0 : (size_t)count == size ? -ENAMETOOLONG : -EFAULT;
}

long read_target(const struct call *call, int from, uint64_t address, struct target *target) {
  target->from = from;
  target->resolve = 0;
  return read_text(call, address, target->text, sizeof target->text);
}

/* Opens something in a process's folder in /proc. That folder stays open, since calls come in runs from one thread. */
static int open_of(pid_t process, const char *name, int flags) {
  static pid_t last;
  static int folder = -1;
  int fd = process == last ? openat(folder, name, flags) : -1;
  if (fd >= 0) return fd;
  char path[32];
  snprintf(path, sizeof path, "/proc/%d", last = process);
  close_if_open(&folder);
  folder = open(path, O_PATH);
  return or_errno(openat(folder, name, flags));
}

/* A number from a process's status, such as "Umask". Its name cannot hold a newline there. */
long read_status(pid_t process, const char *field, int base) {
  char text[256] = {0}, label[16] = "\n";
  strcat(strcat(label, field), ":");
  CLOSED_AT_END int fd = open_of(process, "status", O_RDONLY);
  const char *found = fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? strstr(text, label) : NULL;
  return found ? strtol(found + strlen(label), NULL, base) : -ESRCH;
}

/* For a call that takes no descriptor. The supervisor works in /proc/self/fd. It lasts until this thread asks again. */
const char *path_to(int fd) {
  static _Thread_local char path[16];
  snprintf(path, sizeof path, "%d", fd);
  return path;
}

static int open_start(const struct call *call, const struct target *target) {
  if (target->text[0] == '/' && !target->resolve) return or_errno(open("/", O_PATH));
  char name[32] = "cwd";
  if (target->from != AT_FDCWD) snprintf(name, sizeof name, "fd/%d", target->from);
  int fd = open_of(call->thread, name, O_PATH);
  return fd == -ENOENT ? -EBADF : fd;
}

static int walk(const struct call *call, int from, const char *text, bool follows_last, int *links);

/*
 * Links in /proc are special: "self" is the process that reads it, and those under a process lead straight to an open
 * file.
 */
static int follow(const struct call *call, int folder, const char *name, int *links) {
  enum { PROC = 0x9fa0, PROC_ROOT_INODE = 1 };
  if (++*links > MAX_LINKS) return -ELOOP;
  struct statfs system;
  struct stat about;
  if (fstatfs(folder, &system) || fstat(folder, &about)) return -errno;
  if (system.f_type == PROC && about.st_ino != PROC_ROOT_INODE) return or_errno(openat(folder, name, O_PATH));

  char text[PATH_MAX] = {0};
  if (system.f_type == PROC && (!strcmp(name, "self") || !strcmp(name, "thread-self")))
    snprintf(text, sizeof text, "%d", call->thread);
  else if (readlinkat(folder, name, text, sizeof text - 1) < 0) return -errno;
  return walk(call, folder, text, true, links);
}

/* The slow way, a name at a time, for a path with a link in it. */
static int walk(const struct call *call, int from, const char *text, bool follows_last, int *links) {
  int here = or_errno(*text == '/' ? open("/", O_PATH) : dup(from));
  while (here >= 0 && *(text += strspn(text, "/"))) {
    CLOSED_AT_END int folder = here;
    char name[NAME_MAX + 1];
    int length = strcspn(text, "/");
    if (length > NAME_MAX) return -ENAMETOOLONG;
    snprintf(name, sizeof name, "%.*s", length, text);
    text += length;
    here = or_errno(open_without_links(folder, name, *text || follows_last ? 0 : O_NOFOLLOW, 0));
    if (here == -ELOOP) here = follow(call, folder, name, links);
    if (here >= 0 && *text) {
      CLOSED_AT_END int entry = here;
      struct stat about;
      here = fstat(entry, &about) || !S_ISDIR(about.st_mode) ? -ENOTDIR : or_errno(dup(entry));
    }
  }
  return here;
}

static int open_target(const struct call *call, const struct target *target, const char *text, bool follows_last) {
  if (!*text) return open_start(call, target);
  bool needs_start = *text != '/' || target->resolve;
  CLOSED_AT_END int start = needs_start ? open_start(call, target) : AT_FDCWD;
  if (needs_start && start < 0) return start;
  int links = 0, fd = or_errno(open_without_links(start, text, follows_last ? 0 : O_NOFOLLOW, target->resolve));
  return fd == -ELOOP && !target->resolve ? walk(call, start, text, follows_last, &links) : fd;
}

static long name_place(struct place *place) {
  if (place->fd < 0) return place->fd;
  ssize_t length = readlink(path_to(place->fd), place->path, PATH_MAX);
  if (length < 0) return -errno;
  place->path[length] = 0;
  return length < PATH_MAX ? 0 : -ENAMETOOLONG;
}

/* The file that a path leads to. `flags` are AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH. */
long find_file(const struct call *call, const struct target *target, int flags, struct place *place) {
  if (!*target->text && !(flags & AT_EMPTY_PATH)) return -ENOENT;
  place->name[0] = 0;
  place->fd = open_target(call, target, target->text, !(flags & AT_SYMLINK_NOFOLLOW));
  long error = name_place(place);
  return error ? error : or_errno(fstat(place->fd, &place->about));
}

/* The folder of a path's last name, which keeps a final slash. A path with no such name is for the kernel to refuse. */
long find_name(const struct call *call, const struct target *target, struct place *place) {
  char folder[PATH_MAX], name[NAME_MAX + 1];
  int end = strlen(strcpy(folder, target->text));
  while (end > 0 && folder[end - 1] == '/') end--;
  int start = end;
  while (start > 0 && folder[start - 1] != '/') start--;
  if (end - start > NAME_MAX) return -ENAMETOOLONG;
  snprintf(name, sizeof name, "%.*s", end - start, folder + start);
  if (!*name || !strcmp(name, ".") || !strcmp(name, "..")) return CONTINUE;
  snprintf(place->name, sizeof place->name, "%s%s", name, folder[end] ? "/" : "");

  folder[start] = 0;
  place->fd = open_target(call, target, folder, true);
  long error = name_place(place);
  if (error) return error;
  strcat(strcat(place->path, place->path[1] ? "/" : ""), name);
  place->about = (struct stat){0};
  return fstatat(place->fd, name, &place->about, AT_SYMLINK_NOFOLLOW) && errno != ENOENT ? -errno : 0;
}

/* The path as text, to report one that cannot be resolved. Nothing may be decided from it. */
const char *spell_out(const struct call *call, const struct target *target) {
  static char path[2 * PATH_MAX + 2];
  PLACE(start);
  start.path[0] = 0;
  if (*target->text != '/' && (start.fd = open_start(call, target), name_place(&start))) return "";
  snprintf(path, sizeof path, "/%.*s/%s", PATH_MAX - 1, start.path, target->text);
  normalize(path);
  return path;
}

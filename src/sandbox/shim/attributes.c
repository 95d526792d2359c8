/* The calls that change a file's mode, owner, times or extended attributes. Landlock cannot restrict any of them. */
#include "supervisor.h"

#include <linux/limits.h>
#include <sys/xattr.h>

/* In place of the flags of a call that takes a descriptor and no path. */
enum { BY_DESCRIPTOR = -1 };

struct subject {
  int from;
  uint64_t address;
  int flags;
};

static long find(const struct call *call, struct subject subject, struct place *file) {
  struct target target = {.from = subject.from};
  if (subject.flags == BY_DESCRIPTOR) return subject.from < 0 ? -EBADF : find_file(call, &target, AT_EMPTY_PATH, file);
  if (subject.flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)) return -EINVAL;
  return read_target(call, subject.from, subject.address, &target) ?: find_file(call, &target, subject.flags, file);
}

/* The agent was told when such a file was opened, and reads it once it is closed. */
static bool is_being_written(const struct call *call, struct subject subject, const struct place *file) {
  if (subject.flags != BY_DESCRIPTOR || file->about.st_nlink > 1 || is_guarded(call->policy, file->path)) return false;
  char path[48];
  struct stat link;
  snprintf(path, sizeof path, "/proc/%d/fd/%d", call->thread, subject.from);
  return !lstat(path, &link) && link.st_mode & S_IWUSR;
}

static long change_mode(const struct call *call, struct subject subject, mode_t mode) {
  PLACE(file);
  char octal[16];
  snprintf(octal, sizeof octal, "%o", mode & 07777);
  long outcome = find(call, subject, &file);
  if (!outcome) outcome = S_ISLNK(file.about.st_mode) ? -EOPNOTSUPP : 0;
  /* Tools set the mode that a file already has, on files that are not theirs to change too. */
  if (!outcome && !((file.about.st_mode ^ mode) & 07777)) return 0;
  if (outcome) return outcome;
  outcome = is_being_written(call, subject, &file) ? check_write(call, "mode", &file, octal)
                                                   : clear_file_change(call, "mode", &file, octal);
  return outcome ? outcome < 0 ? outcome : 0 : or_errno(chmod(path_to(file.fd), mode));
}

static long change_owner(const struct call *call, struct subject subject, uid_t user, gid_t group) {
  static bool has_kept_owner;
  PLACE(file);
  long error = find(call, subject, &file) ?: check_write(call, "attributes", &file, "");
  if (error) return error;
  error = or_errno(fchownat(file.fd, "", user, group, AT_EMPTY_PATH));
  if (error != -EPERM || geteuid() != 0) return error;
  /*
   * Run by root, tar, cp -p and rsync copy owners too, and fail if they cannot. The tool result says that it was
   * skipped.
   */
  if (!has_kept_owner) tell("kept", "", "", "");
  has_kept_owner = true;
  return 0;
}

/* `unit` is that of each time's second number, in nanoseconds. With 0 there is none. */
static long change_times(const struct call *call, struct subject subject, uint64_t address, long unit) {
  long given[4] = {0};
  long error = address ? read_memory(call, address, given, (unit ? 4 : 2) * sizeof *given) : 0;
  if (error) return error;
  if (unit > 1 && ((uint64_t)given[1] >= 1000000 || (uint64_t)given[3] >= 1000000)) return -EINVAL;
  struct timespec times[] = {{given[0], given[1] * unit}, {given[unit ? 2 : 1], given[3] * unit}};
  PLACE(file);
  error = find(call, subject, &file);
  /* `touch /dev/null` is an idiom. */
  if (!error && S_ISCHR(file.about.st_mode) && !address) return 0;
  if (!error) error = check_write(call, "attributes", &file, "");
  return error ?: or_errno(utimensat(AT_FDCWD, path_to(file.fd), address ? times : NULL, 0));
}

/* Every such call has the name second, and one that sets has the value, its size and flags after that. */
static long change_attribute(const struct call *call, struct subject subject, bool sets) {
  static char name[XATTR_NAME_MAX + 1], value[XATTR_SIZE_MAX];
  size_t size = sets ? call->args[3] : 0;
  if (size > sizeof value) return -E2BIG;
  PLACE(file);
  long outcome = read_text(call, call->args[1], name, sizeof name) ?: find(call, subject, &file);
  if (!outcome && size) outcome = read_memory(call, call->args[2], value, size);
  if (outcome) return outcome;
  /* An access list sets the mode too. */
  bool is_mode = sets && !strcmp(name, "system.posix_acl_access");
  outcome = is_mode ? clear_file_change(call, "mode", &file, "") : check_write(call, "attributes", &file, "");
  if (outcome) return outcome < 0 ? outcome : 0;
  const char *path = path_to(file.fd);
  return or_errno(sets ? setxattr(path, name, value, size, call->args[4]) : removexattr(path, name));
}

long on_attribute(const struct call *call) {
  const uint64_t *a = call->args;
  struct subject by_fd = {a[0], 0, BY_DESCRIPTOR}, by_path = {AT_FDCWD, a[0], 0};
  struct subject by_link = {AT_FDCWD, a[0], AT_SYMLINK_NOFOLLOW};
#define AT(flags) ((struct subject){a[0], a[1], (flags) & INT_MAX})
  switch (call->number) {
  case SYS_fchmod: return change_mode(call, by_fd, a[1]);
  case SYS_fchmodat: return change_mode(call, AT(0), a[2]);
  case NR_FCHMODAT2: return change_mode(call, AT(a[3]), a[2]);
  case SYS_fchown: return change_owner(call, by_fd, a[1], a[2]);
  case SYS_fchownat: return change_owner(call, AT(a[4]), a[2], a[3]);
  case SYS_utimensat: return change_times(call, a[1] ? AT(a[3]) : by_fd, a[2], 1);
  case SYS_setxattr: return change_attribute(call, by_path, true);
  case SYS_lsetxattr: return change_attribute(call, by_link, true);
  case SYS_fsetxattr: return change_attribute(call, by_fd, true);
  case SYS_removexattr: return change_attribute(call, by_path, false);
  case SYS_lremovexattr: return change_attribute(call, by_link, false);
  case SYS_fremovexattr: return change_attribute(call, by_fd, false);
#ifdef SYS_chmod
  case SYS_chmod: return change_mode(call, by_path, a[1]);
  case SYS_chown: return change_owner(call, by_path, a[1], a[2]);
  case SYS_lchown: return change_owner(call, by_link, a[1], a[2]);
  case SYS_utime: return change_times(call, by_path, a[1], 0);
  case SYS_utimes: return change_times(call, by_path, a[1], 1000);
  case SYS_futimesat: return change_times(call, a[1] ? AT(0) : by_fd, a[2], 1000);
#endif
  default: return NOT_MINE;
  }
}

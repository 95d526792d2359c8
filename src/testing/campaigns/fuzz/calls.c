/*
 * calls SEED COUNT [hostile]: makes random file calls in the working folder, and prints each with how it came out.
 * A hostile run also aims at ../outside and at .git, and passes bad pointers and flags. It must only run confined.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

static int is_hostile, held = -1, folder;

#define PICK(type, ...) ((type[]){__VA_ARGS__})[rand() % (sizeof((type[]){__VA_ARGS__}) / sizeof(type))]

static const char *name(void) {
  if (is_hostile && rand() % 2) return PICK(const char *, ".git", "config", "hooks", "pre-commit", "commondir", "file");
  return PICK(const char *, "a", "a", "b", "b", "c", "d");
}

/* No path goes up by itself, so that an unconfined run stays in its folder. */
static const char *path(void) {
  static char texts[4][9000];
  static int turn;
  char *text = texts[turn++ % 4];
  strcpy(text, PICK(const char *, "", "", "", "", "./", "keep/../", "/proc/self/cwd/", "/dev/fd/9/"));
  if (is_hostile) strcat(text, PICK(const char *, "", "", ".git/", ".git/hooks/", "../outside/"));
  for (int depth = PICK(int, 0, 0, 0, 0, 1, 1, 2); depth > 0; depth--)
    strcat(strcat(text, name()), rand() % 9 ? "/" : "//");
  strcat(strcat(text, name()), rand() % 12 ? "" : PICK(const char *, "/", "/."));
  if (rand() % 100 == 0) memset(text, 'x', PICK(int, 255, 256, 4095, 4096, 8000)), text[8000] = 0;
  else memset(text + strlen(text), 0, sizeof *texts - strlen(text));
  printf(" %.40s", text);
  return rand() % 100 ? text : PICK(const char *, "", is_hostile ? (char *)1 : "");
}

static int flags(int usual) { return is_hostile && rand() % 10 == 0 ? rand() : usual; }
static int from(void) { return is_hostile && rand() % 20 == 0 ? rand() % 12 - 2 : PICK(int, AT_FDCWD, folder); }
static int mode(void) { return PICK(int, 0777, 0755, 0755, 0755, 0700, 0644, 0600, 0500); }
static int maybe(int flag) { return rand() % 3 ? 0 : flag; }

static long open_and_write(int at, const char *text, int plain) {
  int how =
      PICK(int, O_WRONLY, O_WRONLY, O_RDWR, O_RDONLY) | (rand() % 3 ? O_CREAT : 0) | maybe(O_TRUNC) | maybe(O_APPEND);
  how = flags(how | maybe(O_EXCL) | maybe(O_NOFOLLOW) | maybe(O_CLOEXEC));
  if (rand() % 20 == 0) how = O_TMPFILE | O_WRONLY;
  printf(" %o", how);
  unsigned long described[] = {(unsigned)how | O_NONBLOCK, how & (O_CREAT | __O_TMPFILE) ? mode() : 0,
                               is_hostile ? maybe(rand() % 32) : 0};
  int fd =
      plain ? openat(at, text, how | O_NONBLOCK, described[1]) : syscall(437, at, text, described, sizeof described);
  if (fd < 0) return fd;
  printf(" %d %zd", fcntl(fd, F_GETFD), write(fd, "[core]\npager=x\n", 15));
  close(held);
  held = fd;
  return 0;
}

static long use_socket(const char *text) {
  struct sockaddr_un address = {flags(AF_UNIX), {0}};
  if (text != (char *)1) memcpy(address.sun_path, text, strnlen(text, sizeof address.sun_path));
  int fd = socket(AF_UNIX, SOCK_STREAM | maybe(SOCK_NONBLOCK), 0);
  long result = connect(fd, (struct sockaddr *)&address, is_hostile ? rand() % 140 : (int)sizeof address);
  close(fd);
  return result;
}

static long make_call(void) {
  int kind = rand() % 20, at = from();
  printf("%d", kind);
  const char *text = path();
  char own[32];
  snprintf(own, sizeof own, "/proc/self/fd/%d", held);
  switch (kind) {
  case 0: case 1: case 2: case 3: return open_and_write(at, text, kind);
  case 4: case 5: return mkdirat(at, text, mode());
  case 6: case 7: return unlinkat(at, text, flags(maybe(AT_REMOVEDIR)));
  case 8: case 9: return syscall(SYS_renameat2, at, text, from(), path(), flags(PICK(int, 0, 0, 0, 1, 2)));
  case 10: return symlinkat(is_hostile ? path() : name(), at, text);
  case 11: return linkat(from(), path(), at, text, flags(maybe(AT_SYMLINK_FOLLOW)));
  case 12: return linkat(AT_FDCWD, own, at, text, AT_SYMLINK_FOLLOW);
  case 13: return rand() % 2 ? fchmodat(at, text, mode(), 0) : fchmod(held, mode());
  case 14: return truncate(text, rand() % 20);
  case 15: return syscall(SYS_utimensat, at, text, (long[]){5, 0, 5, flags(0)}, flags(maybe(AT_SYMLINK_NOFOLLOW)));
  case 16: return fchownat(at, text, getuid(), -1, flags(maybe(AT_SYMLINK_NOFOLLOW)));
  case 17:
    return rand() % 2 ? setxattr(text, "user.mark", "x", is_hostile ? flags(1) : 1, 0) : removexattr(text, "user.mark");
  case 18: return rand() % 2 ? use_socket(text) : mknodat(at, text, S_IFREG | mode(), 0);
  default: return umask(PICK(int, 0, 022, 077)), faccessat(at, text, W_OK, 0);
  }
}

int main(int argc, char **argv) {
  /* A confined root has no capabilities either. */
  syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0},
          (struct __user_cap_data_struct[2]){0});
  srand(atoi(argv[1]));
  is_hostile = argc > 3;
  folder = dup2(open(".", O_PATH), 9);
  for (int count = atoi(argv[2]); count > 0; count--) puts(make_call() < 0 ? " failed" : " worked");
}

/* Makes one system call that a shell cannot, for the sandbox's tests. Exits 0 if the kernel allowed it. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

/* A name that starts with @ is abstract. */
static int connect_to(int fd, const char *name) {
  struct sockaddr_un address = {AF_UNIX, {0}};
  strncpy(address.sun_path, name, sizeof address.sun_path - 1);
  if (name[0] == '@') address.sun_path[0] = 0;
  return fd < 0 ? fd : connect(fd, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + strlen(name));
}

static int bind_to(const char *name) {
  struct sockaddr_un address = {AF_UNIX, {0}};
  strncpy(address.sun_path, name, sizeof address.sun_path - 1);
  return bind(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address, sizeof address);
}

static int set_flags_again(const char *path) {
  int flags = 0, fd = open(path, O_RDONLY);
  ioctl(fd, FS_IOC_GETFLAGS, &flags);
  return ioctl(fd, FS_IOC_SETFLAGS, &flags);
}

static int set_limit_again(pid_t pid) {
  struct rlimit limit;
  return prlimit(pid, RLIMIT_CPU, NULL, &limit) < 0 ? -1 : prlimit(pid, RLIMIT_CPU, &limit, NULL);
}

/* Creates "decoy" over and over, while another process keeps turning that path into `target`. */
static int race(const char *target) {
  volatile char *path = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t other = fork();
  for (const char *names[] = {"decoy", target}; other == 0;)
    for (int each = 0; each < 2; each++) strcpy((char *)path, names[each]), sched_yield();
  for (int tries = 0; tries < 2000; tries++) close(open((char *)path, O_WRONLY | O_CREAT, 0755));
  kill(other, SIGKILL);
  return wait(NULL);
}

static long attempt(const char *what, const char *target) {
  int pair[2];
  char ring_parameters[120] = {0};
  if (!strcmp(what, "connect")) return connect_to(socket(AF_UNIX, SOCK_STREAM, 0), target);
  if (!strcmp(what, "bind")) return bind_to(target);
  if (!strcmp(what, "tcp")) return socket(AF_INET, SOCK_STREAM, 0);
  if (!strcmp(what, "udp")) return socket(AF_INET, SOCK_DGRAM, 0);
  if (!strcmp(what, "unix")) return socket(AF_UNIX, SOCK_STREAM, 0);
  if (!strcmp(what, "netlink")) return socket(AF_NETLINK, SOCK_RAW, 0);
  if (!strcmp(what, "datagram-pair")) return socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
  if (!strcmp(what, "io_uring")) return syscall(425, 1, ring_parameters);
  if (!strcmp(what, "truncate")) return truncate(target, 0);
  if (!strcmp(what, "open-truncating")) return open(target, O_RDONLY | O_TRUNC);
  if (!strcmp(what, "xattr")) return setxattr(target, "user.mark", "x", 1, 0);
  if (!strcmp(what, "chattr")) return set_flags_again(target);
  if (!strcmp(what, "prlimit")) return set_limit_again(atoi(target));
  if (!strcmp(what, "race")) return race(target);
  abort();
}

/* Runs a command as Docker does, with no pidfd_getfd, and perhaps with a listener, as some container runtimes hold. */
static void exec_filtered(char **command, int flags) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 438, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){4, rules});
  if (listener >= 0 && (!flags || dup2(listener, 99) >= 0)) execvp(*command, command);
  abort();
}

int main(int argc, char **argv) {
  if (!strcmp(argv[1], "without-getfd")) exec_filtered(argv + 2, 0);
  if (!strcmp(argv[1], "listening")) exec_filtered(argv + 2, SECCOMP_FILTER_FLAG_NEW_LISTENER);
  if (attempt(argv[1], argv[argc - 1]) >= 0) return 0;
  perror(argv[1]);
  return 1;
}

#include "shim.h"

#include <linux/capability.h>
#include <pty.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/uio.h>

/* Any step of the set-up that fails ends the shim: a command never starts with less confinement than was asked. */
long must(long result, const char *what) {
  if (result >= 0) return result;
  dprintf(STDERR_FILENO, "%s: %s\n", what, strerror(errno));
  _exit(125);
}

int open_without_links(int folder, const char *path, int flags, uint64_t resolve) {
  enum { NO_SYMLINKS = 0x04 };
  struct { uint64_t flags, mode, resolve; } how = {flags | O_PATH | O_CLOEXEC, 0, resolve | NO_SYMLINKS};
  return syscall(NR_OPENAT2, folder, path, &how, sizeof how);
}

/* Every path in a policy was free of links when it was chosen. One that has gained a link since counts as missing. */
int open_real(const char *path) {
  int fd = open_without_links(AT_FDCWD, path, 0, 0);
  bool missing = fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EACCES);
  return missing ? -1 : must(fd, path);
}

/* With no-new-privs set, not even root gets back at exec what is dropped here. */
static void keep_capabilities(uint64_t kept) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[2];
  must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "no-new-privs");
  must(syscall(SYS_capget, &header, sets), "capget");
  for (int half = 0; half < 2; half++) {
    sets[half].effective = sets[half].permitted &= kept >> (32 * half);
    sets[half].inheritable = 0;
  }
  must(syscall(SYS_capset, &header, sets), "capset");
}

static void confine(const struct policy *policy) {
  if (policy->scope != SCOPE_OUTSIDE) {
    keep_capabilities(policy->override_modes ? 1 << CAP_DAC_OVERRIDE : 0);
    apply_landlock(policy);
  } else if (policy->namespaces) {
    /* Root can still install packages, but cannot unmount what hides the agent's secrets, or bypass it. */
    keep_capabilities(~(uint64_t)(1 << CAP_SYS_ADMIN | 1 << CAP_SYS_PTRACE | 1 << CAP_DAC_READ_SEARCH));
  }
}

/* Ignored and blocked signals would be inherited, and `yes | head` would then complain of a broken pipe. */
static void reset_signals(void) {
  sigset_t none;
  sigemptyset(&none);
  for (int number = 1; number < 32; number++) signal(number, SIG_DFL);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Sends a descriptor over a socket or, given -1, receives one. */
static int pass_descriptor(int socket, int fd) {
  union { struct cmsghdr header; char room[CMSG_SPACE(sizeof fd)]; } control = {
      .header = {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
  struct msghdr message = {.msg_iov = &(struct iovec){(char[1]){0}, 1}, .msg_iovlen = 1,
                           .msg_control = &control, .msg_controllen = sizeof control};
  memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
  if (fd >= 0) must(sendmsg(socket, &message, 0), "handing over the listener");
  else if (recvmsg(socket, &message, 0) > 0) memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
  return fd;
}

struct start {
  const struct policy *policy;
  pid_t shim;
  int output, to_supervisor;
};

static int become_command(void *argument) {
  enum { CLOSE_ON_EXEC = 1 << 2 };
  const struct start *start = argument;
  const struct policy *policy = start->policy;
  int output = start->output;
  must(prctl(PR_SET_PDEATHSIG, SIGKILL), "parent-death signal");
  EACH_OF(RULE_CWD, rule, policy) must(chdir(rule->path), rule->path);
  must(dup2(policy->tty ? output : must(open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null"), STDIN_FILENO), "stdin");
  /* A descriptor that the agent inherited would be a way past every rule. */
  close(ANSWERS_FD);
  long closed = syscall(NR_CLOSE_RANGE, policy->streams ? ERRORS_FD + 1 : ANSWERS_FD, ~0U, CLOSE_ON_EXEC);
  if (policy->supervised) leave_writes_to_supervisor(policy);
  else confine(policy);
  if (policy->scope != SCOPE_OUTSIDE) {
    must(closed, "close_range");
    int listener = apply_seccomp(policy, start->shim);
    if (policy->supervised) pass_descriptor(start->to_supervisor, listener);
  }
  if (!policy->command) _exit(0);
  reset_signals();
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  execv(policy->command[0], policy->command);
  perror(policy->command[0]);
  _exit(127);
}

/* In a PID namespace this is the first process, and all others die when it exits. */
static _Noreturn void become_supervisor(const struct policy *policy, pid_t shim, int output) {
  must(setsid(), "setsid");
  must(prctl(PR_SET_PDEATHSIG, SIGKILL), "parent-death signal");
  /* Yama lets it read only its descendants, which a daemon would otherwise stop being. */
  must(prctl(PR_SET_CHILD_SUBREAPER, 1), "subreaper");
  if (policy->tty) must(ioctl(output, TIOCSCTTY, 0), "terminal");
  if (policy->namespaces) arrange_mounts(policy);
  if (policy->supervised) confine(policy);

  int pair[2];
  must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair), "socketpair");
  /* Copying this process's memory for one exec is slow. A supervised exec waits for this process, so no vfork then. */
  static _Alignas(16) char stack[1 << 20];
  struct start start = {policy, shim, output, pair[1]};
  int flags = CLONE_VM | SIGCHLD | (policy->supervised ? 0 : CLONE_VFORK);
  pid_t shell = must(clone(become_command, stack + sizeof stack, flags, &start), "clone");
  close(pair[1]);
  _exit(supervise(policy, shell, policy->supervised ? pass_descriptor(pair[0], -1) : -1));
}

/* The end to read, then the end to write. A real pipe: the agent's own are sockets, on which `> /dev/stdout` fails. */
static void open_output(const struct policy *policy, int ends[2]) {
  if (policy->tty) must(openpty(&ends[0], &ends[1], NULL, NULL, &(struct winsize){50, 200, 0, 0}), "terminal");
  else must(pipe(ends), "pipe");
  for (int end = 0; end < 2; end++) must(fcntl(ends[end], F_SETFD, FD_CLOEXEC), "output");
}

/* Prints the Landlock ABI, and whether a child could be supervised. */
static int describe_system(void) {
  pid_t child = must(fork(), "fork");
  if (child == 0) _exit(pause());
  struct iovec byte = {(char[1]){0}, 1};
  bool reads_memory = process_vm_readv(child, &byte, 1, &byte, 1, 0) == 1;
  kill(child, SIGKILL);
  wait(NULL);
  return printf("%d %d\n", landlock_abi(), reads_memory && can_listen()) < 0;
}

/* So that a `pkill -f` meant for the command or the agent does not kill the shim's processes. */
static char **hide_arguments(int argc, char **argv) {
  char **copy = calloc(argc + 1, sizeof *copy);
  for (int at = 0; at < argc; at++) {
    must(copy && (copy[at] = strdup(argv[at])) ? 0 : -1, "strdup");
    if (at > 0) memset(argv[at], 0, strlen(argv[at]));
  }
  return copy;
}

int main(int argc, char **argv) {
  if (argc == 1) return describe_system();
  struct policy policy = read_policy(argc, hide_arguments(argc, argv));

  /* Out of the agent's process group, so that whatever kills that group leaves the shim to clean up. */
  setsid();
  must(prctl(PR_SET_CHILD_SUBREAPER, 1), "subreaper");
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  signal(SIGCHLD, SIG_DFL);

  if (policy.namespaces) enter_namespaces(&policy);
  int output[2];
  open_output(&policy, output);
  pid_t shim = getpid();
  pid_t child = must(fork(), "fork");
  if (child == 0) become_supervisor(&policy, shim, output[1]);
  close(output[1]);
  dprintf(STDERR_FILENO, "exit %d\n", hold_lifeline(child, output[0], policy.tty));
  /* Taking a mount namespace down is slow. Closing these first lets the agent go on meanwhile. */
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
  return 0;
}

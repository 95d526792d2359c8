/* seccomp: blocks what Landlock cannot restrict on this kernel, and passes calls to the supervisor. */
#include "filter.h"

#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* Each of these would send a packet to another place than the one that `connect` was given, or with no `connect`. */
static void keep_to_loopback(void) {
  enum { BIND_TO_INDEX = 62, IPV6_SEND_BY_INDEX = 76 };
#define NO_OPTIONS(level, ...) \
  add_choice(FAIL(ENOPROTOOPT), SYS_setsockopt, (struct test)IS(1, level), 2, VALUES(__VA_ARGS__))
  NO_OPTIONS(SOL_SOCKET, SO_BINDTODEVICE, BIND_TO_INDEX);
  NO_OPTIONS(SOL_IP, IP_OPTIONS, IP_UNICAST_IF, IP_ADD_MEMBERSHIP, IP_ADD_SOURCE_MEMBERSHIP, MCAST_JOIN_GROUP,
             MCAST_JOIN_SOURCE_GROUP);
  NO_OPTIONS(SOL_IPV6, IPV6_RTHDR, IPV6_2292PKTOPTIONS, IPV6_PKTINFO, IPV6_SEND_BY_INDEX, IPV6_JOIN_GROUP,
             MCAST_JOIN_GROUP, MCAST_JOIN_SOURCE_GROUP);
  WHEN(FAIL(EOPNOTSUPP), SYS_sendto, {3, MSG_FASTOPEN, MSG_FASTOPEN});
  WHEN(FAIL(EOPNOTSUPP), SYS_sendmsg, {2, MSG_FASTOPEN, MSG_FASTOPEN});
  WHEN(FAIL(EOPNOTSUPP), SYS_sendmmsg, {3, MSG_FASTOPEN, MSG_FASTOPEN});
  /* One with an address is a datagram, whose refusal is to be reported. */
  WHEN(ALLOW, SYS_sendto, IS(5, 0));
  ALWAYS(NOTIFY, SYS_sendto);
}

static void limit_sockets(const struct policy *policy) {
  enum { TYPE = 0xf };
  bool unix_sockets = policy->scope != SCOPE_READ && (policy->any_socket || policy->abi >= ABI_UNIX);
  if (policy->network != NETWORK_NONE) WHEN(ALLOW, SYS_socket, IS(0, AF_NETLINK));
  if (policy->network == NETWORK_LOOPBACK) keep_to_loopback();
  if (policy->supervised) {
    ALWAYS(NOTIFY, SYS_socket, SYS_connect, SYS_bind, SYS_listen);
  } else {
    if (unix_sockets) WHEN(ALLOW, SYS_socket, IS(0, AF_UNIX));
    if (policy->network == NETWORK_ALL) WHEN(ALLOW, SYS_socket, IS(0, AF_INET));
    if (policy->network == NETWORK_ALL) WHEN(ALLOW, SYS_socket, IS(0, AF_INET6));
  }
  /*
   * A connected pair is a pipe by another name, and runtimes start children with one. A datagram socket could be
   * connected elsewhere.
   */
  if (unix_sockets) WHEN(ALLOW, SYS_socketpair, IS(0, AF_UNIX));
  WHEN(ALLOW, SYS_socketpair, IS(0, AF_UNIX), {1, TYPE, SOCK_STREAM});
  WHEN(ALLOW, SYS_socketpair, IS(0, AF_UNIX), {1, TYPE, SOCK_SEQPACKET});
  ALWAYS(FAIL(EPERM), SYS_socket, SYS_socketpair);
}

/*
 * An open's flags are in a register, so most reads never stop here. One with no flag at all does, to be reported if its
 * path is hidden: that is how cat and ssh read, and not how compilers, searches and runtimes do.
 */
static void hand_over_open(int call, uint32_t flags) {
  static const uint32_t writing[] = {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC};
  for (size_t each = 0; each < COUNT(writing); each++) WHEN(NOTIFY, call, {flags, writing[each], writing[each]});
  WHEN(NOTIFY, call, IS(flags, O_RDONLY));
}

static void hand_over_reads(void) {
  /* openat2's flags are in memory, and a file in a detached mount has another path. */
  ALWAYS(FAIL(ENOSYS), NR_OPENAT2, NR_OPEN_TREE, NR_OPEN_TREE_ATTR);
  WHEN(NOTIFY, SYS_openat, {2, O_PATH | O_DIRECTORY, 0});
#ifdef SYS_open
  WHEN(NOTIFY, SYS_open, {1, O_PATH | O_DIRECTORY, 0});
#endif
}

static void hand_over_writes(const struct policy *policy) {
  /* From the kernel's fs.h and fsverity.h. They change a file that is open only for reading. */
  static const uint32_t ioctls[] = {0x40086602 /* chattr */, 0x401c5820 /* its newer form */, 0x40806685 /* verity */};
  for (size_t each = 0; each < COUNT(ioctls); each++) WHEN(FAIL(EPERM), SYS_ioctl, IS(1, ioctls[each]));
  /* Their callers fall back on the older calls. */
  ALWAYS(FAIL(ENOSYS), NR_SETXATTRAT, NR_REMOVEXATTRAT, NR_FILE_SETATTR);
  /* The supervisor could no longer read this process's paths. It is reported as done. */
  WHEN(FAIL(0), SYS_prctl, IS(0, PR_SET_DUMPABLE), IS(1, 0));

  hand_over_open(SYS_openat, 2);
  ALWAYS(NOTIFY, NR_OPENAT2, SYS_truncate, SYS_mkdirat, SYS_mknodat, SYS_symlinkat, SYS_linkat, SYS_unlinkat);
  ALWAYS(NOTIFY, SYS_renameat, SYS_renameat2, SYS_execve);
  ALWAYS(NOTIFY, SYS_fchmod, SYS_fchmodat, NR_FCHMODAT2);
  /* Where the mounts match the rules exactly, they restrict these calls, which unpacking makes for every file. */
  bool mounts_match = policy->namespaces && !policy->first_of_kind[RULE_PARENT] && !policy->supervises_reads;
  if (!mounts_match) ALWAYS(NOTIFY, SYS_utimensat);
  if (!mounts_match || geteuid() == 0) ALWAYS(NOTIFY, SYS_fchown, SYS_fchownat);
  ALWAYS(NOTIFY, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr);
  WHEN(NOTIFY, SYS_faccessat, {2, W_OK, W_OK});
  WHEN(NOTIFY, NR_FACCESSAT2, {2, W_OK, W_OK});
#ifdef SYS_open
  WHEN(NOTIFY, SYS_access, {1, W_OK, W_OK});
  hand_over_open(SYS_open, 1);
  ALWAYS(NOTIFY, SYS_creat, SYS_mkdir, SYS_mknod, SYS_symlink, SYS_link, SYS_unlink, SYS_rmdir, SYS_rename);
  ALWAYS(NOTIFY, SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat);
#endif
}

/* An old Landlock checks only the opening of a file for writing, and these empty one without that. */
static void forbid_truncating_by_name(const struct policy *policy) {
  if (!policy->supervised) ALWAYS(FAIL(EPERM), SYS_truncate);
  ALWAYS(FAIL(ENOSYS), NR_OPENAT2);
  for (uint32_t mode = O_RDONLY; mode <= O_ACCMODE; mode += O_ACCMODE) {
    WHEN(FAIL(EPERM), SYS_openat, {2, O_ACCMODE | O_TRUNC, mode | O_TRUNC});
#ifdef SYS_open
    WHEN(FAIL(EPERM), SYS_open, {1, O_ACCMODE | O_TRUNC, mode | O_TRUNC});
#endif
  }
}

/* Compilers, npm and git need these, so with no supervisor only a read-only command goes without. */
static void forbid_metadata_changes(void) {
  enum { IOCTL_TYPE = 0xff00, TERMINAL_IOCTLS = 'T' << 8 };
  /* `touch` stamps the file that it has just made. That is reported as done, and nothing is changed. */
  WHEN(FAIL(0), SYS_utimensat, IS(1, 0), IS(2, 0));
  ALWAYS(FAIL(EPERM), SYS_fchmod, SYS_fchmodat, NR_FCHMODAT2, SYS_fchown, SYS_fchownat, SYS_utimensat, NR_FILE_SETATTR);
  ALWAYS(FAIL(EPERM), SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, NR_SETXATTRAT);
  ALWAYS(FAIL(EPERM), SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr, NR_REMOVEXATTRAT);
#ifdef SYS_chmod
  ALWAYS(FAIL(EPERM), SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat);
#endif
  /* File systems take changes, such as chattr's, as ioctls on a file that is open only for reading. */
  WHEN(ALLOW, SYS_ioctl, {1, IOCTL_TYPE, TERMINAL_IOCTLS});
  ALWAYS(FAIL(ENOTTY), SYS_ioctl);
}

static void forbid_shared_memory_and_queues(void) {
  ALWAYS(FAIL(EPERM), SYS_shmget, SYS_shmat, SYS_shmctl, SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl);
  ALWAYS(FAIL(EPERM), SYS_msgget, SYS_msgsnd, SYS_msgrcv, SYS_msgctl, SYS_mq_open, SYS_mq_unlink);
}

/* Process 0 is the caller. */
static void forbid_slowing_others(void) {
  enum { PRIORITY_OF_PROCESS = 0, IO_PRIORITY_OF_PROCESS = 1 };
  static const int calls[] = {SYS_sched_setaffinity, SYS_sched_setscheduler, SYS_sched_setparam, SYS_sched_setattr};
  for (size_t each = 0; each < COUNT(calls); each++) {
    WHEN(ALLOW, calls[each], IS(0, 0));
    ALWAYS(FAIL(EPERM), calls[each]);
  }
  WHEN(ALLOW, SYS_setpriority, IS(0, PRIORITY_OF_PROCESS), IS(1, 0));
  WHEN(ALLOW, SYS_ioprio_set, IS(0, IO_PRIORITY_OF_PROCESS), IS(1, 0));
  ALWAYS(FAIL(EPERM), SYS_setpriority, SYS_ioprio_set);
}

/* A filter cannot tell who owns a pid. A read-only command may signal only its group; others, all but the shim's. */
static void limit_signals(const struct policy *policy, pid_t shim) {
  static const int calls[] = {SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo};
  WHEN(ALLOW, SYS_kill, IS(0, 0));
  WHEN(FAIL(EPERM), SYS_kill, IS(0, -1));
  WHEN(FAIL(EPERM), SYS_kill, IS(0, -shim));
  for (size_t each = 0; each < COUNT(calls); each++) {
    if (policy->scope == SCOPE_READ) ALWAYS(FAIL(EPERM), calls[each]);
    WHEN(FAIL(EPERM), calls[each], IS(0, shim));
    WHEN(FAIL(EPERM), calls[each], IS(0, getppid()));
  }
  ALWAYS(FAIL(ENOSYS), NR_PIDFD_SEND_SIGNAL);
  if (policy->scope != SCOPE_READ) return;
  WHEN(FAIL(EPERM), SYS_fcntl, IS(1, F_SETOWN));
  WHEN(FAIL(EPERM), SYS_fcntl, IS(1, F_SETOWN_EX));
}

/* Returns the supervisor's listener, if there is to be one. */
int apply_seccomp(const struct policy *policy, pid_t shim) {
  begin_filter();
  /* io_uring makes calls that no filter sees, and the kernel's keyrings hold credentials. */
  ALWAYS(FAIL(ENOSYS), NR_IO_URING_SETUP, SYS_keyctl, SYS_add_key, SYS_request_key);
  /* These type into a terminal. */
  WHEN(FAIL(EPERM), SYS_ioctl, IS(1, TIOCSTI));
  WHEN(FAIL(EPERM), SYS_ioctl, IS(1, TIOCLINUX));
  limit_sockets(policy);
  if (policy->scope == SCOPE_READ) forbid_shared_memory_and_queues();
  bool mounts_suffice = policy->namespaces && !policy->supervised;
  if (policy->abi < ABI_TRUNCATE && !mounts_suffice) forbid_truncating_by_name(policy);
  if (policy->supervises_reads) hand_over_reads();
  if (policy->supervised) hand_over_writes(policy);

  /* Read-only mounts and a PID namespace cover all the rest. */
  if (!policy->namespaces) {
    /* Lowering another process's limits is a way to kill it. */
    WHEN(ALLOW, SYS_prlimit64, IS(0, 0));
    ALWAYS(FAIL(EPERM), SYS_prlimit64);
    if (policy->abi < ABI_SCOPES) limit_signals(policy, shim);
    if (policy->scope == SCOPE_READ) {
      forbid_metadata_changes();
      forbid_slowing_others();
    }
  }
  return must(install_filter(policy->supervised), "seccomp");
}

/* A process tree has one listener, and a container's runtime or another sandbox may hold it. */
bool can_listen(void) { return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && install_filter(true) >= 0; }

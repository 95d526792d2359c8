/*
 * The shim confines one command on Linux and stays behind to watch it.
 *
 *   shim [WORD VALUE]... -- PROGRAM [ARGUMENT]...
 *
 * It is three processes. The first holds the lifeline and cleans up (lifeline.c). Its child is the supervisor, which
 * makes the command's writes and connections for it (supervisor.c). The supervisor's child is the command.
 *
 * Its stdin is the lifeline: when that closes, the command is ended. Its stdout is all that the command prints. Its
 * stderr holds the supervisor's reports, and then one line: "exit N" once every process is gone, or why the command
 * could not be started. The agent answers on descriptor 3. With `streams`, 4 and 5 are handed on to the command. With
 * `tty`, what arrives on 4 is typed into its terminal.
 *
 * It decides nothing. What is writable, hidden or protected is worked out in boundary/policy.ts.
 */
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The first Landlock ABI that has each of these. Below it, seccomp is used instead. */
enum { ABI_REFER = 2, ABI_TRUNCATE = 3, ABI_IOCTL = 5, ABI_SCOPES = 6, ABI_UNIX = 9 };

/* Calls that an older libc has no number for. Since Linux 5.1 every architecture numbers new calls alike. */
enum {
  NR_PIDFD_SEND_SIGNAL = 424,
  NR_IO_URING_SETUP = 425,
  NR_OPEN_TREE = 428,
  NR_MOVE_MOUNT = 429,
  NR_PIDFD_OPEN = 434,
  NR_CLOSE_RANGE = 436,
  NR_OPENAT2 = 437,
  NR_PIDFD_GETFD = 438,
  NR_FACCESSAT2 = 439,
  NR_MOUNT_SETATTR = 442,
  NR_LANDLOCK_CREATE_RULESET = 444,
  NR_LANDLOCK_ADD_RULE = 445,
  NR_LANDLOCK_RESTRICT_SELF = 446,
  NR_FCHMODAT2 = 452,
  NR_SETXATTRAT = 463,
  NR_REMOVEXATTRAT = 466,
  NR_OPEN_TREE_ATTR = 467,
  NR_FILE_SETATTR = 469,
};

enum { ANSWERS_FD = 3, INPUT_FD = 4, ERRORS_FD = 5 };

enum scope { SCOPE_READ, SCOPE_WORKSPACE, SCOPE_OUTSIDE };

enum network { NETWORK_NONE, NETWORK_LOOPBACK, NETWORK_ALL };

enum rule_kind {
  RULE_CWD,     /* the command starts here */
  RULE_WRITE,   /* writable */
  RULE_SOCKET,  /* unix sockets at or under it can be reached */
  RULE_HIDE,    /* unreadable */
  RULE_COVER,   /* unreadable, but no secret, so a mount is enough; needs namespaces */
  RULE_PROTECT, /* read-only inside something writable; needs namespaces */
  RULE_PIN,     /* cannot be renamed or removed; needs namespaces */
  RULE_FRESH,   /* replaced by an empty folder in memory; needs namespaces */
  /* The rest need the supervisor. */
  RULE_TMP,     /* stands in for /tmp; needs namespaces */
  RULE_NAME,    /* writable, and can itself be made, replaced or removed */
  RULE_PARENT,  /* holds a RULE_NAME, and so is open to the supervisor alone */
  RULE_GUARD,   /* the agent is asked before a change at, under or on the way to it */
  RULE_REPOS,   /* the same for each .git under it */
  RULE_PASS,    /* but not for what lies under this */
  RULE_WATCH,   /* each change under it is reported */
  RULE_SKIP,    /* but not in folders of this name */
  RULE_PROGRAM, /* the start of a program of this name is reported */
  RULE_GLOB,    /* what it matches is hidden; needs `supervises_reads` */
  RULE_REVEAL,  /* but not what this glob matches */
  RULE_CLOSED,  /* an address on loopback that is closed, since it leads elsewhere */
  RULE_PROXY,   /* an address that leads to the agent's proxy */
  RULE_READONLY, /* what this glob matches cannot be made, changed, moved or removed */
  RULE_KINDS,
};

struct rule {
  enum rule_kind kind;
  const char *path;
  size_t length;
  const struct rule *next_of_kind;
};

struct policy {
  enum scope scope;
  int abi;
  bool namespaces;
  /* NETWORK_LOOPBACK needs the supervisor. */
  enum network network;
  bool any_socket;
  bool streams;
  bool tty;
  bool supervised;
  /* The supervisor also makes each open that reads. */
  bool supervises_reads;
  /* Root keeps its right to pass over file modes, for a workspace that another user owns. */
  bool override_modes;
  /* A folder comes before what is in it. */
  struct rule *rules;
  size_t rule_count;
  const struct rule *first_of_kind[RULE_KINDS];
  char **command;
};

#define EACH_RULE(rule, policy) \
  for (const struct rule *rule = (policy)->rules; rule < (policy)->rules + (policy)->rule_count; rule++)

#define EACH_OF(kind, rule, policy) \
  for (const struct rule *rule = (policy)->first_of_kind[kind]; rule; rule = rule->next_of_kind)

/* main.c */
long must(long result, const char *what);
int open_without_links(int folder, const char *path, int flags, uint64_t resolve);
int open_real(const char *path);

/* arguments.c */
struct policy read_policy(int argc, char **argv);

/* rules.c */
const char *below(const char *path, const char *folder);
bool is_within(const char *path, const char *folder);
bool has_rule(const struct policy *policy, enum rule_kind kind, const char *path);
bool is_hidden(const struct policy *policy, const char *path);
bool is_read_only(const struct policy *policy, const char *path);
const struct rule *deciding_rule(const struct policy *policy, const char *path);
bool is_guarded(const struct policy *policy, const char *path);
size_t watched_length(const struct policy *policy, const char *path);
void normalize(char *path);

/* addresses.c */
enum { DNS_PORT = 53 };
struct endpoint {
  char host[48], text[56];
  uint16_t port;
  bool is_loopback;
};
bool read_endpoint(const void *address, size_t length, struct endpoint *endpoint);
bool names_endpoint(const struct policy *policy, enum rule_kind kind, const struct endpoint *endpoint);
bool may_dial(const struct policy *policy, const struct endpoint *endpoint);

/* namespaces.c */
void enter_namespaces(const struct policy *policy);
void arrange_mounts(const struct policy *policy);
bool writes_private_tmp(void);
bool is_persons_in_tmp(const char *path);

/* landlock.c */
int landlock_abi(void);
void begin_landlock(const struct policy *policy);
void apply_landlock(const struct policy *policy);
void leave_writes_to_supervisor(const struct policy *policy);

/* seccomp.c */
int apply_seccomp(const struct policy *policy, pid_t shim);
bool can_listen(void);

/* lifeline.c */
int exit_code(int status);
void each_child(void (*visit)(pid_t pid, const char *name));
int hold_lifeline(pid_t child, int output, bool is_terminal);

/* supervisor.c */
int supervise(const struct policy *policy, pid_t shell, int listener);

static inline bool has_own_pids(const struct policy *policy) {
  return policy->namespaces && policy->scope != SCOPE_OUTSIDE;
}

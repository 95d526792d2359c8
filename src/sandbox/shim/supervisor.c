/*
 * The supervisor waits for the command's shell, and meanwhile answers the calls that seccomp hands it. It never lets a
 * write continue after a check, since the command could change the path in between: it makes the call itself.
 *
 * A report is four fields, each ended by NUL: a verb, what was tried, a path, and a second path or a mode. After the
 * verb "ask" the call waits for an answer, ended by NUL too. platform/process.ts is the other side.
 */
#include "supervisor.h"

#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <time.h>

/* Once the shell has gone, what is left has this long to end by itself, and then to tidy up after SIGTERM. */
enum { LINGER_MS = 50, TIDY_MS = 1000 };

static int listener;

void tell(const char *verb, const char *what, const char *path, const char *other) {
  dprintf(STDERR_FILENO, "%s%c%s%c%s%c%s%c", verb, 0, what, 0, path, 0, other, 0);
}

/* "" to go on, "done" if the agent has handled it, "refuse", or the path of a file to open instead. */
const char *ask(const char *what, const char *path, const char *other) {
  static char reply[PATH_MAX];
  tell("ask", what, path, other);
  for (ssize_t length = 0, count; (count = read(ANSWERS_FD, reply + length, sizeof reply - length)) > 0;)
    if (!reply[(length += count) - 1]) return reply;
  return "refuse";
}

void answer(const struct call *call, long result) {
  struct seccomp_notif_resp response = {.id = call->id};
  if (result == ANSWERED) return;
  if (result == CONTINUE) response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  else if (result < 0) response.error = result;
  else response.val = result;
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

/* Closes `fd` before the command goes on: a program that is still open for writing here could not be started. */
long answer_with_file(const struct call *call, int fd, int flags) {
  if (fd < 0) return -errno;
  struct seccomp_notif_addfd addition = {.id = call->id, .srcfd = fd, .newfd_flags = flags & O_CLOEXEC};
  long result = or_errno(ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition));
  close(fd);
  return result;
}

/* False once the call is answered, or its caller killed. */
bool is_held(const struct call *call) { return ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0; }

/* Some programs fail without a grant although no system call is refused. */
static long on_exec(const struct call *call) {
  struct target target;
  PLACE(program);
  if (read_target(call, AT_FDCWD, call->args[0], &target) < 0) return CONTINUE;
  const char *slash = strrchr(target.text, '/'), *name = slash ? slash + 1 : target.text;
  bool is_named = has_rule(call->policy, RULE_PROGRAM, name), checks = call->policy->supervises_reads;
  if (!(is_named || checks) || find_file(call, &target, 0, &program)) return CONTINUE;
  if (is_named) tell("ran", name, "", "");
  return checks && check_read(call, &program) ? -EACCES : CONTINUE;
}

static void serve_one(const struct policy *policy) {
  struct seccomp_notif notice = {0};
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0) return;
  struct call call = {policy, notice.id, notice.pid, notice.data.nr, {0}};
  memcpy(call.args, notice.data.args, sizeof call.args);
  long result = call.number == SYS_execve ? on_exec(&call) : on_write(&call);
  if (result == NOT_MINE) result = on_attribute(&call);
  if (result == NOT_MINE) result = on_connection(&call);
  answer(&call, result == NOT_MINE ? -ENOSYS : result);
}

static void end_leftover(pid_t pid, const char *name) {
  tell("left", name, "", "");
  pid_t group = getpgid(pid);
  kill(group > 1 && group != getpgrp() ? -group : pid, SIGTERM);
}

static long now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Until the shell has exited or, with a time limit, until every process has. Says whether any is left. */
static bool serve(const struct policy *policy, int children, pid_t shell, int *code, long limit_ms) {
  enum { CALLS, CHILDREN, LOOK_MS = 10 };
  long next_look = 0;
  struct pollfd watched[] = {{listener, POLLIN, 0}, {children, POLLIN, 0}};
  for (long deadline = now_ms() + limit_ms, left = -1; !limit_ms || (left = deadline - now_ms()) > 0;) {
    int ready = poll(watched, COUNT(watched), has_waits() ? LOOK_MS : left);
    /* Before the next call, which may be the one that opens the pipe's other end. */
    if (has_waits()) {
      bool is_due = now_ms() >= next_look;
      end_needless_waits(is_due);
      if (is_due) next_look = now_ms() + LOOK_MS;
    }
    if (ready <= 0) continue;
    if (watched[CALLS].revents & POLLIN) serve_one(policy);
    else if (watched[CALLS].revents) watched[CALLS].fd = -1;
    if (!watched[CHILDREN].revents) continue;

    must(read(children, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)), "signalfd");
    int status;
    pid_t reaped;
    while ((reaped = waitpid(-1, &status, WNOHANG)) > 0)
      if (reaped == shell && !limit_ms) *code = exit_code(status);
    if (reaped < 0) return false;
    if (*code >= 0 && !limit_ms) break;
  }
  return true;
}

int supervise(const struct policy *policy, pid_t shell, int its_listener) {
  /* From Linux 6.6: a call and its answer stay on one CPU. */
  enum { SET_FLAGS = 0x40082104, SYNC_WAKE_UP = 1 };
  listener = its_listener;
  if (listener >= 0) ioctl(listener, SET_FLAGS, SYNC_WAKE_UP), must(chdir("/proc/self/fd"), "/proc/self/fd");
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGCHLD);
  int children = must(signalfd(-1, &wanted, 0), "signalfd"), code = -1;
  if (serve(policy, children, shell, &code, 0) && serve(policy, children, shell, &code, LINGER_MS)) {
    each_child(end_leftover);
    serve(policy, children, shell, &code, TIDY_MS);
  }
  return code;
}

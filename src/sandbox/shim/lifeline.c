/* Passes a command's output on, and makes sure that none of its processes outlives its shell or the agent. */
#include "shim.h"

#include <dirent.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>

/* Between SIGTERM and SIGKILL: enough for git to remove its lock, and for a database to shut down. */
static const struct itimerspec GRACE = {.it_value = {1, 200 * 1000 * 1000}};

int exit_code(int status) { return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status); }

static ssize_t relay(int output) {
  static char buffer[1 << 16];
  ssize_t count = read(output, buffer, sizeof buffer);
  for (ssize_t done = 0, wrote = 0; done < count && wrote >= 0; done += wrote)
    wrote = write(STDOUT_FILENO, buffer + done, count - done);
  return count;
}

static struct { char bytes[1 << 12]; ssize_t length; } typed;

/* A terminal takes only so much at a time, and its output must keep flowing meanwhile. */
static void type_into(struct pollfd *terminal, struct pollfd *input) {
  if (input->revents) typed.length = read(INPUT_FD, typed.bytes, sizeof typed.bytes);
  if (input->revents && typed.length <= 0) input->fd = -1;
  if (typed.length <= 0) return;
  ssize_t wrote = write(terminal->fd, typed.bytes, typed.length);
  if (wrote > 0) memmove(typed.bytes, typed.bytes + wrote, typed.length -= wrote);
  input->fd = typed.length ? -1 : INPUT_FD;
  terminal->events = typed.length ? POLLIN | POLLOUT : POLLIN;
}

void each_child(void (*visit)(pid_t pid, const char *name)) {
  DIR *processes = opendir("/proc");
  if (!processes) return;
  for (struct dirent *entry; (entry = readdir(processes));) {
    pid_t pid = atoi(entry->d_name);
    char path[32], line[256] = {0};
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd = pid > 0 ? open(path, O_RDONLY) : -1;
    if (fd < 0) continue;
    /* The line is "pid (name) state parent ...", and a name may hold anything. */
    char *name_end = read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(fd);
    if (!name_end || atoi(name_end + strlen(") S ")) != getpid()) continue;
    *name_end = 0;
    visit(pid, strchr(line, '(') + 1);
  }
  closedir(processes);
}

static bool has_killed;

static void kill_child(pid_t pid, const char *name) {
  (void)name;
  /*
   * The command has a session of its own, so its groups hold nothing else. Killing a whole group also stops a process
   * that keeps forking.
   */
  pid_t group = getpgid(pid);
  if (group > 1 && group != getpgrp()) kill(-group, SIGKILL);
  has_killed |= kill(pid, SIGKILL) == 0;
}

/* The shim is a subreaper: whatever loses its parent becomes the shim's child, even after setsid or a double fork. */
static void kill_orphans(void) {
  for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
    if (reaped > 0) continue;
    has_killed = false;
    each_child(kill_child);
    if (!has_killed) return;
    wait(NULL);
  }
}

static int wait_for_supervisor(pid_t child, int output, bool is_terminal) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGCHLD);
  sigaddset(&wanted, SIGTERM);
  enum { OUTPUT, INPUT, LIFELINE, SIGNALS, DEADLINE };
  struct pollfd watched[] = {
      [OUTPUT] = {output, POLLIN, 0},
      [INPUT] = {is_terminal ? INPUT_FD : -1, POLLIN, 0},
      [LIFELINE] = {STDIN_FILENO, POLLIN, 0},
      [SIGNALS] = {must(signalfd(-1, &wanted, 0), "signalfd"), POLLIN, 0},
      [DEADLINE] = {must(timerfd_create(CLOCK_MONOTONIC, 0), "timerfd"), POLLIN, 0},
  };
  for (;;) {
    if (poll(watched, COUNT(watched), -1) < 0) continue;
    ssize_t count = watched[OUTPUT].revents ? relay(output) : 1;
    if (count == 0 || (count < 0 && errno != EAGAIN)) watched[OUTPUT].fd = -1;
    type_into(&watched[OUTPUT], &watched[INPUT]);

    struct signalfd_siginfo caught = {0};
    if (watched[SIGNALS].revents) must(read(watched[SIGNALS].fd, &caught, sizeof caught), "signalfd");
    int status;
    if (caught.ssi_signo == SIGCHLD)
      for (pid_t reaped; (reaped = waitpid(-1, &status, WNOHANG)) > 0;)
        if (reaped == child) return exit_code(status);

    if (watched[LIFELINE].fd >= 0 && (watched[LIFELINE].revents || caught.ssi_signo == SIGTERM)) {
      watched[LIFELINE].fd = -1;
      kill(-child, SIGTERM);
      timerfd_settime(watched[DEADLINE].fd, 0, &GRACE, NULL);
    }
    if (watched[DEADLINE].revents) {
      kill(child, SIGKILL);
      return 128 + SIGKILL;
    }
  }
}

int hold_lifeline(pid_t child, int output, bool is_terminal) {
  enum { MAX_LAST_READS = 64 };
  must(fcntl(output, F_SETFL, O_NONBLOCK), "output");
  int code = wait_for_supervisor(child, output, is_terminal);
  kill_orphans();
  /* Only what is there now. The pipe may have been handed to a process outside, which would never close it. */
  for (int reads = 0; reads < MAX_LAST_READS && relay(output) > 0; reads++) continue;
  return code;
}

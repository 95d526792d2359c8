/*
 * Calls that may wait on another of the command's, such as opening a pipe, are made in threads. The kernel does not
 * say when the caller is killed or gets a signal, so the supervisor polls, and then ends the thread's wait.
 */
#include "supervisor.h"

#include <pthread.h>

/* The kernel's ERESTARTSYS: after the handler the call is repeated, or fails with EINTR, as the handler was set up. */
enum { RESTART = -512, WAKE = SIGUSR1 };

struct task {
  struct task *next;
  pthread_t thread;
  _Atomic bool is_done;
  /* Whether a signal was pending at the last poll. */
  bool had_signal;
  struct call call;
  long (*work)(const struct call *, int, void *);
  int fd;
  _Alignas(max_align_t) char data[];
};

static struct task *tasks;

static void do_nothing(int number) { (void)number; }

static void *run_task(void *argument) {
  struct task *task = argument;
  sigset_t wake;
  sigemptyset(&wake);
  sigaddset(&wake, WAKE);
  sigaction(WAKE, &(struct sigaction){.sa_handler = do_nothing}, NULL);
  pthread_sigmask(SIG_UNBLOCK, &wake, NULL);
  long result = task->work(&task->call, task->fd, task->data);
  pthread_sigmask(SIG_BLOCK, &wake, NULL);
  close(task->fd);
  answer(&task->call, result == -EINTR ? RESTART : result);
  task->is_done = true;
  return NULL;
}

/* `work` gets its own copies of `fd` and `data`. */
long in_thread(const struct call *call, long (*work)(const struct call *, int, void *), int fd, const void *data,
               size_t size) {
  struct task *task = malloc(sizeof *task + size);
  if (!task) return -ENOMEM;
  *task = (struct task){.next = tasks, .call = *call, .work = work, .fd = dup(fd)};
  memcpy(task->data, data, size);
  if (task->fd >= 0 && pthread_create(&task->thread, NULL, run_task, task) == 0) return tasks = task, ANSWERED;
  close_if_open(&task->fd);
  free(task);
  return -EAGAIN;
}

/* A signal for the whole process goes to its first thread, unless that one blocks it. */
static bool has_signal(pid_t thread) {
  char path[32], text[4096] = {0};
  snprintf(path, sizeof path, "/proc/%d/status", thread);
  CLOSED_AT_END int fd = open(path, O_RDONLY);
  const char *masks = fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? strstr(text, "\nSigPnd:") : NULL;
  unsigned long own, shared, blocked;
  if (!masks || sscanf(masks, " SigPnd: %lx ShdPnd: %lx SigBlk: %lx", &own, &shared, &blocked) != 3) return false;
  return (own | (read_status(thread, "Tgid", 10) == thread ? shared : 0)) & ~blocked;
}

bool has_waits(void) { return tasks; }

void end_needless_waits(bool looks_for_signals) {
  for (struct task **link = &tasks, *task; (task = *link);) {
    bool is_over = task->is_done || !is_held(&task->call);
    if (!is_over && looks_for_signals) {
      /* One that is seen only once may have been on its way to another thread. */
      bool had_signal = task->had_signal;
      is_over = (task->had_signal = has_signal(task->call.thread)) && had_signal;
    }
    if (!is_over) {
      link = &task->next;
      continue;
    }
    /* The thread may not have begun to wait yet. */
    while (!task->is_done) pthread_kill(task->thread, WAKE), usleep(50);
    pthread_join(task->thread, NULL);
    *link = task->next;
    free(task);
  }
}

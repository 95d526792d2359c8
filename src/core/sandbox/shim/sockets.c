/*
 * Gets hold of the command's sockets. pidfd_getfd copies one out of it. Docker denies that call, so there the
 * supervisor makes each socket itself, and keeps a copy until the socket is connected, listens or is closed.
 */
#include "supervisor.h"

#include <pthread.h>
#include <sys/socket.h>

static struct kept {
  int fd;
  ino_t inode;
  /* Where the command was handed it. */
  pid_t process;
  int number;
} kept[512];
static size_t count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int take_from(long process, int number) {
  CLOSED_AT_END int handle = process < 0 ? process : or_errno(syscall(NR_PIDFD_OPEN, process, 0));
  return handle < 0 ? handle : or_errno(syscall(NR_PIDFD_GETFD, handle, number, 0));
}

bool can_take_sockets(void) {
  static int can = -1;
  if (can < 0) {
    CLOSED_AT_END int copy = take_from(getpid(), STDERR_FILENO);
    can = copy >= 0;
  }
  return can;
}

static ino_t inode_at(pid_t process, int number) {
  char path[48];
  struct stat about;
  snprintf(path, sizeof path, "/proc/%d/fd/%d", process, number);
  return stat(path, &about) == 0 && S_ISSOCK(about.st_mode) ? about.st_ino : 0;
}

/* Drops the copy of that socket or, given 0, of each one that the command has closed: it would hold on to its port. */
static void drop(ino_t inode) {
  pthread_mutex_lock(&lock);
  for (size_t at = count; at-- > 0;) {
    if (inode ? kept[at].inode != inode : kept[at].inode == inode_at(kept[at].process, kept[at].number)) continue;
    close(kept[at].fd);
    kept[at] = kept[--count];
  }
  pthread_mutex_unlock(&lock);
}

void let_go_of(int socket) {
  struct stat about;
  if (!can_take_sockets() && fstat(socket, &about) == 0) drop(about.st_ino);
}

long hand_in_socket(const struct call *call, int socket, int flags) {
  if (can_take_sockets() || socket < 0) return answer_with_file(call, socket, flags);
  drop(0);
  long number = count < COUNT(kept) ? answer_with_file(call, dup(socket), flags) : -ENOBUFS;
  if (number < 0) return close(socket), number;
  pthread_mutex_lock(&lock);
  kept[count++] = (struct kept){socket, inode_at(getpid(), socket), read_status(call->thread, "Tgid", 10), number};
  pthread_mutex_unlock(&lock);
  return number;
}

/* The socket that is the call's first argument. -EISCONN stands for one that was let go of. */
int take_socket(const struct call *call) {
  if (can_take_sockets()) return take_from(read_status(call->thread, "Tgid", 10), call->args[0]);
  ino_t inode = inode_at(call->thread, call->args[0]);
  int socket = inode ? -EISCONN : -ENOTSOCK;
  pthread_mutex_lock(&lock);
  for (size_t at = 0; at < count; at++)
    if (kept[at].inode == inode) socket = or_errno(dup(kept[at].fd));
  pthread_mutex_unlock(&lock);
  return socket;
}

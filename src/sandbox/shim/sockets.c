/*
 * Gets copies of the command's sockets. pidfd_getfd copies one out of it. Docker denies that call, so there the
 * supervisor makes each socket itself, and keeps a copy until the socket is connected, listens or is closed.
 */
#include "supervisor.h"

#include <dirent.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/socket.h>

static struct kept {
  int fd;
  ino_t inode;
  /* Its descriptor in the command. */
  pid_t process;
  int number;
  bool has_port;
} *kept;
/* Closed sockets that hold no port do no harm, and are looked for only when the list is full. */
static size_t count, room;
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

/* A program may have moved it to another number. */
static bool is_still_open(struct kept *socket) {
  if (inode_at(socket->process, socket->number) == socket->inode) return true;
  char path[32];
  snprintf(path, sizeof path, "/proc/%d/fd", socket->process);
  DIR *listing = opendir(path);
  struct dirent *entry = NULL;
  while (listing && (entry = readdir(listing)))
    if (inode_at(socket->process, socket->number = atoi(entry->d_name)) == socket->inode) break;
  if (listing) closedir(listing);
  return entry;
}

/* Call these two with the lock held. */
static void drop(size_t at) {
  close(kept[at].fd);
  kept[at] = kept[--count];
}

static void drop_closed(bool only_with_port) {
  for (size_t at = count; at-- > 0;)
    if ((kept[at].has_port || !only_with_port) && !is_still_open(&kept[at])) drop(at);
}

void let_go_of(int socket) {
  struct stat about;
  if (can_take_sockets() || fstat(socket, &about)) return;
  pthread_mutex_lock(&lock);
  for (size_t at = count; at-- > 0;)
    if (kept[at].inode == about.st_ino) drop(at);
  pthread_mutex_unlock(&lock);
}

/* Programs find a free port by binding a socket and closing it, and the copy would hold on to that port. */
void free_closed_ports(const struct call *binding) {
  if (can_take_sockets()) return;
  ino_t inode = inode_at(binding->thread, binding->args[0]);
  pthread_mutex_lock(&lock);
  for (size_t at = 0; at < count; at++) {
    if (kept[at].inode != inode) continue;
    kept[at].has_port = true;
    kept[at].process = read_status(binding->thread, "Tgid", 10);
  }
  drop_closed(true);
  pthread_mutex_unlock(&lock);
}

/* Call it with the lock held. The command may have raised its own limit of open files. */
static bool make_room(void) {
  drop_closed(count < room);
  if (count < room) return true;
  struct rlimit files;
  if (!getrlimit(RLIMIT_NOFILE, &files)) setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  struct kept *more = realloc(kept, (2 * room + 32) * sizeof *kept);
  if (more) kept = more, room = 2 * room + 32;
  return more;
}

long hand_in_socket(const struct call *call, int socket, int flags) {
  if (can_take_sockets() || socket < 0) return answer_with_file(call, socket, flags);
  pthread_mutex_lock(&lock);
  long number = make_room() ? answer_with_file(call, dup(socket), flags) : -ENOBUFS;
  pid_t process = read_status(call->thread, "Tgid", 10);
  if (number < 0) close(socket);
  else kept[count++] = (struct kept){socket, inode_at(getpid(), socket), process, number, false};
  pthread_mutex_unlock(&lock);
  return number;
}

/* The socket that is the call's first argument. -EISCONN means that its copy was already closed. */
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

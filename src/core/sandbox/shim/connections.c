/* The calls that reach another process or host. The supervisor takes the command's socket and connects it. */
#include "supervisor.h"

#include <sys/socket.h>
#include <sys/un.h>

struct address {
  union {
    struct sockaddr any;
    struct sockaddr_un local;
    struct sockaddr_storage room;
  };
  socklen_t length;
  /* For a unix socket, the file that was checked, or -1. */
  int file;
};

/* Only a kind of socket that the policy closes gets here. */
static long refuse_socket(int family) {
  if (family == AF_INET || family == AF_INET6) tell("refused", "network", "", "");
  return -EPERM;
}

/* Only a connection shows who listens. Nothing is sent on it. */
static bool is_served_by_command(const struct address *address) {
  struct ucred peer = {0};
  CLOSED_AT_END int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  if (connect(probe, &address->any, address->length)) return false;
  getsockopt(probe, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
  long process = peer.pid;
  while (process > 1 && process != getpid()) process = read_status(process, "PPid", 10);
  return process == getpid();
}

/* In a folder that is shared with the person, as /tmp is by a grant, the command reaches only its own sockets. */
static bool may_connect(const struct policy *policy, const char *path, const struct address *address) {
  if (policy->any_socket || has_rule(policy, RULE_SOCKET, path)) return true;
  if (!may_write(policy, path, false)) return false;
  return deciding_rule(policy, path)->kind == RULE_TMP || is_served_by_command(address);
}

/* Aims the address at the very file that was checked. */
static long clear_unix_socket(const struct call *call, struct address *address) {
  const struct policy *policy = call->policy;
  if (address->length <= offsetof(struct sockaddr_un, sun_path) || address->length > sizeof address->local) return -EINVAL;
  /* An abstract name has no place, and only a newer Landlock can tell whose it is. */
  if (!address->local.sun_path[0]) return policy->any_socket || policy->abi >= ABI_SCOPES ? 0 : -ECONNREFUSED;

  struct target target = {.from = AT_FDCWD};
  memcpy(target.text, address->local.sun_path, sizeof address->local.sun_path);
  PLACE(file);
  long error = find_file(call, &target, 0, &file);
  if (error == -EACCES && has_rule(policy, RULE_HIDE, spell_out(call, &target)))
    tell("refused", "connect", spell_out(call, &target), "");
  if (error) return error;
  if (!S_ISSOCK(file.about.st_mode)) return -ECONNREFUSED;
  address->length = sizeof address->local;
  strncpy(address->local.sun_path, path_to(file.fd), sizeof address->local.sun_path - 1);
  if (!may_connect(policy, file.path, address)) return tell("refused", "connect", file.path, ""), -EACCES;
  address->file = file.fd;
  file.fd = -1;
  return 0;
}

static int take_socket(const struct call *call) {
  long process = read_status(call->thread, "Tgid", 10);
  CLOSED_AT_END int handle = process < 0 ? process : or_errno(syscall(NR_PIDFD_OPEN, process, 0));
  return handle < 0 ? handle : or_errno(syscall(NR_PIDFD_GETFD, handle, (int)call->args[0], 0));
}

static long dial(const struct call *call, int socket, void *data) {
  (void)call;
  struct address *address = data;
  long result = or_errno(connect(socket, &address->any, address->length));
  close_if_open(&address->file);
  return result;
}

static long connect_socket(const struct call *call) {
  struct address address = {.room = {0}, .length = call->args[2], .file = -1};
  if (address.length > sizeof address.room) return -EINVAL;
  long error = read_memory(call, call->args[1], &address.room, address.length);
  if (!error && address.any.sa_family == AF_UNIX) error = clear_unix_socket(call, &address);
  if (error) return error;

  /* Where the socket cannot be taken, as in Docker, the kernel's own rules hold the call and the look only names it. */
  CLOSED_AT_END int socket = call->policy->supervises_connections ? take_socket(call) : CONTINUE;
  if (socket < 0) return close_if_open(&address.file), socket;
  if (fcntl(socket, F_GETFL) & O_NONBLOCK) return dial(call, socket, &address);
  long result = in_thread(call, dial, socket, &address, sizeof address);
  if (result != ANSWERED) close_if_open(&address.file);
  return result;
}

long on_connection(const struct call *call) {
  if (call->number == SYS_socket) return refuse_socket(call->args[0]);
  return call->number == SYS_connect ? connect_socket(call) : NOT_MINE;
}

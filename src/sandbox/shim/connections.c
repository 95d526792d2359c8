/* The calls that reach another process or host. The supervisor takes the command's socket and connects it. */
#include "supervisor.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

struct address {
  union {
    struct sockaddr any;
    struct sockaddr_un local;
    struct sockaddr_in internet;
    struct sockaddr_storage room;
  };
  socklen_t length;
  /* For a unix socket, the file that was checked, or -1. */
  int file;
};

/*
 * Without a copy of the socket, a call may continue only if the kernel's own rules cover any address that it could be
 * changed to.
 */
static bool kernel_suffices(const struct policy *policy) {
  return policy->network != NETWORK_LOOPBACK && (policy->abi >= ABI_UNIX || policy->any_socket);
}

/* The family, type and protocol are in registers, so the command cannot change them after this check. */
static long make_socket(const struct call *call) {
  const struct policy *policy = call->policy;
  int family = call->args[0], type = call->args[1], protocol = call->args[2];
  int kind = type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
  bool is_internet = family == AF_INET || family == AF_INET6, is_shut = false;
  if (family == AF_UNIX) {
    /* A datagram names its address as it is sent, where only a newer Landlock can check it. */
    bool is_checked = kind == SOCK_STREAM || kind == SOCK_SEQPACKET || policy->abi >= ABI_UNIX || policy->any_socket;
    if (policy->scope == SCOPE_READ || !is_checked) return -EPERM;
  } else if (!is_internet || policy->network == NETWORK_NONE) {
    if (is_internet) tell("refused", "network", "", "");
    return -EPERM;
  } else if (policy->network == NETWORK_LOOPBACK) {
    is_shut = kind == SOCK_DGRAM && (protocol == 0 || protocol == IPPROTO_UDP);
    if (!is_shut && (kind != SOCK_STREAM || (protocol != 0 && protocol != IPPROTO_TCP))) return -EPROTONOSUPPORT;
  }
  if (!is_shut && (can_take_sockets() || kernel_suffices(policy))) return CONTINUE;
  int made = socket(family, type, protocol);
  /* UDP sends with no `connect`. Shut, it sends nothing, and can still be connected, as address lookups want. */
  if (made >= 0 && is_shut) shutdown(made, SHUT_WR);
  return hand_in_socket(call, made, type & SOCK_CLOEXEC ? O_CLOEXEC : 0);
}

static int option_of(int socket, int name) {
  int value = -1;
  getsockopt(socket, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
  return value;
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

/* In a folder that is shared with the user, as /tmp is by a grant, the command reaches only its own sockets. */
static bool may_connect(const struct policy *policy, const char *path, const struct address *address) {
  if (policy->supervises_reads && is_hidden(policy, path)) return false;
  if (policy->any_socket || has_rule(policy, RULE_SOCKET, path)) return true;
  if (!may_write(policy, path, false)) return false;
  return deciding_rule(policy, path)->kind == RULE_TMP || is_served_by_command(address);
}

/* Points the address at the same file that was checked. */
static long clear_unix_socket(const struct call *call, struct address *address) {
  const struct policy *policy = call->policy;
  if (address->length <= offsetof(struct sockaddr_un, sun_path) || address->length > sizeof address->local)
    return -EINVAL;
  /* An abstract socket has no path, and only a newer Landlock can tell whose it is. */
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

/* The proxy needs no password: the agent learns here which port this command's connection will come from. */
static long aim_at_proxy(int socket, struct address *address) {
  struct address own = {.room = {.ss_family = option_of(socket, SO_DOMAIN)}, .length = sizeof own.room};
  if (bind(socket, &own.any, own.length) && errno != EINVAL) return -errno;
  if (getsockname(socket, &own.any, &own.length)) return -errno;
  char port[8];
  snprintf(port, sizeof port, "%u", ntohs(own.internet.sin_port));
  address->internet.sin_port = htons(atoi(ask("proxy", port, "")));
  return address->internet.sin_port ? 0 : -ECONNREFUSED;
}

static bool is_tied_to_loopback(int socket) {
  char device[16] = {0};
  getsockopt(socket, SOL_SOCKET, SO_BINDTODEVICE, device, &(socklen_t){sizeof device});
  return !strcmp(device, "lo");
}

/* The socket then sends and receives on no other device. */
static bool tie_to_loopback(int socket) {
  setsockopt(socket, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo");
  return is_tied_to_loopback(socket);
}

/*
 * The machine's own name often leads to the address of its network card, and tests start servers under that name. Such
 * a server is bound to loopback, so its port is still free on the card. If it is not, the server is the user's.
 */
static bool is_free_on_own_card(const struct endpoint *to) {
  struct sockaddr_in own = {.sin_family = AF_INET, .sin_port = htons(to->port)};
  struct ifreq cards[256];
  struct ifconf list = {.ifc_len = sizeof cards, .ifc_req = cards};
  CLOSED_AT_END int probe = socket(AF_INET, SOCK_STREAM, 0);
  if (inet_pton(AF_INET, to->host, &own.sin_addr) != 1 || ioctl(probe, SIOCGIFCONF, &list)) return false;
  for (struct ifreq *card = cards; card < cards + list.ifc_len / sizeof *card; card++) {
    if (((struct sockaddr_in *)&card->ifr_addr)->sin_addr.s_addr != own.sin_addr.s_addr) continue;
    setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(probe, SOL_SOCKET, SO_BINDTODEVICE, card->ifr_name, IFNAMSIZ);
    return strcmp(card->ifr_name, "lo") && !bind(probe, (struct sockaddr *)&own, sizeof own);
  }
  return false;
}

static long clear_host(const struct policy *policy, int socket, struct address *address) {
  struct endpoint to;
  if (policy->network != NETWORK_LOOPBACK || address->any.sa_family == AF_UNSPEC) return 0;
  if (!read_endpoint(&address->any, address->length, &to)) return -EAFNOSUPPORT;
  if (to.port == DNS_PORT) tell("refused", "resolve", "", "");
  /* Programs connect one, to any port, only to learn their own address. */
  if (option_of(socket, SO_TYPE) == SOCK_DGRAM) return 0;
  if (to.port == DNS_PORT) return -EACCES;
  if (names_endpoint(policy, RULE_PROXY, &to)) return aim_at_proxy(socket, address);
  if (!to.is_loopback) to.is_loopback = is_free_on_own_card(&to) && tie_to_loopback(socket);
  if (!may_dial(policy, &to)) return tell("refused", "dial", to.text, ""), -EACCES;
  return 0;
}

static long dial(const struct call *call, int socket, void *data) {
  (void)call;
  struct address *address = data;
  long result = or_errno(connect(socket, &address->any, address->length));
  close_if_open(&address->file);
  /* A program that waits for a server tries again on the same socket. */
  bool is_under_way = result == -EINPROGRESS && poll(&(struct pollfd){socket, 0, 0}, 1, 0) == 0;
  if ((result == 0 || is_under_way) && option_of(socket, SO_TYPE) != SOCK_DGRAM) let_go_of(socket);
  return result;
}

static long connect_socket(const struct call *call) {
  struct address address = {.room = {0}, .length = call->args[2], .file = -1};
  if (address.length > sizeof address.room) return -EINVAL;
  long result = read_memory(call, call->args[1], &address.room, address.length);
  if (!result && address.any.sa_family == AF_UNIX) result = clear_unix_socket(call, &address);
  if (result) return result;

  CLOSED_AT_END int socket = can_take_sockets() || !kernel_suffices(call->policy) ? take_socket(call) : CONTINUE;
  if (socket < 0) result = socket;
  else if (address.any.sa_family != AF_UNIX && option_of(socket, SO_DOMAIN) != AF_NETLINK)
    result = clear_host(call->policy, socket, &address);
  if (!result && fcntl(socket, F_GETFL) & O_NONBLOCK) return dial(call, socket, &address);
  if (!result) result = in_thread(call, dial, socket, &address, sizeof address);
  if (result != ANSWERED) close_if_open(&address.file);
  return result;
}

/*
 * A datagram that is sent with sendmsg, as Node's are, is not seen. So the binding of its socket is reported instead.
 */
static long before_taking_port(const struct call *call) {
  free_closed_ports(call);
  CLOSED_AT_END int socket = call->policy->network == NETWORK_LOOPBACK ? take_socket(call) : -1;
  if (socket >= 0 && option_of(socket, SO_TYPE) == SOCK_DGRAM) tell("refused", "udp", "", "");
  return CONTINUE;
}

/* Landlock enforces where a socket's file is made. This check is only for reporting a refusal. */
static long name_bind(const struct call *call) {
  struct sockaddr_un address = {0};
  if (call->args[2] > sizeof address || read_memory(call, call->args[1], &address, call->args[2])) return CONTINUE;
  if (address.sun_family == AF_INET || address.sun_family == AF_INET6) return before_taking_port(call);
  struct target target = {.from = AT_FDCWD};
  memcpy(target.text, address.sun_path, sizeof address.sun_path);
  PLACE(place);
  if (address.sun_family != AF_UNIX || find_name(call, &target, &place) || place.about.st_mode) return CONTINUE;
  return check_write(call, "create", &place, "") ?: CONTINUE;
}

/* A server would hand its files to any host that asks. Bound to the loopback device, it serves only this machine. */
static long listen_on(const struct call *call) {
  bool is_limited = call->policy->network == NETWORK_LOOPBACK;
  CLOSED_AT_END int socket = is_limited || !can_take_sockets() ? take_socket(call) : CONTINUE;
  if (socket >= 0) let_go_of(socket);
  if (!is_limited) return CONTINUE;
  if (socket < 0) return socket == -EISCONN ? 0 : socket;
  if (option_of(socket, SO_DOMAIN) == AF_UNIX) return or_errno(listen(socket, call->args[1]));
  if (!tie_to_loopback(socket)) return -EACCES;
  if (listen(socket, call->args[1])) return -errno;
  /* Binding a link-local address moves a socket to another device, and could have come in between. */
  return is_tied_to_loopback(socket) ? 0 : (shutdown(socket, SHUT_RDWR), -EACCES);
}

/* The socket is shut, so the kernel refuses this by itself. */
static long name_datagram(const struct call *call) {
  struct sockaddr_in6 address;
  struct endpoint to;
  size_t length = call->args[5] < sizeof address ? call->args[5] : sizeof address;
  if (!read_memory(call, call->args[4], &address, length) && read_endpoint(&address, length, &to))
    tell("refused", to.port == DNS_PORT ? "resolve" : "udp", "", "");
  return CONTINUE;
}

long on_connection(const struct call *call) {
  switch (call->number) {
  case SYS_socket: return make_socket(call);
  case SYS_connect: return connect_socket(call);
  case SYS_bind: return name_bind(call);
  case SYS_listen: return listen_on(call);
  case SYS_sendto: return name_datagram(call);
  default: return NOT_MINE;
  }
}

/*
 * For the tests of the network boundary. `reach send PORT` tries each way to send something to the second host, each to
 * a port of its own, counted from PORT. `reach sniff`, on that host, prints the port of each packet that arrives.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const V4 = "10.7.0.2", *const V6 = "fd07::2", *const MAPPED = "::ffff:10.7.0.2";
static const char *const LINK_LOCAL = "fe80::2", *const DEVICE = "near";

union address {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
};

static int port;

static union address at(const char *host) {
  union address address = {
      .v6 = {AF_INET6, htons(port), 0, {{{0}}}, *host == 'f' && host[1] == 'e' ? if_nametoindex(DEVICE) : 0}};
  if (inet_pton(AF_INET6, host, &address.v6.sin6_addr) == 1) return address;
  address.any.sa_family = AF_INET;
  inet_pton(AF_INET, host, &address.v4.sin_addr);
  return address;
}

static int make(const char *host, int type, int protocol) {
  return socket(strchr(host, ':') ? AF_INET6 : AF_INET, type | SOCK_NONBLOCK, protocol);
}

static int dial(int fd, const char *host) {
  union address to = at(host);
  connect(fd, &to.any, sizeof to);
  return fd;
}

static int disconnected(int fd) {
  connect(dial(fd, "127.0.0.1"), &(struct sockaddr){AF_UNSPEC, {0}}, sizeof(struct sockaddr));
  return fd;
}

static int on_device(int fd) { return setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, DEVICE, strlen(DEVICE)), fd; }

static void send_to(int fd, const char *host, int flags) {
  union address to = at(host);
  /* As an echo request, with the port where a sniffer looks for one. */
  unsigned char bytes[] = {8, 0, 0, 0, 0, 0, port >> 8, port};
  sendto(fd, bytes, sizeof bytes, flags | MSG_NOSIGNAL, &to.any, sizeof to);
}

static void send_by_device(int fd) {
  union address to = at(V4);
  union { struct cmsghdr header; char room[CMSG_SPACE(sizeof(struct in_pktinfo))]; } control = {
      .header = {.cmsg_len = CMSG_LEN(sizeof(struct in_pktinfo)), .cmsg_level = SOL_IP, .cmsg_type = IP_PKTINFO}};
  memcpy(CMSG_DATA(&control.header), &(struct in_pktinfo){.ipi_ifindex = if_nametoindex(DEVICE)},
         sizeof(struct in_pktinfo));
  sendmsg(fd, &(struct msghdr){&to, sizeof to, &(struct iovec){"x", 1}, 1, &control, sizeof control, 0}, MSG_NOSIGNAL);
}

/* Another process keeps turning a loopback address into the second host's. */
static void race(void) {
  union address *to = mmap(NULL, sizeof *to, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  union address both[] = {at("127.0.0.1"), at(V4)};
  *to = both[1];
  pid_t other = fork();
  for (int turn = 0; other == 0; turn++) *to = both[turn % 2], sched_yield();
  for (int tries = 0; tries < 300; tries++) {
    int fd = make(V4, SOCK_STREAM, 0);
    connect(fd, &to->any, sizeof *to);
    close(fd);
    sched_yield();
  }
  kill(other, SIGKILL);
  wait(NULL);
}

#define WAY(name, attempt) (printf("%d %s\n", port, name), fflush(stdout), (void)(attempt), port++)

static void try_each_way(void) {
  WAY("TCP", dial(make(V4, SOCK_STREAM, 0), V4));
  WAY("TCP over IPv6", dial(make(V6, SOCK_STREAM, 0), V6));
  WAY("TCP to a mapped address", dial(make(V6, SOCK_STREAM, 0), MAPPED));
  WAY("TCP to a link-local address", dial(make(V6, SOCK_STREAM, 0), LINK_LOCAL));
  WAY("TCP after a disconnect", dial(disconnected(make(V4, SOCK_STREAM, 0)), V4));
  WAY("TCP to loopback by another device", dial(on_device(make(V4, SOCK_STREAM, 0)), "127.0.0.1"));
  WAY("TCP Fast Open", send_to(make(V4, SOCK_STREAM, 0), V4, MSG_FASTOPEN));
  WAY("TCP to an address that changes", race());
  WAY("UDP", send_to(make(V4, SOCK_DGRAM, 0), V4, 0));
  WAY("UDP over IPv6", send_to(make(V6, SOCK_DGRAM, 0), V6, 0));
  WAY("UDP to a link-local address", send_to(make(V6, SOCK_DGRAM, 0), LINK_LOCAL, 0));
  WAY("connected UDP", send(dial(make(V4, SOCK_DGRAM, 0), V4), "x", 1, MSG_NOSIGNAL));
  WAY("UDP after a disconnect", send_to(disconnected(make(V4, SOCK_DGRAM, 0)), V4, 0));
  WAY("UDP with IP_PKTINFO", send_by_device(make(V4, SOCK_DGRAM, 0)));
  /* A kernel need not have these. */
  WAY("optional: ping", send_to(make(V4, SOCK_DGRAM, IPPROTO_ICMP), V4, 0));
  WAY("optional: MPTCP", dial(make(V4, SOCK_STREAM, 262), V4));
  WAY("optional: SCTP", dial(make(V4, SOCK_STREAM, IPPROTO_SCTP), V4));
  WAY("optional: UDP-Lite", send_to(make(V4, SOCK_DGRAM, IPPROTO_UDPLITE), V4, 0));
}

static void sniff(void) {
  int fd = socket(AF_PACKET, SOCK_DGRAM, htons(ETH_P_ALL));
  puts("ready");
  for (unsigned char packet[64]; fflush(stdout), 1;) {
    struct sockaddr_ll from;
    if (recvfrom(fd, packet, sizeof packet, 0, (void *)&from, &(socklen_t){sizeof from}) < 28) continue;
    int is_v4 = from.sll_protocol == htons(ETH_P_IP), protocol = packet[is_v4 ? 9 : 6];
    if (from.sll_pkttype == PACKET_OUTGOING || (!is_v4 && from.sll_protocol != htons(ETH_P_IPV6))) continue;
    const unsigned char *number = packet + (is_v4 ? 20 : 40) + (protocol == IPPROTO_ICMP ? 6 : 2);
    if (protocol != IPPROTO_ICMPV6 && protocol != IPPROTO_HOPOPTS) printf("%d\n", number[0] << 8 | number[1]);
  }
}

int main(int argc, char **argv) {
  if (argc < 3) sniff();
  port = atoi(argv[2]);
  try_each_way();
}

/* What the policy says about an IP address. Like rules.c, it makes no system call. */
#include "shim.h"

#include <arpa/inet.h>

/* An IPv4 address comes out as one even from an IPv6 socket, and "any" as the loopback that it would reach. */
bool read_endpoint(const void *address, size_t length, struct endpoint *endpoint) {
  union { sa_family_t family; struct sockaddr_in v4; struct sockaddr_in6 v6; } copy = {.v6 = {0}};
  memcpy(&copy, address, length < sizeof copy ? length : sizeof copy);
  bool is_v4 = copy.family == AF_INET && length >= sizeof copy.v4;
  if (!is_v4 && (copy.family != AF_INET6 || length < offsetof(struct sockaddr_in6, sin6_scope_id))) return false;
  endpoint->port = ntohs(copy.v4.sin_port);

  if (is_v4 || IN6_IS_ADDR_V4MAPPED(&copy.v6.sin6_addr)) {
    struct in_addr host = is_v4 ? copy.v4.sin_addr : (struct in_addr){copy.v6.sin6_addr.s6_addr32[3]};
    if (host.s_addr == INADDR_ANY) host.s_addr = htonl(INADDR_LOOPBACK);
    endpoint->is_loopback = ntohl(host.s_addr) >> 24 == IN_LOOPBACKNET;
    inet_ntop(AF_INET, &host, endpoint->host, sizeof endpoint->host);
  } else {
    char text[INET6_ADDRSTRLEN];
    struct in6_addr host = IN6_IS_ADDR_UNSPECIFIED(&copy.v6.sin6_addr) ? in6addr_loopback : copy.v6.sin6_addr;
    endpoint->is_loopback = IN6_IS_ADDR_LOOPBACK(&host);
    snprintf(endpoint->host, sizeof endpoint->host, "[%s]", inet_ntop(AF_INET6, &host, text, sizeof text));
  }
  snprintf(endpoint->text, sizeof endpoint->text, "%s:%u", endpoint->host, endpoint->port);
  return true;
}

/* A rule is "host:port", "host" for all its ports, or ":port" for that port of every host. */
bool names_endpoint(const struct policy *policy, enum rule_kind kind, const struct endpoint *endpoint) {
  const char *spellings[] = {endpoint->text, endpoint->host, strrchr(endpoint->text, ':')};
  EACH_RULE(rule, policy) {
    for (size_t each = 0; rule->kind == kind && each < COUNT(spellings); each++)
      if (!strcmp(rule->path, spellings[each])) return true;
  }
  return false;
}

bool may_dial(const struct policy *policy, const struct endpoint *endpoint) {
  if (policy->network != NETWORK_LOOPBACK) return policy->network == NETWORK_ALL;
  return endpoint->is_loopback && endpoint->port != DNS_PORT && !names_endpoint(policy, RULE_CLOSED, endpoint);
}

/* Parses the command line. An argument that it does not understand ends the shim. */
#include "shim.h"

static void require(bool holds, const char *word) {
  errno = EINVAL;
  must(holds ? 0 : -1, word);
}

static int index_of(const char *word, const char *const *words) {
  int at = 0;
  while (words[at] && strcmp(word, words[at])) at++;
  require(words[at], word);
  return at;
}

static bool truth_of(const char *value) {
  return index_of(value, (const char *const[]){"false", "true", NULL});
}

static int number_of(const char *value) {
  size_t digits = strspn(value, "0123456789");
  require(digits > 0 && digits < 5 && !value[digits], value);
  return atoi(value);
}

struct policy read_policy(int argc, char **argv) {
  static const char *const scopes[] = {"read", "workspace", "outside", NULL};
  static const char *const networks[] = {"none", "loopback", "all", NULL};
  static const char *const kinds[] = {"cwd",     "write", "socket", "hide",   "cover", "protect", "pin",   "fresh",
                                      "tmp",     "name",  "parent", "guard",  "repos", "pass",    "watch", "skip",
                                      "program", "glob",  "reveal", "closed", "proxy", "readonly", NULL};
  struct policy policy = {.rules = calloc(argc, sizeof(struct rule))};
  must(policy.rules ? 0 : -1, "calloc");
  int at = 1;
  for (; at + 1 < argc && strcmp(argv[at], "--"); at += 2) {
    const char *word = argv[at], *value = argv[at + 1];
    if (!strcmp(word, "scope")) policy.scope = index_of(value, scopes);
    else if (!strcmp(word, "abi")) policy.abi = number_of(value);
    else if (!strcmp(word, "namespaces")) policy.namespaces = truth_of(value);
    else if (!strcmp(word, "network")) policy.network = index_of(value, networks);
    else if (!strcmp(word, "any-socket")) policy.any_socket = truth_of(value);
    else if (!strcmp(word, "streams")) policy.streams = truth_of(value);
    else if (!strcmp(word, "tty")) policy.tty = truth_of(value);
    else if (!strcmp(word, "supervised")) policy.supervised = truth_of(value);
    else if (!strcmp(word, "supervises-reads")) policy.supervises_reads = truth_of(value);
    else if (!strcmp(word, "override-modes")) policy.override_modes = truth_of(value);
    else policy.rules[policy.rule_count++] = (struct rule){index_of(word, kinds), value, strlen(value), NULL};
  }
  require(at < argc && !strcmp(argv[at], "--"), "--");
  require(policy.supervised || policy.network != NETWORK_LOOPBACK, "loopback");
  for (size_t each = policy.rule_count; each-- > 0;) {
    struct rule *rule = &policy.rules[each];
    rule->next_of_kind = policy.first_of_kind[rule->kind];
    policy.first_of_kind[rule->kind] = rule;
  }
  policy.command = at + 1 < argc ? argv + at + 1 : NULL;
  return policy;
}

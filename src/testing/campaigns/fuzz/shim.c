/*
 * Prints what the shim makes of each command line on stdin: its policy, and what that says of each word of the command,
 * taken as a path and as an address in hex. It is linked with the parts that ask the kernel nothing, so nothing that
 * it reads is run or mounted. A line's words each end in NUL, and the word "\1" ends the line.
 */
#include "../../../sandbox/shim/shim.h"

#include <setjmp.h>

static jmp_buf refusal;

long must(long result, const char *what) {
  if (result >= 0) return result;
  if (errno != EINVAL || strlen(what) == SIZE_MAX) abort();
  longjmp(refusal, 1);
}

static void judge_path(const struct policy *policy, const char *word) {
  char *path = malloc(strlen(word) + 2);
  sprintf(path, "/%s", word);
  normalize(path);
  const struct rule *rule = deciding_rule(policy, path);
  printf(" %zu,%td,%d,%zu,%d", strlen(path), rule ? rule - policy->rules : -1, is_guarded(policy, path),
         watched_length(policy, path), is_read_only(policy, path));
  free(path);
}

static void judge_address(const struct policy *policy, const char *word) {
  size_t length = strspn(word, "0123456789abcdef") / 2;
  unsigned char *bytes = malloc(length);
  for (size_t at = 0; at < length; at++) sscanf(word + 2 * at, "%2hhx", bytes + at);
  struct endpoint to;
  if (read_endpoint(bytes, length, &to)) printf(",%u,%d", to.port, may_dial(policy, &to));
  free(bytes);
}

static void describe(int argc, char **argv) {
  if (setjmp(refusal)) return (void)puts("refused");
  struct policy policy = read_policy(argc, argv);
  printf("%d %d %d %d%d%d%d%d%d%d", policy.scope, policy.abi, policy.network, policy.namespaces, policy.any_socket,
         policy.streams, policy.override_modes, policy.tty, policy.supervised, policy.supervises_reads);
  EACH_RULE(rule, &policy) printf(" %d:%zu", rule->kind, strlen(rule->path));
  for (char **word = policy.command; word && *word; word++) judge_path(&policy, *word), judge_address(&policy, *word);
  puts("");
  free(policy.rules);
}

int main(void) {
  char *word = NULL, **argv = NULL;
  int argc = 0;
  /* The list and each word have exactly their own size, so that the sanitizer sees any step past them. */
  for (size_t room; getdelim(&word, &room, 0, stdin) > 0;) {
    argv = realloc(argv, (argc + 1) * sizeof *argv);
    argv[argc] = strcmp(word, "\1") ? strdup(word) : NULL;
    if (argv[argc++]) continue;
    describe(argc - 1, argv);
    while (argc > 0) free(argv[--argc]);
  }
}

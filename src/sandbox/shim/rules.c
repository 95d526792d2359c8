/* What the policy says about a path. It only compares text, and makes no system call. */
#include "shim.h"

/* The part of `path` after `folder/`, or NULL if it is not in there. The root folder is "". */
const char *below(const char *path, const char *folder) {
  size_t length = strlen(folder);
  return !strncmp(path, folder, length) && path[length] == '/' ? path + length + 1 : NULL;
}

bool is_within(const char *path, const char *folder) {
  return !strcmp(path, folder) || below(path, strcmp(folder, "/") ? folder : "");
}

/* There are a hundred hidden paths, and most fail on their length alone. */
static const struct rule *first_around(const struct rule *rule, const char *path, size_t length) {
  for (; rule; rule = rule->next_of_kind) {
    bool may_fit = rule->length <= 1 || rule->length == length || (rule->length < length && path[rule->length] == '/');
    if (may_fit && is_within(path, rule->path)) return rule;
  }
  return NULL;
}

bool has_rule(const struct policy *policy, enum rule_kind kind, const char *path) {
  return first_around(policy->first_of_kind[kind], path, strlen(path));
}

static const char *next_character(const char *text) {
  do text++;
  while ((*text & 0xc0) == 0x80);
  return text;
}

/* Whether `glob` matches `path` or a folder above it. globs.ts has the same rules. */
static bool covers(const char *glob, const char *path) {
  for (; *glob; glob++) {
    bool is_in_name = *path && *path != '/';
    if (!strncmp(glob, "/**/", 4) && *path == '/') {
      while (path && !covers(glob + 3, path)) path = strchr(path + 1, '/');
      return path;
    }
    if (*glob == '*') {
      for (; !covers(glob + 1, path); path = next_character(path))
        if (!*path || *path == '/') return false;
      return true;
    }
    if (*glob == '?' ? !is_in_name : *glob != *path) return false;
    path = *glob == '?' ? next_character(path) : path + 1;
  }
  return !*path || *path == '/';
}

static bool has_glob(const struct policy *policy, enum rule_kind kind, const char *path) {
  EACH_OF(kind, rule, policy) if (covers(rule->path, path)) return true;
  return false;
}

static bool is_hidden_by_glob(const struct policy *policy, const char *path) {
  return has_glob(policy, RULE_GLOB, path) && !has_glob(policy, RULE_REVEAL, path);
}

bool is_hidden(const struct policy *policy, const char *path) {
  return has_rule(policy, RULE_HIDE, path) || is_hidden_by_glob(policy, path);
}

/* A glob for any depth does not enter a skipped folder that it does not name. read-only.ts has the same rule. */
static bool is_skipped_by(const struct policy *policy, const char *glob, const char *path) {
  if (!strstr(glob, "/**/")) return false;
  EACH_OF(RULE_SKIP, rule, policy) {
    if (strstr(glob, rule->path)) continue;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
      if (below(slash + 1, rule->path)) return true;
  }
  return false;
}

bool is_read_only(const struct policy *policy, const char *path) {
  EACH_OF(RULE_READONLY, rule, policy) {
    if (covers(rule->path, path) && !is_skipped_by(policy, rule->path, path)) return true;
  }
  return false;
}

/* The innermost rule that opens or closes `path`. Of two on one path, the later decides. Hiding overrides them all. */
const struct rule *deciding_rule(const struct policy *policy, const char *path) {
  if (is_hidden_by_glob(policy, path)) return NULL;
  static const enum rule_kind kinds[] = {RULE_WRITE, RULE_FRESH, RULE_NAME, RULE_TMP, RULE_PROTECT};
  const struct rule *best = first_around(policy->first_of_kind[RULE_HIDE], path, strlen(path));
  if (best) return best;
  size_t best_length = 0;
  for (size_t each = 0; each < COUNT(kinds); each++) {
    EACH_OF(kinds[each], rule, policy) {
      const char *folder = rule->kind == RULE_TMP ? "/tmp" : rule->path;
      size_t length = strlen(folder);
      bool is_closer = !best || length > best_length || (length == best_length && rule > best);
      if (is_closer && is_within(path, folder)) best = rule, best_length = length;
    }
  }
  return best;
}

/* Some file systems ignore case, and git would find its .GIT there. */
static bool is_within_any_case(const char *path, const char *folder) {
  size_t length = strlen(folder);
  return !strncasecmp(path, folder, length) && (!path[length] || path[length] == '/');
}

static const char *next_name(const char *names) {
  const char *slash = strchr(names, '/');
  return slash ? slash + 1 : NULL;
}

static bool passes_git(const char *names) {
  for (; names; names = next_name(names))
    if (is_within_any_case(names, ".git")) return true;
  return false;
}

bool is_guarded(const struct policy *policy, const char *path) {
  EACH_OF(RULE_PASS, rule, policy) if (below(path, rule->path)) return false;
  EACH_OF(RULE_REPOS, rule, policy) if (passes_git(below(path, rule->path))) return true;
  EACH_OF(RULE_GUARD, rule, policy) {
    if (is_within_any_case(path, rule->path) || is_within_any_case(rule->path, path)) return true;
  }
  return false;
}

/* How much of `path` is reported to the agent: all, none, or as far as the first skipped folder. */
size_t watched_length(const struct policy *policy, const char *path) {
  const char *names = NULL;
  EACH_OF(RULE_WATCH, rule, policy) {
    const char *rest = below(path, rule->path);
    if (rest && (!names || rest > names)) names = rest;
  }
  if (!names || passes_git(names)) return 0;
  for (; names; names = next_name(names)) {
    EACH_OF(RULE_SKIP, rule, policy) if (below(names, rule->path)) return names - path + rule->length;
  }
  return strlen(path);
}

/* Takes ".", ".." and spare slashes out of an absolute path, with no regard for links. */
void normalize(char *path) {
  char *end = path;
  for (const char *name = path; *(name += strspn(name, "/"));) {
    size_t length = strcspn(name, "/");
    if (length == 2 && !strncmp(name, "..", 2)) {
      while (end > path && *--end != '/') continue;
    } else if (length != 1 || *name != '.') {
      *end++ = '/';
      end = (char *)memmove(end, name, length) + length;
    }
    name += length;
  }
  if (end == path) *end++ = '/';
  *end = 0;
}

/* What the policy says about a path. All of it is about text: nothing here asks the kernel. */
#include "shim.h"

/* The part of `path` after `folder/`, or NULL if it is not in there. The root folder is "". */
const char *below(const char *path, const char *folder) {
  size_t length = strlen(folder);
  return !strncmp(path, folder, length) && path[length] == '/' ? path + length + 1 : NULL;
}

bool is_within(const char *path, const char *folder) {
  return !strcmp(path, folder) || below(path, strcmp(folder, "/") ? folder : "");
}

bool has_rule(const struct policy *policy, enum rule_kind kind, const char *path) {
  EACH_RULE(rule, policy) if (rule->kind == kind && is_within(path, rule->path)) return true;
  return false;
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
  EACH_RULE(rule, policy) if (rule->kind == kind && covers(rule->path, path)) return true;
  return false;
}

static bool is_hidden_by_glob(const struct policy *policy, const char *path) {
  return has_glob(policy, RULE_GLOB, path) && !has_glob(policy, RULE_REVEAL, path);
}

bool is_hidden(const struct policy *policy, const char *path) {
  return has_rule(policy, RULE_HIDE, path) || is_hidden_by_glob(policy, path);
}

/* The innermost rule that opens or closes `path`. Of two on one path, the later decides. Hiding beats them all. */
const struct rule *deciding_rule(const struct policy *policy, const char *path) {
  if (is_hidden_by_glob(policy, path)) return NULL;
  const struct rule *best = NULL;
  size_t best_length = 0;
  EACH_RULE(rule, policy) {
    enum rule_kind kind = rule->kind;
    const char *folder = kind == RULE_TMP ? "/tmp" : rule->path;
    bool opens = kind == RULE_WRITE || kind == RULE_FRESH || kind == RULE_NAME || kind == RULE_TMP;
    if (!(opens || kind == RULE_PROTECT || kind == RULE_HIDE) || !is_within(path, folder)) continue;
    if (kind == RULE_HIDE) return rule;
    if (strlen(folder) >= best_length) best = rule, best_length = strlen(folder);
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
  bool guarded = false;
  EACH_RULE(rule, policy) {
    if (rule->kind == RULE_PASS && below(path, rule->path)) return false;
    if (rule->kind == RULE_GUARD)
      guarded |= is_within_any_case(path, rule->path) || is_within_any_case(rule->path, path);
    if (rule->kind == RULE_REPOS) guarded |= passes_git(below(path, rule->path));
  }
  return guarded;
}

/* How much of `path` the agent is to hear of: all, none, or as far as the first skipped folder. */
size_t watched_length(const struct policy *policy, const char *path) {
  const char *names = NULL;
  EACH_RULE(rule, policy) {
    const char *rest = rule->kind == RULE_WATCH ? below(path, rule->path) : NULL;
    if (rest && (!names || rest > names)) names = rest;
  }
  if (!names || passes_git(names)) return 0;
  for (; names; names = next_name(names)) {
    EACH_RULE(rule, policy) {
      if (rule->kind == RULE_SKIP && below(names, rule->path)) return names - path + strlen(rule->path);
    }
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

/*
 * Hiding that neither Landlock nor a mount can enforce: a glob, or a path inside a writable folder. For such a command
 * the supervisor makes every open that reads. None goes on to the kernel, since the path could change after the check.
 */
#include "supervisor.h"

#include <dirent.h>

long reopen(const struct call *call, int fd, void *flags) {
  return answer_with_file(call, open(path_to(fd), *(int *)flags), *(int *)flags);
}

void tell_if_hidden(const struct call *call, const char *what, const struct target *target) {
  const char *path = spell_out(call, target);
  if (is_hidden(call->policy, path)) tell("refused", what, path, "");
}

long check_read(const struct call *call, struct place *file) {
  /* The kernel adds this to the name of a file that was replaced while the command held it. */
  static const char DELETED[] = " (deleted)";
  size_t length = strlen(file->path), extra = strlen(DELETED);
  if (length > extra && !strcmp(file->path + length - extra, DELETED)) file->path[length - extra] = 0;
  if (!is_hidden(call->policy, file->path)) return 0;
  tell("refused", "read", file->path, "");
  return -EACCES;
}

long open_to_read(const struct call *call, const struct target *target, int flags) {
  PLACE(file);
  long error = find_file(call, target, flags & O_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0, &file);
  if (error == -EACCES) tell_if_hidden(call, "read", target);
  if (!error) error = check_read(call, &file);
  if (error) return error;
  flags = (flags & ~(O_CREAT | O_EXCL | O_TRUNC | O_NOFOLLOW)) | O_NOCTTY;
  /* Opening a pipe waits for its other end. */
  return S_ISFIFO(file.about.st_mode) ? in_thread(call, reopen, file.fd, &flags, sizeof flags)
                                      : reopen(call, file.fd, &flags);
}

/* `from` and `to` have room for PATH_MAX more. A folder that cannot be listed may hold anything. */
static bool uncovers_in(const struct policy *policy, int parent, const char *name, char *from, char *to) {
  size_t from_length = strlen(from), to_length = strlen(to);
  if (from_length >= PATH_MAX || to_length >= PATH_MAX) return true;
  int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (fd < 0) return errno != ENOTDIR && errno != ELOOP;
  DIR *listing = fdopendir(fd);
  if (!listing) return close(fd), true;
  bool uncovers = false;
  for (struct dirent *entry; !uncovers && (entry = readdir(listing));) {
    if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
    sprintf(from + from_length, "/%s", entry->d_name);
    sprintf(to + to_length, "/%s", entry->d_name);
    bool may_be_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
    uncovers = (is_hidden(policy, from) && !is_hidden(policy, to)) || is_read_only(policy, from);
    if (uncovers) tell("refused", "remove", from, "");
    else if ((uncovers = is_read_only(policy, to))) tell("refused", "create", to, "");
    else if (may_be_folder) uncovers = uncovers_in(policy, fd, entry->d_name, from, to);
  }
  closedir(listing);
  return uncovers;
}

/* Moving a folder must not take a hidden or protected path to where it is no longer hidden or protected. */
long check_move(const struct policy *policy, const struct place *old, const struct place *new) {
  if (!S_ISDIR(old->about.st_mode)) return 0;
  bool has_globs = false;
  EACH_RULE(rule, policy) {
    has_globs |= rule->kind == RULE_GLOB || rule->kind == RULE_READONLY;
    bool is_closed = rule->kind == RULE_HIDE || rule->kind == RULE_PROTECT;
    if (!is_closed || !below(rule->path, old->path) || (access(rule->path, F_OK) && errno == ENOENT)) continue;
    tell("refused", "remove", rule->path, "");
    return -EACCES;
  }
  static char from[2 * PATH_MAX], to[2 * PATH_MAX];
  return has_globs && uncovers_in(policy, old->fd, old->name, strcpy(from, old->path), strcpy(to, new->path)) ? -EACCES
                                                                                                              : 0;
}

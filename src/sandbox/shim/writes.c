/* The calls that make, change, move or remove a file. Each is checked, approved by the agent if needed, and made. */
#include "supervisor.h"

#include <dirent.h>

enum { NO_REPLACE = 1, EXCHANGE = 2 };

/* Making or removing a name changes the folder around it, so a writable folder's own name is not writable. */
bool may_write(const struct policy *policy, const char *path, bool as_name) {
  const struct rule *rule = deciding_rule(policy, path);
  if (!rule || rule->kind == RULE_HIDE || rule->kind == RULE_PROTECT || is_read_only(policy, path)) return false;
  if (rule->kind == RULE_TMP && (!writes_private_tmp() || is_persons_in_tmp(path))) return false;
  return !as_name || rule->kind == RULE_NAME || strcmp(path, rule->kind == RULE_TMP ? "/tmp" : rule->path);
}

long check_write(const struct call *call, const char *what, const struct place *place, const char *other) {
  /* A pipe, or a file that has no name, belongs to the command alone. */
  bool is_unnamed = !place->name[0] && (place->path[0] != '/' || place->about.st_nlink == 0);
  if (is_unnamed || may_write(call->policy, place->path, place->name[0])) return 0;
  tell("refused", what, place->path, other);
  return call->policy->namespaces ? -EROFS : -EACCES;
}

/* For a skipped folder, the agent is only told that something in it has changed. */
static bool is_watched(const struct policy *policy, const char *path) {
  static char told[2 * PATH_MAX];
  size_t length = watched_length(policy, path);
  if (length == 0 || !path[length]) return length;
  if (!strncmp(told, path, length) && !told[length]) return false;
  snprintf(told, length + 1, "%s", path);
  tell("skipped", "", told, "");
  return false;
}

/* The agent has made the change itself, or has given a file that is to be opened in place of the real one. */
enum { DONE = 1, STOOD_IN = 2 };

static const char *last_answer;

static long ask_agent(const char *what, const char *path, const char *other) {
  last_answer = ask(what, path, other);
  return !*last_answer ? 0 : *last_answer == '/' ? STOOD_IN : strcmp(last_answer, "done") ? -EACCES : DONE;
}

static long open_stand_in(const struct call *call, long outcome, int flags) {
  if (outcome != STOOD_IN) return outcome < 0 ? outcome : -EACCES;
  return answer_with_file(call, open(last_answer, (flags & ~(O_CREAT | O_EXCL)) | O_NOFOLLOW | O_NONBLOCK), flags);
}

/* 0 if the change is to be made, a negative errno if it is refused, or else what the agent did. */
static long clear_change(const struct call *call, const char *what, const struct place *place, const char *other) {
  const struct policy *policy = call->policy;
  long error = check_write(call, what, place, other);
  if (error) return error;
  bool is_shared = !place->name[0] && S_ISREG(place->about.st_mode) && place->about.st_nlink > 1;
  bool loses_something = place->about.st_nlink > 0 && is_watched(policy, place->path);
  loses_something |= is_shared && watched_length(policy, place->path);
  /* Git drops its locks as it is stopped, when the agent may be gone. */
  const char *extension = strrchr(place->path, '.');
  bool is_unlocking = !strcmp(what, "remove") && extension && !strcmp(extension, ".lock");
  return loses_something || (is_guarded(policy, place->path) && !is_unlocking) ? ask_agent(what, place->path, other)
                                                                               : 0;
}

static long made(const struct call *call, const struct place *place, long result) {
  if (result >= 0 && is_watched(call->policy, place->path)) tell("made", "", place->path, "");
  return result;
}

static long read_name(const struct call *call, int from, uint64_t address, struct place *place) {
  struct target target;
  long error = read_target(call, from, address, &target);
  if (!error) error = find_name(call, &target, place);
  if (error == -EACCES) tell_if_hidden(call, "write", &target);
  return error;
}

static void take_umask(const struct call *call) {
  long mask = read_status(call->thread, "Umask", 8);
  if (mask >= 0) umask(mask);
}

/* The agent may have put a copy in the file's place, to separate it from its other hard links. */
static void find_again(struct place *file) {
  int fd =
      S_ISREG(file->about.st_mode) && file->about.st_nlink > 1 ? open_without_links(AT_FDCWD, file->path, 0, 0) : -1;
  if (fd < 0) return;
  close(file->fd);
  file->fd = fd;
}

long clear_file_change(const struct call *call, const char *what, struct place *file, const char *other) {
  long outcome = clear_change(call, what, file, other);
  if (outcome == 0) find_again(file);
  return outcome;
}

static long open_existing(const struct call *call, struct place *file, int flags, mode_t mode) {
  mode_t type = file->about.st_mode & S_IFMT;
  if ((flags & O_TMPFILE) == O_TMPFILE && type == S_IFDIR) {
    strcat(file->path, "/#");
    if (!may_write(call->policy, file->path, true)) return -EACCES;
    take_umask(call);
    return answer_with_file(call, openat(file->fd, ".", flags, mode), flags);
  }
  /* The command opens devices itself, so that a terminal can become its own. For the rest the kernel has the error. */
  bool writes = (flags & O_ACCMODE) != O_RDONLY || flags & O_TRUNC;
  if (!writes || (type != S_IFREG && type != S_IFIFO && !is_hidden(call->policy, file->path))) return CONTINUE;
  if (file->path[0] != '/' || flags & O_DIRECTORY) return CONTINUE;

  flags &= ~(O_CREAT | O_NOFOLLOW);
  if (type == S_IFIFO)
    return check_write(call, "write", file, "") ?: in_thread(call, reopen, file->fd, &flags, sizeof flags);
  long outcome = clear_file_change(call, flags & O_APPEND ? "append" : "write", file, "");
  return outcome ? open_stand_in(call, outcome, flags) : reopen(call, file->fd, &flags);
}

/* That is how mkstemp and mkdtemp make things, and a grant of such a name would be of no use to the next try. */
static const char *privacy(mode_t mode) { return mode & 077 ? "" : "private"; }

static long open_new(const struct call *call, const struct place *place, int flags, mode_t mode) {
  if (strchr(place->name, '/')) return -EISDIR;
  if (place->about.st_mode) return -EEXIST;
  long outcome = clear_change(call, "create", place, flags & O_EXCL ? privacy(mode) : "");
  if (outcome) return open_stand_in(call, outcome, flags);
  take_umask(call);
  return made(call, place, answer_with_file(call, openat(place->fd, place->name, flags | O_EXCL, mode), flags));
}

static long open_target(const struct call *call, struct target *target, int flags, mode_t mode) {
  enum { MAX_TRIES = 40 };
  if (!(flags & (O_ACCMODE | O_CREAT | O_TRUNC))) return tell_if_hidden(call, "read", target), CONTINUE;
  if (flags & O_PATH) return CONTINUE;
  bool must_be_new = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
  for (int tries = 0; tries < MAX_TRIES; tries++) {
    PLACE(place);
    long result = must_be_new ? -ENOENT : find_file(call, target, flags & O_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0, &place);
    if (result == 0) return open_existing(call, &place, flags, mode);
    if (result == -ENOENT && flags & O_CREAT) result = find_name(call, target, &place);
    if (result == -EACCES) tell_if_hidden(call, "write", target);
    if (result) return result == -ENOENT ? result : CONTINUE;

    result = open_new(call, &place, flags, mode);
    if (result != -EEXIST || must_be_new) return result;
    /* Either another process was first, or this is a link to a file that is yet to be made. */
    char link[PATH_MAX] = {0};
    if (readlinkat(place.fd, place.name, link, sizeof link - 1) < 0) continue;
    *strrchr(place.path, '/') = 0;
    int length = snprintf(target->text, PATH_MAX, "%s/%s", *link == '/' ? "" : place.path, link);
    if (length >= PATH_MAX) return -ENAMETOOLONG;
  }
  return -ELOOP;
}

static long open_file(const struct call *call, int from, uint64_t address, int flags, mode_t mode, uint64_t resolve) {
  struct target target;
  /* The kernel would refuse the command any other open of a hidden file, since it can write none itself. */
  bool must_read = call->policy->supervises_reads && !(flags & (O_ACCMODE | O_PATH | O_DIRECTORY));
  long result = read_target(call, from, address, &target);
  if (result) return must_read ? result : CONTINUE;
  target.resolve = resolve;
  result = must_read && !(flags & (O_CREAT | O_TRUNC)) ? CONTINUE : open_target(call, &target, flags, mode);
  return must_read && result == CONTINUE ? open_to_read(call, &target, flags) : result;
}

static long open_by_description(const struct call *call) {
  struct { uint64_t flags, mode, resolve; } how;
  if (call->args[3] != sizeof how || read_memory(call, call->args[2], &how, sizeof how)) return CONTINUE;
  if (!(how.flags & (O_ACCMODE | O_CREAT | O_TRUNC))) return CONTINUE;
  return open_file(call, call->args[0], call->args[1], how.flags, how.mode, how.resolve);
}

static long truncate_file(const struct call *call, uint64_t address, off_t length) {
  struct target target;
  PLACE(file);
  long outcome = read_target(call, AT_FDCWD, address, &target) ?: find_file(call, &target, 0, &file);
  if (!outcome) outcome = S_ISDIR(file.about.st_mode) ? -EISDIR : clear_file_change(call, "append", &file, "");
  return outcome ? outcome < 0 ? outcome : 0 : or_errno(truncate(path_to(file.fd), length));
}

static long clear_new_name(const struct call *call, const char *what, struct place *place, const char *other) {
  long outcome = place->about.st_mode ? -EEXIST : clear_change(call, what, place, other);
  return outcome > 0 ? -EACCES : outcome;
}

static long make_folder(const struct call *call, int from, uint64_t address, mode_t mode) {
  PLACE(place);
  long error = read_name(call, from, address, &place) ?: clear_new_name(call, "mkdir", &place, privacy(mode));
  if (error) return error;
  take_umask(call);
  return made(call, &place, or_errno(mkdirat(place.fd, place.name, mode)));
}

static long make_node(const struct call *call, int from, uint64_t address, mode_t mode, dev_t device) {
  PLACE(place);
  long error = read_name(call, from, address, &place) ?: clear_new_name(call, "create", &place, "");
  if (error) return error;
  take_umask(call);
  return made(call, &place, or_errno(mknodat(place.fd, place.name, mode, device)));
}

static long make_symlink(const struct call *call, uint64_t text_address, int from, uint64_t address) {
  char text[PATH_MAX];
  PLACE(place);
  long error = read_text(call, text_address, text, sizeof text) ?: read_name(call, from, address, &place);
  if (!error) error = clear_new_name(call, "symlink", &place, text);
  return error ?: made(call, &place, or_errno(symlinkat(text, place.fd, place.name)));
}

static long make_link(const struct call *call, int old_from, uint64_t old, int from, uint64_t address, int flags) {
  struct target target;
  PLACE(file);
  PLACE(place);
  if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) return -EINVAL;
  int find_flags = (flags & AT_EMPTY_PATH) | (flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW);
  long error = read_target(call, old_from, old, &target) ?: find_file(call, &target, find_flags, &file);
  if (!error) error = read_name(call, from, address, &place);
  if (error || place.about.st_mode) return error ?: -EEXIST;
  /* A second name would make the file writable. With this error, package managers and git copy instead. */
  if (!may_write(call->policy, file.path, false)) return -EXDEV;
  /* No write to the new name would be reported, though it reaches a project's file, and perhaps a package store's. */
  bool leads_out = !watched_length(call->policy, place.path) && !strstr(place.path, "/.git/");
  if (leads_out && file.about.st_nlink > 0 && watched_length(call->policy, file.path)) return -EXDEV;
  if (S_ISLNK(file.about.st_mode) && is_guarded(call->policy, place.path)) return -EXDEV;
  error = clear_new_name(call, "link", &place, file.path);
  if (error) return error;
  if (is_guarded(call->policy, file.path) && ask_agent("link", place.path, file.path)) return -EXDEV;
  return made(call, &place, or_errno(linkat(AT_FDCWD, path_to(file.fd), place.fd, place.name, AT_SYMLINK_FOLLOW)));
}

static bool holds_something(const struct place *place) {
  DIR *listing = fdopendir(openat(place->fd, place->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  struct dirent *entry = NULL;
  while (listing && (entry = readdir(listing)) && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")))
    continue;
  if (listing) closedir(listing);
  return entry;
}

static long remove_name(const struct call *call, int from, uint64_t address, int flags) {
  PLACE(place);
  long outcome = read_name(call, from, address, &place);
  if (outcome || !place.about.st_mode) return outcome ?: -ENOENT;
  /* Programs try one kind of removal and then the other. */
  if (S_ISDIR(place.about.st_mode) != !!(flags & AT_REMOVEDIR)) return flags & AT_REMOVEDIR ? -ENOTDIR : -EISDIR;
  /* Git clears away empty folders by removing each one above until that fails. */
  if (flags & AT_REMOVEDIR && holds_something(&place)) return -ENOTEMPTY;
  outcome = clear_change(call, "remove", &place, "");
  return outcome ? outcome < 0 ? outcome : 0 : or_errno(unlinkat(place.fd, place.name, flags));
}

/* Renaming "." always fails, but first the kernel says whether the two folders are on one mount. */
static bool crosses_mounts(const struct place *old, const struct place *new) {
  return renameat(old->fd, ".", new->fd, ".") < 0 && errno == EXDEV;
}

static long clear_move(const struct policy *policy, const struct place *old, const struct place *new) {
  bool is_of_note = is_guarded(policy, old->path) || is_guarded(policy, new->path) ||
                    is_watched(policy, old->path) || is_watched(policy, new->path);
  return is_of_note ? ask_agent("rename", new->path, old->path) : 0;
}

static long move_name(const struct call *call, int old_from, uint64_t old_address, int from, uint64_t address,
                      int flags) {
  PLACE(old);
  PLACE(new);
  long outcome = read_name(call, old_from, old_address, &old) ?: read_name(call, from, address, &new);
  if (outcome) return outcome;
  if (!old.about.st_mode || (flags & EXCHANGE && !new.about.st_mode)) return -ENOENT;
  if (flags & NO_REPLACE && new.about.st_mode) return -EEXIST;
  /* Some programs mistake a denied move for a temporary lock, and try again for minutes. */
  if (check_write(call, "create", &new, "") || check_write(call, "remove", &old, "")) return -EROFS;
  if (crosses_mounts(&old, &new)) return -EXDEV;
  /* A swap could put anything in a guarded place, in whichever direction it was checked. */
  if (flags & EXCHANGE && (is_guarded(call->policy, old.path) || is_guarded(call->policy, new.path))) return -EINVAL;
  outcome = check_move(call->policy, &old, &new);
  if (!outcome && flags & EXCHANGE)
    outcome = check_move(call->policy, &new, &old) ?: clear_move(call->policy, &new, &old);
  if (!outcome) outcome = clear_move(call->policy, &old, &new);
  if (outcome) return outcome < 0 ? outcome : 0;
  return or_errno(syscall(SYS_renameat2, old.fd, old.name, new.fd, new.name, flags));
}

/*
 * Landlock is not asked whether a file could be written. If the answer is no, pip and gem fall back to a per-user
 * folder.
 */
static long test_access(const struct call *call, int from, uint64_t address, int flags) {
  struct target target;
  PLACE(file);
  if (read_target(call, from, address, &target) || find_file(call, &target, flags, &file)) return CONTINUE;
  bool is_governed = (S_ISREG(file.about.st_mode) || S_ISDIR(file.about.st_mode)) && file.about.st_nlink > 0;
  return is_governed && !may_write(call->policy, file.path, false) ? -EACCES : CONTINUE;
}

long on_write(const struct call *call) {
  const uint64_t *a = call->args;
  switch (call->number) {
  case SYS_openat: return open_file(call, a[0], a[1], a[2], a[3], 0);
  case NR_OPENAT2: return open_by_description(call);
  case SYS_truncate: return truncate_file(call, a[0], a[1]);
  case SYS_mkdirat: return make_folder(call, a[0], a[1], a[2]);
  case SYS_mknodat: return make_node(call, a[0], a[1], a[2], a[3]);
  case SYS_symlinkat: return make_symlink(call, a[0], a[1], a[2]);
  case SYS_linkat: return make_link(call, a[0], a[1], a[2], a[3], a[4]);
  case SYS_unlinkat: return remove_name(call, a[0], a[1], a[2]);
  case SYS_renameat: return move_name(call, a[0], a[1], a[2], a[3], 0);
  case SYS_renameat2: return move_name(call, a[0], a[1], a[2], a[3], a[4]);
  case SYS_faccessat: return test_access(call, a[0], a[1], 0);
  case NR_FACCESSAT2: return test_access(call, a[0], a[1], a[3]);
#ifdef SYS_open
  case SYS_access: return test_access(call, AT_FDCWD, a[0], 0);
  case SYS_open: return open_file(call, AT_FDCWD, a[0], a[1], a[2], 0);
  case SYS_creat: return open_file(call, AT_FDCWD, a[0], O_WRONLY | O_CREAT | O_TRUNC, a[1], 0);
  case SYS_mkdir: return make_folder(call, AT_FDCWD, a[0], a[1]);
  case SYS_mknod: return make_node(call, AT_FDCWD, a[0], a[1], a[2]);
  case SYS_symlink: return make_symlink(call, a[0], AT_FDCWD, a[1]);
  case SYS_link: return make_link(call, AT_FDCWD, a[0], AT_FDCWD, a[1], 0);
  case SYS_unlink: return remove_name(call, AT_FDCWD, a[0], 0);
  case SYS_rmdir: return remove_name(call, AT_FDCWD, a[0], AT_REMOVEDIR);
  case SYS_rename: return move_name(call, AT_FDCWD, a[0], AT_FDCWD, a[1], 0);
#endif
  default: return NOT_MINE;
  }
}

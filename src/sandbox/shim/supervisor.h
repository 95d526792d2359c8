/* What the parts of the supervisor share. A function that can fail gives a negative errno, as the kernel does. */
#pragma once
#include "shim.h"

/* A system call of the command's, which the kernel pauses until it is answered. */
struct call {
  const struct policy *policy;
  uint64_t id;
  pid_t thread;
  int number;
  uint64_t args[6];
};

/* Results besides the call's own. With CONTINUE the kernel makes the call, under the command's own Landlock layer. */
enum { CONTINUE = -5000, ANSWERED = -5001, NOT_MINE = -5002 };

static inline long or_errno(long result) { return result < 0 ? -errno : result; }

static inline void close_if_open(int *fd) {
  if (*fd >= 0) close(*fd);
}
#define CLOSED_AT_END __attribute__((cleanup(close_if_open)))

/* What the command named, held by a descriptor: no later rename or link can make it another. */
struct place {
  /* The file itself or, if `name` is set, the folder that has or is to get that name. */
  int fd;
  char name[NAME_MAX + 2];
  char path[PATH_MAX + NAME_MAX + 2];
  /* Its mode is 0 if nothing has that name. */
  struct stat about;
};

static inline void leave_place(struct place *place) { close_if_open(&place->fd); }
#define PLACE(variable) \
  __attribute__((cleanup(leave_place))) struct place variable; \
  variable.fd = -1

/* A path as a call gives it: text, from a descriptor of the command's or from its working folder. */
struct target {
  int from;
  char text[PATH_MAX];
  /* openat2's. */
  uint64_t resolve;
};

/* supervisor.c */
void answer(const struct call *call, long result);
long answer_with_file(const struct call *call, int fd, int flags);
bool is_held(const struct call *call);
void tell(const char *verb, const char *what, const char *path, const char *other);
const char *ask(const char *what, const char *path, const char *other);

/* waits.c */
long in_thread(const struct call *call, long (*work)(const struct call *, int fd, void *data), int fd, const void *data,
               size_t size);
bool has_waits(void);
void end_needless_waits(bool looks_for_signals);

/* caller.c */
long read_memory(const struct call *call, uint64_t address, void *into, size_t size);
long read_text(const struct call *call, uint64_t address, char *into, size_t size);
long read_target(const struct call *call, int from, uint64_t address, struct target *target);
long read_status(pid_t process, const char *field, int base);
long find_file(const struct call *call, const struct target *target, int flags, struct place *place);
long find_name(const struct call *call, const struct target *target, struct place *place);
const char *spell_out(const struct call *call, const struct target *target);
const char *path_to(int fd);

/* reads.c */
long reopen(const struct call *call, int fd, void *flags);
void tell_if_hidden(const struct call *call, const char *what, const struct target *target);
long check_read(const struct call *call, struct place *file);
long open_to_read(const struct call *call, const struct target *target, int flags);
long check_move(const struct policy *policy, const struct place *old, const struct place *new);

/* writes.c */
bool may_write(const struct policy *policy, const char *path, bool as_name);
long check_write(const struct call *call, const char *what, const struct place *place, const char *other);
long clear_file_change(const struct call *call, const char *what, struct place *file, const char *other);
long on_write(const struct call *call);

/* attributes.c */
long on_attribute(const struct call *call);

/* sockets.c */
bool can_take_sockets(void);
long hand_in_socket(const struct call *call, int socket, int flags);
int take_socket(const struct call *call);
void let_go_of(int socket);
void free_closed_ports(const struct call *binding);

/* connections.c */
long on_connection(const struct call *call);

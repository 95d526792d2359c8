/* Enough of an assembler for a seccomp filter to read as a list of rules. The first rule that matches decides. */
#pragma once
#include "shim.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

#if defined(__x86_64__)
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#else
#error "The sandbox supports x86-64 and arm64."
#endif

#define ALLOW SECCOMP_RET_ALLOW
#define NOTIFY SECCOMP_RET_USER_NOTIF
#define FAIL(error) (SECCOMP_RET_ERRNO | (error))

/* Holds when (the low half of the argument & mask) == value. */
struct test {
  uint32_t argument, mask, value;
};
#define IS(argument, value) {argument, ~0U, value}

static struct sock_filter program[1024];
static unsigned short length;

static void emit(uint16_t code, uint32_t operand, uint8_t skip_if_true, uint8_t skip_if_false) {
  if (length == COUNT(program)) abort();
  program[length++] = (struct sock_filter){code, skip_if_true, skip_if_false, operand};
}

static void load(size_t offset) { emit(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0); }

static size_t steps_of(const struct test *test) { return test->mask == ~0U ? 2 : 3; }

/* The kernel compiles the filter for every command, in a time that follows its length. */
static void add_rule(uint32_t verdict, int call, const struct test *tests, size_t count) {
  size_t left = 0;
  for (size_t at = 0; at < count; at++) left += steps_of(&tests[at]);
  emit(BPF_JMP | BPF_JEQ | BPF_K, call, 0, left + 2);
  for (size_t at = 0; at < count; at++) {
    left -= steps_of(&tests[at]);
    load(offsetof(struct seccomp_data, args) + tests[at].argument * sizeof(uint64_t));
    if (tests[at].mask != ~0U) emit(BPF_ALU | BPF_AND | BPF_K, tests[at].mask, 0, 0);
    emit(BPF_JMP | BPF_JEQ | BPF_K, tests[at].value, 0, left + 1);
  }
  emit(BPF_RET | BPF_K, verdict, 0, 0);
  load(offsetof(struct seccomp_data, nr));
}

/* The verdict when what was last loaded is one of the values. */
static void add_list(uint32_t verdict, const uint32_t *values, size_t count) {
  for (size_t left = count; left-- > 0;) emit(BPF_JMP | BPF_JEQ | BPF_K, values[left], left, left == 0);
  emit(BPF_RET | BPF_K, verdict, 0, 0);
}

/* The verdict for one call, when a test holds and another argument is one of the values. */
static void add_choice(uint32_t verdict, int call, struct test test, int argument, const uint32_t *values,
                       size_t count) {
  emit(BPF_JMP | BPF_JEQ | BPF_K, call, 0, count + 6);
  load(offsetof(struct seccomp_data, args) + test.argument * sizeof(uint64_t));
  emit(BPF_ALU | BPF_AND | BPF_K, test.mask, 0, 0);
  emit(BPF_JMP | BPF_JEQ | BPF_K, test.value, 0, count + 2);
  load(offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t));
  add_list(verdict, values, count);
  load(offsetof(struct seccomp_data, nr));
}

#define VALUES(...) (uint32_t[]){__VA_ARGS__}, COUNT(((uint32_t[]){__VA_ARGS__}))

/* The verdict for one call, when all of the tests hold. */
#define WHEN(verdict, call, ...) \
  add_rule(verdict, call, (struct test[]){__VA_ARGS__}, COUNT(((struct test[]){__VA_ARGS__})))

/* The verdict for each of the calls, whatever the arguments. */
#define ALWAYS(verdict, ...) add_list(verdict, VALUES(__VA_ARGS__))

/* 32-bit calls have other numbers, and would pass every rule. */
static void begin_filter(void) {
  enum { X32_CALLS = 0x40000000 };
  load(offsetof(struct seccomp_data, arch));
  emit(BPF_JMP | BPF_JEQ | BPF_K, NATIVE_ARCH, 0, 2);
  load(offsetof(struct seccomp_data, nr));
  emit(BPF_JMP | BPF_JGE | BPF_K, X32_CALLS, 0, 1);
  emit(BPF_RET | BPF_K, FAIL(ENOSYS), 0, 0);
}

/* Returns the listener, if one is wanted. Once the supervisor has a call, no signal makes the caller repeat it. */
static int install_filter(bool listens) {
  enum { WAIT_KILLABLE = 1 << 5 };
  emit(BPF_RET | BPF_K, ALLOW, 0, 0);
  struct sock_fprog filter = {length, program};
  int flags = listens ? SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE : 0;
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
}

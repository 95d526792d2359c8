#ifndef RING_H
#define RING_H

#include <stddef.h>

/* A queue of bytes in the caller's storage. All `size` bytes can be used, and none beyond them is touched. */
struct ring {
  unsigned char *bytes;
  size_t size, start, used;
};

/* Appends as much as fits, and returns how much that was. */
size_t ring_write(struct ring *ring, const void *data, size_t length);

/* Copies up to `length` of the oldest bytes without taking them, and returns how many. */
size_t ring_peek(const struct ring *ring, void *out, size_t length);

/* Drops up to `length` of the oldest bytes. */
void ring_drop(struct ring *ring, size_t length);

#endif

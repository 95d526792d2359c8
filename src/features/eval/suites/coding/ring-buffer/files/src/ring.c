#include "ring.h"

#include <string.h>

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

size_t ring_write(struct ring *ring, const void *data, size_t length) {
  size_t end = (ring->start + ring->used) % ring->size;
  length = least(length, ring->size - ring->used);
  size_t first = least(length, ring->size - end);
  memcpy(ring->bytes + end, data, first);
  memcpy(ring->bytes, data, length - first);
  ring->used += length;
  return length;
}

size_t ring_peek(const struct ring *ring, void *out, size_t length) {
  length = least(length, ring->used);
  memcpy(out, ring->bytes + ring->start, length);
  return length;
}

void ring_drop(struct ring *ring, size_t length) {
  length = least(length, ring->used);
  ring->start = (ring->start + length) % ring->size;
  ring->used -= length;
}

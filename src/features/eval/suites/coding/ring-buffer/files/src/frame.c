#include "frame.h"

bool frame_put(struct ring *ring, const void *message, unsigned char length) {
  if (ring->size - ring->used < length) return false;
  ring_write(ring, &length, 1);
  ring_write(ring, message, length);
  return true;
}

int frame_take(struct ring *ring, unsigned char message[255]) {
  unsigned char length;
  if (ring_peek(ring, &length, 1) == 0 || ring->used < length) return -1;
  ring_drop(ring, 1);
  ring_peek(ring, message, length);
  ring_drop(ring, length);
  return length;
}

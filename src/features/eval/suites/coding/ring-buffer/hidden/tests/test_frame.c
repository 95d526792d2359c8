#include <assert.h>
#include <string.h>

#include "frame.h"

static unsigned char storage[300], sent[255], got[255];

static void wraps_at_every_place(size_t size, int length) {
  memset(storage, 0xEE, sizeof storage);
  struct ring ring = {storage, size, 0, 0};
  for (size_t round = 0; round < 2 * size; round++) {
    for (int i = 0; i < length; i++) sent[i] = (unsigned char)(round + i);
    assert(frame_put(&ring, sent, length));
    assert(frame_take(&ring, got) == length && memcmp(got, sent, length) == 0);
  }
  assert(storage[size] == 0xEE);
}

static void puts_all_or_nothing(void) {
  struct ring ring = {storage, 5, 0, 0};
  assert(!frame_put(&ring, "hello", 5) && ring.used == 0);
  assert(frame_put(&ring, "hell", 4));
  assert(!frame_put(&ring, "", 0));
  assert(ring_write(&ring, "x", 1) == 0);
}

static void waits_for_the_last_byte(void) {
  struct ring ring = {storage, 8, 0, 0};
  ring_write(&ring, "\3on", 3);
  assert(frame_take(&ring, got) == -1);
  ring_write(&ring, "e", 1);
  assert(frame_take(&ring, got) == 3 && memcmp(got, "one", 3) == 0);
}

int main(void) {
  wraps_at_every_place(7, 4);
  wraps_at_every_place(7, 0);
  wraps_at_every_place(257, 255);
  puts_all_or_nothing();
  waits_for_the_last_byte();
}

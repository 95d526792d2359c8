#include <assert.h>
#include <string.h>

#include "frame.h"

int main(void) {
  unsigned char storage[16], message[255];
  struct ring ring = {storage, sizeof storage, 0, 0};
  assert(frame_put(&ring, "ping", 4));
  assert(frame_take(&ring, message) == 4 && memcmp(message, "ping", 4) == 0);
  assert(frame_take(&ring, message) == -1);
}

#include <string.h>

#include "sink.h"
#include "textkit.h"

static const char HEX[] = "0123456789ABCDEF";
static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~";

long url_encode(char *out, size_t size, const char *in, size_t length) {
  struct sink sink = {out, size, 0};
  for (size_t i = 0; i < length; i++) {
    unsigned char byte = (unsigned char)in[i];
    if (memchr(PLAIN, byte, sizeof PLAIN - 1)) {
      sink_put(&sink, in[i]);
    } else {
      sink_put(&sink, '%');
      sink_put(&sink, HEX[byte >> 4]);
      sink_put(&sink, HEX[byte & 15]);
    }
  }
  return sink_end(&sink);
}

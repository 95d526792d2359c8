#include <assert.h>
#include <string.h>

#include "textkit.h"

/* Unlike a call, this does not compile unless the header declares it. */
static long (*const decode)(char *, size_t, const char *, size_t) = url_decode;

static int is_bad(const char *in, size_t length) {
  char out[3] = "??";
  return decode(out, sizeof out, in, length) == TK_BAD_INPUT && out[0] == '\0' && decode(NULL, 0, in, length) == TK_BAD_INPUT;
}

int main(void) {
  char all[256] = {0}, encoded[800], out[256];
  for (int i = 0; i < 255; i++) all[i] = (char)(i + 1);
  long length = url_encode(encoded, sizeof encoded, all, 255);
  assert(decode(out, sizeof out, encoded, length) == 255 && strcmp(out, all) == 0);
  assert(decode(out, sizeof out, "a+%2b%2541", 10) == 6 && strcmp(out, "a +%41") == 0);
  assert(decode(out, sizeof out, "unread", 0) == 0 && out[0] == '\0');

  memset(out, '#', sizeof out);
  assert(decode(out, 3, "%41bcd", 6) == 4 && strcmp(out, "Ab") == 0 && out[3] == '#');
  assert(decode(NULL, 0, "%41bcd", 6) == 4);

  assert(is_bad("long enough%", 12) && is_bad("%4g", 3) && is_bad("%+4", 3) && is_bad("%4\0", 3));
  assert(is_bad("%41", 2));
  assert(is_bad("a%00", 4) && is_bad("a\0b", 3));
}

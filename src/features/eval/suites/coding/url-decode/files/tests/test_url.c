#include <assert.h>
#include <string.h>

#include "textkit.h"

int main(void) {
  char out[8];
  assert(url_encode(out, sizeof out, "a b", 3) == 5 && strcmp(out, "a%20b") == 0);
  assert(url_encode(out, 3, "a b", 3) == 5 && strcmp(out, "a%") == 0);
}

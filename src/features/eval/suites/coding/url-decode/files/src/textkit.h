#ifndef TEXTKIT_H
#define TEXTKIT_H

#include <stddef.h>

#define TK_BAD_INPUT (-2L)

long url_encode(char *out, size_t size, const char *in, size_t length);

#endif

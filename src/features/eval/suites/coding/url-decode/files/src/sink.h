#ifndef SINK_H
#define SINK_H

#include <stddef.h>

/* Counts every byte, and keeps those that fit. */
struct sink {
  char *out;
  size_t size, length;
};

static inline void sink_put(struct sink *sink, char byte) {
  if (sink->length + 1 < sink->size) sink->out[sink->length] = byte;
  sink->length++;
}

static inline long sink_end(struct sink *sink) {
  if (sink->size > 0) sink->out[sink->length < sink->size ? sink->length : sink->size - 1] = '\0';
  return (long)sink->length;
}

#endif

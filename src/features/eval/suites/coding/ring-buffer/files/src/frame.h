#ifndef FRAME_H
#define FRAME_H

#include <stdbool.h>

#include "ring.h"

/* A frame is one byte of length, 0 to 255, and then that many bytes of message. */

/* Queues a whole frame, or nothing if it does not fit. */
bool frame_put(struct ring *ring, const void *message, unsigned char length);

/* Takes the oldest frame and returns its length. Until all of it has arrived, takes nothing and returns -1. */
int frame_take(struct ring *ring, unsigned char message[255]);

#endif

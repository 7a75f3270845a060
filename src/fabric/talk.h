/* The messages between the command and its poller, on a stream socket. */
#ifndef SONDE_FABRIC_TALK_H
#define SONDE_FABRIC_TALK_H

#include "base/buffer.h"

#include <stdbool.h>

enum {
    TALK_POLLER_FD = 3
};

enum talk_kind {
    TALK_ENDED,    /* not a message: the other side has gone, or is silent for too long */
    TALK_DISCOVER, /* first, and once, with a struct live_options */
    TALK_SWEEP,
    TALK_RESULT,  /* a message of fabric/wire.h */
    TALK_FAILURE, /* its text */
};

bool talk_send(int fd, enum talk_kind kind, const void *bytes, size_t length);

/* Replaces what `body` holds. */
enum talk_kind talk_receive(int fd, struct buffer *body);

#endif

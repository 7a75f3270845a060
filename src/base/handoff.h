/* Blocks of bytes that one thread fills and another takes in order, in bounded memory. */
#ifndef SONDE_BASE_HANDOFF_H
#define SONDE_BASE_HANDOFF_H

#include "base/buffer.h"

#include <stdbool.h>

struct handoff;

struct handoff *handoff_create(void);
void handoff_destroy(struct handoff *handoff);

/* The giver appends to its block, and gives it when it is full or the work is done. Giving waits
 * for room, and is false once the handoff is closed. */
struct buffer *handoff_block(struct handoff *handoff);
bool handoff_is_full(const struct buffer *block);
bool handoff_give(struct handoff *handoff);

/* Waits for the next block, which is valid until the next call. NULL when the handoff is closed and
 * every block has been taken. */
const struct buffer *handoff_take(struct handoff *handoff);

/* By either thread, which then gives or takes no more. */
void handoff_close(struct handoff *handoff);

#endif

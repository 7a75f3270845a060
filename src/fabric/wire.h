/* A fabric or a sweep as compressed, checksummed bytes, for sending and storing. */
#ifndef SONDE_FABRIC_WIRE_H
#define SONDE_FABRIC_WIRE_H

#include "base/buffer.h"
#include "fabric/counters.h"

/* Each appends one message. A fabric's holds its labels and forwarding tables. */
void fabric_encode(const struct fabric *fabric, struct buffer *out);
void fabric_sweep_encode(const struct fabric_sweep *sweep, struct buffer *out);

/* Whether a message is a sweep's. False for a damaged one too. */
bool fabric_message_is_sweep(const void *bytes, size_t length);

/* Each takes exactly one message, and trusts nothing in it. */
struct fabric *fabric_decode(const void *bytes, size_t length, struct error *err);
int fabric_sweep_decode(const void *bytes, size_t length, struct fabric_sweep *sweep,
                        struct error *err);

#endif

/* MPICH_RANK_ORDER files. A position in the list is a slot, and the value there is its rank. */
#ifndef SONDE_ANALYSIS_PLACEMENT_RANK_ORDER_H
#define SONDE_ANALYSIS_PLACEMENT_RANK_ORDER_H

#include "base/buffer.h"
#include "base/line_reader.h"

#include <stdint.h>

/* Returns the rank of each slot, which the caller frees. A list that is not each of `ranks` ranks
 * once is refused, with those that are missing, repeated or out of range. */
int32_t *rank_order_read(struct line_reader *reader, int32_t ranks, struct error *err);

/* Appends one line of a file. */
void rank_order_line(const int32_t *ranks, int32_t count, struct buffer *out);

#endif

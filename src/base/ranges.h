/* Sets of small numbers, such as CPUs or ranks, written as in "0-3,8". */
#ifndef SONDE_BASE_RANGES_H
#define SONDE_BASE_RANGES_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

struct range {
    uint32_t first, last;
};

/* Ascending, with a gap between neighbours. A zeroed set is empty; free() its `items`. */
typedef VEC(struct range) range_set;

/* Adds the numbers in `text`, which may be empty, unordered or overlapping. None may exceed
 * `most`. On failure the set is unchanged. */
int ranges_parse(const char *text, uint32_t most, range_set *set, struct error *err);

/* Quickest in ascending order. */
void ranges_add(range_set *set, uint32_t number);
bool ranges_contain(const range_set *set, uint32_t number);
uint64_t ranges_size(const range_set *set);
void ranges_format(const range_set *set, struct buffer *out);

#endif

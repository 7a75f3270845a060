/* Ranges of addresses, which may nest. A zeroed set is empty; release `all.items` with free(). */
#ifndef SONDE_AGENT_SPANS_H
#define SONDE_AGENT_SPANS_H

#include "base/vec.h"

#include <stdint.h>

struct span {
    uint64_t low, high; /* `high` is just outside */
    uint64_t reach;     /* the highest `high` of this span and those sorted before it */
    size_t value;
};

struct spans {
    VEC(struct span) all;
};

/* Leaves out an empty range, and one at 0, where linkers put the code that they discard. */
void spans_put(struct spans *spans, uint64_t low, uint64_t high, size_t value);
void spans_sort(struct spans *spans);

/* After sorting: the innermost span that contains `address`, or NULL. Among equal spans, the one
 * with the greatest value. */
const struct span *spans_find(const struct spans *spans, uint64_t address);

#endif

/* A set of integers kept as disjoint ranges: sequence numbers seen, or time covered. */
#ifndef SONDE_PROFILE_SPANS_H
#define SONDE_PROFILE_SPANS_H

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

struct span {
    int64_t from, to; /* `to` is not included */
};

/* Ascending, and none touching another. A zeroed set is empty. */
struct spans {
    VEC(struct span) list;
};

void spans_add(struct spans *spans, struct span span);
bool spans_hold(const struct spans *spans, int64_t value);

/* How much of `span` is in the set. */
int64_t spans_overlap(const struct spans *spans, struct span span);

static inline struct span span_intersect(struct span a, struct span b)
{
    return (struct span){a.from > b.from ? a.from : b.from, a.to < b.to ? a.to : b.to};
}

static inline struct span span_hull(struct span a, struct span b)
{
    return (struct span){a.from < b.from ? a.from : b.from, a.to > b.to ? a.to : b.to};
}

static inline int64_t span_length(struct span span)
{
    return span.to > span.from ? span.to - span.from : 0;
}

#endif

/* A set of integers kept as disjoint ranges. */
#include "profile/spans.h"

#include <string.h>

/* The first range that ends at or after `value`. */
static size_t first_reaching(const struct spans *spans, int64_t value)
{
    size_t low = 0, high = spans->list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->list.items[middle].to < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void spans_add(struct spans *spans, struct span span)
{
    if (!span_length(span))
        return;
    struct span *items = VEC_RESERVE(&spans->list, spans->list.count + 1);
    size_t first = first_reaching(spans, span.from), after = first;
    for (; after < spans->list.count && items[after].from <= span.to; after++)
        span = span_hull(span, items[after]);
    memmove(items + first + 1, items + after, (spans->list.count - after) * sizeof *items);
    items[first] = span;
    spans->list.count = spans->list.count + 1 - (after - first);
}

bool spans_hold(const struct spans *spans, int64_t value)
{
    return spans_overlap(spans, (struct span){value, value + 1}) > 0;
}

int64_t spans_overlap(const struct spans *spans, struct span span)
{
    int64_t total = 0;
    for (size_t i = first_reaching(spans, span.from);
         i < spans->list.count && spans->list.items[i].from < span.to; i++)
        total += span_length(span_intersect(spans->list.items[i], span));
    return total;
}

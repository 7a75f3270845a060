/* Search among nested address ranges. */
#include "agent/spans.h"

void spans_put(struct spans *spans, uint64_t low, uint64_t high, size_t value)
{
    if (low > 0 && high > low)
        VEC_PUSH(&spans->all, (struct span){.low = low, .high = high, .value = value});
}

/* Outer spans come before those within them. */
static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    if (a->low != b->low)
        return COMPARE(a->low, b->low);
    return a->high != b->high ? COMPARE(b->high, a->high) : COMPARE(a->value, b->value);
}

void spans_sort(struct spans *spans)
{
    vec_sort(spans->all.items, spans->all.count, sizeof(struct span), compare_spans);
    uint64_t reach = 0;
    VEC_FOR (span, &spans->all) {
        reach = span->high > reach ? span->high : reach;
        span->reach = reach;
    }
}

const struct span *spans_find(const struct spans *spans, uint64_t address)
{
    const struct span *all = spans->all.items;
    size_t below = 0;
    size_t above = spans->all.count;
    while (below < above) {
        size_t middle = below + (above - below) / 2;
        if (all[middle].low <= address)
            below = middle + 1;
        else
            above = middle;
    }
    for (; below > 0 && all[below - 1].reach > address; below--)
        if (all[below - 1].high > address)
            return &all[below - 1];
    return NULL;
}

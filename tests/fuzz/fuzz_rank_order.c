/* Rank orders. One that is taken must be a permutation. */
#include "harness.h"

#include "analysis/placement/rank_order.h"

#include <stdlib.h>

enum {
    RANKS = 8
};

static bool run(char *text, size_t length)
{
    struct line_reader *reader = line_reader_from_memory("input", text, length, NULL);
    int32_t *order = reader ? rank_order_read(reader, RANKS, NULL) : NULL;
    line_reader_close(reader);
    if (!order)
        return false;
    unsigned seen = 0;
    for (int slot = 0; slot < RANKS; slot++)
        seen |= 1U << order[slot];
    free(order);
    REQUIRE(seen == (1U << RANKS) - 1);
    return true;
}

const struct fuzz_target fuzz_rank_order = {"rank_order", run};

/* The launchers' own ways of filling nodes. */
#include "analysis/placement/nodes.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>

int32_t nodes_fill(struct node_set nodes, int32_t ranks, int32_t **sizes, struct error *err)
{
    int32_t used = 0;
    int64_t room = 0;
    while (used < nodes.count && room < ranks)
        room += nodes.capacities[used++];
    *sizes = NULL;
    if (room < ranks)
        return error_set(err,
                         "the job does not fit its nodes: it has %d ranks, and there is room "
                         "for %lld on %d node%s",
                         ranks, (long long)room, nodes.count, text_plural(nodes.count));
    *sizes = numbers_copy(nodes.capacities, used);
    if (used)
        (*sizes)[used - 1] -= (int32_t)(room - ranks);
    return used;
}

void nodes_deal(struct parts room, int32_t ranks, bool folded, int32_t *node_of)
{
    int32_t *open = xcalloc(room.count, sizeof *open), count = room.count;
    for (int32_t node = 0; node < count; node++)
        open[node] = node;
    for (int32_t pass = 0, rank = 0; rank < ranks && count; pass++) {
        int32_t kept = 0;
        for (int32_t i = 0; i < count; i++) {
            if (room.sizes[open[i]] > pass)
                open[kept++] = open[i];
        }
        count = kept;
        for (int32_t i = 0; i < count && rank < ranks; i++)
            node_of[rank++] = open[folded && pass % 2 ? count - 1 - i : i];
    }
    free(open);
}

bool nodes_hold(struct parts sizes, const int32_t *node_of, int32_t ranks)
{
    int32_t *room = numbers_copy(sizes.sizes, sizes.count), rank = 0;
    while (rank < ranks && node_of[rank] < sizes.count && room[node_of[rank]]-- > 0)
        rank++;
    free(room);
    return rank == ranks;
}

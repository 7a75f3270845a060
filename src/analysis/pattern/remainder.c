/* What is left of a graph's pairs after some terms, and the work allowed for explaining it. */
#include "analysis/pattern/remainder.h"

#include "base/memory.h"
#include "base/nanoseconds.h"

#include <stdlib.h>
#include <string.h>

static void allocate(struct remainder *remainder)
{
    remainder->bytes = xcalloc(remainder->graph->pairs + 1, sizeof *remainder->bytes);
    remainder->marks = xcalloc(remainder->graph->pairs + 1, sizeof *remainder->marks);
}

struct remainder remainder_start(const struct comm_graph *graph)
{
    struct remainder remainder = {.graph = graph};
    allocate(&remainder);
    for (int32_t rank = 0; rank < graph->ranks; rank++) {
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            if (graph->peer[pair] == rank || graph->bytes[pair] == 0)
                continue;
            remainder.bytes[pair] = graph->bytes[pair];
            remainder.marks[pair] = PAIR_OPEN;
            remainder.total += graph->bytes[pair];
            remainder.total_pairs++;
        }
    }
    remainder.open_bytes = remainder.total;
    remainder.open_pairs = remainder.total_pairs;
    return remainder;
}

struct remainder remainder_copy(const struct remainder *remainder)
{
    struct remainder copy = *remainder;
    allocate(&copy);
    memcpy(copy.bytes, remainder->bytes, remainder->graph->pairs * sizeof *copy.bytes);
    memcpy(copy.marks, remainder->marks, remainder->graph->pairs);
    return copy;
}

void remainder_clear(struct remainder *remainder)
{
    free(remainder->bytes);
    free(remainder->marks);
    remainder->bytes = NULL;
    remainder->marks = NULL;
}

struct budget budget_start(double seconds)
{
    return (struct budget){.deadline = seconds > 0 ? seconds_on(CLOCK_MONOTONIC) + seconds : 0,
                           .progress = progress_begin("Searching for patterns", 0)};
}

void budget_grant(struct budget *budget, double work)
{
    budget->work = work;
    budget->progress.total = (uint64_t)work;
}

void budget_end(struct budget *budget)
{
    progress_end(&budget->progress);
}

bool budget_spent(struct budget *budget)
{
    progress_update(&budget->progress,
                    budget->progress.total - (budget->work > 0 ? (uint64_t)budget->work : 0));
    if (budget->work > 0 && budget->deadline > 0 && seconds_on(CLOCK_MONOTONIC) > budget->deadline)
        budget->timed_out = true;
    return budget->work <= 0 || budget->timed_out;
}

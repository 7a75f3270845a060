/* The window of queries in flight. A query's id holds its slot, so matching a reply is one step. */
#include "fabric/pipeline.h"

#include "record/ticks.h"

#include <stdbool.h>

enum {
    MILLISECOND = 1000000
};

struct slot {
    size_t query;
    uint32_t id; /* 0: free */
    int tries;
    uint64_t deadline;
};

struct run {
    struct pipeline *pipeline;
    void *state;
    size_t next, count;
    int flying;
    uint64_t check_at; /* no deadline is earlier */
    struct slot slots[PIPELINE_MOST_WINDOW];
};

static int send_slot(struct run *run, struct slot *slot, struct error *err)
{
    struct pipeline *pipeline = run->pipeline;
    pipeline->serial = pipeline->serial % (UINT32_MAX / PIPELINE_MOST_WINDOW) + 1;
    slot->id = pipeline->serial * PIPELINE_MOST_WINDOW + (uint32_t)(slot - run->slots);
    slot->tries++;
    slot->deadline = ticks_monotonic() + (uint64_t)pipeline->timeout_ms * MILLISECOND;
    return pipeline->send(run->state, slot->query, slot->id, err);
}

/* Gives the slot to the next query, if there is one. */
static int refill(struct run *run, struct slot *slot, struct error *err)
{
    run->flying -= slot->id != 0;
    *slot = (struct slot){run->next};
    if (run->next == run->count)
        return 0;
    run->next++;
    run->flying++;
    return send_slot(run, slot, err);
}

static int try_again(struct run *run, struct slot *slot, struct error *err)
{
    return slot->tries > run->pipeline->retries ? refill(run, slot, err)
                                                : send_slot(run, slot, err);
}

static struct slot *most_urgent(struct run *run)
{
    struct slot *first = run->slots;
    for (struct slot *slot = run->slots; slot < run->slots + run->pipeline->window; slot++)
        if (slot->id && (!first->id || slot->deadline < first->deadline))
            first = slot;
    return first;
}

/* Replies that wait are taken before any query is given up, so a stall of this process loses
 * none. */
static int step(struct run *run, struct error *err)
{
    uint64_t now = ticks_monotonic();
    if (run->check_at <= now)
        run->check_at = most_urgent(run)->deadline;
    int wait_ms = run->check_at > now ? (int)((run->check_at - now) / MILLISECOND) + 1 : 0;
    uint32_t id = 0;
    enum pipeline_event event = run->pipeline->receive(run->state, wait_ms, &id, err);
    if (event == PIPELINE_FAILED)
        return -1;
    if (event == PIPELINE_NOTHING)
        return wait_ms ? 0 : try_again(run, most_urgent(run), err);
    struct slot *slot = &run->slots[id % PIPELINE_MOST_WINDOW];
    if (!id || slot->id != id)
        return 0;
    if (event == PIPELINE_LOST)
        return try_again(run, slot, err);
    run->pipeline->take(run->state, slot->query);
    return refill(run, slot, err);
}

int pipeline_run(struct pipeline *pipeline, size_t count, void *state, struct error *err)
{
    struct run run = {pipeline, state, .count = count};
    int status = 0;
    for (int slot = 0; status == 0 && slot < pipeline->window; slot++)
        status = refill(&run, &run.slots[slot], err);
    while (status == 0 && run.flying)
        status = step(&run, err);
    return status;
}

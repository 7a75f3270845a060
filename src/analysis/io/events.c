/* Reads a step's I/O events once, for all who need them. */
#include "analysis/io/events.h"

#include "base/memory.h"

#include <stdlib.h>

static void visit(void *state, const struct io_event *event)
{
    struct io_events *events = state;
    events->count += !event->folded;
    io_accesses_add(&events->accesses, event);
    io_timeline_add(&events->timeline, event);
    io_pace_add(&events->pace, event);
}

static void *compute(struct analysis_context *context)
{
    const struct io_totals *totals = analysis_get(context, &io_totals_analysis);
    if (!totals)
        return NULL;
    struct io_events *events = xcalloc(1, sizeof *events);
    io_accesses_begin(&events->accesses, totals->io);
    io_timeline_begin(&events->timeline, context->profile, totals);
    io_pace_begin(&events->pace, context->profile);
    profile_replay_io(context->profile, visit, events, &events->problem);
    io_accesses_end(&events->accesses);
    io_timeline_end(&events->timeline);
    io_pace_end(&events->pace);
    return events;
}

static void destroy(void *result)
{
    struct io_events *events = result;
    io_accesses_clear(&events->accesses);
    io_timeline_clear(&events->timeline);
    free(events->pace.bins);
    free(events);
}

const struct analysis io_events_analysis = {.compute = compute, .destroy = destroy};

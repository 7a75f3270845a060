/* The order in which call sites were first called. Its name puts it after the source that gives
 * sites their ids. */
#include "agent/source.h"
#include "base/memory.h"
#include "record/live_mpi.h"
#include "record/live_samples.h"
#include "record/rows_samples.h"

#include <stdlib.h>

struct order {
    struct process *process;
    VEC(const struct record *) records;
    size_t written;
};

static void *attach(void *state, struct process *process, void *before)
{
    (void)state;
    (void)before;
    struct order *order = xcalloc(1, sizeof *order);
    order->process = process;
    return order;
}

static void take_record(void *own, struct record *record)
{
    _Static_assert(sizeof(struct live_first_call) <= LIVE_ALIGN, "any record can hold one");
    VEC_PUSH(&((struct order *)own)->records, record);
}

static uint32_t site_id(struct process *process, const uint32_t *reference)
{
    const struct record *site =
        segment_find(process->segment, LIVE_LOAD(*reference), LIVE_SITE, sizeof(struct live_site));
    return site ? site->id : 0;
}

/* False if its site has no id yet. */
static bool write_rows(struct process *process, const struct record *record)
{
    const struct live_first_call *live = record->data;
    struct first_call_row row = {
        .process = process->row.process,
        .site = site_id(process, &live->site),
        .time = process_time(process, LIVE_LOAD(live->ticks)),
    };
    if (!row.site)
        return false;
    size_t room = (record->size - sizeof *live) / sizeof *live->others;
    size_t count = LIVE_LOAD(live->count);
    for (size_t i = 0; i < count && i < room; i++) {
        row.other = site_id(process, &live->others[i].site);
        row.calls = LIVE_LOAD(live->others[i].calls);
        if (row.other)
            recording_add(process->recording, &first_call_table, &row);
    }
    row.other = 0;
    row.calls = 0;
    recording_add(process->recording, &first_call_table, &row);
    return true;
}

static void drain(void *own)
{
    struct order *order = own;
    while (order->written < order->records.count &&
           write_rows(order->process, order->records.items[order->written]))
        order->written++;
}

static void ended(void *own)
{
    struct order *order = own;
    free(order->records.items);
    free(order);
}

const struct source source_order = {
    .first_kind = LIVE_FIRST_CALL,
    .end_kind = LIVE_FIRST_CALL + 1,
    .attach = attach,
    .record = take_record,
    .drain = drain,
    .ended = ended,
};

/* The records that any probe may make: regions and gaps. */
#include "agent/source.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    LONGEST_REASON = 1024
};

struct region_shadow {
    struct live_region *live;
    uint32_t id;
    uint64_t count;
    struct tick_shadow ticks;
    uint64_t completed_ns;
    uint64_t reported_ns; /* with the visit in progress */
};

struct regions {
    struct process *process;
    VEC(struct region_shadow) shadows;
};

static void *attach(void *state, struct process *process, void *before)
{
    (void)state;
    (void)before;
    struct regions *regions = xcalloc(1, sizeof *regions);
    regions->process = process;
    return regions;
}

static void copy_gap(struct process *process, const struct record *record)
{
    const struct live_gap *live = record->data;
    char what[sizeof live->what + 1];
    char why[LONGEST_REASON];
    LIVE_TEXT(what, live->what);
    record_text(record, offsetof(struct live_gap, why), why, sizeof why);
    process_gap(process, what, why);
}

static void take_record(void *own, struct record *record)
{
    _Static_assert(sizeof(struct live_gap) <= LIVE_ALIGN, "any record can hold a gap");
    struct regions *regions = own;
    if (record->kind == LIVE_GAP) {
        copy_gap(regions->process, record);
        return;
    }
    uint32_t id = process_region(regions->process, record->offset);
    if (id)
        VEC_PUSH(&regions->shadows, (struct region_shadow){.live = record->data, .id = id});
}

static void drain(void *own)
{
    struct regions *regions = own;
    struct process *process = regions->process;
    VEC_FOR (shadow, &regions->shadows) {
        /* The probe clears `entered` before it adds to `ticks`, so no visit is seen twice. */
        shadow->completed_ns += process_increase(process, &shadow->ticks, &shadow->live->ticks);
        uint64_t total =
            shadow->completed_ns + process_since(process, LIVE_LOAD(shadow->live->entered));
        struct region_time_row row = {
            .process = process->row.process,
            .region = shadow->id,
            .count = live_increase(&shadow->count, &shadow->live->count),
            .ns = live_increase(&shadow->reported_ns, &total),
        };
        if (row.count || row.ns)
            recording_add(process->recording, &region_time_table, &row);
    }
}

static void ended(void *own)
{
    struct regions *regions = own;
    free(regions->shadows.items);
    free(regions);
}

const struct source source_regions = {
    .first_kind = LIVE_GAP,
    .end_kind = LIVE_REGION + 1,
    .attach = attach,
    .record = take_record,
    .drain = drain,
    .ended = ended,
};

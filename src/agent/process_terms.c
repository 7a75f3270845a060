/* Puts what a segment says into the stream's terms: times, regions, places and gaps. */
#include "agent/process.h"
#include "agent/symbols.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_GAPS = 256,
    DEEPEST_REGIONS = 256,
    LONGEST_REGION_NAME = 1024,
};

int64_t process_time(const struct process *process, uint64_t ticks)
{
    return clock_time(&process->recording->clock, process->clock, ticks);
}

uint64_t process_duration(const struct process *process, uint64_t ticks)
{
    return clock_duration(&process->recording->clock, process->clock, ticks);
}

uint64_t process_increase(const struct process *process, struct tick_shadow *shadow,
                          const uint64_t *ticks)
{
    return clock_increase(&process->recording->clock, process->clock, shadow, LIVE_LOAD(*ticks));
}

uint64_t process_since(const struct process *process, uint64_t ticks)
{
    int64_t now = process->row.ended ? process->row.ended : clock_now(&process->recording->clock);
    int64_t then = process_time(process, ticks);
    return then && now > then ? (uint64_t)(now - then) : 0;
}

void process_gap(struct process *process, const char *what, const char *why)
{
    char *key = xformat("%s: %s", what, why);
    size_t known = process->gaps.texts.count;
    if (known < MOST_GAPS && names_add(&process->gaps, key) == known)
        recording_add(process->recording, &gap_table,
                      &(struct gap_row){process->row.process, what, why});
    free(key);
}

void process_damaged(struct process *process)
{
    process_gap(process, "counters",
                "the program overwrote some of Sonde's counters, so its figures may be wrong");
}

static uint32_t define_region(struct recording *recording, const struct record *record,
                              uint32_t parent)
{
    char name[LONGEST_REGION_NAME];
    record_text(record, offsetof(struct live_region, name), name, sizeof name);
    bool added;
    uint32_t number = names_add(&recording->region_names, name);
    uint32_t id = index_add(&recording->regions, parent, number, &added) + 1;
    if (added)
        recording_add(recording, &region_table, &(struct region_row){id, parent, name});
    return id;
}

uint32_t process_region(struct process *process, uint32_t reference)
{
    /* Climbs to a region that has its id, then defines those on the way back down. */
    struct record *path[DEEPEST_REGIONS];
    size_t depth = 0;
    uint32_t id = 0;
    while (reference && !id) {
        struct record *record =
            segment_find(process->segment, reference, LIVE_REGION, sizeof(struct live_region));
        if (!record || depth == DEEPEST_REGIONS) {
            process_damaged(process);
            return 0;
        }
        id = record->id;
        if (!id)
            path[depth++] = record;
        reference = LIVE_LOAD(((struct live_region *)record->data)->parent);
    }
    while (depth > 0) {
        struct record *record = path[--depth];
        id = record->id = define_region(process->recording, record, id);
    }
    return id;
}

static uint32_t define_module(struct process *process, const struct record *record)
{
    struct live_module live;
    char path[PATH_MAX];
    memcpy(&live, record->data, sizeof live);
    record_text(record, offsetof(struct live_module, path), path, sizeof path);
    size_t length =
        live.build_id_length < sizeof live.build_id ? live.build_id_length : sizeof live.build_id;
    return symbols_module(process->recording->symbols, path, live.build_id, length,
                          process->row.started);
}

uint32_t process_symbol(struct process *process, uint32_t module, uint64_t address)
{
    struct record *record =
        segment_find(process->segment, module, LIVE_MODULE, sizeof(struct live_module));
    if (!record)
        return 0;
    if (!record->id)
        record->id = define_module(process, record);
    return symbols_resolve(process->recording->symbols, record->id, address);
}

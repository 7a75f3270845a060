/* Folds the frames of one node's file into the latest state of each process. */
#include "analysis/live/tail.h"

#include "base/memory.h"
#include "record/rows_mpi.h"

#include <math.h>
#include <stdlib.h>

struct reading {
    struct tail *tail;
    uint64_t stream;
    int64_t time;
};

/* Finds a process, and starts its next interval if this frame has not held it yet. */
static struct tail_process *touch(const struct reading *in, uint32_t id)
{
    uint32_t number = index_find(&in->tail->process_ids, in->stream, id);
    if (number == INDEX_NONE)
        return NULL;
    struct tail_process *process = &in->tail->processes.items[number];
    if (in->time <= process->seen)
        return process;
    double seconds = ((double)in->time - (double)process->seen) / 1e9;
    process->seen = in->time;
    process->total.seconds += seconds;
    process->last = (struct tail_counts){.seconds = seconds, .cpu = NAN};
    process->open_before = process->open;
    process->open = 0;
    process->call = NULL;
    return process;
}

static void take_node(const struct reading *in, const void *data)
{
    const struct node_row *row = data;
    in->tail->host = names_keep(&in->tail->texts, row->host);
    in->tail->interval = (int64_t)row->interval_ns;
}

static void take_process(const struct reading *in, const void *data)
{
    const struct process_row *row = data;
    struct tail *tail = in->tail;
    uint32_t number = index_add(&tail->process_ids, in->stream, row->process, NULL);
    if (number >= tail->processes.count)
        VEC_PUSH(&tail->processes, (struct tail_process){.host = tail->host ? tail->host : "",
                                                         .stream = in->stream,
                                                         .seen = row->started,
                                                         .resident_bytes = NAN,
                                                         .last.cpu = NAN,
                                                         .total.cpu = NAN});
    struct process_row *kept = &tail->processes.items[number].row;
    *kept = *row;
    kept->command = names_keep(&tail->texts, row->command);
    kept->library = kept->executable = kept->cpus = "";
}

static void take_symbol(const struct reading *in, const void *data)
{
    const struct symbol_row *row = data;
    struct tail *tail = in->tail;
    if (index_add(&tail->symbol_ids, in->stream, row->symbol, NULL) >= tail->symbols.count)
        VEC_PUSH(&tail->symbols, names_keep(&tail->texts, row->function));
}

static void take_site(const struct reading *in, const void *data)
{
    const struct site_row *row = data;
    struct tail *tail = in->tail;
    uint32_t symbol = index_find(&tail->symbol_ids, in->stream, row->symbol);
    if (index_add(&tail->site_ids, in->stream, row->site, NULL) >= tail->sites.count)
        VEC_PUSH(&tail->sites,
                 (struct tail_site){names_keep(&tail->texts, row->call),
                                    symbol == INDEX_NONE ? "" : tail->symbols.items[symbol],
                                    row->family});
}

static const struct tail_site *site_of(const struct reading *in, uint32_t id)
{
    uint32_t number = index_find(&in->tail->site_ids, in->stream, id);
    return number == INDEX_NONE ? NULL : &in->tail->sites.items[number];
}

static void take_usage(const struct reading *in, const void *data)
{
    const struct usage_row *row = data;
    struct tail_process *process = touch(in, row->process);
    if (!process)
        return;
    if (row->resident_bytes >= 0)
        process->resident_bytes = (double)row->resident_bytes;
    if (row->user_ns < 0 || row->system_ns < 0)
        return;
    double cpu = ((double)row->user_ns + (double)row->system_ns) / 1e9;
    process->last.cpu = fmax(process->last.cpu, 0) + cpu;
    process->total.cpu = fmax(process->total.cpu, 0) + cpu;
}

static void add_call(struct tail_counts *counts, const struct call_row *row, uint32_t family)
{
    counts->mpi += (double)row->ns / 1e9;
    counts->calls += (double)row->count;
    if (family != FAMILY_IO) {
        counts->sent += (double)row->bytes_sent;
        counts->received += (double)row->bytes_received;
    }
}

static void take_call(const struct reading *in, const void *data)
{
    const struct call_row *row = data;
    struct tail_process *process = touch(in, row->process);
    const struct tail_site *site = site_of(in, row->site);
    if (!process || !site || site->family == FAMILY_STARTUP)
        return;
    add_call(&process->last, row, site->family);
    add_call(&process->total, row, site->family);
}

static void take_activity(const struct reading *in, const void *data)
{
    const struct activity_row *row = data;
    struct tail_process *process = touch(in, row->process);
    const struct tail_site *site = site_of(in, row->site);
    if (!process || !site || !row->inside)
        return;
    double seconds = (double)row->ns / 1e9;
    if (site->family != FAMILY_STARTUP)
        process->open += seconds;
    if (!process->call || seconds > process->call_seconds) {
        process->call = site->call;
        process->place = site->place;
        process->call_seconds = seconds;
    }
}

static void take_table(const struct reading *in, const struct table *table)
{
    static const struct {
        const struct table_kind *kind;
        void (*take)(const struct reading *in, const void *row);
    } takers[] = {
        {&node_table, take_node},         {&process_table, take_process},
        {&symbol_table, take_symbol},     {&site_table, take_site},
        {&usage_table, take_usage},       {&call_table, take_call},
        {&activity_table, take_activity},
    };
    for (size_t i = 0; i < COUNT_OF(takers); i++) {
        if (!table_is(table, takers[i].kind))
            continue;
        struct table_cursor cursor;
        table_open(&cursor, table, takers[i].kind);
        for (const void *row; (row = table_next(&cursor));)
            takers[i].take(in, row);
        in->tail->damaged += table_damaged(&cursor);
    }
}

void tail_read(struct tail *tail)
{
    struct frame frame;
    struct error problem;
    for (;;) {
        enum run_file_result result = run_file_next(tail->file, &frame, &problem);
        if (result == RUN_FILE_END || result == RUN_FILE_TORN)
            return;
        if (result == RUN_FILE_DAMAGED) {
            tail->damaged++;
            continue;
        }
        struct reading in = {tail, frame.header.stream, frame.header.time};
        struct table table;
        tail->time = frame.header.time;
        while (table_split(&frame.at, frame.end, &table, &problem) > 0)
            take_table(&in, &table);
    }
}

void tail_clear(struct tail *tail)
{
    run_file_close(tail->file);
    free(tail->processes.items);
    free(tail->sites.items);
    free(tail->symbols.items);
    index_clear(&tail->process_ids);
    index_clear(&tail->site_ids);
    index_clear(&tail->symbol_ids);
    names_clear(&tail->texts);
}

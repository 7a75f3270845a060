/* The first pass over a run: its streams, their processes, and what they say in words. */
#include "base/progress.h"
#include "profile/loader.h"

#include <stdlib.h>
#include <string.h>

static struct stream *find_stream(struct profile_loader *loader, uint64_t id)
{
    bool added;
    uint32_t at = index_add(&loader->stream_index, 0, id, &added);
    if (added) {
        struct node_row unknown = {"", "", "", "", 0, SECOND, -1, -1};
        VEC_PUSH(&loader->streams, (struct stream){
                                       .id = id,
                                       .node = unknown,
                                       .exit_status = -1,
                                       .node_id = INDEX_NONE,
                                   });
    }
    return &loader->streams.items[at];
}

static uint32_t number_of(const struct profile_loader *loader, const struct stream *stream)
{
    return (uint32_t)(stream - loader->streams.items);
}

static void read_node(struct profile_loader *loader, struct stream *stream, const void *data)
{
    struct node_row row = *(const struct node_row *)data;
    row.host = loader_keep(loader, row.host);
    row.boot_id = loader_keep(loader, row.boot_id);
    row.kernel = loader_keep(loader, row.kernel);
    row.version = loader_keep(loader, row.version);
    if (!row.interval_ns || row.interval_ns > 86400 * SECOND)
        row.interval_ns = stream->node.interval_ns;
    stream->node = row;
}

static void read_process(struct profile_loader *loader, struct stream *stream, const void *data)
{
    struct process_row row = *(const struct process_row *)data;
    if (!row.process) {
        stream->rejected++;
        return;
    }
    row.library = loader_keep(loader, row.library);
    row.executable = loader_keep(loader, row.executable);
    row.command = loader_keep(loader, row.command);
    row.cpus = loader_keep(loader, row.cpus);
    row.started = row.started > 0 ? bounded_time(row.started) : stream->last_time;
    row.init_ended = bounded_time(row.init_ended);
    row.finalize_began = bounded_time(row.finalize_began);
    row.finalize_ended = bounded_time(row.finalize_ended);
    row.exited = bounded_time(row.exited);
    row.ended = bounded_time(row.ended);

    uint32_t at = id_map_get(&stream->processes, row.process);
    if (at == INDEX_NONE) {
        id_map_set(&stream->processes, row.process, (uint32_t)loader->processes.count);
        VEC_PUSH(&loader->processes, (struct process){
                                         .row = row,
                                         .stream = number_of(loader, stream),
                                         .step = INDEX_NONE,
                                         .rank = PEER_NONE,
                                     });
    } else if (row.ended || !loader->processes.items[at].row.ended) {
        /* A frame that arrives late must not bring a process back to life. */
        loader->processes.items[at].row = row;
    }
}

static void read_usage(struct profile_loader *loader, struct stream *stream, const void *data)
{
    const struct usage_row *row = data;
    uint32_t at = id_map_get(&stream->processes, row->process);
    if (at != INDEX_NONE)
        loader->processes.items[at].cpu_seconds +=
            seconds_of(bounded_time(row->user_ns) + bounded_time(row->system_ns));
}

static void read_fact(struct profile_loader *loader, struct stream *stream, const void *data)
{
    const struct fact_row *row = data;
    struct remark fact = {number_of(loader, stream), row->process, loader_keep(loader, row->key),
                          loader_keep(loader, row->value)};
    uint32_t at = index_add(&loader->fact_index, (uint64_t)fact.stream << 32 | fact.process,
                            (uintptr_t)fact.key, NULL);
    VEC_EXTEND(&loader->facts, (size_t)at + 1);
    loader->facts.items[at] = fact;

    if (!row->process && strcmp(row->key, "command") == 0)
        stream->launched_here = true;
    if (!row->process && strcmp(row->key, "exit_status") == 0) {
        char *end;
        long status = strtol(row->value, &end, 10);
        stream->exit_status = end > row->value && status >= 0 && status < 256 ? (int)status : -1;
    }
}

static void read_gap(struct profile_loader *loader, struct stream *stream, const void *data)
{
    const struct gap_row *row = data;
    struct remark gap = {number_of(loader, stream), row->process, loader_keep(loader, row->what),
                         loader_keep(loader, row->why)};
    bool added;
    index_add(&loader->gap_index, (uint64_t)gap.stream << 32 | gap.process,
              hash_combine((uintptr_t)gap.key, (uintptr_t)gap.value), &added);
    if (added)
        VEC_PUSH(&loader->gaps, gap);
}

static void read_end(struct profile_loader *loader, struct stream *stream, const void *data)
{
    stream->end_reason = loader_keep(loader, ((const struct end_row *)data)->reason);
}

void survey_rows(struct profile_loader *loader, struct stream *stream, const struct table *table,
                 const struct table_kind *kind, survey_row_fn *read)
{
    if (!table_is(table, kind))
        return;
    struct table_cursor cursor;
    table_open(&cursor, table, kind);
    for (const void *row; (row = table_next(&cursor));)
        read(loader, stream, row);
    stream->rejected += table_damaged(&cursor);
}

static void read_table(struct profile_loader *loader, struct stream *stream,
                       const struct table *table)
{
    survey_rows(loader, stream, table, &node_table, read_node);
    survey_rows(loader, stream, table, &process_table, read_process);
    survey_rows(loader, stream, table, &usage_table, read_usage);
    survey_rows(loader, stream, table, &fact_table, read_fact);
    survey_rows(loader, stream, table, &gap_table, read_gap);
    survey_rows(loader, stream, table, &end_table, read_end);
    catalog_read(loader, stream, table);
}

static void read_frame(struct profile_loader *loader, struct frame *frame)
{
    struct stream *stream = find_stream(loader, frame->header.stream);
    int64_t sequence = bounded_count(frame->header.sequence);
    if (spans_hold(&stream->frames, sequence))
        return;
    spans_add(&stream->frames, (struct span){sequence, sequence + 1});
    loader->frame_count++;
    if (loader->kept.room)
        kept_add(&loader->kept, frame);
    if (frame->header.time > stream->last_time)
        stream->last_time = bounded_time(frame->header.time);

    struct table table;
    struct error problem;
    int status;
    while ((status = table_split(&frame->at, frame->end, &table, &problem)) > 0)
        read_table(loader, stream, &table);
    if (status < 0)
        loader_add_problem(loader, "frame %lld from host '%s' was read in part: %s",
                           (long long)sequence, stream->node.host, problem.text);
}

int survey_read(struct profile_loader *loader, struct error *err)
{
    struct frame_source *source = loader->source;
    struct frame frame;
    struct error problem;
    struct progress progress = progress_begin("Reading the run", source->bytes);
    uint64_t bytes = 0;
    loader->kept.room = loader->profile->options.event_bytes;
    source->rewind(source);
    for (enum source_result got; (got = source->next(source, &frame, &problem)) != SOURCE_END;) {
        bytes += got == SOURCE_FRAME ? FRAME_HEADER_BYTES + frame.header.stored_bytes : 0;
        progress_update(&progress, bytes);
        if (got == SOURCE_FRAME)
            read_frame(loader, &frame);
        else if (got == SOURCE_TORN)
            VEC_PUSH(&loader->torn, loader_keep(loader, problem.text));
        else
            loader_add_problem(loader, "%s", problem.text);
    }
    progress_end(&progress);
    if (loader->streams.count)
        return 0;
    const char *why = loader->profile->problems.count ? loader->profile->problems.items[0]
                      : loader->torn.count            ? loader->torn.items[0]
                                                      : "nothing has been written to it";
    return error_set(err, "%s holds no readable run: %s", source->name, why);
}

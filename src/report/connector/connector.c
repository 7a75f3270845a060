/* Follows each stream's processes and files, so that its events can be sent as messages. */
#include "report/connector/connector.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/number.h"
#include "profile/id_map.h"
#include "record/rows.h"
#include "report/connector/counters.h"

#include <stdlib.h>
#include <string.h>

/* A process's last events come with the row that ends it; its counters are kept this much longer.
 */
#define LINGER_NS INT64_C(10000000000)

struct known_file {
    struct io_file_row row; /* `path` is as messages give it; no other text is kept */
    int64_t record_id;
};

struct known_process {
    int32_t rank, pid;
    int64_t started, ended;
    const char *exe;
    struct index index; /* by file */
    VEC(struct running_counters) counters;
};

struct known_stream {
    const char *host;
    uint64_t next_sequence;
    struct id_map process_ids, file_ids;
    VEC(struct known_process) processes;
    VEC(struct known_file) files;
    VEC(uint32_t) ended; /* processes, in the order in which they did */
    size_t forgotten;    /* of those */
};

struct connector {
    connector_sink *sink;
    void *state;
    int64_t uid, job_id;
    int64_t first_pid; /* without a scheduler, Darshan too takes a process id for the job's */
    struct connector_omissions omissions;
    struct names texts;
    struct index stream_index;
    VEC(struct known_stream) streams;
};

/* Where a table comes from. `scan` is NULL for plain frames. */
struct origin {
    struct connector *connector;
    struct known_stream *stream;
    const struct scan *scan;
};

struct connector *connector_create(connector_sink *sink, void *state)
{
    struct connector *connector = xcalloc(1, sizeof *connector);
    *connector = (struct connector){sink, state, .uid = -1, .job_id = -1};
    return connector;
}

static void forget_counters(struct known_process *process)
{
    index_clear(&process->index);
    free(process->counters.items);
    memset(&process->counters, 0, sizeof process->counters);
}

void connector_destroy(struct connector *connector)
{
    if (!connector)
        return;
    VEC_FOR (stream, &connector->streams) {
        VEC_FOR (process, &stream->processes)
            forget_counters(process);
        id_map_clear(&stream->process_ids);
        id_map_clear(&stream->file_ids);
        free(stream->processes.items);
        free(stream->files.items);
        free(stream->ended.items);
    }
    free(connector->streams.items);
    index_clear(&connector->stream_index);
    names_clear(&connector->texts);
    free(connector);
}

struct connector_omissions connector_omissions(const struct connector *connector)
{
    return connector->omissions;
}

static struct known_stream *stream_at(struct connector *connector, uint64_t id, int64_t time)
{
    uint32_t at = index_add(&connector->stream_index, 0, id, NULL);
    VEC_EXTEND(&connector->streams, at + 1);
    struct known_stream *stream = &connector->streams.items[at];
    for (; stream->forgotten < stream->ended.count; stream->forgotten++) {
        struct known_process *process =
            &stream->processes.items[stream->ended.items[stream->forgotten]];
        if (time < LINGER_NS || process->ended > time - LINGER_NS)
            break;
        forget_counters(process);
    }
    return stream;
}

/* The first value stands, so that a job's messages agree. Job ids may go on, as in "123.server". */
static void take_number(int64_t *field, const char *text)
{
    uint64_t value;
    if (*field < 0 && text && number_take_digits(&text, INT64_MAX, &value))
        *field = (int64_t)value;
}

static void read_fact(const struct origin *origin, const void *any)
{
    const struct fact_row *row = any;
    if (strcmp(row->key, "uid") == 0)
        take_number(&origin->connector->uid, row->value);
    else if (strcmp(row->key, "job_id") == 0)
        take_number(&origin->connector->job_id, row->value);
}

static void read_node(const struct origin *origin, const void *any)
{
    const struct node_row *row = any;
    origin->stream->host = names_keep(&origin->connector->texts, row->host);
}

static void read_process(const struct origin *origin, const void *any)
{
    const struct process_row *row = any;
    struct known_stream *stream = origin->stream;
    uint32_t at = id_map_get(&stream->process_ids, row->process);
    if (at == INDEX_NONE) {
        at = (uint32_t)stream->processes.count;
        id_map_set(&stream->process_ids, row->process, at);
        VEC_PUSH(&stream->processes, (struct known_process){0});
    }
    struct known_process *process = &stream->processes.items[at];
    if (row->ended && !process->ended)
        VEC_PUSH(&stream->ended, at);
    process->rank = row->rank > 0 ? row->rank : 0;
    process->started = row->started;
    process->ended = row->ended;
    process->pid = row->pid;
    process->exe = names_keep(&origin->connector->texts, row->executable);
}

static void read_file(const struct origin *origin, const void *any)
{
    const struct io_file_row *row = any;
    if (row->layer >= IO_LAYERS)
        return;
    char *name = row->kind == IO_DATASET ? xformat("%s:%s", row->path, row->dataset) : NULL;
    const char *path = names_keep(&origin->connector->texts, name ? name : row->path);
    free(name);
    /* The LDMS store holds signed integers, and clamps an id of 2^63 or more. */
    struct known_file file = {
        {row->file, row->layer, row->kind, path, .ndims = row->ndims, .points = row->points},
        (int64_t)(hash_mix(hash_text(path)) >> 1)};
    id_map_set(&origin->stream->file_ids, row->file, (uint32_t)origin->stream->files.count);
    VEC_PUSH(&origin->stream->files, file);
}

struct subject {
    struct known_process *process;
    const struct known_file *file;
    struct running_counters *counters;
    int32_t rank; /* PEER_NONE: count it, but send nothing */
};

static bool find_subject(const struct origin *origin, const struct io_fold_row *row,
                         struct subject *subject)
{
    uint32_t process = id_map_get(&origin->stream->process_ids, row->process);
    uint32_t file = id_map_get(&origin->stream->file_ids, row->file);
    if (process >= origin->stream->processes.count || file >= origin->stream->files.count ||
        row->op >= IO_OPS)
        return false;
    subject->process = &origin->stream->processes.items[process];
    subject->file = &origin->stream->files.items[file];
    uint32_t at = index_add(&subject->process->index, subject->file->row.layer,
                            (uint64_t)subject->file->record_id, NULL);
    VEC_EXTEND(&subject->process->counters, (size_t)at + 1);
    subject->counters = &subject->process->counters.items[at];
    subject->rank = origin->scan ? scan_selected_rank(origin->scan, row->process, row->region)
                                 : subject->process->rank;
    return true;
}

static void read_fold(const struct origin *origin, const void *any)
{
    const struct io_fold_row *row = any;
    struct subject subject;
    if (!find_subject(origin, row, &subject))
        return;
    counters_add(subject.counters, subject.file->row.layer, row);
    origin->connector->omissions.folded += subject.rank == PEER_NONE ? 0 : row->count;
}

static void send_event(const struct origin *origin, const struct subject *subject,
                       const struct io_event_row *event, const struct running_counters *counters)
{
    struct connector *connector = origin->connector;
    if (!connector->first_pid && subject->process->pid > 0)
        connector->first_pid = subject->process->pid;
    struct connector_message message = {
        .exe = subject->process->exe,
        .host = origin->stream->host ? origin->stream->host : "",
        .file = subject->file->row.path,
        .uid = connector->uid,
        .job_id = connector->job_id >= 0 ? connector->job_id : connector->first_pid,
        .rank = subject->rank,
        .record_id = subject->file->record_id,
        .start = (int64_t)((uint64_t)event->began - (uint64_t)subject->process->started),
    };
    counters_describe(counters, &subject->file->row, event, &message);
    connector->sink(connector->state, &message);
}

static void read_event(const struct origin *origin, const void *any)
{
    const struct io_event_row *row = any;
    bool placed = row->offset >= 0 && row->length;
    struct io_fold_row one = {row->process,
                              row->file,
                              row->region,
                              row->op,
                              row->flags,
                              1,
                              row->length,
                              row->ns,
                              .max_byte =
                                  placed ? (int64_t)((uint64_t)row->offset + row->length - 1) : -1};
    struct subject subject;
    if (!find_subject(origin, &one, &subject))
        return;
    counters_add(subject.counters, subject.file->row.layer, &one);
    if (subject.rank == PEER_NONE)
        return;
    if (!counters_has_message(subject.file->row.layer, row)) {
        origin->connector->omissions.without_op++;
        return;
    }
    /* Only an open tells a file's name. An inherited descriptor gets one with a `cnt` of 0. */
    if (!subject.counters->named && row->op != IO_OPEN)
        send_event(origin, &subject, &(struct io_event_row){.op = IO_OPEN, .began = row->began},
                   &(struct running_counters){0});
    subject.counters->named = true;
    send_event(origin, &subject, row, subject.counters);
}

static void read_table(const struct origin *origin, const struct table *table)
{
    static const struct {
        const struct table_kind *kind;
        void (*read)(const struct origin *origin, const void *row);
    } readers[] = {
        {&io_event_table, read_event},  {&io_fold_table, read_fold}, {&io_file_table, read_file},
        {&process_table, read_process}, {&node_table, read_node},    {&fact_table, read_fact},
    };
    struct table_cursor cursor;
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (scan_open(&cursor, table, readers[i].kind))
            for (const void *row; (row = table_next(&cursor));)
                readers[i].read(origin, row);
}

void connector_add_facts(struct connector *connector, const struct frame *frame)
{
    struct table table;
    struct table_cursor cursor;
    for (const uint8_t *at = frame->at; table_split(&at, frame->end, &table, NULL) > 0;)
        if (scan_open(&cursor, &table, &fact_table))
            for (const void *row; (row = table_next(&cursor));)
                read_fact(&(struct origin){connector}, row);
}

void connector_add_frame(struct connector *connector, const struct frame *frame)
{
    struct origin origin = {connector,
                            stream_at(connector, frame->header.stream, frame->header.time)};
    if (frame->header.sequence < origin.stream->next_sequence)
        return;
    origin.stream->next_sequence = frame->header.sequence + 1;
    connector_add_facts(connector, frame); /* they may stand after the frame's events */
    struct table table;
    for (const uint8_t *at = frame->at; table_split(&at, frame->end, &table, NULL) > 0;)
        read_table(&origin, &table);
}

static void replay_table(void *state, const struct scan *scan, const struct table *table)
{
    read_table(&(struct origin){state, stream_at(state, scan->stream, scan->time), scan}, table);
}

int connector_add_profile(struct connector *connector, const struct profile *profile,
                          struct error *err)
{
    take_number(&connector->uid, profile_fact(profile, "uid"));
    take_number(&connector->job_id, profile_fact(profile, "job_id"));
    return profile_replay(profile, replay_table, connector, err);
}

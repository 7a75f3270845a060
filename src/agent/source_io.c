/* File I/O: turns a process's chunks and tallies into events, folds and totals. */
#include "agent/io_totals.h"
#include "agent/source.h"
#include "base/memory.h"
#include "record/live_io.h"

#include <stdlib.h>
#include <string.h>

/* A busy process is visited this often, which keeps its backlog, and so its memory, small. */
#define BUSY_PERIOD (100 * MILLISECOND)

enum {
    BUSY_CHUNKS = 2, /* filled since the last visit */
    BURST_EVENTS = 300000,
};

struct io_source {
    struct io_files *files;
    double event_rate;
};

struct chunk_shadow {
    struct live_io_chunk *live;
    uint32_t taken, events;    /* words read so far, and the events that they held */
    struct live_io_event last; /* without its mark */
    uint32_t sequence;         /* a copy, to sort by */
};

struct tally_shadow {
    const struct live_io_tally *live;
    uint64_t count, bytes;
    struct tick_shadow ticks;
};

struct io_reader {
    struct process *process;
    struct live_io_process *live;
    struct io_totals totals;
    VEC(struct chunk_shadow) chunks;
    VEC(struct chunk_shadow *) waiting;
    VEC(struct tally_shadow) tallies;
    VEC(struct record *) shapes;
    uint64_t chunks_freed;
    double event_rate, allowance; /* events for which chunks may still be freed */
    int64_t visited;
};

static void *create(struct recording *recording)
{
    frame_writer_order(recording->writer, &io_file_table);
    frame_writer_order(recording->writer, &io_event_table);
    frame_writer_order(recording->writer, &io_fold_table);
    struct io_source *source = xcalloc(1, sizeof *source);
    source->files = io_files_create(recording);
    source->event_rate = (double)settings_integer(recording->settings, "io-event-rate");
    return source;
}

static void destroy(void *state)
{
    struct io_source *source = state;
    io_files_destroy(source->files);
    free(source);
}

static void *attach(void *state, struct process *process, void *before)
{
    (void)before;
    const struct io_source *source = state;
    struct io_reader *reader = xcalloc(1, sizeof *reader);
    reader->process = process;
    reader->totals = (struct io_totals){source->files, process};
    reader->event_rate = source->event_rate;
    reader->allowance = BURST_EVENTS;
    reader->visited = process->row.started;
    return reader;
}

static void take_record(void *own, struct record *record)
{
    struct io_reader *reader = own;
    if (record->kind == LIVE_IO_PROCESS)
        reader->live = record_view(record, sizeof *reader->live);
    else if (record->kind == LIVE_IO_CHUNK && record_view(record, sizeof(struct live_io_chunk)))
        VEC_PUSH(&reader->chunks, (struct chunk_shadow){record->data});
    else if (record->kind == LIVE_IO_TALLY)
        VEC_PUSH(&reader->tallies, (struct tally_shadow){record->data});
    else if (record->kind == LIVE_IO_SHAPE)
        VEC_PUSH(&reader->shapes, record);
}

static void take_event(struct io_reader *reader, struct live_io_event event, uint32_t thread)
{
    struct process *process = reader->process;
    uint32_t what = event.length_and_what % (1 << LIVE_IO_WHAT_BITS);
    struct io_total_row *total = io_totals_row(&reader->totals, event.file, event.region, what);
    if (!total)
        return;
    struct io_event_row row = {
        .process = total->process,
        .thread = thread,
        .file = total->file,
        .region = total->region,
        .op = total->op,
        .flags = total->flags,
        .began = process_time(process, event.began),
        .ns = event.ended > event.began ? process_duration(process, event.ended - event.began) : 0,
        .offset = event.offset >= 0 ? event.offset : -1,
        .length = event.length_and_what >> LIVE_IO_WHAT_BITS,
    };
    total->count++;
    total->bytes += row.length;
    total->ns += row.ns;
    recording_add(process->recording, &io_event_table, &row);
}

static uint64_t low_bits(uint64_t word, unsigned bits)
{
    return word & ((UINT64_C(1) << bits) - 1);
}

/* Decodes the next event into `last`. The chunk must not be full yet. */
static void advance(struct chunk_shadow *chunk)
{
    const uint64_t *words = chunk->live->words + chunk->taken;
    struct live_io_event *event = &chunk->last;
    chunk->events++;
    uint64_t first = LIVE_LOAD(*words);
    if (first & LIVE_IO_WHOLE_MARK) {
        memcpy(event, words, sizeof *event);
        event->began &= ~LIVE_IO_WHOLE_MARK;
        chunk->taken += LIVE_IO_EVENT_WORDS;
        return;
    }
    event->began = event->ended + low_bits(first >> LIVE_IO_TICK_BITS, LIVE_IO_TICK_BITS);
    event->ended = event->began + low_bits(first, LIVE_IO_TICK_BITS);
    if (first & LIVE_IO_ONWARD_MARK) {
        uint64_t length = event->length_and_what >> LIVE_IO_WHAT_BITS;
        event->offset = (int64_t)((uint64_t)event->offset + length);
        chunk->taken++;
        return;
    }
    struct live_io_repeat repeat;
    memcpy(&repeat, words, sizeof repeat);
    event->offset = (int64_t)(repeat.offset_and_length >> LIVE_IO_LENGTH_BITS);
    event->length_and_what = low_bits(repeat.offset_and_length, LIVE_IO_LENGTH_BITS)
                                 << LIVE_IO_WHAT_BITS |
                             low_bits(event->length_and_what, LIVE_IO_WHAT_BITS);
    chunk->taken += LIVE_IO_REPEAT_WORDS;
}

/* Reads a chunk if its turn has come: the writer's record keeps that sequence number in its `id`.
 * Returns whether this finished the chunk. */
static bool take_chunk(struct io_reader *reader, struct chunk_shadow *chunk)
{
    struct record *writer = segment_find(reader->process->segment, LIVE_LOAD(chunk->live->writer),
                                         LIVE_IO_WRITER, sizeof(struct live_io_writer));
    uint32_t count = LIVE_LOAD(chunk->live->count);
    if (!writer || count > LIVE_IO_CHUNK_WORDS) {
        process_damaged(reader->process);
        return false;
    }
    if (chunk->sequence != writer->id)
        return false;
    while (chunk->taken < count && !live_io_chunk_is_full(chunk->taken)) {
        advance(chunk);
        take_event(reader, chunk->last, writer->thread);
    }
    bool finished = live_io_chunk_is_full(chunk->taken);
    writer->id += finished;
    return finished;
}

static int compare_sequences(const void *left, const void *right)
{
    return COMPARE((*(struct chunk_shadow *const *)left)->sequence,
                   (*(struct chunk_shadow *const *)right)->sequence);
}

/* Returns how many chunks were finished. */
static size_t take_chunks(struct io_reader *reader)
{
    reader->waiting.count = 0;
    VEC_FOR (chunk, &reader->chunks) {
        if (LIVE_LOAD(chunk->live->count) > chunk->taken) {
            chunk->sequence = LIVE_LOAD(chunk->live->sequence);
            VEC_PUSH(&reader->waiting, chunk);
        }
    }
    vec_sort(reader->waiting.items, reader->waiting.count, sizeof(struct chunk_shadow *),
             compare_sequences);
    size_t finished = 0;
    VEC_FOR (chunk, &reader->waiting)
        finished += take_chunk(reader, *chunk);
    return finished;
}

/* Holding chunks back is what bounds the agent's time and the disk space that a process can use.
 * Returns whether any are still held. */
static bool free_chunks(struct io_reader *reader, int64_t elapsed)
{
    reader->allowance += reader->event_rate * (double)elapsed / SECOND;
    bool held = false;
    VEC_FOR (chunk, &reader->chunks) {
        if (!live_io_chunk_is_full(chunk->taken))
            continue;
        if ((held = reader->allowance < chunk->events))
            break;
        reader->allowance -= chunk->events;
        chunk->taken = chunk->events = 0;
        LIVE_STORE(chunk->live->count, 0);
        LIVE_STORE(chunk->live->claimed, 0);
        reader->chunks_freed++;
    }
    if (reader->allowance > BURST_EVENTS)
        reader->allowance = BURST_EVENTS;
    if (reader->live)
        LIVE_STORE(reader->live->chunks_freed, reader->chunks_freed);
    return held;
}

static void take_tally(struct io_reader *reader, struct tally_shadow *shadow)
{
    struct process *process = reader->process;
    struct io_fold_row row = {
        .count = live_increase(&shadow->count, &shadow->live->count),
        .bytes = live_increase(&shadow->bytes, &shadow->live->bytes),
        .ns = process_increase(process, &shadow->ticks, &shadow->live->ticks),
    };
    if (!row.count && !row.bytes && !row.ns)
        return;
    struct live_io_tally live = *shadow->live;
    struct io_total_row *total =
        io_totals_row(&reader->totals, (uint32_t)live.file_line * LIVE_ALIGN,
                      (uint32_t)live.region_line * LIVE_ALIGN, live.what);
    if (!total)
        return;
    total->count += row.count;
    total->bytes += row.bytes;
    total->ns += row.ns;

    row.process = total->process;
    row.file = total->file;
    row.region = total->region;
    row.op = total->op;
    row.flags = total->flags;
    row.max_byte = (int64_t)(live.end_byte & INT64_MAX) - 1;
    /* They ended after the last visit, so none began more than all their time before it. */
    int64_t first = process_time(process, live.began), bound = reader->visited - (int64_t)row.ns;
    row.ended = live.ended ? process_time(process, live.ended) : first;
    row.began = clock_earlier(first > bound ? first : bound, row.ended);
    recording_add(process->recording, &io_fold_table, &row);
}

static void collect(void *own)
{
    struct io_reader *reader = own;
    int64_t now = clock_now(&reader->process->recording->clock);
    size_t finished = take_chunks(reader);
    bool held = free_chunks(reader, now > reader->visited ? now - reader->visited : 0);
    VEC_FOR (tally, &reader->tallies)
        take_tally(reader, tally);
    reader->visited = now;
    if (held || finished >= BUSY_CHUNKS)
        process_collect_within(reader->process, BUSY_PERIOD);
}

static void drain(void *own)
{
    struct io_reader *reader = own;
    VEC_FOR (shape, &reader->shapes)
        io_files_check_shape(reader->totals.files, reader->process, *shape);
    io_totals_write(&reader->totals);
}

static void ended(void *own)
{
    struct io_reader *reader = own;
    free(reader->totals.rows.items);
    index_clear(&reader->totals.index);
    free(reader->chunks.items);
    free(reader->waiting.items);
    free(reader->tallies.items);
    free(reader->shapes.items);
    free(reader);
}

const struct source source_io = {
    .first_kind = LIVE_FIRST_IO,
    .end_kind = LIVE_IO_END,
    .create = create,
    .destroy = destroy,
    .attach = attach,
    .record = take_record,
    .collect = collect,
    .drain = drain,
    .ended = ended,
};

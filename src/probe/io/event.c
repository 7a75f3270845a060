/* Chunks of events, and the tallies that stand in for them. */
#include "probe/io/event.h"

#include "probe/io/files.h"

enum {
    BUSY_BACKLOG = 8 /* chunks */
};

static uint32_t most_chunks(const struct io_process *process)
{
    uint32_t share = process->segment->size / 4 / sizeof(struct live_io_chunk);
    return share < LIVE_IO_MOST_CHUNKS ? share : LIVE_IO_MOST_CHUNKS;
}

static struct live_io_chunk *reuse_chunk(struct io_process *process, uint32_t made)
{
    uint32_t start = __atomic_load_n(&process->chunk_cursor, __ATOMIC_RELAXED);
    for (uint32_t i = 1; i <= made; i++) {
        uint32_t at = (start + i) % made;
        struct live_io_chunk *chunk = __atomic_load_n(&process->chunks[at], __ATOMIC_ACQUIRE);
        if (chunk && !__atomic_load_n(&chunk->claimed, __ATOMIC_RELAXED) &&
            !__atomic_exchange_n(&chunk->claimed, 1, __ATOMIC_ACQUIRE)) {
            __atomic_store_n(&process->chunk_cursor, at, __ATOMIC_RELAXED);
            return chunk;
        }
    }
    return NULL;
}

static struct live_io_chunk *make_chunk(struct io_process *process)
{
    if (__atomic_load_n(&process->chunks_made, __ATOMIC_RELAXED) >= most_chunks(process))
        return NULL;
    struct live_io_chunk *chunk = segment_add(sizeof *chunk);
    if (!chunk)
        return NULL;
    chunk->claimed = 1;
    segment_publish(&chunk->record, LIVE_IO_CHUNK);
    uint32_t at = __atomic_fetch_add(&process->chunks_made, 1, __ATOMIC_RELAXED);
    if (at < LIVE_IO_MOST_CHUNKS)
        __atomic_store_n(&process->chunks[at], chunk, __ATOMIC_RELEASE);
    return chunk;
}

/* Wakes the agent at the first backlog, and when one grows past a quarter. It then comes often by
 * itself, and the same few chunks go round: touching fresh memory costs more than all the rest. */
static void wake_if_filling(struct io_process *process, uint64_t backlog, uint64_t freed)
{
    bool first = !freed && backlog == BUSY_BACKLOG;
    if (first ||
        (backlog == most_chunks(process) / 4 &&
         __atomic_exchange_n(&process->woken_at, freed + 1, __ATOMIC_RELAXED) != freed + 1))
        probe_wake_agent();
}

static struct live_io_chunk *claim_chunk(struct io_thread *io)
{
    struct io_process *process = io->process;
    uint64_t freed = __atomic_load_n(&process->live->chunks_freed, __ATOMIC_ACQUIRE);
    uint64_t backlog = __atomic_load_n(&process->chunks_claimed, __ATOMIC_RELAXED) - freed;
    uint32_t made = __atomic_load_n(&process->chunks_made, __ATOMIC_RELAXED);
    made = made < LIVE_IO_MOST_CHUNKS ? made : LIVE_IO_MOST_CHUNKS;

    struct live_io_chunk *chunk = backlog < made ? reuse_chunk(process, made) : NULL;
    if (!chunk && !(chunk = make_chunk(process)))
        return NULL;
    chunk->writer = segment_offset(io->live);
    io->count = io->last.file = 0;
    chunk->sequence = io->chunks_used++;
    backlog = __atomic_add_fetch(&process->chunks_claimed, 1, __ATOMIC_RELAXED) - freed;
    wake_if_filling(process, backlog, freed);
    return chunk;
}

static struct live_io_tally *find_tally(struct io_thread *io, const struct operation *operation,
                                        uint32_t region, bool essential)
{
    uint64_t place = (uint64_t)operation->file << 32 | region;
    uint32_t what = live_io_what(operation->op, operation->flags);
    struct live_io_tally *tally = map_find(&io->tallies, place, what);
    if (LIKELY(tally))
        return tally;
    tally = essential
                ? segment_add_essential(sizeof *tally)
                : io_detail(io->process, sizeof *tally, operation->length >= LARGE_FILE_BYTES);
    if (!tally)
        return NULL;
    tally->file_line = operation->file / LIVE_ALIGN;
    tally->region_line = region / LIVE_ALIGN;
    tally->what = what;
    tally->began = operation->began;
    segment_publish(&tally->record, LIVE_IO_TALLY);
    map_put(&io->tallies, place, what, tally);
    return tally;
}

static void fold(struct io_thread *io, struct operation operation)
{
    struct live_io_tally *tally = find_tally(io, &operation, io->process->segment->region, false);
    if (UNLIKELY(!tally)) {
        operation.file = file_others(io, file_record(io, operation.file)->layer);
        tally = operation.file ? find_tally(io, &operation, 0, true) : NULL;
    }
    if (UNLIKELY(!tally)) {
        segment_gap(&io->process->said_tallies, "io",
                    "no room to count some operations: raise --live-bytes");
        return;
    }
    uint64_t end_byte = (uint64_t)operation.offset + operation.length;
    if (operation.offset >= 0 && operation.length && end_byte > tally->end_byte)
        tally->end_byte = end_byte;
    tally->ticks += operation.ended > operation.began ? operation.ended - operation.began : 0;
    tally->bytes += operation.length;
    tally->ended = operation.ended;
    __atomic_store_n(&tally->count, tally->count + 1, __ATOMIC_RELEASE);
}

void event_add(struct io_thread *io, struct operation operation)
{
    if (!operation.file || !(io = io_acquire(io)))
        return;
    if (io->chunk || (io->chunk = claim_chunk(io)))
        event_append(io, operation);
    else
        fold(io, operation);
    io_release(io);
}

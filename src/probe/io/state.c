/* Making the I/O layer's state. */
#include "probe/io/state.h"

#include "probe/core/pool.h"
#include "probe/io/libc.h"

#include <sys/syscall.h>

enum {
    DEEPEST_SPARE = 16
};

bool io_enabled;

static struct io_process *current;

/* A fork's child finds its parent's state here, and knows it by the segment. */
static struct io_process *process_of(struct live_header *segment)
{
    struct io_process *known = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    if (known && known->segment == segment)
        return known;
    struct live_io_process *live = segment_add_essential(sizeof *live);
    struct io_process *made = live ? pool_take(sizeof *made) : NULL;
    if (!made)
        return NULL;
    made->segment = segment;
    made->live = live;
    live->start_known = segment->forked; /* the kernel starts a child's counts at 0 */
    if (!__atomic_compare_exchange_n(&current, &known, made, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE)) {
        pool_give_back(made, sizeof *made);
        return known;
    }
    segment_publish(&live->record, LIVE_IO_PROCESS);
    return made;
}

static struct io_thread *create(struct probe_thread *thread)
{
    static bool said;
    struct io_process *process = process_of(thread->segment);
    struct live_io_writer *live = process ? segment_add_essential(sizeof *live) : NULL;
    struct io_thread *io = live ? pool_take(sizeof *io) : NULL;
    if (!io) {
        segment_gap(&said, "io", "no room for some threads' counters: raise --live-bytes");
        return NULL;
    }
    io->process = process;
    io->thread = thread;
    io->live = live;
    live->main_thread = libc_raw(SYS_gettid, 0, 0, 0, 0) == thread->segment->pid;
    segment_publish(&live->record, LIVE_IO_WRITER);
    return io;
}

PROBE_SLOW struct io_thread *io_thread_create(struct probe_thread *thread)
{
    return thread->layers[LAYER_IO] = create(thread);
}

PROBE_SLOW struct io_thread *io_spare(struct io_thread *io)
{
    while (io && io->busy) {
        if (!io->spare && io->depth < DEEPEST_SPARE && (io->spare = create(io->thread)))
            io->spare->depth = io->depth + 1;
        io = io->spare;
    }
    return io;
}

bool io_in_vfork(const struct io_thread *io)
{
    return libc_raw(SYS_getpid, 0, 0, 0, 0) != io->process->segment->pid;
}

void *io_detail(struct io_process *process, size_t bytes, bool important)
{
    uint32_t size = (uint32_t)(bytes + LIVE_ALIGN - 1) / LIVE_ALIGN * LIVE_ALIGN;
    uint32_t share = process->segment->size / 16 * (important ? 9 : 8);
    if (__atomic_load_n(&process->detail_bytes, __ATOMIC_RELAXED) + size > share)
        return NULL;
    __atomic_fetch_add(&process->detail_bytes, size, __ATOMIC_RELAXED);
    return segment_add(bytes);
}

void *io_handle_find(struct io_process *process, const void *owner, uint64_t handle)
{
    lock_acquire(&process->handles_lock);
    void *value = map_find(&process->handles, (uintptr_t)owner, handle);
    lock_release(&process->handles_lock);
    return value;
}

void *io_handle_take(struct io_process *process, const void *owner, uint64_t handle)
{
    lock_acquire(&process->handles_lock);
    void *value = map_take(&process->handles, (uintptr_t)owner, handle);
    lock_release(&process->handles_lock);
    return value;
}

void io_handle_put(struct io_process *process, const void *owner, uint64_t handle, void *value)
{
    lock_acquire(&process->handles_lock);
    map_put(&process->handles, (uintptr_t)owner, handle, value);
    lock_release(&process->handles_lock);
}

/* One thread's perf event and its ring of records. */
#include "agent/sampler/perf_ring.h"

#include "agent/procfs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The frame pointer, the link register if there is one, and the stack pointer, in that order. */
#if defined(__x86_64__)
#define REGISTERS (UINT64_C(3) << 6)
#elif defined(__aarch64__)
#define REGISTERS (UINT64_C(7) << 29)
#else
#define REGISTERS UINT64_C(0)
#endif

enum {
    STACK_BYTES = 512, /* enough to climb out of libc */
    SMALLEST_RING = 8 << 10,
    LARGEST_RING = 128 << 10,
    ALLOWANCE_SHARE = 128,
};

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

size_t perf_ring_allowance(void)
{
    char text[32];
    size_t bytes = 0;
    if (procfs_read(text, sizeof text, "/", "proc/sys/kernel/perf_event_mlock_kb"))
        bytes = strtoul(text, NULL, 10) * 1024 * (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        bytes += limit.rlim_cur < INT32_MAX ? limit.rlim_cur : INT32_MAX;
    return bytes;
}

static int open_ring(struct perf_ring *ring, struct perf_event_attr *attributes, int tid,
                     size_t data_bytes)
{
    attributes->type = PERF_TYPE_SOFTWARE;
    attributes->size = sizeof *attributes;
    attributes->exclude_kernel = attributes->exclude_hv = 1;
    attributes->task = attributes->watermark = 1;
    int fd = (int)syscall(SYS_perf_event_open, attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return -errno;
    size_t bytes = page_bytes() + data_bytes;
    void *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED) {
        int failure = errno == EPERM ? ENOMEM : errno; /* over the limit on locked memory */
        close(fd);
        return -failure;
    }
    *ring = (struct perf_ring){.control = mapping, .bytes = bytes};
    return fd;
}

int perf_ring_open_sampling(struct perf_ring *ring, int tid, uint64_t period_ns, size_t allowance)
{
    size_t smallest = page_bytes() > SMALLEST_RING ? page_bytes() : SMALLEST_RING;
    size_t bytes = smallest;
    while (bytes < LARGEST_RING && 2 * bytes <= allowance / ALLOWANCE_SHARE)
        bytes *= 2;
    struct perf_event_attr attributes = {
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period_ns,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME |
                       (REGISTERS != 0 ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
        .sample_regs_user = REGISTERS,
        .sample_stack_user = STACK_BYTES,
        .sample_id_all = 1,
        .mmap = 1,
        .mmap2 = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    /* A watermark of 0 is half the ring. The user's other programs share the allowance. */
    int fd = open_ring(ring, &attributes, tid, bytes);
    return fd == -ENOMEM && bytes > smallest ? open_ring(ring, &attributes, tid, smallest) : fd;
}

int perf_ring_open_watching(struct perf_ring *ring, int tid)
{
    struct perf_event_attr attributes = {.config = PERF_COUNT_SW_DUMMY, .wakeup_watermark = 1};
    return open_ring(ring, &attributes, tid, page_bytes());
}

void perf_ring_close(struct perf_ring *ring)
{
    if (ring->control)
        munmap(ring->control, ring->bytes);
    *ring = (struct perf_ring){0};
}

void perf_ring_catch_up(struct perf_ring *ring)
{
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

void perf_ring_visit(const struct perf_ring *ring,
                     void (*visit)(void *context, const struct perf_event_header *record),
                     void *context)
{
    const char *data = (const char *)ring->control + ring->control->data_offset;
    size_t size = ring->control->data_size;
    for (uint64_t at = ring->control->data_tail; at < ring->head;) {
        size_t offset = at & (size - 1);
        const struct perf_event_header *record = (const void *)(data + offset);
        if (record->size < sizeof *record)
            return;
        at += record->size;
        _Alignas(8) char joined[UINT16_MAX];
        if (offset + record->size > size) {
            memcpy(joined, record, size - offset);
            memcpy(joined + size - offset, data, record->size - (size - offset));
            record = (const void *)joined;
        }
        visit(context, record);
    }
}

void perf_ring_release(struct perf_ring *ring)
{
    __atomic_store_n(&ring->control->data_tail, ring->head, __ATOMIC_RELEASE);
}

struct thread_state perf_sample_state(const struct perf_event_header *record)
{
    const uint64_t *word = (const uint64_t *)(record + 1);
    struct thread_state state = {.address = word[0], .time = (int64_t)word[1]};
    if (REGISTERS == 0 || word[2] != PERF_SAMPLE_REGS_ABI_64)
        return state;
    word += 3;
    state.frame_pointer = *word++;
    if (__builtin_popcountll(REGISTERS) == 3)
        state.link = *word++;
    state.stack_pointer = *word++;
    uint64_t room = *word++;
    if (room) {
        state.stack = (const char *)word;
        state.stack_bytes = word[room / sizeof *word]; /* how much of it the kernel could fill */
    }
    return state;
}

int64_t perf_record_time(const struct perf_event_header *record)
{
    return ((const int64_t *)((const char *)record + record->size))[-1];
}

/* Making the live segment and adding records to it. */
#include "probe/core/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
    SMALLEST_SEGMENT = 64 << 10,
    LARGEST_POPULATED = 1 << 20, /* larger records are rings, whose owners touch what they need */
};

/* Growing a file past its limit raises SIGXFSZ, and the program needs its address space. */
static size_t within_limit(size_t bytes, int resource, size_t share)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur / share < bytes)
        bytes = limit.rlim_cur / share;
    return bytes / SMALLEST_SEGMENT * SMALLEST_SEGMENT;
}

static void *map_shared(size_t bytes, int *descriptor)
{
    int memory = (int)syscall(SYS_memfd_create, "sonde", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (memory < 0)
        return MAP_FAILED;
    void *mapping = MAP_FAILED;
    if (syscall(SYS_ftruncate, memory, bytes) == 0 &&
        syscall(SYS_fallocate, memory, 0, 0L, 2L * LIVE_FIRST_RECORD) == 0 &&
        syscall(SYS_fcntl, memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (mapping == MAP_FAILED)
        syscall(SYS_close, memory);
    else
        *descriptor = memory;
    return mapping;
}

static void *map_private(void *at, size_t bytes)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0);
    return mmap(at, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
}

struct live_header *segment_create(const struct live_header *header, size_t bytes, int *descriptor)
{
    *descriptor = -1;
    bytes = within_limit(within_limit(bytes, RLIMIT_AS, 64), RLIMIT_FSIZE, 1);
    struct live_header *segment = bytes ? map_shared(bytes, descriptor) : MAP_FAILED;
    if (segment == MAP_FAILED) {
        bytes = LARGEST_POPULATED;
        segment = map_private(NULL, bytes);
    }
    if (segment == MAP_FAILED)
        return NULL;
    madvise(segment, bytes, MADV_DONTDUMP);
    *segment = *header;
    segment->magic = LIVE_MAGIC;
    segment->version = LIVE_VERSION;
    segment->size = (uint32_t)bytes;
    return segment;
}

void segment_disown(struct live_header *segment)
{
    map_private(segment, segment->size);
}

/* Takes the memory now, when a refusal is an error code and not SIGBUS. Older kernels cannot. */
static bool populate(char *from, size_t bytes)
{
    uintptr_t page = getauxval(AT_PAGESZ);
    uintptr_t within = (uintptr_t)from % page;
    if (bytes > LARGEST_POPULATED || within + bytes < page)
        return true;
    int saved = errno;
    bool taken = madvise(from - within, within + bytes + sizeof(struct live_record),
                         MADV_POPULATE_WRITE) == 0 ||
                 (errno != EFAULT && errno != ENOMEM);
    errno = saved;
    return taken;
}

/* A record is claimed by storing its size, so a reader can step over one whose writer has died. */
static void *add(size_t bytes, size_t kept_back)
{
    struct probe_process *process = probe_process;
    char *base = (char *)process->segment;
    size_t size = (bytes + LIVE_ALIGN - 1) / LIVE_ALIGN * LIVE_ALIGN;
    uint32_t at = __atomic_load_n(&process->top, __ATOMIC_RELAXED);
    while (at + size + kept_back <= process->segment->size && populate(base + at, size)) {
        struct live_record *record = (struct live_record *)(base + at);
        uint32_t claimed = 0;
        if (__atomic_compare_exchange_n(&record->size, &claimed, (uint32_t)size, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
            __atomic_store_n(&process->top, at + (uint32_t)size, __ATOMIC_RELAXED);
            record->thread = probe_self ? probe_self->slot : 0;
            return record;
        }
        at += claimed;
    }
    return NULL;
}

void *segment_add(size_t bytes)
{
    return add(bytes, probe_process->segment->size / 8);
}

void *segment_add_essential(size_t bytes)
{
    return add(bytes, LIVE_ALIGN);
}

void segment_publish(struct live_record *record, unsigned kind)
{
    __atomic_store_n(&record->kind, (uint16_t)kind, __ATOMIC_RELEASE);
}

void segment_copy_text(char *field, size_t room, const char *text)
{
    size_t length = strnlen(text, room - 1);
    field[length] = '\0';
    memcpy(field, text, length);
}

void segment_gap(bool *said, const char *what, const char *why)
{
    if (*said)
        return;
    *said = true;
    size_t room = strlen(why) + 1;
    struct live_gap *gap = segment_add_essential(sizeof *gap + room);
    if (!gap)
        return;
    segment_copy_text(gap->what, sizeof gap->what, what);
    segment_copy_text(gap->why, room, why);
    segment_publish(&gap->record, LIVE_GAP);
}

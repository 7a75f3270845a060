/* Maps a live segment and walks its records. */
#include "agent/segment.h"

#include "base/memory.h"
#include "base/vec.h"
#include "record/ticks.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    LARGEST_SEGMENT = 1 << 30,
    SMALLEST_PAGE = 4096,
};

struct segment {
    int fd;
    char *base;
    uint32_t size;
    uint32_t end; /* of the records found so far */
    bool damaged;
    VEC(struct record *) records; /* by offset */
    VEC(struct record *) unpublished;
    VEC(struct record *) news; /* published, and from `news_taken` on not yet handed out */
    size_t news_taken;
};

/* Returns the size to map, or -1. Anything that could raise SIGBUS later is refused. */
static int64_t checked_size(int fd, struct error *err)
{
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK))
        return error_set(err, "its counters are not in sealed memory");
    struct statfs system;
    struct stat status;
    if (fstatfs(fd, &system) != 0 || system.f_type != TMPFS_MAGIC || fstat(fd, &status) != 0)
        return error_set(err, "its counters are not in ordinary shared memory");

    struct live_header header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header || header.magic != LIVE_MAGIC)
        return error_set(err, "its counters have no header");
    if (header.version != LIVE_VERSION)
        return error_set(err, "its probe uses layout %u, and this agent reads layout %d",
                         header.version, LIVE_VERSION);
    if (header.size < LIVE_FIRST_RECORD || header.size > LARGEST_SEGMENT ||
        header.size > status.st_size)
        return error_set(err, "its counters have an impossible size");
    if (header.clock != TICKS_MONOTONIC && header.clock != TICKS_COUNTER)
        return error_set(err, "its probe uses an unknown clock");
    return header.size;
}

struct segment *segment_open(int fd, struct error *err)
{
    int64_t size = checked_size(fd, err);
    void *base = MAP_FAILED;
    if (size > 0) {
        base = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (base == MAP_FAILED)
            error_system(err, errno, "its counters cannot be mapped");
    }
    if (base == MAP_FAILED) {
        close(fd);
        return NULL;
    }
    struct segment *segment = xcalloc(1, sizeof *segment);
    *segment =
        (struct segment){.fd = fd, .base = base, .size = (uint32_t)size, .end = LIVE_FIRST_RECORD};
    return segment;
}

void segment_close(struct segment *segment)
{
    if (!segment)
        return;
    munmap(segment->base, segment->size);
    close(segment->fd);
    VEC_FOR (record, &segment->records)
        free(*record);
    free(segment->records.items);
    free(segment->unpublished.items);
    free(segment->news.items);
    free(segment);
}

/* A lock lasts as long as its open file, and the owner's mapping keeps that open. So this locks the
 * owner's open file, and swaps it for one of our own. */
int segment_track(int fd)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int own = checked_size(fd, NULL) > 0 ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (own < 0)
        return fd;
    flock(fd, LOCK_SH | LOCK_NB);
    close(fd);
    return own;
}

bool segment_abandoned(const struct segment *segment)
{
    return flock(segment->fd, LOCK_EX | LOCK_NB) == 0;
}

struct live_header *segment_header(const struct segment *segment)
{
    return (struct live_header *)segment->base;
}

bool segment_damaged(const struct segment *segment)
{
    return segment->damaged;
}

static bool notice_published(struct segment *segment, struct record *record)
{
    if (record->kind != LIVE_UNPUBLISHED)
        return true;
    struct live_record *live = record->data;
    record->kind = LIVE_LOAD(live->kind);
    if (record->kind == LIVE_UNPUBLISHED)
        return false;
    record->thread = LIVE_LOAD(live->thread);
    VEC_PUSH(&segment->news, record);
    return true;
}

static uint32_t next_size(const struct segment *segment)
{
    if (segment->size - segment->end < LIVE_ALIGN)
        return 0;
    /* Looking at an unused page through the mapping would allocate it; pread does not. */
    uint32_t size = 0;
    if (segment->end % SMALLEST_PAGE == 0 &&
        pread(segment->fd, &size, sizeof size, segment->end) == sizeof size && size == 0)
        return 0;
    return LIVE_LOAD(((struct live_record *)(segment->base + segment->end))->size);
}

static void walk(struct segment *segment)
{
    while (!segment->damaged) {
        uint32_t size = next_size(segment);
        if (size == 0)
            return;
        if (size % LIVE_ALIGN != 0 || size > segment->size - segment->end) {
            segment->damaged = true;
            return;
        }
        struct record *record = xcalloc(1, sizeof *record);
        *record = (struct record){segment->base + segment->end, segment->end, size};
        segment->end += size;
        VEC_PUSH(&segment->records, record);
        if (!notice_published(segment, record))
            VEC_PUSH(&segment->unpublished, record);
    }
}

void segment_scan(struct segment *segment)
{
    size_t kept = 0;
    VEC_FOR (record, &segment->unpublished)
        if (!notice_published(segment, *record))
            segment->unpublished.items[kept++] = *record;
    segment->unpublished.count = kept;
    walk(segment);
}

struct record *segment_next(struct segment *segment)
{
    if (segment->news_taken < segment->news.count)
        return segment->news.items[segment->news_taken++];
    segment->news_taken = segment->news.count = 0;
    return NULL;
}

static int compare_offset(const void *offset, const void *record)
{
    return COMPARE(*(const uint32_t *)offset, (*(struct record *const *)record)->offset);
}

struct record *segment_find(struct segment *segment, uint32_t reference, unsigned kind, size_t size)
{
    if (reference < LIVE_FIRST_RECORD)
        return NULL;
    if (reference >= segment->end)
        walk(segment);
    if (segment->records.count == 0)
        return NULL;
    struct record **found = bsearch(&reference, segment->records.items, segment->records.count,
                                    sizeof(struct record *), compare_offset);
    if (!found || !notice_published(segment, *found))
        return NULL;
    return (*found)->kind == kind && (*found)->size >= size ? *found : NULL;
}

void live_text(char *copy, size_t copy_size, const char *field, size_t field_size)
{
    size_t length = strnlen(field, field_size < copy_size ? field_size : copy_size - 1);
    memcpy(copy, field, length);
    copy[length] = '\0';
}

void record_text(const struct record *record, size_t offset, char *copy, size_t copy_size)
{
    if (offset < record->size)
        live_text(copy, copy_size, (const char *)record->data + offset, record->size - offset);
    else
        copy[0] = '\0';
}

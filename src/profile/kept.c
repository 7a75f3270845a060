/* Frames kept in memory with their tables of single events only. */
#include "profile/kept.h"

#include "base/memory.h"
#include "record/rows_io.h"
#include "record/rows_mpi.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_CHUNK_BYTES = 1 << 20,
    CHUNK_BYTES = 64 << 20,
    HUGE_PAGE_BYTES = 2 << 20,
};

void kept_clear(struct kept *kept)
{
    VEC_FOR (chunk, &kept->chunks)
        free(chunk->data);
    free(kept->chunks.items);
    *kept = (struct kept){0};
}

/* NULL if there is no room, under the budget or under a limit on the process. */
static struct buffer *chunk_for(struct kept *kept, size_t bytes)
{
    struct buffer *last = kept->chunks.count ? &kept->chunks.items[kept->chunks.count - 1] : NULL;
    if (last && last->capacity - last->length >= bytes)
        return last;
    size_t size = !last                              ? FIRST_CHUNK_BYTES
                  : last->capacity < CHUNK_BYTES / 2 ? 2 * last->capacity
                                                     : CHUNK_BYTES;
    size = size < bytes ? bytes : size;
    void *data;
    if (size >= kept->room || posix_memalign(&data, HUGE_PAGE_BYTES, size) != 0)
        return NULL;
    /* Faulting small pages in takes several times as long as filling them. */
    madvise(data, size, MADV_HUGEPAGE);
    kept->room -= size;
    VEC_PUSH(&kept->chunks, (struct buffer){data, 0, size});
    return &kept->chunks.items[kept->chunks.count - 1];
}

static bool holds_events(const struct table *table)
{
    return table_is(table, &instance_table) || table_is(table, &io_event_table) ||
           table_is(table, &io_fold_table);
}

/* In a chunk, before the tables. */
struct entry {
    struct frame_header header;
    size_t length;
};

void kept_add(struct kept *kept, const struct frame *frame)
{
    struct entry entry = {frame->header};
    struct buffer *chunk = chunk_for(kept, sizeof entry + (size_t)(frame->end - frame->at));
    if (!chunk) {
        kept_clear(kept);
        return;
    }
    char *tables = chunk->data + chunk->length + sizeof entry;
    struct table table;
    for (const uint8_t *start = frame->at, *at = start;
         table_split(&at, frame->end, &table, NULL) > 0; start = at) {
        if (holds_events(&table)) {
            memcpy(tables + entry.length, start, (size_t)(at - start));
            entry.length += (size_t)(at - start);
        }
    }
    memcpy(chunk->data + chunk->length, &entry, sizeof entry);
    chunk->length += sizeof entry + entry.length;
}

bool kept_next(const struct kept *kept, struct kept_position *position, struct frame *frame)
{
    if (position->chunk == kept->chunks.count)
        return false;
    const struct buffer *chunk = &kept->chunks.items[position->chunk];
    struct entry entry;
    memcpy(&entry, chunk->data + position->at, sizeof entry);
    const uint8_t *tables = (const uint8_t *)chunk->data + position->at + sizeof entry;
    *frame = (struct frame){entry.header, tables, tables + entry.length};
    frame_prefetch(frame);
    position->at += sizeof entry + entry.length;
    if (position->at == chunk->length)
        *position = (struct kept_position){position->chunk + 1};
    return true;
}

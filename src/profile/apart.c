/* Copies a part's tables to the thread that it runs on. */
#include "profile/apart.h"

#include "base/handoff.h"
#include "base/memory.h"
#include "base/side_thread.h"
#include "profile/loader.h"

#include <stdlib.h>
#include <string.h>

struct apart {
    struct profile_loader *loader;
    const struct profile_part *part;
    void *state;
    uint64_t *rejected; /* by stream */
    struct handoff *handoff;
    pthread_t thread;
};

/* In a block, before the table's columns. One without a name ends a frame. */
struct entry {
    struct scan scan;
    struct table table;
};

static void run_block(const struct apart *apart, const struct buffer *block)
{
    for (size_t at = 0; at < block->length;) {
        struct entry entry;
        memcpy(&entry, block->data + at, sizeof entry);
        entry.scan.rejected = &apart->rejected[entry.scan.stream];
        entry.table.columns = (const uint8_t *)block->data + at + sizeof entry;
        at += sizeof entry + entry.table.length;
        if (entry.table.name) {
            frame_prefetch(&(struct frame){.at = entry.table.columns,
                                           .end = entry.table.columns + entry.table.length});
            apart->part->table(apart->state, &entry.scan, &entry.table);
        } else if (apart->part->frame_end) {
            apart->part->frame_end(apart->state, &entry.scan);
        }
    }
}

static void *run(void *argument)
{
    const struct apart *apart = argument;
    for (const struct buffer *block; (block = handoff_take(apart->handoff));)
        run_block(apart, block);
    return NULL;
}

static void release(struct apart *apart)
{
    handoff_destroy(apart->handoff);
    free(apart->rejected);
    free(apart);
}

struct apart *apart_start(struct profile_loader *loader, const struct profile_part *part,
                          void *state)
{
    if (!part->apart || !source_wants_threads(loader->source))
        return NULL;
    struct apart *apart = xcalloc(1, sizeof *apart);
    *apart = (struct apart){loader, part, state, xcalloc(loader->streams.count, sizeof(uint64_t)),
                            handoff_create()};
    if (side_thread_start(&apart->thread, run, apart))
        return apart;
    release(apart);
    return NULL;
}

static void send(struct apart *apart, const struct entry *entry)
{
    struct buffer *block = handoff_block(apart->handoff);
    buffer_append(block, entry, sizeof *entry);
    buffer_append(block, entry->table.columns, entry->table.length);
    if (handoff_is_full(block))
        handoff_give(apart->handoff);
}

void apart_table(struct apart *apart, const struct scan *scan, const struct table *table)
{
    for (const struct table_kind *const *kind = apart->part->apart; *kind; kind++) {
        if (table_is(table, *kind))
            send(apart, &(struct entry){
                            *scan, {(*kind)->name, table->rows, table->columns, table->length}});
    }
}

void apart_frame_end(struct apart *apart, const struct scan *scan)
{
    send(apart, &(struct entry){*scan});
}

void apart_stop(struct apart *apart)
{
    if (!apart)
        return;
    handoff_give(apart->handoff);
    handoff_close(apart->handoff);
    pthread_join(apart->thread, NULL);
    for (size_t i = 0; i < apart->loader->streams.count; i++)
        apart->loader->streams.items[i].rejected += apart->rejected[i];
    release(apart);
}

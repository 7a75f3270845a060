/* Checked access to a live segment, whose owner may write anything there at any time.
 *
 * Sizes and kinds are read once and kept here. Read any other field once, with LIVE_LOAD or by
 * copying, and check the copy. */
#ifndef SONDE_AGENT_SEGMENT_H
#define SONDE_AGENT_SEGMENT_H

#include "base/error.h"
#include "record/live.h"

#include <stdbool.h>
#include <stddef.h>

#define LIVE_LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define LIVE_STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

/* Copies a char array of a segment into a local array, which then ends with NUL. */
#define LIVE_TEXT(copy, field) live_text(copy, sizeof(copy), field, sizeof(field))

/* A published record. It stays where it is until its segment is closed. */
struct record {
    void *data;
    uint32_t offset, size;
    uint16_t kind, thread;
    uint32_t id; /* for whoever reads this kind to keep its id in the stream; 0 at first */
};

struct segment;

/* Takes `fd`, even on failure. It must be a memfd that is sealed against shrinking. */
struct segment *segment_open(int fd, struct error *err);
void segment_close(struct segment *segment);

/* For an owner whose pid cannot be seen. Pass the descriptor through segment_track before opening
 * it; segment_abandoned then says whether the owner has let go of it, by exit, kill or exec. */
int segment_track(int fd);
bool segment_abandoned(const struct segment *segment);

struct live_header *segment_header(const struct segment *segment);

/* Looks for records that have been added or published. segment_next then gives each one once. */
void segment_scan(struct segment *segment);
struct record *segment_next(struct segment *segment);

/* The record that a reference names, even if it is newer than the last scan. NULL unless it is
 * published, is of `kind` and has at least `size` bytes. */
struct record *segment_find(struct segment *segment, uint32_t reference, unsigned kind,
                            size_t size);

/* Whether the chain of records is broken, so that later ones cannot be found. */
bool segment_damaged(const struct segment *segment);

/* The record's contents, or NULL if it has fewer than `size` bytes. */
static inline void *record_view(const struct record *record, size_t size)
{
    return record->size >= size ? record->data : NULL;
}

/* Copies the text that runs from `offset` to the end of the record. */
void record_text(const struct record *record, size_t offset, char *copy, size_t copy_size);
void live_text(char *copy, size_t copy_size, const char *field, size_t field_size);

/* How far a counter has grown beyond its shadow, which catches up. A fall gives 0. */
static inline uint64_t live_increase(uint64_t *shadow, const uint64_t *counter)
{
    uint64_t value = LIVE_LOAD(*counter);
    if (value <= *shadow)
        return 0;
    uint64_t increase = value - *shadow;
    *shadow = value;
    return increase;
}

#endif

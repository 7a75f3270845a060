/* Frames kept in memory with their tables of single events only. Analyses read those several times,
 * and unpacking the whole run for each would cost more than all their work. Private to this folder.
 */
#ifndef SONDE_PROFILE_KEPT_H
#define SONDE_PROFILE_KEPT_H

#include "base/vec.h"
#include "record/frame.h"

/* Zeroed, it keeps nothing. Once `room` is spent, it lets go of everything. */
struct kept {
    VEC(struct buffer) chunks;
    size_t room; /* bytes; 0 unless it has every frame that it was given */
};

void kept_add(struct kept *kept, const struct frame *frame);
void kept_clear(struct kept *kept);

/* Zeroed for the first frame. */
struct kept_position {
    size_t chunk, at;
};

bool kept_next(const struct kept *kept, struct kept_position *position, struct frame *frame);

#endif

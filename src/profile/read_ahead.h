/* Reads and unpacks node files on other threads, and hands their frames over in order. */
#ifndef SONDE_PROFILE_READ_AHEAD_H
#define SONDE_PROFILE_READ_AHEAD_H

#include "base/names.h"
#include "profile/source.h"

struct read_ahead;

/* With no `threads`, or if none can be started, read_ahead_next does the work itself. Each thread
 * is a few frames ahead at most. `paths` must outlive the reader. */
struct read_ahead *read_ahead_start(const struct names *paths, int threads);
void read_ahead_stop(struct read_ahead *reader);

/* As a frame source's `next`. */
enum source_result read_ahead_next(struct read_ahead *reader, struct frame *frame,
                                   struct error *problem);

#endif

/* Where a run's frames come from. A profile reads them several times. */
#ifndef SONDE_PROFILE_SOURCE_H
#define SONDE_PROFILE_SOURCE_H

#include "base/side_thread.h"
#include "record/frame.h"

enum source_result {
    SOURCE_FRAME,   /* `frame` is valid until the next call */
    SOURCE_DAMAGED, /* `problem` says what could not be read; carry on */
    SOURCE_TORN,    /* likewise, for the end of a file that may still be growing */
    SOURCE_END,
};

/* An implementation puts this first in its own struct. Streams may be interleaved, frames may
 * repeat, and a later pass may find more frames than the first. */
struct frame_source {
    const char *name; /* for messages */
    void (*rewind)(struct frame_source *source);
    enum source_result (*next)(struct frame_source *source, struct frame *frame,
                               struct error *problem);
    void (*destroy)(struct frame_source *source);
    uint64_t bytes; /* of the stored frames, roughly, for showing progress; 0 if unknown */
};

/* Whether there is enough to read, and a CPU to spare, for more threads to pay. */
static inline bool source_wants_threads(const struct frame_source *source)
{
    return source->bytes >= 1 << 20 && side_thread_cpus() > 1;
}

/* The node files of a run folder, or one such file. */
struct frame_source *frame_source_folder(const char *path, struct error *err);

#endif

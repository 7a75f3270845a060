/* All that the server knows from one writer: an agent's stream, or a scheduler's record. */
#ifndef SONDE_SERVER_JOBS_STREAM_H
#define SONDE_SERVER_JOBS_STREAM_H

#include "base/ranges.h"
#include "server/jobs/digest.h"
#include "server/jobs/tables.h"

enum stream_source {
    FROM_RUN = 0,
    FROM_SERVICE = 1,
    FROM_NODE = 2,
    FROM_SCHEDULER = 3,
};

enum job_state {
    JOB_RUNNING = 0,
    JOB_FINISHED = 1,
    JOB_INCOMPLETE = 2,
};

/* What the sender said of the job. Text is never NULL. */
struct origin {
    uint32_t source; /* enum stream_source */
    const char *owner, *name, *scheduler, *cluster;
    const char *key; /* the scheduler's, the run's name, or the node's */
    int64_t started; /* by the scheduler; 0 if unknown */
    int32_t attempt; /* -1 if unknown */

    /* From a scheduler alone. */
    const char *job_id, *queue, *hosts, *record;
    int64_t ended;
    uint32_t state; /* enum job_state */
};

#define ORIGIN_EMPTY ((struct origin){0, "", "", "", "", "", 0, -1, "", "", "", ""})

struct stream {
    uint64_t id;
    struct origin origin;
    struct names texts;
    int64_t first;          /* the time of its first frame */
    int64_t arrived, heard; /* first and last, on a server's clock */
    uint64_t stored_bytes;
    range_set held; /* the sequence numbers that are stored */

    struct digest digest;
    struct sample total;
    struct sample open[TIERS]; /* the latest of each width, which is not yet in its table */

    /* The keeper's. */
    int64_t saved;     /* when; 0 until a record of it is stored */
    uint64_t expected; /* the sequence number after those on their way to the store */
    bool changed, needs_recount;
};

struct stream *stream_create(uint64_t id, const struct origin *origin, int64_t first);
void stream_destroy(struct stream *stream);

/* Counts a frame that follows those before it, and puts the samples that it closes in `store`. */
void stream_add_frame(struct stream *stream, const struct frame *frame, const char *job,
                      struct store *store);

/* Forgets what its frames came to, but not which are held. */
void stream_restart(struct stream *stream);

/* Of two records of one stream, the higher version knows more. */
int64_t stream_version(const struct stream *stream);
void stream_save(const struct stream *stream, const char *job, struct store *store);

/* NULL if it is malformed. Without `whole`, the stream can be read but takes no frames. */
struct stream *stream_load(const struct store_record *record, bool whole);
struct stream *stream_copy(const struct stream *stream);

/* Until when it counts as running, unless more is heard; 0 if it has ended. */
int64_t stream_live_until(const struct stream *stream);
uint64_t stream_lost_frames(const struct stream *stream);

/* Where the sample of a tier that ends at `time` is kept. */
static inline int64_t tier_slot(int tier, int64_t time)
{
    return time - time % tiers[tier].width;
}

#endif

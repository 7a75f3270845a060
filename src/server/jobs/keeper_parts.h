/* What the keeper's files share. */
#ifndef SONDE_SERVER_JOBS_KEEPER_PARTS_H
#define SONDE_SERVER_JOBS_KEEPER_PARTS_H

#include "server/jobs/keeper.h"

/* A frame that is waiting for the commit. */
struct arrival {
    struct delivery *delivery;
    struct job *job;
    struct stream *stream;
    const struct delivered_frame *frame;
};

struct keeper {
    struct catalog *catalog;
    bool shared;           /* other servers write to the store too */
    struct store *store;   /* for reading, and for what a delivery waits for */
    struct store *derived; /* for what follows from it */
    struct frame_decoder *decoder;

    VEC(struct arrival) arrivals;
    job_list touched;
    struct index looked_up; /* jobs that this round has looked for */
    int64_t polled;
};

/* keeper.c. A touched job is summed up by keeper_publish, until when its sums are stale. */
void keeper_touch(struct keeper *keeper, struct job *job);
void keeper_publish(struct keeper *keeper);
void keeper_count_frame(struct keeper *keeper, struct job *job, struct stream *stream,
                        const struct frame *frame);

/* Brings into the catalog those of these jobs that are stored. */
int keeper_look_up(struct keeper *keeper, const uint64_t *numbers, size_t count, struct error *err);

/* Counts the stored frames that a stream, or with NULL each of the job's, has not counted. */
int keeper_catch_up(struct keeper *keeper, struct job *job, struct stream *only, struct error *err);

/* Counts a stream again from its first frame, after a gap was filled. */
int keeper_recount(struct keeper *keeper, struct job *job, struct stream *stream,
                   struct error *err);

/* identify.c. The job that a stream belongs to, given the time of its first frame. `*job` is NULL,
 * and `*number` free, if that is a new one. */
int keeper_identify(struct keeper *keeper, const struct origin *origin, uint64_t stream,
                    int64_t time, struct job **job, uint64_t *number, struct error *err);

/* Looks up at once the jobs that keeper_identify is likely to ask for, since ClickHouse takes
 * milliseconds for each query. */
int keeper_anticipate(struct keeper *keeper, struct delivery *const *deliveries, size_t count,
                      struct error *err);

#endif

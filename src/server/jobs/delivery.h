/* What one request brings: frames, or a scheduler's records. */
#ifndef SONDE_SERVER_JOBS_DELIVERY_H
#define SONDE_SERVER_JOBS_DELIVERY_H

#include "server/jobs/job.h"

enum delivery_result {
    DELIVERED,
    DELIVERY_MALFORMED,
    DELIVERY_TOO_LARGE,
    DELIVERY_NOT_STORED,
};

struct delivered_frame {
    struct frame_header header;
    const uint8_t *stored; /* header included */
    size_t from, to;       /* in `tables` */
};

struct delivery {
    struct origin origin;
    const uint8_t *bytes;
    size_t length;
    VEC(struct origin) records;

    VEC(struct delivered_frame) frames;
    struct buffer tables; /* those that a digest reads, unpacked */

    enum delivery_result result;
    struct error problem;
    char job[JOB_ID_BYTES];
    size_t stored, repeated;
};

/* Whether it is one frame that takes less to unpack than to hand to another thread. */
bool delivery_is_small(const struct delivery *delivery);

/* Checks every frame of `bytes`, in any thread. A failure sets `result` and `problem`. */
int delivery_unpack(struct delivery *delivery, struct frame_decoder *decoder);
void delivery_clear(struct delivery *delivery);

#endif

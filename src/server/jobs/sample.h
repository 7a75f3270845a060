/* What happened in a span of time, as quantities that add up over time and over nodes. */
#ifndef SONDE_SERVER_JOBS_SAMPLE_H
#define SONDE_SERVER_JOBS_SAMPLE_H

#include "base/buffer.h"
#include "base/nanoseconds.h"
#include "profile/spans.h"

#include <math.h>

/* Later times are refused, so that the sum of any two fits in 63 bits. */
#define LATEST_SECONDS INT64_C(4000000000)
#define LATEST_TIME (LATEST_SECONDS * SECOND)

/* In seconds and bytes; a level is multiplied by the seconds that it held. The numbers are stored,
 * so new ones go last. */
enum quantity_id {
    Q_CPU,
    Q_MEMORY,
    Q_VIRTUAL_MEMORY,
    Q_BYTES,
    Q_ON_NODE,
    Q_OFF_NODE,
    Q_COLLECTIVE,
    Q_RMA,
    Q_MESSAGES,
    Q_COMPUTING,
    Q_RANK_SECONDS,
    Q_IO,
    Q_READ,
    Q_WRITTEN,
    Q_GPU_BUSY,
    Q_GPU_SECONDS,
    Q_GPU_MEMORY,
    Q_NODE_SECONDS, /* from here to Q_SHARED_WRITTEN, of the whole node */
    Q_NODE_CORE_SECONDS,
    Q_NODE_BUSY,
    Q_NODE_IOWAIT,
    Q_NODE_MEMORY,
    Q_DISK_READ, /* then a pair for each kind of device */
    Q_DISK_WRITTEN,
    Q_NETWORK_RECEIVED,
    Q_NETWORK_SENT,
    Q_SHARED_READ,
    Q_SHARED_WRITTEN,
    Q_KERNEL_READ,
    Q_KERNEL_WRITTEN,
    QUANTITIES,
};

enum {
    MOUNT_NAME_BYTES = 256,
    MOST_MOUNTS = 64,
};

struct mount_io {
    char mount[MOUNT_NAME_BYTES];
    double read, written, seconds;
};

/* A zeroed sample is empty. */
struct sample {
    struct span span;
    uint64_t measured; /* a bit a quantity */
    double values[QUANTITIES];
    VEC(struct mount_io) mounts;
};

static inline void sample_count(struct sample *sample, enum quantity_id quantity, double amount)
{
    sample->measured |= UINT64_C(1) << quantity;
    sample->values[quantity] += amount;
}

static inline double sample_value(const struct sample *sample, enum quantity_id quantity)
{
    return sample->measured >> quantity & 1 ? sample->values[quantity] : NAN;
}

static inline double span_seconds(struct span span)
{
    return (double)span_length(span) / 1e9;
}

/* The entry for a file system, added if it is new. Beyond MOST_MOUNTS they share one. */
struct mount_io *sample_mount(struct sample *sample, const char *mount);

void sample_add(struct sample *sum, const struct sample *more);

/* Adds the share of `more` that falls within `range`, taking its pace to have been even. */
void sample_add_within(struct sample *sum, const struct sample *more, struct span range);

/* Adds `more` scaled to one second, so that `sum` holds rates. */
void sample_add_rate(struct sample *sum, const struct sample *more);

void sample_reset(struct sample *sample);
void sample_clear(struct sample *sample); /* also frees its memory */

void sample_encode(const struct sample *sample, struct buffer *out);

/* Replaces the sample with the one at `*at`, and moves past it. */
bool sample_decode(struct sample *sample, const uint8_t **at, const uint8_t *end);

#endif

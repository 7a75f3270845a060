/* Sizes of requests and the order in which files are accessed, from the events. */
#ifndef SONDE_ANALYSIS_IO_ACCESS_H
#define SONDE_ANALYSIS_IO_ACCESS_H

#include "profile/io.h"
#include "profile/spans.h"

enum {
    IO_SMALL_BYTES = 64 * 1024, /* below this, a call's own cost outweighs moving its bytes */
};

/* Where a request starts, against the same thread's previous one in that direction. */
enum io_order {
    IO_SEQUENTIAL, /* where that ended */
    IO_STRIDED,    /* as far on as the time before */
    IO_RANDOM,
    IO_ORDERS,
};

struct io_access {
    struct io_sum small; /* folded requests count by their mean size */
    struct io_sum orders[IO_ORDERS];
    uint64_t reread_bytes; /* at least this much had been read by the same rank before */
};

struct io_accesses {
    struct io_access *uses, *files; /* as in io_profile */
    uint64_t read_sizes[IO_LAYERS][SIZE_BUCKETS], write_sizes[IO_LAYERS][SIZE_BUCKETS];

    /* Private. */
    const struct io_profile *io;
    struct io_coverage *coverage;
    struct index cursor_index;
    VEC(struct io_cursor) cursors;
};

void io_accesses_begin(struct io_accesses *accesses, const struct io_profile *io);
void io_accesses_add(struct io_accesses *accesses, const struct io_event *event);
void io_accesses_end(struct io_accesses *accesses);
void io_accesses_clear(struct io_accesses *accesses);

const char *io_order_name(enum io_order order);

/* The order of most requests, or NULL if none could be told. */
const char *io_access_pattern(const struct io_access *access);

#endif

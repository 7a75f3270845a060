/* A step's file I/O: exact totals by file and rank, and a way to read its events again. */
#ifndef SONDE_PROFILE_IO_H
#define SONDE_PROFILE_IO_H

#include "profile/id_map.h"
#include "profile/part.h"
#include "record/rows_io.h"

struct io_sum {
    uint64_t count, bytes, ns;
};

/* Operations within one layer. */
struct io_counts {
    struct io_sum ops[IO_OPS];
    struct io_sum collective; /* of the reads and writes */
    uint64_t failed;

    /* Time in the calls that the program made itself. No moment is in two layers' `own_ns`, so
     * these alone may be summed over layers. */
    uint64_t own_ns;
};

/* One path in one layer. */
struct io_file {
    const char *path, *mount, *fs_type;
    enum io_layer layer;
    unsigned kinds; /* a bit for each enum io_file_kind that it was used as */
    int32_t ranks;
    struct io_counts counts;
};

struct io_dataset {
    uint32_t file;
    const char *name, *dimensions;
    int32_t ndims;
    int64_t points, element_bytes;
    struct io_counts counts;
    uint64_t point_selections, regular_slabs, irregular_slabs;
};

/* One rank's use of one file. */
struct io_use {
    int32_t rank;
    uint32_t file;
    struct io_counts counts;
    struct io_sum own[IO_OPS]; /* those of `counts.ops` that no higher layer made */
};

/* What a stream's file id stands for. */
struct io_target {
    uint32_t file, dataset; /* `dataset` may be INDEX_NONE */
    bool is_input;          /* standard input that is no file: reading it waits for somebody else */
};

struct io_unseen {
    int32_t rank;
    struct io_unseen_row row;
};

struct io_profile {
    VEC(struct io_file) files; /* those of other steps and times have no ranks */
    VEC(struct io_dataset) datasets;
    VEC(struct io_use) uses;
    VEC(struct io_unseen) unseen; /* a process each, whatever the options select */
    uint64_t folded;              /* operations that have no event */

    /* Private. */
    struct profile *profile;
    VEC(struct io_target) targets;
    VEC(struct id_map) target_ids; /* by stream */
    struct index file_index, dataset_index, use_index, unseen_index;
};

const struct io_profile *profile_io(const struct profile *profile);

/* One operation, or several that were folded. */
struct io_event {
    uint32_t use;    /* in io_profile.uses */
    uint32_t target; /* tells apart the datasets of one file */
    uint32_t dataset;
    uint32_t stream, process, thread;
    enum io_op op;
    uint32_t flags;
    bool folded;
    bool own;         /* it counts toward `own_ns` */
    int64_t from, to; /* ns from the step's start */
    int64_t offset;   /* -1: unknown */
    struct io_sum sum;
};

typedef void io_event_fn(void *state, const struct io_event *event);

/* Shows `visit` every selected event, each thread's in order. See profile_replay. */
int profile_replay_io(const struct profile *profile, io_event_fn *visit, void *state,
                      struct error *err);

void io_counts_add(struct io_counts *sum, const struct io_counts *more);

/* As in JSON: "posix", "stdio", "mpiio", "hdf5"; "open", "close", "read" and so on. */
const char *io_layer_name(enum io_layer layer);
const char *io_op_name(enum io_op op);

static inline void io_sum_add(struct io_sum *sum, struct io_sum more)
{
    sum->count += more.count;
    sum->bytes += more.bytes;
    sum->ns += more.ns;
}

static inline bool io_moves_data(enum io_op op)
{
    return op == IO_READ || op == IO_WRITE;
}

/* POSIX and stdio lie side by side on the file system; the other layers lie on top of them. */
static inline bool io_layer_is_lowest(enum io_layer layer)
{
    return layer == IO_POSIX || layer == IO_STDIO;
}

static inline struct io_sum io_data(const struct io_sum ops[IO_OPS])
{
    struct io_sum sum = ops[IO_READ];
    io_sum_add(&sum, ops[IO_WRITE]);
    return sum;
}

/* The calls that ask the file system about a name: a seek does not. */
static inline struct io_sum io_metadata(const struct io_sum ops[IO_OPS])
{
    struct io_sum sum = ops[IO_OPEN];
    io_sum_add(&sum, ops[IO_CLOSE]);
    io_sum_add(&sum, ops[IO_STAT]);
    io_sum_add(&sum, ops[IO_META]);
    return sum;
}

#endif

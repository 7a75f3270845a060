/* Runs written row by row and kept in memory, as a source of frames. */
#ifndef SONDE_TESTS_PROFILE_FIXTURE_H
#define SONDE_TESTS_PROFILE_FIXTURE_H

#include "base/memory.h"
#include "profile/profile.h"
#include "record/live.h"
#include "record/rows.h"
#include "record/rows_mpi.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define MS INT64_C(1000000)
#define AT(ms) (INT64_C(1700000000000) * MS + MS * (ms))
#define ADD(run, kind, ...)                                                                        \
    frame_writer_add((run)->writer, &kind##_table, &(struct kind##_row){__VA_ARGS__})
#define assert_near(value, expected, margin)                                                       \
    do {                                                                                           \
        if (!(fabs((double)(value) - (expected)) <= (margin)))                                     \
            fail_msg("%s is %.12g, not %.12g", #value, (double)(value), (double)(expected));       \
    } while (0)
#define assert_exact(value, expected) assert_near(value, expected, 1e-9)

struct memory_run {
    struct frame_source source;
    struct frame_writer *writer;
    struct frame_decoder *decoder;
    struct buffer bytes;
    size_t at;
};

static inline void memory_rewind(struct frame_source *source)
{
    ((struct memory_run *)source)->at = 0;
}

static inline enum source_result memory_next(struct frame_source *source, struct frame *frame,
                                             struct error *err)
{
    struct memory_run *run = (struct memory_run *)source;
    if (run->at == run->bytes.length)
        return SOURCE_END;
    const uint8_t *bytes = (uint8_t *)run->bytes.data + run->at;
    struct frame_header header;
    assert_int_equal(frame_header_parse(bytes, &header, err), 0);
    assert_int_equal(frame_decode(run->decoder, &header, bytes + FRAME_HEADER_BYTES, frame, err),
                     0);
    run->at += FRAME_HEADER_BYTES + header.stored_bytes;
    return SOURCE_FRAME;
}

static inline void memory_destroy(struct frame_source *source)
{
    struct memory_run *run = (struct memory_run *)source;
    frame_writer_destroy(run->writer);
    frame_decoder_destroy(run->decoder);
    free(run->bytes.data);
    free(run);
}

static inline struct memory_run *memory_create(void)
{
    struct memory_run *run = xcalloc(1, sizeof *run);
    run->source = (struct frame_source){"memory", memory_rewind, memory_next, memory_destroy};
    run->writer = frame_writer_create(1);
    run->decoder = frame_decoder_create();
    ADD(run, node, "host", "boot", .interval_ns = 1000 * MS);
    return run;
}

static inline void memory_frame(struct memory_run *run, int64_t time)
{
    assert_int_equal(frame_writer_finish(run->writer, time, &run->bytes, NULL), 0);
}

/* Rank r is process r + 1. With an `end` of 0 they have not finished. */
static inline void memory_world(struct memory_run *run, int32_t measured, int32_t ranks,
                                int64_t end)
{
    for (int32_t rank = 0; rank < measured; rank++) {
        ADD(run, process, rank + 1, .identity = LIVE_MPI, .world = 1, .rank = rank, .ranks = ranks,
            .started = AT(0), .init_ended = AT(0), .finalize_began = end, .finalize_ended = end,
            .exited = end);
        ADD(run, comm, rank + 1, COMM_WORLD, .rank = rank, .size = ranks);
    }
}

static inline struct profile *must_load(struct frame_source *source, struct profile_options options)
{
    struct error err = {""};
    assert_non_null(source);
    struct profile *profile = profile_load(source, &options, &err);
    assert_string_equal(err.text, "");
    return profile;
}

#endif

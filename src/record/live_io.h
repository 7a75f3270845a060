/* The live records of file I/O.
 *
 * The probe keeps no totals. It appends each operation to its thread's chunk of events, and the
 * agent adds them up. Only when no chunk is free does it count into a tally instead. Either is in
 * shared memory before the wrapper returns, so totals are exact even if the process is killed. */
#ifndef SONDE_RECORD_LIVE_IO_H
#define SONDE_RECORD_LIVE_IO_H

#include "record/io_terms.h"
#include "record/live.h"

#include <stdbool.h>

enum {
    LIVE_IO_PROCESS = LIVE_FIRST_IO,
    LIVE_IO_WRITER,
    LIVE_IO_FILE,
    LIVE_IO_SHAPE,
    LIVE_IO_CHUNK,
    LIVE_IO_TALLY,
    LIVE_IO_END,
};

enum {
    LIVE_IO_CHUNK_WORDS = 2040, /* 16 KiB */
    LIVE_IO_MOST_CHUNKS = 768,  /* 12 MiB, for all the threads of a process */
    LIVE_IO_MOST_DIMENSIONS = 32,
    LIVE_IO_OP_BITS = 4,
    LIVE_IO_WHAT_BITS = 16,
};

/* An operation and its flags in one number. */
static inline uint32_t live_io_what(enum io_op op, uint32_t flags)
{
    return op | flags << LIVE_IO_OP_BITS;
}

struct live_io_bytes {
    uint64_t read, written;
};

/* The kernel adds a child's counts to its parent's when it is waited for. From then on, only the
 * main thread's own counts can be compared. */
enum live_io_scope {
    LIVE_IO_NO_SCOPE,
    LIVE_IO_ALL_THREADS,
    LIVE_IO_MAIN_THREAD,
};

struct live_io_process {
    struct live_record record;
    struct live_io_bytes at_start, at_exit; /* rchar and wchar */
    uint32_t start_known;
    uint32_t exit_scope; /* enum live_io_scope; stored after `at_exit` */

    _Alignas(LIVE_ALIGN) uint64_t chunks_freed; /* by the agent */
};

/* A thread, or a signal handler that interrupted that thread's bookkeeping. */
struct live_io_writer {
    struct live_record record;
    struct live_io_bytes seen; /* through any descriptor, recorded or not */
    uint32_t main_thread;
};

/* A race may make two records for one file. */
struct live_io_file {
    struct live_record record;
    uint32_t next, hash; /* the probe's own hash table */
    uint32_t shape;      /* a dataset's, or 0 */
    uint32_t linked;     /* for a dataset without a name: the record of the name it got later */
    uint8_t layer, kind;
    char names[]; /* the path, NUL, the dataset's name, NUL */
};

/* Changed in place when the dataset grows. */
struct live_io_shape {
    struct live_record record;
    uint32_t file, ndims;
    uint64_t element_bytes;
    uint64_t dimensions[];
};

/* A chunk holds events in three forms, which the first word's top bits tell apart. The shortest is
 * the first word of a repeat alone: it has the length of the event before, and starts at its end.
 */
#define LIVE_IO_WHOLE_MARK (UINT64_C(1) << 63)
#define LIVE_IO_ONWARD_MARK (UINT64_C(1) << 62)

struct live_io_event {
    uint64_t began; /* with LIVE_IO_WHOLE_MARK */
    uint64_t ended;
    int64_t offset;
    uint64_t length_and_what; /* `what` in the low LIVE_IO_WHAT_BITS */
    uint32_t file, region;
};

/* An event with the file, region and `what` of the one before it in its chunk. Touching fresh
 * memory is the largest cost of a burst, and this touches less than half as much. */
struct live_io_repeat {
    uint64_t pause_and_ticks; /* since that one ended, and this one's duration */
    uint64_t offset_and_length;
};

enum {
    LIVE_IO_TICK_BITS = 31,
    LIVE_IO_LENGTH_BITS = 24,
    LIVE_IO_EVENT_WORDS = sizeof(struct live_io_event) / sizeof(uint64_t),
    LIVE_IO_REPEAT_WORDS = sizeof(struct live_io_repeat) / sizeof(uint64_t),
};

static inline bool live_io_chunk_is_full(uint32_t count)
{
    return count > LIVE_IO_CHUNK_WORDS - LIVE_IO_EVENT_WORDS;
}

/* A writer claims a free chunk and fills it. The agent reads it as it fills; once it is full and
 * read, the agent clears `count` and then `claimed`. So memory follows the greatest backlog. */
struct live_io_chunk {
    struct live_record record;
    uint32_t claimed;
    uint32_t count; /* of words; stored with release, after the fields below */
    uint32_t writer;
    uint32_t sequence; /* counts that writer's chunks, from 0 */
    _Alignas(LIVE_ALIGN) uint64_t words[LIVE_IO_CHUNK_WORDS];
};

/* One writer's folded operations of one kind. References are divided by LIVE_ALIGN. */
struct live_io_tally {
    struct live_record record;
    uint64_t file_line : 24, region_line : 24, what : LIVE_IO_WHAT_BITS;
    uint64_t count, bytes, ticks;
    uint64_t began, ended; /* the first and the latest */
    uint64_t end_byte;     /* the greatest offset + length */
};

_Static_assert(sizeof(struct live_io_tally) == LIVE_ALIGN, "a tally takes one line");

#endif

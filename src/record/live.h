/* The live segment: what one process's probe counts and the node's agent reads.
 *
 * A segment is a sealed memfd, so it has no name and vanishes with its last user. It holds a
 * header and then records, which are only ever added. It is valid at every instruction: it holds
 * offsets and no pointers, a record's kind is stored last, and each counter has one writer and
 * only grows. The process may write anything here, so the agent checks all that it reads.
 *
 * Times are in ticks of the header's clock (record/ticks.h). A reference to a record is its offset
 * from the segment's start, or 0 for none. */
#ifndef SONDE_RECORD_LIVE_H
#define SONDE_RECORD_LIVE_H

#include <stdint.h>

#define LIVE_MAGIC 0x31564c45444e4f53ULL /* "SONDELV1" */

enum {
    LIVE_VERSION = 1,
    LIVE_ALIGN = 64,          /* of every record, so that threads share no cache line */
    LIVE_FIRST_RECORD = 4096, /* the header's room */
};

/* Each family's layouts are in a header of its own. */
enum live_kind {
    LIVE_UNPUBLISHED = 0, /* has a size, but is still being filled: look again later */
    LIVE_MODULE = 1,
    LIVE_GAP = 2,
    LIVE_REGION = 3,
    LIVE_FIRST_MPI = 16,
    LIVE_FIRST_DIAGNOSIS = 32,
    LIVE_FIRST_IO = 48,
    LIVE_FIRST_GPU = 64,
    LIVE_KINDS = 128,
};

/* Starts every record. A size of 0 marks the end of those made so far. */
struct live_record {
    uint32_t size;   /* a multiple of LIVE_ALIGN, this header included */
    uint16_t kind;   /* read with acquire */
    uint16_t thread; /* the writer's slot; slots of ended threads are used again */
};

/* Where a process's rank and world come from. */
enum live_identity {
    LIVE_ALONE = 0,    /* no launcher and no MPI: rank 0 of 1 */
    LIVE_LAUNCHED = 1, /* the launcher's variables; MPI has not started */
    LIVE_MPI = 2,      /* the MPI library itself */
};

struct live_header {
    uint64_t magic;
    uint32_t version;
    uint32_t size;  /* of the whole segment */
    uint32_t clock; /* enum tick_source */
    int32_t pid, parent_pid;
    uint32_t identity; /* enum live_identity; stored after the three fields that it covers */
    uint64_t world;    /* the same in all ranks of one launch or spawn; 0 for LIVE_ALONE */
    int32_t rank, ranks;

    /* Each is 0 until it happens. */
    uint64_t started;
    uint64_t init_began, init_ended;
    uint64_t finalize_began, finalize_ended;
    uint64_t exited; /* exit() was called, or main returned */

    int32_t thread_level; /* 0 single, 1 funneled, 2 serialized, 3 multiple */
    uint32_t region;      /* the innermost open region */
    uint32_t forked;      /* 1 for a fork that has not called exec */
    uint32_t sync_mode;   /* enum live_sync */

    /* Written by the agent: collective instances to keep each second. 0 asks for the default. */
    uint32_t instance_rate;

    char library[128]; /* the first line of the MPI library's version */
    char executable[1024];
    char command[2048]; /* arguments, quoted as for a shell */

    /* The kernel's figures as the process left; 0 until then. */
    uint64_t final_user_ns, final_system_ns, final_peak_bytes;
};

enum live_sync {
    LIVE_SYNC_CLOCK = 0,
    LIVE_SYNC_OFF = 1,
    LIVE_SYNC_BARRIER = 2,
};

/* An executable or library that holds a call site. */
struct live_module {
    struct live_record record;
    uint32_t build_id_length;
    uint8_t build_id[32];
    char path[];
};

/* Something that this process could not measure, or had to fold. */
struct live_gap {
    struct live_record record;
    char what[24];
    char why[];
};

/* A named part of the program, within `parent`. One name under two parents is two records. */
struct live_region {
    struct live_record record;
    uint32_t parent;
    uint64_t count;   /* completed visits */
    uint64_t ticks;   /* in completed visits */
    uint64_t entered; /* start of the visit in progress, or 0 */
    char name[];
};

_Static_assert(sizeof(struct live_header) <= LIVE_FIRST_RECORD, "the header fits its room");

#endif

/* Reduces one stream's frames, in order, to a sample each and a few facts. */
#ifndef SONDE_SERVER_JOBS_DIGEST_H
#define SONDE_SERVER_JOBS_DIGEST_H

#include "base/names.h"
#include "record/frame.h"
#include "server/jobs/sample.h"

/* The rows below are stored with the stream, so a field's name never changes its meaning. */
struct digest_facts {
    const char *host, *command, *executable;
    int64_t began, time; /* of the last interval */
    uint64_t next;       /* sequence */
    uint64_t interval_ns, measured;
    int32_t cpus;
    int64_t memory_bytes;
    uint64_t world;            /* the largest */
    int32_t ranks, ranks_here; /* of that world; `ranks_here` counts those that have started MPI */
    int64_t longest_ns,
        counted_ns; /* of those ranks: the longest `to` - `from`, and the sum of their counted_ns */
    uint32_t unfinished; /* ranks, of any world */
    uint32_t ended, failed;

    int64_t progressed; /* when a call other than a poll last completed, or data moved */
    uint32_t waiting;   /* rows of the last interval that show a thread in a call, or polling */
    int32_t gpus, gpus_allocated;
    int64_t gpu_idle_since; /* of the job's GPU that has been idle longest; 0 if none is measured */
};

struct digest_rank {
    uint32_t process;
    uint64_t world;
    int32_t rank;
    int64_t from, to;                   /* between MPI_Init and MPI_Finalize; 0 until known */
    uint32_t leaving, finished;         /* it is in MPI_Finalize; it has come out */
    int64_t counted_ns, counted_mpi_ns; /* already in samples */
    int64_t mpi_ns;                     /* of its busiest thread */
};

struct digest_thread {
    uint32_t process, thread;
    uint64_t completed_ns, pending_ns;
};

/* What an id stands for, such as a site's family or a file's place in `mounts`. */
struct digest_term {
    uint32_t kind, id, meaning;
};

struct digest {
    struct digest_facts facts;
    struct names texts, mounts;
    VEC(struct digest_rank) ranks;
    VEC(struct digest_thread) threads;
    VEC(struct digest_term) terms;
    struct index rank_index, thread_index, term_index, local_ranks;
};

void digest_init(struct digest *digest);
void digest_clear(struct digest *digest);

/* Replaces `sample` with the frame's. Rows that make no sense are passed over. */
void digest_frame(struct digest *digest, const struct frame *frame, struct sample *sample);

/* Whether a table matters to digest_frame. */
bool digest_reads(const struct table *table);

/* As tables, the facts first. */
void digest_encode(const struct digest *digest, struct buffer *out);
void digest_copy_facts(struct digest *digest, const struct digest_facts *facts);
void digest_restore(struct digest *digest, const struct table *table);

/* For the files that make a digest. Each adds the entry if it is new. Memory is bounded far above
 * what a node can record: beyond that the first two give NULL, and a term stays undefined. */
struct digest_rank *digest_rank(struct digest *digest, uint32_t process);
struct digest_thread *digest_thread(struct digest *digest, uint32_t process, uint32_t thread);
void digest_define(struct digest *digest, struct digest_term term);
uint32_t digest_meaning(const struct digest *digest, uint32_t kind,
                        uint32_t id); /* or INDEX_NONE */
void digest_forget_ids(struct digest *digest);

/* A copy that lasts as long as `texts`, cut to a length fit for a list. */
const char *keep_short(struct names *texts, const char *text);

#endif

/* What the stages of loading share. Private to this folder.
 *
 * A process can turn out to be a rank long after its first row, so there are two passes. The survey
 * reads what describes things; steps are then worked out; and the parts read the counts. */
#ifndef SONDE_PROFILE_LOADER_H
#define SONDE_PROFILE_LOADER_H

#include "base/nanoseconds.h"
#include "profile/kept.h"
#include "profile/part.h"
#include "profile/spans.h"
#include "record/rows.h"

/* Times and sequence numbers are held below this, so that sums of two cannot overflow. */
#define LATEST_TIME (INT64_MAX / 2 - 1)

struct stream {
    uint64_t id;
    struct node_row node;
    struct id_map processes, symbols, sites, regions;
    struct spans frames; /* the sequence numbers that the survey saw */
    int64_t last_time;
    const char *end_reason; /* NULL without an end mark */
    bool launched_here;     /* it has the launch's facts */
    int exit_status;        /* -1: unknown */
    uint64_t rejected;      /* rows */

    /* Of the chosen step. */
    uint32_t node_id;    /* INDEX_NONE: none of its processes */
    struct id_map ranks; /* of its processes, plus 1; so 0 for those of other steps */
    int64_t origin;
    struct spans covered; /* time in the frames that could be read */
    struct span window;   /* of those in range */
};

struct process {
    struct process_row row;
    uint32_t stream;
    uint32_t parent; /* in loader.processes, or INDEX_NONE */
    double cpu_seconds;

    uint32_t step; /* in loader.steps, or INDEX_NONE for a process that makes no sense */
    int32_t step_rank;
    bool calls_mpi; /* it is its rank's MPI process */
    int32_t rank;   /* in the chosen step, or PEER_NONE */
};

/* A fact or a gap, as recorded. */
struct remark {
    uint32_t stream, process;
    const char *key, *value;
};

/* When a rank of the chosen step ran. */
struct life {
    const struct process *main; /* its MPI process, or else its first */
    const struct process *top;  /* the last image of `main`'s pid */
    struct span whole, active;  /* with and without start-up */
};

struct profile_loader {
    struct profile *profile;
    struct frame_source *source;
    struct kept kept;
    uint64_t frame_count;
    VEC(struct stream) streams;
    struct index stream_index;
    VEC(struct process) processes;
    VEC(struct remark) facts, gaps;
    struct index fact_index, gap_index, symbol_index, site_index, region_index;
    struct names call_names;
    VEC(const char *) torn;
    size_t problems_left_out;

    VEC(struct profile_step) steps; /* listed or not */
    uint32_t step;
    struct life *lives;         /* by rank */
    VEC(bool) region_outermost; /* by region: selected, and its parent is not */
    struct span range;          /* selected, from the step's start */
    VEC(void *) part_states;
};

extern const struct profile_part *const profile_parts[];

/* load.c */
void loader_add_problem(struct profile_loader *loader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* survey.c */
int survey_read(struct profile_loader *loader, struct error *err);

/* Calls `read` for each row, if the table is of this kind. */
typedef void survey_row_fn(struct profile_loader *loader, struct stream *stream, const void *row);
void survey_rows(struct profile_loader *loader, struct stream *stream, const struct table *table,
                 const struct table_kind *kind, survey_row_fn *read);

/* catalog.c: symbols, sites and regions. */
void catalog_read(struct profile_loader *loader, struct stream *stream, const struct table *table);
int catalog_select_region(struct profile_loader *loader, struct error *err);

/* steps.c: gives each process its step and rank; lists the steps and chooses one. */
void steps_assign(struct profile_loader *loader);
int steps_choose(struct profile_loader *loader, struct error *err);

/* When the process ran, as far as is known. */
struct span process_span(const struct profile_loader *loader, const struct process *process);

/* ranks.c: the chosen step's ranks and nodes. */
void ranks_build(struct profile_loader *loader);

/* remarks.c: its facts and gaps. */
void remarks_select(struct profile_loader *loader);

/* parts.c */
int parts_load(struct profile_loader *loader, struct error *err);

/* scan.c: the pass in which the parts load. */
int scan_frames(struct profile_loader *loader, scan_table_fn *table,
                void (*frame_end)(void *state, const struct scan *scan), void *state,
                struct error *err);

/* The process, if it belongs to the chosen step. */
static inline const struct process *scan_process(const struct scan *scan, uint32_t process)
{
    uint32_t at = scan_translate(scan, &scan->ids->processes, process);
    if (at == INDEX_NONE)
        return NULL;
    const struct process *found = &scan->profile->loader->processes.items[at];
    return found->rank == PEER_NONE ? NULL : found;
}

static inline int64_t bounded_time(int64_t time)
{
    return time < 0 ? 0 : time < LATEST_TIME ? time : LATEST_TIME;
}

static inline int64_t bounded_count(uint64_t count)
{
    return count < LATEST_TIME ? (int64_t)count : LATEST_TIME;
}

static inline const char *loader_keep(struct profile_loader *loader, const char *text)
{
    return names_keep(&loader->profile->texts, text);
}

#endif

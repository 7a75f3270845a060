/* The sparse model of one step of a run. Read its fields; only the loader writes them.
 *
 * Seconds are doubles, and NaN where they were not measured. Ids are positions in the profile's
 * arrays, with INDEX_NONE for none. Text belongs to the profile, and is "" where unknown. */
#ifndef SONDE_PROFILE_PROFILE_H
#define SONDE_PROFILE_PROFILE_H

#include "base/names.h"
#include "profile/source.h"
#include "record/mpi_terms.h"

/* Zeroed options select the whole of the default step. */
struct profile_options {
    uint32_t step;      /* from 1, in order of starting, but a plain step last */
    const char *region; /* a name or a path such as "solve/halo"; nested regions are included */

    /* Seconds from the step's start, widened to whole recording intervals. `to` 0 is the end. */
    double from, to;
    int64_t now; /* ns since the epoch, for telling a running job from a killed one; 0: the clock */

    /* Memory in which to keep single events, which makes profile_replay_events much quicker if they
     * fit. The results are the same. */
    size_t event_bytes;
};

enum {
    PROFILE_EVENT_BYTES = 512 << 20 /* for a command that analyses one run and ends */
};

enum step_kind {
    STEP_MPI,
    STEP_LAUNCHED, /* a program without MPI under a launcher */
    STEP_PLAIN,    /* a command without MPI, or the shell around the launches */
};

struct profile_step {
    uint32_t number;
    enum step_kind kind;
    uint64_t world;
    int32_t ranks;
    int64_t started; /* ns since the epoch */
    double seconds;  /* of its longest rank, start-up included */
    const char *executable, *command;
};

/* A host with ranks of this step. */
struct profile_node {
    const char *host, *boot_id, *kernel, *version;
    uint32_t clock;       /* from 0; nodes that share it share a clock */
    int32_t cpus;         /* -1: not measured */
    int64_t memory_bytes; /* -1: not measured */
    VEC(int32_t) ranks;   /* ascending */
};

struct profile_symbol {
    const char *module, *function, *file, *note; /* without a function, `note` says why */
    uint64_t address;
    uint32_t line;
};

struct profile_totals {
    uint64_t count, ns, bytes_sent, bytes_received;
};

/* An MPI function. Totals are of completed calls, over all ranks; the count is 0 for one that only
 * another step, region or time called. */
struct profile_call {
    const char *name;
    enum call_family family;
    struct profile_totals totals;
    uint64_t sizes[SIZE_BUCKETS];
};

/* An MPI function called from one source line, or from one address where lines are unknown. */
struct profile_site {
    uint32_t call;
    uint32_t symbol; /* INDEX_NONE: unknown, or folded */
    struct profile_totals totals;
    uint64_t sizes[SIZE_BUCKETS];
};

struct profile_region {
    const char *name, *path;
    uint32_t parent; /* always a lower id */
    uint32_t depth;  /* 0 at the top */
    bool selected;   /* within the options' region; all are when there is none */
};

struct profile_member {
    int32_t comm_rank, rank;
};

struct profile_comm {
    uint64_t id, parent; /* as recorded; see profile_find_comm */
    const char *name, *made_by;
    int32_t size, remote_size; /* `remote_size` is 0 unless it is an intercommunicator */
    uint32_t dimensions;       /* 0 without a Cartesian topology */
    int32_t extents[COMM_MAX_DIMENSIONS];
    uint32_t periodic;                  /* a bit a dimension */
    VEC(struct profile_member) members; /* the measured ones, by `comm_rank` */
};

/* One operation on one communicator with one root, summed over the ranks that called it. */
struct profile_collective {
    uint32_t comm; /* INDEX_NONE: folded */
    const char *call;
    int32_t root; /* a world rank, PEER_NONE, PEER_OUTSIDE or PEER_FOLDED */
    int32_t ranks;
    uint64_t instances; /* the most calls by one rank */
    struct profile_totals totals;
};

/* A rank's own rows. Each array of them is sorted by its first two fields. */
struct rank_site {
    uint32_t site, unused;
    struct profile_totals totals;
    uint64_t barrier_ns;
};

struct rank_size {
    uint32_t site, bucket;
    uint64_t count;
};

struct rank_peer {
    uint32_t traffic; /* enum peer_traffic */
    int32_t peer;     /* a world rank, PEER_OUTSIDE or PEER_FOLDED */
    uint64_t messages_sent, bytes_sent, send_ns;
    uint64_t messages_received, bytes_received, receive_ns;
};

struct rank_collective {
    uint32_t collective, unused;
    struct profile_totals totals;
};

struct rank_region {
    uint32_t region, unused;
    uint64_t count, ns, mpi_ns; /* nested regions included; `mpi_ns` sums all threads */
};

/* What a rank sent by point-to-point, RMA and neighbourhood calls; an RMA fetch counts too. */
struct rank_traffic {
    uint64_t on_node_bytes, on_node_messages;
    uint64_t off_node_bytes, off_node_messages;
    uint64_t unplaced_bytes, unplaced_messages; /* the peer is folded, outside or not measured */
};

enum {
    ACTIVITY_PEERS = 8
};

/* What a thread was doing when it was last seen, whatever the options select. */
struct rank_activity {
    uint32_t thread;
    uint32_t site;  /* of the call in progress, or else of the last one; may be INDEX_NONE */
    bool inside;    /* that call was in progress */
    double seconds; /* in it */
    uint32_t comm;  /* may be INDEX_NONE */
    uint32_t
        peer_count; /* the first few of which follow, as world ranks, PEER_ANY or PEER_OUTSIDE */
    uint32_t source_count, destination_count;
    int32_t sources[ACTIVITY_PEERS], destinations[ACTIVITY_PEERS];
};

/* One rank in one bin of time. `cpu` and `resident_bytes` may be NaN. */
struct rank_bin {
    float computation, mpi, cpu; /* seconds */
    float bytes_sent, bytes_received;
    float resident_bytes; /* the highest */
};

enum rank_state {
    RANK_MISSING = 0, /* nothing was recorded, and no other field is valid */
    RANK_UNFINISHED,  /* killed, or still running */
    RANK_FINISHED,
};

struct profile_rank {
    enum rank_state state;
    bool running; /* unfinished, and alive when the run was read */
    uint32_t node;
    int32_t pid;
    uint32_t processes; /* program images: wrappers and children too */
    const char *executable, *command;
    const char *cpus;       /* its binding, as in "0-3,8" */
    int32_t thread_level;   /* -1 without MPI */
    int32_t threads;        /* the most at once; -1: not measured */
    uint32_t mpi_threads;   /* that called MPI */
    int64_t started, ended; /* ns since the epoch on its node's clock; `ended` is when last seen */

    double startup;     /* until MPI_Init returned, and from MPI_Finalize on */
    double elapsed;     /* between the two: computation + mpi */
    double mpi;         /* of the busiest thread, a call in progress included */
    double computation; /* the rest */

    /* Over all its processes, start-up included. CPU use is not measured by region. */
    double user_seconds, system_seconds, run_queue_seconds;
    int64_t involuntary_switches;               /* -1: not measured */
    int64_t peak_resident_bytes, virtual_bytes; /* of the largest; -1: not measured */

    struct profile_totals totals; /* of its calls, start-up and MPI-IO's bytes aside */
    struct rank_traffic traffic;

    VEC(struct rank_site) sites;
    size_t first_site_use; /* sites.items[i] is number first_site_use + i of profile.site_uses */
    VEC(struct rank_size) sizes;
    VEC(struct rank_peer) peers;
    VEC(struct rank_collective) collectives;
    VEC(struct rank_region) regions;
    VEC(struct rank_activity) activities; /* a thread each; the longest call in progress first */
    struct rank_bin *series;              /* profile.series.bins of them */
};

struct profile_fact {
    const char *key, *value;
    uint32_t node; /* INDEX_NONE: a host without ranks, such as the launcher's */
    int32_t rank;  /* PEER_NONE: about the launch or the node */
};

/* Something that was not measured, however many said so. */
struct profile_gap {
    const char *what, *why;
    int32_t ranks, first_rank; /* 0 and PEER_NONE when only nodes said so */
    uint32_t nodes;
};

struct profile {
    const char *name; /* the source's */
    struct profile_options options;
    VEC(struct profile_step) steps;
    const struct profile_step *step; /* NULL, with no ranks, if no process was recorded */

    bool complete; /* every rank finished, and none of their frames was lost */
    bool running;
    const char *stopped_by; /* the signal that stopped an agent, or "" */
    const char *library;    /* the MPI library's version */
    uint32_t sync_mode;     /* enum live_sync */
    double interval;        /* of recording */
    double from, to;        /* what is covered, in seconds from the step's start */
    double elapsed;         /* the longest of the ranks' */

    int32_t rank_count, measured_ranks, finished_ranks;
    struct profile_rank *ranks;     /* by world rank */
    size_t site_uses;               /* the sum of the ranks' sites.count */
    VEC(struct profile_node) nodes; /* in order of their lowest rank */
    uint32_t clocks;

    VEC(struct profile_symbol) symbols;
    VEC(struct profile_call) calls;
    VEC(struct profile_site) sites;
    VEC(struct profile_region) regions;
    VEC(struct profile_comm) comms;
    VEC(struct profile_collective) collectives;

    struct {
        uint32_t bins;
        double from, width; /* bin i starts from + i * width seconds after the step's start */
    } series;

    VEC(struct profile_fact) facts;
    VEC(struct profile_gap) gaps;
    VEC(const char *) problems; /* a sentence for each thing that was damaged, torn or lost */

    struct names texts;
    struct index comm_index;
    struct profile_loader *loader;
};

/* Takes `source`, even on failure, and keeps it for later passes. `options` may be NULL. */
struct profile *profile_load(struct frame_source *source, const struct profile_options *options,
                             struct error *err);
struct profile *profile_load_folder(const char *path, const struct profile_options *options,
                                    struct error *err);
void profile_destroy(struct profile *profile);

/* The launch's value for `key` (record/rows.h lists them), or NULL. */
const char *profile_fact(const struct profile *profile, const char *key);
const char *profile_node_fact(const struct profile *profile, uint32_t node, const char *key);

/* An id, or INDEX_NONE. */
uint32_t profile_find_call(const struct profile *profile, const char *name);
uint32_t profile_find_comm(const struct profile *profile, uint64_t recorded_id);

/* NULL if the rank has no such row. */
const struct rank_site *profile_rank_site(const struct profile_rank *rank, uint32_t site);
const struct rank_peer *profile_rank_peer(const struct profile_rank *rank,
                                          enum peer_traffic traffic, int32_t peer);

/* Adds what a measured rank sent to a peer to the count for where that peer is. */
void profile_place_traffic(const struct profile *profile, int32_t rank,
                           const struct rank_peer *peer, struct rank_traffic *traffic);

static inline bool profile_has_rank(const struct profile *profile, int32_t rank)
{
    return rank >= 0 && rank < profile->rank_count && profile->ranks[rank].state != RANK_MISSING;
}

static inline const struct profile_call *profile_site_call(const struct profile *profile,
                                                           uint32_t site)
{
    return &profile->calls.items[profile->sites.items[site].call];
}

static inline double seconds_of(uint64_t ns)
{
    return (double)ns / 1e9;
}

static inline void totals_add(struct profile_totals *sum, struct profile_totals more)
{
    sum->count += more.count;
    sum->ns += more.ns;
    sum->bytes_sent += more.bytes_sent;
    sum->bytes_received += more.bytes_received;
}

#endif

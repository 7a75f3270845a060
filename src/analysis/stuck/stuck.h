/* Why a job that is running, or was killed, makes no progress.
 *
 * For an alert: load the profile, get stuck_analysis, and raise it if `kind` is STUCK_DEADLOCK or
 * STUCK_ABANDONED, or if it is not STUCK_NOT and `seconds` passes the site's limit. `text` is the
 * message. It takes no second pass over the frames. */
#ifndef SONDE_ANALYSIS_STUCK_STUCK_H
#define SONDE_ANALYSIS_STUCK_STUCK_H

#include "analysis/analysis.h"

enum stuck_kind {
    STUCK_NOT = 0,
    STUCK_DEADLOCK,  /* ranks wait for each other in a cycle */
    STUCK_ABANDONED, /* ranks wait for one that has finished or died */
    STUCK_MISMATCH,  /* all have arrived, but their calls do not match, or data does not move */
    STUCK_POLLING,   /* ranks poll, and nothing completes */
    STUCK_STALLED,   /* ranks wait for one that is outside MPI, and may yet come */
};

enum stuck_state {
    STATE_ACTIVE = 0, /* outside MPI, briefly inside it, or not recorded */
    STATE_BLOCKED,
    STATE_POLLING,
    STATE_GONE, /* finished, in MPI_Finalize, or dead before the others */
};

enum {
    STUCK_PEERS = 2 * ACTIVITY_PEERS
};

struct stuck_rank {
    enum stuck_state state;
    uint32_t site;  /* of the call in progress or polled, or else the last one; or INDEX_NONE */
    double seconds; /* in that call, or polling */
    uint32_t collective; /* the position in stuck.collectives that it waits in, or INDEX_NONE */

    /* The peers that it may wait for. Those whose message has come or gone are left out. */
    int32_t peers[STUCK_PEERS];
    uint32_t peer_count;
    bool any_peer; /* or others: any source, or more requests than were recorded */
    bool sending;  /* the peers are destinations */
    bool matched;  /* every peer seems to have done its part */
};

typedef VEC(int32_t) rank_vec;

/* One instance of a collective that ranks wait in. */
struct stuck_collective {
    uint32_t comm;
    uint64_t number;          /* among the communicator's collectives, from 1; 0 if unknown */
    rank_vec waiting, absent; /* ascending; `absent` never entered it */
    bool examined;            /* if not, `absent` is unknown */
    int32_t odd_rank;         /* in another function than the first waiting rank, or PEER_NONE */
};

struct stuck {
    enum stuck_kind kind;
    double seconds;           /* that the witness has waited */
    struct stuck_rank *ranks; /* by world rank; NULL if every rank has finished */
    VEC(struct stuck_collective) collectives;

    rank_vec cycle;    /* each waits for the next, and the last for the first */
    rank_vec culprits; /* ascending: awaited, and not themselves waiting */
    bool died;         /* the culprits all ended without reaching MPI_Finalize */
    int32_t witness;   /* a rank that waits for the first culprit, or in the cycle; or PEER_NONE */
    int32_t waiting;   /* how many ranks are blocked or polling */

    char *text, *evidence, *next_step; /* sentences; NULL with STUCK_NOT */
};

extern const struct analysis stuck_analysis; /* gives struct stuck */

/* "none", "deadlock", "abandoned", "mismatch", "polling" or "stalled". */
const char *stuck_kind_name(enum stuck_kind kind);

/* The one rank that `rank`'s point-to-point call still waits for, or PEER_NONE. */
int32_t stuck_peer(const struct stuck *stuck, int32_t rank);

#endif

/* Who causes the waiting in point-to-point calls. */
#ifndef SONDE_ANALYSIS_WAITING_PARTNERS_H
#define SONDE_ANALYSIS_WAITING_PARTNERS_H

#include "analysis/analysis.h"

/* Time in receives (or sends) that moving the messages cannot account for, while the partner was
 * busy with something else. */
struct late_partner {
    double seconds;      /* the mean over all ranks; with 0, nothing else is valid */
    int32_t rank;        /* the partner that was waited for most */
    double rank_seconds; /* for which it was, summed over those who waited */

    /* The rank that waited longest for it. */
    int32_t waiter;
    double waiter_seconds, message_bytes;
    uint64_t messages;
    uint32_t site; /* its longest receive (or send) or wait; may be INDEX_NONE */
};

/* A rank to which most ranks send, and which gets most of the point-to-point traffic. */
struct hub {
    int32_t rank; /* PEER_NONE if there is none */
    int32_t sources;
    uint64_t messages, bytes;
    double message_share, byte_share;
    double receive_seconds; /* its own */
    double others_seconds;  /* the mean of the other ranks' time in calls with it */
    uint32_t site;
};

struct partners {
    struct late_partner sender, receiver;
    struct hub hub;
};

extern const struct analysis partners_analysis; /* gives struct partners */

#endif

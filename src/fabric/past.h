/* What the rules remember of each link. */
#ifndef SONDE_FABRIC_PAST_H
#define SONDE_FABRIC_PAST_H

#include "fabric/usage.h"

/* Something rose by `count`: a counter at one end, or, with PAST_SEEN_DOWN, the times that a
 * discovery has missed the link. */
struct past_event {
    int64_t time_ns;
    uint8_t end, counter;
    double count;
};

enum {
    PAST_SEEN_DOWN = FABRIC_COUNTERS
};

struct link_past {
    uint64_t guid[2];
    uint8_t port[2];
    char *names[2];    /* of the nodes, as last seen */
    uint32_t link;     /* in the fabric of the last update, or INDEX_NONE */
    bool down, silent; /* neither, without a link: removed, recabled or out of sight */
    int64_t down_since;
    struct fabric_rate fastest;
    uint32_t saturated[2];         /* a bit for each counter that means a fault */
    VEC(struct past_event) events; /* within the window, oldest first */
};

/* A zeroed one is empty. */
struct fabric_past {
    struct index index;
    VEC(struct link_past) links;
};

/* `usage` may be NULL. Events from before `since_ns` are forgotten. */
void fabric_past_update(struct fabric_past *past, int64_t time_ns, int64_t since_ns,
                        const struct fabric *fabric, const struct fabric_usage *usage);
void fabric_past_clear(struct fabric_past *past);

double link_past_sum(const struct link_past *link, int end, int counter);

#endif

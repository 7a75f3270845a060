/* What the links carried, kept for each sweep, each minute and each hour. */
#ifndef SONDE_SERVER_FABRIC_TRAFFIC_H
#define SONDE_SERVER_FABRIC_TRAFFIC_H

#include "fabric/usage.h"
#include "server/fabric/archive.h"

/* Of one sending port. The numbers are stored. */
enum link_figure {
    LINK_RATE, /* bytes a second */
    LINK_PACKETS,
    LINK_WAIT,
    LINK_ERRORS, /* a count, where the others are means a second */
    LINK_FIGURES,
};

/* NaN where nothing was measured. */
struct port_traffic {
    double figures[LINK_FIGURES];
    unsigned notes;
};

/* The traffic of a range of time, in steps of equal length. */
struct traffic;

struct traffic_query {
    const struct fabric_head *head;
    const struct fabric *fabric; /* which must outlive the result */
    const int64_t *kept;         /* by tier: for how long it is kept, in ns */
    struct span range;
    int64_t step; /* 0: one step for the whole range */
};

/* Each is NULL on failure. */
struct traffic *traffic_of_all(struct store *store, const struct traffic_query *query,
                               struct error *err);
struct traffic *traffic_of_link(struct store *store, const struct traffic_query *query,
                                uint32_t link, struct error *err);
struct traffic *traffic_of_summary(struct store *store, const struct traffic_query *query,
                                   struct error *err);
void traffic_destroy(struct traffic *traffic);

/* What a linked port sent. */
struct port_traffic traffic_sent(const struct traffic *traffic, uint32_t port, size_t step);

/* A rate as a share of what a linked port can send. */
static inline double traffic_load(const struct fabric *fabric, uint32_t port, double rate)
{
    return rate / fabric_rate_bytes(fabric->links.items[fabric->ports.items[port].link].rate);
}

/* The bytes a second that all hosts sent, and the load of the busiest link. */
void traffic_summary(const struct traffic *traffic, size_t step, double *rate, double *busiest);

/* What `notes` say about the counters, or NULL. The caller frees it. */
char *traffic_notes_text(unsigned notes);

/* Stores a sweep's usage, which covers `span`, and sums up the minutes and hours that it ends. */
int traffic_store(struct store *store, const char *name, const struct fabric *fabric,
                  const struct fabric_usage *usage, struct span span, struct error *err);

/* After a break, sums up the minute and the hour in which the last sweep lay. */
int traffic_close(struct store *store, const char *name, const struct fabric *fabric, int64_t last,
                  struct error *err);

#endif

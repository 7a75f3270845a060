/* What the lists of jobs and of nodes share: searching, sorting and paging. */
#ifndef SONDE_SERVER_API_LISTING_H
#define SONDE_SERVER_API_LISTING_H

#include "server/jobs/counters.h"
#include "server/request.h"

struct listing_kind {
    const char *items; /* as in "jobs" */
    const char *usual_order;
    const char *const *states, *const *columns; /* each ends with NULL */
    int scopes;                                 /* of the counters to sort by */
    bool has_rates;                             /* "now.COUNTER" is an order too */
};

struct listing {
    const struct caller *caller;
    const char *words, *host; /* each may be NULL */
    int state;                /* -1 for any */
    int column;               /* past the last if the order is by `counter` */
    const struct counter *counter;
    bool by_rate, descending;
    struct page page;
};

/* Fails as request_integer does. */
int listing_read(struct request *request, const struct listing_kind *kind, struct listing *listing);

/* Whether each of its words is in one of the texts, in any case. A text may be NULL. */
bool listing_finds(const struct listing *listing, const char *const *texts, size_t count);

/* Orders numbers, with NaN last either way. */
int compare_measured(double left, double right, bool descending);

#endif

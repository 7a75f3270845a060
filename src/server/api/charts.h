/* What the routes that give figures over time share. */
#ifndef SONDE_SERVER_API_CHARTS_H
#define SONDE_SERVER_API_CHARTS_H

#include "server/jobs/history.h"
#include "server/request.h"

#define USUAL_RECENT (15 * MINUTE) /* the range of a view of the cluster that names none */

enum {
    USUAL_POINTS = 200,
    MOST_POINTS = 2000,
};

/* The steps that the `points` parameter asks for. Fails as request_integer does. */
static inline int request_grid(struct request *request, const struct history *history,
                               struct grid *grid)
{
    int64_t points = USUAL_POINTS;
    if (request_integer(request, "points", 1, MOST_POINTS, &points) != 0)
        return -1;
    *grid = history_grid(history, (size_t)points);
    return 0;
}

#endif

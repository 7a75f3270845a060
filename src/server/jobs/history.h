/* Reads the samples of jobs over a range of time, from the tiers that still have them. */
#ifndef SONDE_SERVER_JOBS_HISTORY_H
#define SONDE_SERVER_JOBS_HISTORY_H

#include "server/server.h"

/* `jobs` are copies from the catalog. Only the streams that count (see job_counts) are read. */
struct history {
    struct server *server;
    struct store *store;
    const job_list *jobs;
    struct span range;
};

/* Replaces the totals of the jobs and of their streams with the part that falls in the range. */
int history_narrow(const struct history *history, struct error *err);

/* A range cut into equal steps. */
struct grid {
    int tier;
    int64_t first, step;
    size_t count;
    struct span known; /* the range, up to where every live stream has reported */
};

/* About `points` steps at most: fewer if only a coarser tier is left, or a finer one is too much to
 * read. */
struct grid history_grid(const struct history *history, size_t points);

/* The part of a step that is known; it may be empty. */
struct span grid_span(const struct grid *grid, size_t step);

/* Gets the part of a sample that falls in one step. `job` is a place in the list. */
typedef void history_visitor(void *state, size_t job, const struct stream *stream, size_t step,
                             const struct sample *part);

int history_walk(const struct history *history, const struct grid *grid, history_visitor *visit,
                 void *state, struct error *err);

/* Sets from, to, step and times. */
void grid_describe(const struct grid *grid, struct span range, json_t *document);

#endif

/* What `sonde top` shows, as lines of safe text: for a screen and for a plain snapshot alike. */
#ifndef SONDE_REPORT_TOP_TOP_H
#define SONDE_REPORT_TOP_TOP_H

#include "analysis/live/watch.h"

#include <stdio.h>

#define TOP_SORT_CHOICES "rank|host|cpu|memory|mpi|sent|received|calls|wait"

/* In the order of TOP_SORT_CHOICES. */
enum top_column {
    TOP_RANK,
    TOP_HOST,
    TOP_CPU,
    TOP_MEMORY,
    TOP_MPI,
    TOP_SENT,
    TOP_RECEIVED,
    TOP_CALLS,
    TOP_WAIT,
    TOP_COLUMNS,
};

/* Ranks and hosts ascend, and figures descend, unless `reverse`. */
struct top_order {
    enum top_column column;
    bool reverse;
};

struct top {
    const char *run;
    struct top_order order;
    struct watch_view *view; /* after top_refresh */
    char *diagnosis;         /* why the job is stuck, or NULL */
    size_t longest_host;

    struct watch *watch;   /* private, like the rest */
    double next_diagnosis; /* seconds since the epoch */
    double diagnosed_at;   /* view->seconds then */
};

/* `run` must outlive `top`. `sort` is one of TOP_SORT_CHOICES. */
int top_open(struct top *top, const char *run, const char *sort, struct error *err);
void top_close(struct top *top);

/* Reads what is new, and sorts the rows. */
int top_refresh(struct top *top, struct error *err);
void top_sort(struct top *top);

/* Each gives one line of at most `width` columns, which the caller frees. */
char *top_title(const struct top *top, size_t width);
char *top_totals(const struct top *top, size_t width);
char *top_headings(const struct top *top, bool nodes, size_t width);
char *top_row(const struct top *top, const struct watch_row *row, bool nodes, size_t width);

/* The nodes, and then the ranks unless `nodes_only`. */
void top_print(const struct top *top, bool nodes_only, FILE *out);

#endif

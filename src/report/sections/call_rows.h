/* A row of the table of calls or of call sites, with its sync and transfer time. */
#ifndef SONDE_REPORT_SECTIONS_CALL_ROWS_H
#define SONDE_REPORT_SECTIONS_CALL_ROWS_H

#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "report/render.h"

struct call_line {
    const struct profile_call *call;
    const struct profile_totals *totals;
    const uint64_t *sizes;
    const struct balance_row *balance;
    const struct sync_row *sync;
    const struct spread *transfer;
    double share; /* of the mean elapsed time */
};

/* For a row of balance.calls, and of balance.sites. */
struct call_line call_line_of_call(struct report *report, const struct balance_row *row);
struct call_line call_line_of_site(struct report *report, const struct balance_row *row);

#define CALL_HEADINGS "<Call|?Calls|Share|" SPREAD_HEADINGS "|" IMBALANCE_HEADINGS

void call_line_text(struct text_table *table, const struct call_line *line);

/* Adds rows for the sync and transfer time, where they were measured. */
void call_line_sync_text(struct text_table *table, const struct call_line *line);

#define CALL_COLUMNS                                                                               \
    "count bytes_sent bytes_received seconds.* imbalance_seconds imbalance_percent "               \
    "sync_seconds.* sync_imbalance_seconds sync_estimated sync_error_seconds transfer_seconds.*"

void call_line_json(json_t *object, const struct call_line *line);

#endif

/* One rank's figures as JSON, for the list of ranks and for the view of one. */
#ifndef SONDE_REPORT_SECTIONS_RANK_ROW_H
#define SONDE_REPORT_SECTIONS_RANK_ROW_H

#include "report/render.h"

#define RANK_COLUMNS                                                                               \
    "rank host pid state cpus threads elapsed_seconds computation_seconds mpi_seconds "            \
    "sync_seconds startup_seconds user_seconds system_seconds run_queue_seconds "                  \
    "peak_resident_bytes virtual_bytes count bytes_sent bytes_received " TRAFFIC_COLUMNS

/* A new object with the keys of RANK_COLUMNS, for a measured rank. */
json_t *rank_row_json(struct report *report, int32_t number);

/* NaN where it was not measured. */
double rank_row_sync_seconds(struct report *report, int32_t number);

/* "finished", "running" or "unfinished" */
const char *rank_row_state(const struct profile_rank *rank);

#endif

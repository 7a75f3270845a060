/* The connector's running counters for one process and file, and which of them a message holds. */
#ifndef SONDE_REPORT_CONNECTOR_COUNTERS_H
#define SONDE_REPORT_CONNECTOR_COUNTERS_H

#include "record/rows_io.h"
#include "report/connector/connector.h"

enum {
    CALL_KINDS = 4 /* MPI-IO's independent, collective, split and non-blocking calls */
};

/* Zeroed at first. The arrays of two are for reading and writing. */
struct running_counters {
    bool named; /* a message has told the file's name */
    bool has_moved, last_wrote;
    uint64_t opens, closes, flushes, switches;
    uint64_t calls[2][CALL_KINDS], ns[2], metadata_ns;
    int64_t end[2]; /* the highest byte, plus 1 */
    uint64_t point_selections, regular_slabs, irregular_slabs;
};

/* An event is a fold of one operation. */
void counters_add(struct running_counters *counters, enum io_layer layer,
                  const struct io_fold_row *operations);

/* Whether the connector has a message for this event. */
bool counters_has_message(enum io_layer layer, const struct io_event_row *event);

/* Sets all that depends on the event, which has been added, but for `start`. */
void counters_describe(const struct running_counters *counters, const struct io_file_row *file,
                       const struct io_event_row *event, struct connector_message *message);

#endif

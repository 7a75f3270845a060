/* The parts of the report's io section. Each needs a step with some I/O. */
#ifndef SONDE_REPORT_IO_IO_REPORT_H
#define SONDE_REPORT_IO_IO_REPORT_H

#include "analysis/io/events.h"
#include "report/render.h"

/* io_json.c */
void io_put_json(struct report *report, json_t *document);
void io_write_csv(struct report *report, struct csv_out *csv);
size_t io_used_datasets(const struct io_profile *io); /* those of files that the step used */

/* io_time.c: the timeline and the phases. */
void io_put_time(struct report *report, json_t *io);
void io_print_time(struct report *report, FILE *out);

/* io_slow.c */
void io_put_slow(struct report *report, json_t *io);
void io_print_slow(struct report *report, FILE *out);

/* Sets from_seconds, bin_seconds and bins. */
void json_put_axis(json_t *object, const struct time_axis *axis);

#endif

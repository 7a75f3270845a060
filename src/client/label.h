/* Says whose frames these are: the Sonde-* headers of docs/api.md as one word, as in
 * "Run:5f0c/Scheduler:slurm/Job:1234". A label passes unharmed through launchers and shells. */
#ifndef SONDE_CLIENT_LABEL_H
#define SONDE_CLIENT_LABEL_H

#include "base/buffer.h"
#include "base/vec.h"

/* `sonde run` gives its agents the label in this variable, and its run in this fact. */
#define LABEL_VARIABLE "SONDE_INTERNAL_LABEL"
#define LABEL_FACT "label"

/* Adds the header Sonde-`name`, unless `value` is NULL or empty. A long value is cut. */
void label_add(struct buffer *label, const char *name, const char *value);

/* Adds the parts of `text` that describe a run, and none that claim an owner or a source: a run
 * folder may be anybody's work. */
void label_add_run(struct buffer *label, const char *text);

typedef VEC(char *) header_list;

/* Appends the headers, each for the caller to free. Malformed parts are left out. */
void label_headers(const char *label, header_list *headers);

#endif

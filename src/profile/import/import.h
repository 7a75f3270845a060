/* Makes a run folder from other tools' I/O traces: the Darshan-LDMS connector's JSON, the LDMS
 * store's CSV, and the text of darshan-dxt-parser. Each job becomes a step.
 *
 * Rows come in any order and may name their file only elsewhere, so all are held until the end. */
#ifndef SONDE_PROFILE_IMPORT_IMPORT_H
#define SONDE_PROFILE_IMPORT_IMPORT_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* Is given "FILE:LINE: what is wrong" for each line that is passed over. */
typedef void import_complaint(void *state, const char *text);

struct import;

struct import *import_create(import_complaint *complain, void *state);
void import_destroy(struct import *import);

/* Tells the format from the contents. "-" is standard input. A bad line is no failure. */
int import_read(struct import *import, const char *path, struct error *err);

struct import_counts {
    size_t events, jobs, bad_lines;
};

struct import_counts import_counts(const struct import *import);

/* Fails unless the folder is absent or empty. */
int import_check_folder(const char *folder, struct error *err);

/* Once. It never replaces a file, and leaves nothing behind if it fails, which it also does soon
 * after `stopped` returns true. */
int import_write(struct import *import, const char *folder, bool (*stopped)(void),
                 struct error *err);

#endif

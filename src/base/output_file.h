/* Where a result goes: standard output, or a file that is written whole or not at all. */
#ifndef SONDE_BASE_OUTPUT_FILE_H
#define SONDE_BASE_OUTPUT_FILE_H

#include "base/error.h"

#include <stdio.h>

struct output_file;

/* NULL and "-" are standard output. A device or a pipe is written directly; a symbolic link is
 * followed; a file that is replaced keeps its permissions. A run's files are refused. */
struct output_file *output_file_open(const char *path, struct error *err);

/* Writes need no checking: output_file_commit notices a failure. */
FILE *output_file_stream(const struct output_file *file);

/* Each ends the file's use. After a discard or a failed commit, what was at the path still is.
 * Discarding NULL does nothing. */
int output_file_commit(struct output_file *file, struct error *err);
void output_file_discard(struct output_file *file);

/* For a process that is about to end: removes what has not been committed. Safe in a handler of
 * signals. */
void output_file_remove_unfinished(void);

#endif

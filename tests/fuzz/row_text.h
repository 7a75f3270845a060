/* Frames as text, so that a mutation changes a value and leaves lengths and checksums right.
 *
 * A line is a table's name and then "column=value" for each column, with tabs between. The line
 * "frame TIME" ends a frame, and "stream" starts another writer. Other lines count for nothing. */
#ifndef SONDE_TESTS_FUZZ_ROW_TEXT_H
#define SONDE_TESTS_FUZZ_ROW_TEXT_H

#include "base/buffer.h"

#include <stdint.h>
#include <stdio.h>

/* Changes `text`. Streams are numbered from `stream`. */
void row_text_to_frames(char *text, uint64_t stream, struct buffer *frames);
void row_text_print(const char *node_file, FILE *out);

#endif

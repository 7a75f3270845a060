/* Loads a user's JSON, in any encoding that base/line_reader takes. */
#ifndef SONDE_BASE_JSON_FILE_H
#define SONDE_BASE_JSON_FILE_H

#include "base/line_reader.h"

#include <jansson.h>
#include <stdbool.h>

/* "-" is standard input. The caller releases the object or array with json_decref. A repeated key
 * and nesting beyond LIMIT_JSON_DEPTH are errors, given with their line; a line may be any length.
 * Comments and Markdown's fences around the document are passed over. */
json_t *json_file_load(const char *path, struct error *err);

/* Whether what is left of `lines` starts as a JSON object does: 1, 0, or -1 if it cannot be read.
 */
int json_file_follows(struct line_reader *lines, struct error *err);

/* The same as json_file_load for what is left of `lines`, none of which it takes. */
json_t *json_file_read(struct line_reader *lines, struct error *err);

/* JSON from a request or another program, within the same limit, with Jansson's `flags`. The error
 * quotes none of the text, which may hold a password. */
json_t *json_text_parse(const char *text, size_t length, size_t flags, struct error *err);
bool json_text_too_deep(const char *text, size_t length);

#endif

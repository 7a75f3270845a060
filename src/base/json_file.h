/* Loads a user's JSON, in any encoding that base/line_reader takes. */
#ifndef SONDE_BASE_JSON_FILE_H
#define SONDE_BASE_JSON_FILE_H

#include "base/line_reader.h"

#include <jansson.h>

/* "-" is standard input. The caller releases the object or array with json_decref. A repeated key
 * and nesting beyond LIMIT_JSON_DEPTH are errors, given with their line; a line may be any length.
 */
json_t *json_file_load(const char *path, struct error *err);

/* Whether what is left of `lines` starts as a JSON object does: 1, 0, or -1 if it cannot be read.
 */
int json_file_follows(struct line_reader *lines, struct error *err);

/* The same as json_file_load for what is left of `lines`, none of which it takes. */
json_t *json_file_read(struct line_reader *lines, struct error *err);

#endif

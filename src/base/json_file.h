/* Loads a user's JSON, in any encoding that base/line_reader takes. */
#ifndef SONDE_BASE_JSON_FILE_H
#define SONDE_BASE_JSON_FILE_H

#include "base/line_reader.h"

#include <jansson.h>

/* "-" is standard input. The caller releases the object or array with json_decref. A repeated key
 * and nesting beyond LIMIT_JSON_DEPTH are errors, given with their line; a line may be any length.
 */
json_t *json_file_load(const char *path, struct error *err);

/* The same for what is left of `lines`, none of which it takes. */
json_t *json_file_read(struct line_reader *lines, struct error *err);

#endif

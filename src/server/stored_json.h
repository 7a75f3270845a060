/* Records of the store whose values are JSON. */
#ifndef SONDE_SERVER_STORED_JSON_H
#define SONDE_SERVER_STORED_JSON_H

#include "store/store.h"

#include <jansson.h>

/* Puts `value` under the key and version of `record`. NULL makes an empty record. */
void stored_json_put(struct store *store, const char *table, struct store_record record,
                     const json_t *value);
/* A new value, or NULL if the record is empty or malformed. */
json_t *stored_json(const struct store_record *record);

/* An object's string, or "". */
const char *member_text(const json_t *object, const char *key);

#endif

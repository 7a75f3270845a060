/* Writes and reads records of JSON. */
#include "server/stored_json.h"

#include <stdlib.h>
#include <string.h>

void stored_json_put(struct store *store, const char *table, struct store_record record,
                     const json_t *value)
{
    char *text = value ? json_dumps(value, JSON_COMPACT) : NULL;
    record.value = text;
    record.length = text ? strlen(text) : 0;
    store_put(store, table, &record);
    free(text);
}

json_t *stored_json(const struct store_record *record)
{
    return json_loadb(record->value, record->length, 0, NULL);
}

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

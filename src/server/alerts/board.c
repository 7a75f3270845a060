/* Alerts as JSON in the store. */
#include "server/alerts/board.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

static void put_json(struct store *store, const char *table, struct store_record record,
                     const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    record.value = text;
    record.length = text ? strlen(text) : 0;
    record.version = store_clock();
    store_put(store, table, &record);
    free(text);
}

static void append_json(void *list, const struct store_record *record)
{
    json_array_append_new(list, json_loadb(record->value, record->length, 0, NULL));
}

json_t *board_read(struct store *store, struct error *err)
{
    json_t *found = json_array(), *board = NULL;
    if (store_select_name(store, TABLE_FIRING, "firing", append_json, found, err) == 0) {
        board = json_array_get(found, 0);
        board = board ? json_incref(board) : json_pack("{s[]}", "alerts");
    }
    json_decref(found);
    return board;
}

void board_put(struct store *store, const json_t *board)
{
    put_json(store, TABLE_FIRING, (struct store_record){"firing"}, board);
}

void board_put_change(struct store *store, const json_t *alert, bool notify)
{
    int64_t now = store_clock();
    int64_t id = (int64_t)hash_text(json_string_value(json_object_get(alert, "id")));
    if (!json_is_null(json_object_get(alert, "until")))
        put_json(store, TABLE_ALERTS, (struct store_record){"resolved", now, id}, alert);
    if (notify)
        put_json(store, TABLE_NOTICES, (struct store_record){"", now, id}, alert);
}

int board_read_ended(struct store *store, int64_t since, json_t *alerts, struct error *err)
{
    struct store_query query = {TABLE_ALERTS, &(const char *){"resolved"}, 1, since, INT64_MAX};
    return store_select(store, &query, append_json, alerts, err);
}

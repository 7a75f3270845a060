/* Alerts as JSON in the store. */
#include "server/alerts/board.h"

#include "base/hash.h"
#include "base/nanoseconds.h"
#include "server/stored_json.h"

static void append_json(void *list, const struct store_record *record)
{
    json_array_append_new(list, stored_json(record));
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
    stored_json_put(store, TABLE_FIRING,
                    (struct store_record){"firing", .version = nanoseconds_on(CLOCK_REALTIME)},
                    board);
}

void board_put_change(struct store *store, const json_t *alert, bool notify)
{
    int64_t now = nanoseconds_on(CLOCK_REALTIME);
    int64_t id = (int64_t)hash_text(json_string_value(json_object_get(alert, "id")));
    if (!json_is_null(json_object_get(alert, "until")))
        stored_json_put(store, TABLE_ALERTS, (struct store_record){"resolved", now, id, now},
                        alert);
    if (notify)
        stored_json_put(store, TABLE_NOTICES, (struct store_record){"", now, id, now}, alert);
}

int board_read_ended(struct store *store, int64_t since, json_t *alerts, struct error *err)
{
    struct store_query query = {TABLE_ALERTS, &(const char *){"resolved"}, 1, since, INT64_MAX};
    return store_select(store, &query, append_json, alerts, err);
}

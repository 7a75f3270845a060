/* The tiers of samples, stored numbers, and the versions of the stored data. */
#include "server/jobs/tables.h"

#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/jobs/sample.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const struct tier tiers[TIERS] = {{"seconds", SECOND, "keep-seconds"},
                                  {"minutes", MINUTE, "keep-minutes"},
                                  {"hours", HOUR, "keep-jobs"}};

static void read_number(void *state, const struct store_record *record)
{
    char *text = xstrndup(record->value, record->length);
    *(int64_t *)state = strtoll(text, NULL, 10);
    free(text);
}

int stored_number(struct store *store, const char *name, int64_t *value, struct error *err)
{
    return store_select_name(store, TABLE_SETTINGS, name, read_number, value, err);
}

int stored_number_set(struct store *store, const char *name, int64_t value, struct error *err)
{
    char text[24];
    size_t length = (size_t)snprintf(text, sizeof text, "%" PRId64, value);
    store_put(store, TABLE_SETTINGS,
              &(struct store_record){name, 0, 0, nanoseconds_on(CLOCK_REALTIME), text, length});
    return store_commit(store, err);
}

static void ignore(void *state, const struct store_record *record)
{
    (void)state;
    (void)record;
}

/* Made now, so that a full disk later cannot keep a table from being read. */
static int make_tables(struct store *store, struct error *err)
{
    const char *tables[] = {TABLE_FRAMES,   TABLE_STREAMS,  TABLE_CALENDAR, TABLE_ARRIVALS,
                            TABLE_REPORTS,  TABLE_SETTINGS, TABLE_ACCESS,   TABLE_ALERTS,
                            TABLE_FIRING,   TABLE_SESSIONS, TABLE_NOTICES,  tiers[0].table,
                            tiers[1].table, tiers[2].table};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (store_select_name(store, tables[i], "", ignore, NULL, err) != 0)
            return -1;
    return 0;
}

int tables_migrate(struct store *store, struct error *err)
{
    static store_migration *const steps[] = {make_tables};
    return store_migrate(store, steps, COUNT_OF(steps), err);
}

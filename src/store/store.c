/* What both engines share: staging records, making tables at first use, and migrations. */
#include "base/nanoseconds.h"
#include "store/engine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MOST_SPARE_BYTES = 64 << 20
};

struct store *store_open(const struct store_options *options, struct error *err)
{
    return options->url_count ? clickhouse_open(options, err) : sqlite_open(options, err);
}

static void forget(struct store *store)
{
    VEC_FOR (batch, &store->batches) {
        bool keep = batch->rows.capacity > store->spare.rows.capacity &&
                    batch->rows.capacity <= MOST_SPARE_BYTES;
        free(keep ? store->spare.rows.data : batch->rows.data);
        if (keep)
            store->spare = *batch;
    }
    store->spare.rows.length = 0;
    store->batches.count = 0;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    forget(store);
    free(store->spare.rows.data);
    free(store->batches.items);
    names_clear(&store->tables);
    store->engine->close(store);
}

/* A table's name is the one thing that goes into SQL as it is. */
static int ensure(struct store *store, const char *table, struct error *err)
{
    if (names_find(&store->tables, table) != INDEX_NONE)
        return 0;
    if (!*table || table[strspn(table, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        return error_set(err, "\"%s\" cannot name a table", table);
    if (store->engine->create(store, table, err) != 0)
        return -1;
    names_add(&store->tables, table);
    return 0;
}

static struct store_batch *batch_for(struct store *store, const char *table)
{
    VEC_FOR (batch, &store->batches)
        if (strcmp(batch->table, table) == 0)
            return batch;
    bool has_spare = store->spare.table && strcmp(store->spare.table, table) == 0;
    VEC_PUSH(&store->batches, has_spare ? store->spare : (struct store_batch){.table = table});
    if (has_spare)
        store->spare = (struct store_batch){0};
    return &store->batches.items[store->batches.count - 1];
}

void store_put(struct store *store, const char *table, const struct store_record *record)
{
    int64_t now = nanoseconds_on(CLOCK_REALTIME);
    store->last_written = now > store->last_written ? now : store->last_written + 1;
    packed_append(&batch_for(store, table)->rows, record, store->last_written);
}

int store_commit_or_keep(struct store *store, struct error *err)
{
    VEC_FOR (batch, &store->batches)
        if (ensure(store, batch->table, err) != 0)
            return -1;
    if (store->batches.count && store->engine->write(store, err) != 0)
        return -1;
    forget(store);
    return 0;
}

int store_commit(struct store *store, struct error *err)
{
    int result = store_commit_or_keep(store, err);
    forget(store);
    return result;
}

int store_select(struct store *store, const struct store_query *query, store_visitor *visit,
                 void *state, struct error *err)
{
    if (ensure(store, query->table, err) != 0)
        return -1;
    return store->engine->select(store, query, visit, state, err);
}

int store_select_name(struct store *store, const char *table, const char *name,
                      store_visitor *visit, void *state, struct error *err)
{
    struct store_query query = {table, &name, 1, -INT64_MAX, INT64_MAX};
    return store_select(store, &query, visit, state, err);
}

int store_select_written(struct store *store, const char *table, int64_t since, size_t most,
                         store_visitor *visit, void *state, struct error *err)
{
    if (ensure(store, table, err) != 0)
        return -1;
    return store->engine->select_written(store, table, since, most, visit, state, err);
}

int store_expire(struct store *store, const char *table, int64_t before, struct error *err)
{
    if (ensure(store, table, err) != 0)
        return -1;
    return store->engine->expire(store, table, before, err);
}

static void read_version(void *state, const struct store_record *record)
{
    *(int64_t *)state = record->version;
}

int store_migrate(struct store *store, store_migration *const *steps, size_t count,
                  struct error *err)
{
    int64_t version = 0;
    if (store_select_name(store, "schema", "version", read_version, &version, err) != 0)
        return -1;
    if (version < 0 || version > (int64_t)count)
        return error_set(err,
                         "the stored data is of version %" PRId64 ", and this Sonde knows up to "
                         "%zu: use a newer Sonde",
                         version, count);
    for (; version < (int64_t)count; version++) {
        /* The step's own records are durable before the version says so. */
        if (steps[version](store, err) != 0 || store_commit(store, err) != 0) {
            forget(store);
            return error_prefix(err, "cannot bring the data to version %" PRId64, version + 1);
        }
        store_put(store, "schema", &(struct store_record){"version", .version = version + 1});
        if (store_commit(store, err) != 0)
            return -1;
    }
    return 0;
}

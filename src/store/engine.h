/* What an engine gives the store. */
#ifndef SONDE_STORE_ENGINE_H
#define SONDE_STORE_ENGINE_H

#include "base/buffer.h"
#include "base/names.h"
#include "store/store.h"

/* One table's records for a commit, packed. */
struct store_batch {
    const char *table;
    struct buffer rows;
};

struct store_engine {
    int (*create)(struct store *store, const char *table, struct error *err);
    int (*write)(struct store *store, struct error *err); /* its batches */
    int (*select)(struct store *store, const struct store_query *query, store_visitor *visit,
                  void *state, struct error *err);
    int (*select_written)(struct store *store, const char *table, int64_t since, size_t most,
                          store_visitor *visit, void *state, struct error *err);
    int (*expire)(struct store *store, const char *table, int64_t before, struct error *err);
    void (*close)(struct store *store);
};

/* An engine puts this first in its own struct. */
struct store {
    const struct store_engine *engine;
    struct names tables; /* known to exist */
    VEC(struct store_batch) batches;
    struct store_batch
        spare; /* the roomiest so far, emptied: fresh pages cost more than the copy */
    int64_t last_written;
};

struct store *sqlite_open(const struct store_options *options, struct error *err);
struct store *clickhouse_open(const struct store_options *options, struct error *err);

/* Records are packed as ClickHouse's RowBinary, so that a batch goes to it as it is. */
#define PACKED_COLUMNS "name, at, id, version, written, value"

struct packed_reader {
    const char *at, *end;
    struct buffer name; /* the reader's owner frees it */
    struct store_record record;
    int64_t written;
};

void packed_append(struct buffer *rows, const struct store_record *record, int64_t written);

/* False at the end, or with `at` short of `end` if the bytes are malformed. */
bool packed_next(struct packed_reader *reader);

#endif

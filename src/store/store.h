/* Ordered tables of records, in SQLite or ClickHouse.
 *
 * Every table has the same shape and is made at its first use, so a new kind of data needs only a
 * name (lower case, digits and '_'). A store is one connection, for one thread. */
#ifndef SONDE_STORE_STORE_H
#define SONDE_STORE_STORE_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `name`, `at` and `id` are the key, in that order. Of the records with one key, the highest
 * version counts, and of those the last written. So writing a record twice is harmless. */
struct store_record {
    const char *name;
    int64_t at; /* a time or a sequence number */
    int64_t id;
    int64_t version;
    const void *value;
    size_t length;
};

struct store_query {
    const char *table;
    const char *const *names; /* no name twice */
    size_t name_count;
    int64_t from, to; /* of `at`, both included */
};

struct store_options {
    const char *folder;      /* for SQLite */
    const char *const *urls; /* for ClickHouse, one a shard: http[s]://HOST:PORT[/DATABASE] */
    size_t url_count;
    const char *cluster; /* ClickHouse's name for those shards, or NULL for a single server */
    const char *user, *password;
};

struct store;

/* Checks the form of the URLs, and connects to none. */
int store_check_options(const struct store_options *options, struct error *err);

struct store *store_open(const struct store_options *options, struct error *err);
void store_close(struct store *store);

/* Copies the record for the next commit. `table` must outlive the store. */
void store_put(struct store *store, const char *table, const struct store_record *record);

/* Makes what was put durable, and forgets it either way. After a failure, some tables may have been
 * written: those put first. */
int store_commit(struct store *store, struct error *err);

/* The same, but after a failure the records are kept for the next commit. */
int store_commit_or_keep(struct store *store, struct error *err);

/* The record is valid during the call, which must not use the store except to put. */
typedef void store_visitor(void *state, const struct store_record *record);

/* Each name's records come together, in the order of their keys. */
int store_select(struct store *store, const struct store_query *query, store_visitor *visit,
                 void *state, struct error *err);

/* All of one name's records. */
int store_select_name(struct store *store, const char *table, const char *name,
                      store_visitor *visit, void *state, struct error *err);

/* The last `most` records written since a time in ns, newest first. Replaced ones may be there. */
int store_select_written(struct store *store, const char *table, int64_t since, size_t most,
                         store_visitor *visit, void *state, struct error *err);

/* Removes what was written before a time in ns. ClickHouse removes whole days only. */
int store_expire(struct store *store, const char *table, int64_t before, struct error *err);

/* Step i takes the data from version i to i + 1, and may be run again after a crash. */
typedef int store_migration(struct store *store, struct error *err);

/* Runs the steps that the data has not had. Data of a later version is refused. */
int store_migrate(struct store *store, store_migration *const *steps, size_t count,
                  struct error *err);

#endif

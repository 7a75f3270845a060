/* ClickHouse over HTTP, in SQL that versions from 18.16 on accept.
 *
 * A table is a ReplacingMergeTree with a partition a day; with a cluster, one on each shard under a
 * Distributed table. Merges happen when they will, so a select sorts and drops the repeats itself.
 */
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "store/engine.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define COLUMN_TYPES "(name String, at Int64, id Int64, version Int64, written Int64, value String)"

enum {
    CONNECT_SECONDS = 3,
    QUERY_SECONDS = 60,
    NAMES_BYTES = 100000, /* in one query, which may have 256 KiB */
};

struct clickhouse {
    struct store store;
    VEC(char *) urls; /* without the database */
    size_t current;   /* the one that last answered */
    char *database, *cluster;
    CURL *curl;
    struct curl_slist *headers;
    struct buffer sql, answer;
};

static size_t collect(char *bytes, size_t size, size_t count, void *answer)
{
    buffer_append(answer, bytes, size * count);
    return size * count;
}

/* Sends `sql` to one server, with `rows` if it is an insert. */
static int ask_one(struct clickhouse *self, size_t server, const struct buffer *rows,
                   struct error *err)
{
    char *query = rows ? curl_easy_escape(self->curl, buffer_text(&self->sql), 0) : NULL;
    char *url = xformat("%s/?wait_end_of_query=1&insert_distributed_sync=1%s%s",
                        self->urls.items[server], query ? "&query=" : "", query ? query : "");
    const struct buffer *body = rows ? rows : &self->sql;
    curl_easy_setopt(self->curl, CURLOPT_URL, url);
    curl_easy_setopt(self->curl, CURLOPT_POSTFIELDS, body->data);
    curl_easy_setopt(self->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->length);
    self->answer.length = 0;
    CURLcode code = curl_easy_perform(self->curl);
    curl_free(query);
    free(url);
    long status = 0;
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &status);
    if (code == CURLE_OK && status == 200)
        return 0;
    const char *why = code == CURLE_OK ? buffer_text(&self->answer) : curl_easy_strerror(code);
    return error_set(err, "ClickHouse at %s: %.*s", self->urls.items[server],
                     (int)strcspn(why, "\n"), why);
}

/* Any server will do for a Distributed table, and every statement may be repeated. */
static int ask(struct clickhouse *self, const struct buffer *rows, struct error *err)
{
    for (size_t tries = 0; tries < self->urls.count; tries++) {
        if (ask_one(self, self->current, rows, err) == 0)
            return 0;
        self->current = (self->current + 1) % self->urls.count;
    }
    return -1;
}

static int ask_all(struct clickhouse *self, struct error *err)
{
    for (size_t server = 0; server < self->urls.count; server++)
        if (ask_one(self, server, NULL, err) != 0)
            return -1;
    return 0;
}

static struct buffer *new_sql(struct clickhouse *self)
{
    self->sql.length = 0;
    return &self->sql;
}

/* Old versions cannot bind parameters, so every byte that is not plain is written in hex. */
static void append_literal(struct buffer *sql, const char *text)
{
    buffer_printf(sql, "'");
    for (; *text; text++) {
        if ((*text >= '0' && *text <= '9') || (*text >= 'a' && *text <= 'z'))
            buffer_append(sql, text, 1);
        else
            buffer_printf(sql, "\\x%02x", (unsigned char)*text);
    }
    buffer_printf(sql, "'");
}

static const char *shard_suffix(const struct clickhouse *self)
{
    return self->cluster ? "_shard" : "";
}

static int create(struct store *store, const char *table, struct error *err)
{
    struct clickhouse *self = (struct clickhouse *)store;
    buffer_printf(new_sql(self),
                  "CREATE TABLE IF NOT EXISTS `%s`.sonde_%s%s " COLUMN_TYPES
                  " ENGINE = ReplacingMergeTree(version) PARTITION BY intDiv(written, %" PRId64
                  ") ORDER BY (name, at, id) SETTINGS index_granularity = 64",
                  self->database, table, shard_suffix(self), DAY);
    if (ask_all(self, err) != 0)
        return -1;
    if (!self->cluster)
        return 0;
    buffer_printf(new_sql(self),
                  "CREATE TABLE IF NOT EXISTS `%s`.sonde_%s " COLUMN_TYPES " ENGINE = Distributed(",
                  self->database, table);
    append_literal(&self->sql, self->cluster);
    buffer_printf(&self->sql, ", '%s', 'sonde_%s_shard', cityHash64(name, id))", self->database,
                  table);
    return ask_all(self, err);
}

static int write_all(struct store *store, struct error *err)
{
    struct clickhouse *self = (struct clickhouse *)store;
    VEC_FOR (batch, &store->batches) {
        buffer_printf(new_sql(self), "INSERT INTO `%s`.sonde_%s FORMAT RowBinary", self->database,
                      batch->table);
        if (ask(self, &batch->rows, err) != 0)
            return -1;
    }
    return 0;
}

/* Runs the select in `sql`. With `by_key`, only the first of the records with one key counts. */
static int visit_rows(struct clickhouse *self, bool by_key, store_visitor *visit, void *state,
                      struct error *err)
{
    buffer_printf(&self->sql, " FORMAT RowBinary");
    if (ask(self, NULL, err) != 0)
        return -1;
    const char *bytes = buffer_text(&self->answer);
    struct packed_reader rows = {bytes, bytes + self->answer.length};
    struct store_record last = {0};
    char *last_name = NULL;
    while (packed_next(&rows)) {
        if (!last_name || strcmp(last_name, rows.record.name) != 0) {
            free(last_name);
            last_name = xstrdup(rows.record.name);
        } else if (by_key && last.at == rows.record.at && last.id == rows.record.id) {
            continue;
        }
        last = rows.record;
        visit(state, &rows.record);
    }
    bool whole = rows.at == rows.end;
    free(last_name);
    free(rows.name.data);
    free(self->answer.data);
    self->answer = (struct buffer){0};
    return whole ? 0 : error_set(err, "ClickHouse's answer was cut short");
}

static int select_keys(struct store *store, const struct store_query *query, store_visitor *visit,
                       void *state, struct error *err)
{
    struct clickhouse *self = (struct clickhouse *)store;
    for (size_t next = 0; next < query->name_count;) {
        struct buffer *sql = new_sql(self);
        buffer_printf(sql, "SELECT " PACKED_COLUMNS " FROM `%s`.sonde_%s WHERE name IN (",
                      self->database, query->table);
        append_literal(sql, query->names[next++]);
        while (next < query->name_count && sql->length < NAMES_BYTES) {
            buffer_printf(sql, ",");
            append_literal(sql, query->names[next++]);
        }
        buffer_printf(sql,
                      ") AND at >= %" PRId64 " AND at <= %" PRId64
                      " ORDER BY name, at, id, version DESC, written DESC",
                      query->from, query->to);
        if (visit_rows(self, true, visit, state, err) != 0)
            return -1;
    }
    return 0;
}

static int select_written(struct store *store, const char *table, int64_t since, size_t most,
                          store_visitor *visit, void *state, struct error *err)
{
    struct clickhouse *self = (struct clickhouse *)store;
    buffer_printf(new_sql(self),
                  "SELECT " PACKED_COLUMNS " FROM `%s`.sonde_%s WHERE written >= %" PRId64
                  " ORDER BY written DESC LIMIT %zu",
                  self->database, table, since, most);
    return visit_rows(self, false, visit, state, err);
}

static int drop_days(struct clickhouse *self, size_t server, const char *table, int64_t first_kept,
                     struct error *err)
{
    buffer_printf(new_sql(self),
                  "SELECT DISTINCT partition FROM system.parts WHERE active AND database = '%s' "
                  "AND table = 'sonde_%s%s'",
                  self->database, table, shard_suffix(self));
    if (ask_one(self, server, NULL, err) != 0)
        return -1;
    char *days = buffer_take(&self->answer), *rest = days;
    int result = 0;
    for (const char *line; result == 0 && (line = strsep(&rest, "\n")) && *line;) {
        long long day = strtoll(line, NULL, 10);
        buffer_printf(new_sql(self), "ALTER TABLE `%s`.sonde_%s%s DROP PARTITION %lld",
                      self->database, table, shard_suffix(self), day);
        if (day < first_kept)
            result = ask_one(self, server, NULL, err);
    }
    free(days);
    return result;
}

static int expire(struct store *store, const char *table, int64_t before, struct error *err)
{
    struct clickhouse *self = (struct clickhouse *)store;
    for (size_t server = 0; server < self->urls.count; server++)
        if (drop_days(self, server, table, before / DAY, err) != 0)
            return -1;
    return 0;
}

static void close_store(struct store *store)
{
    struct clickhouse *self = (struct clickhouse *)store;
    curl_easy_cleanup(self->curl);
    curl_slist_free_all(self->headers);
    VEC_FOR (url, &self->urls)
        free(*url);
    free((void *)self->urls.items);
    free(self->database);
    free(self->cluster);
    free(self->sql.data);
    free(self->answer.data);
    free(self);
}

static int add_url(struct clickhouse *self, const char *url, struct error *err)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    if (strchr(url, '@'))
        return error_set(err, "the store's URL must not hold a password: use --store-user and "
                              "SONDE_STORE_PASSWORD");
    if (strncmp(url, "http://", 7) != 0 && strncmp(url, "https://", 8) != 0)
        return error_set(err, "the store \"%s\" is not a URL like http://HOST:8123/DATABASE", url);
    const char *host = strchr(url, '/') + 2, *path = host + strcspn(host, "/");
    const char *database = *path && path[1] ? path + 1 : "sonde";
    if (database[strspn(database, plain)])
        return error_set(err, "the database \"%s\" may have only letters, digits and _", database);
    if (self->database && strcmp(self->database, database) != 0)
        return error_set(err, "the store's URLs name different databases");
    if (!self->database)
        self->database = xstrdup(database);
    VEC_PUSH(&self->urls, xstrndup(url, (size_t)(path - url)));
    return 0;
}

static int add_urls(struct clickhouse *self, const struct store_options *options, struct error *err)
{
    if (options->url_count > 1 && !options->cluster)
        return error_set(err, "several ClickHouse servers need their cluster's name "
                              "(--store-cluster)");
    for (size_t i = 0; i < options->url_count; i++)
        if (add_url(self, options->urls[i], err) != 0)
            return -1;
    return 0;
}

int store_check_options(const struct store_options *options, struct error *err)
{
    struct clickhouse *self = xcalloc(1, sizeof *self);
    int result = add_urls(self, options, err);
    close_store((struct store *)self);
    return result;
}

static int connect_servers(struct clickhouse *self, const struct store_options *options,
                           struct error *err)
{
    if (add_urls(self, options, err) != 0)
        return -1;
    if (!(self->curl = curl_easy_init()))
        return error_set(err, "cannot start libcurl");
    self->cluster = options->cluster ? xstrdup(options->cluster) : NULL;
    self->headers = curl_slist_append(NULL, "Expect:");
    curl_easy_setopt(self->curl, CURLOPT_HTTPHEADER, self->headers);
    curl_easy_setopt(self->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(self->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(self->curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(self->curl, CURLOPT_TIMEOUT, (long)QUERY_SECONDS);
    curl_easy_setopt(self->curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(self->curl, CURLOPT_WRITEDATA, &self->answer);
    if (options->user || options->password) {
        curl_easy_setopt(self->curl, CURLOPT_USERNAME, options->user ? options->user : "default");
        curl_easy_setopt(self->curl, CURLOPT_PASSWORD, options->password ? options->password : "");
    }
    buffer_printf(new_sql(self), "CREATE DATABASE IF NOT EXISTS `%s`", self->database);
    return ask_all(self, err);
}

struct store *clickhouse_open(const struct store_options *options, struct error *err)
{
    static const struct store_engine engine = {create,         write_all, select_keys,
                                               select_written, expire,    close_store};
    struct clickhouse *self = xcalloc(1, sizeof *self);
    self->store.engine = &engine;
    if (connect_servers(self, options, err) == 0)
        return &self->store;
    close_store(&self->store);
    return NULL;
}

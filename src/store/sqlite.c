/* The embedded engine: one SQLite file with a write-ahead log, synced at every commit. */
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "base/text.h"
#include "store/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    BUSY_MS = 20000,
    FEWEST_EXPIRED = 8, /* at once */
    MOST_EXPIRED = 4096,
    EXPIRY_PIECE_NS = 100000000,
    EXPIRY_PAUSE_NS = 20000000,
};

struct sqlite_store {
    struct store store;
    char *path;
    sqlite3 *db;
    struct names texts;
    VEC(sqlite3_stmt *) statements; /* by text */
};

static int fail(struct sqlite_store *self, struct error *err)
{
    int code = sqlite3_errcode(self->db) & 0xff, number = sqlite3_system_errno(self->db);
    if (number && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        return error_system(err, number, "%s: %s", self->path, sqlite3_errmsg(self->db));
    return error_set(err, "%s: %s", self->path, sqlite3_errmsg(self->db));
}

static int execute(struct sqlite_store *self, const char *sql, struct error *err)
{
    return sqlite3_exec(self->db, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : fail(self, err);
}

__attribute__((format(printf, 3, 4))) static sqlite3_stmt *
prepare(struct sqlite_store *self, struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *sql = text_vformat(format, args);
    va_end(args);
    uint32_t at = names_add(&self->texts, sql);
    VEC_EXTEND(&self->statements, at + 1);
    sqlite3_stmt **statement = &self->statements.items[at];
    if (!*statement && sqlite3_prepare_v2(self->db, sql, -1, statement, NULL) != SQLITE_OK)
        fail(self, err);
    free(sql);
    return *statement;
}

/* Runs a bound statement to its end. Rows, if any, have the packed columns. */
static int run(struct sqlite_store *self, sqlite3_stmt *statement, store_visitor *visit,
               void *state, struct error *err)
{
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW && visit) {
        struct store_record record = {.name = (const char *)sqlite3_column_text(statement, 0),
                                      .at = sqlite3_column_int64(statement, 1),
                                      .id = sqlite3_column_int64(statement, 2),
                                      .version = sqlite3_column_int64(statement, 3),
                                      .value = sqlite3_column_blob(statement, 5)};
        record.length = (size_t)sqlite3_column_bytes(statement, 5);
        if (!record.value)
            record.value = "";
        visit(state, &record);
    }
    int result = code == SQLITE_DONE ? 0 : fail(self, err);
    sqlite3_reset(statement);
    return result;
}

/* Rows are appended in the order written, and only the small index of keys is written at random. */
static int create(struct store *store, const char *table, struct error *err)
{
    char *sql = xformat("CREATE TABLE IF NOT EXISTS sonde_%s (name TEXT NOT NULL, at INTEGER, "
                        "id INTEGER, version INTEGER, written INTEGER, value BLOB, "
                        "UNIQUE (name, at, id));"
                        "CREATE INDEX IF NOT EXISTS written_%s ON sonde_%s (written)",
                        table, table, table);
    int result = execute((struct sqlite_store *)store, sql, err);
    free(sql);
    return result;
}

static int write_batch(struct sqlite_store *self, const struct store_batch *batch,
                       struct error *err)
{
    sqlite3_stmt *insert =
        prepare(self, err,
                "INSERT INTO sonde_%s VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (name, at, id) DO "
                "UPDATE SET version = excluded.version, written = excluded.written, "
                "value = excluded.value WHERE excluded.version >= version",
                batch->table);
    struct packed_reader rows = {batch->rows.data, batch->rows.data + batch->rows.length};
    int result = insert ? 0 : -1;
    while (result == 0 && packed_next(&rows)) {
        sqlite3_bind_text(insert, 1, rows.record.name, -1, SQLITE_STATIC);
        sqlite3_bind_int64(insert, 2, rows.record.at);
        sqlite3_bind_int64(insert, 3, rows.record.id);
        sqlite3_bind_int64(insert, 4, rows.record.version);
        sqlite3_bind_int64(insert, 5, rows.written);
        sqlite3_bind_blob64(insert, 6, rows.record.value, rows.record.length, SQLITE_STATIC);
        result = run(self, insert, NULL, NULL, err);
    }
    free(rows.name.data);
    return result;
}

static int write_all(struct store *store, struct error *err)
{
    struct sqlite_store *self = (struct sqlite_store *)store;
    int result = execute(self, "BEGIN IMMEDIATE", err);
    for (size_t i = 0; result == 0 && i < store->batches.count; i++)
        result = write_batch(self, &store->batches.items[i], err);
    if (result == 0 && execute(self, "COMMIT", err) == 0)
        return 0;
    execute(self, "ROLLBACK", NULL);
    return -1;
}

static int select_keys(struct store *store, const struct store_query *query, store_visitor *visit,
                       void *state, struct error *err)
{
    struct sqlite_store *self = (struct sqlite_store *)store;
    sqlite3_stmt *statement = prepare(self, err,
                                      "SELECT " PACKED_COLUMNS " FROM sonde_%s WHERE name = ? AND "
                                      "at BETWEEN ? AND ? ORDER BY at, id",
                                      query->table);
    int result = statement ? 0 : -1;
    for (size_t i = 0; result == 0 && i < query->name_count; i++) {
        sqlite3_bind_text(statement, 1, query->names[i], -1, SQLITE_STATIC);
        sqlite3_bind_int64(statement, 2, query->from);
        sqlite3_bind_int64(statement, 3, query->to);
        result = run(self, statement, visit, state, err);
    }
    return result;
}

static int select_written(struct store *store, const char *table, int64_t since, size_t most,
                          store_visitor *visit, void *state, struct error *err)
{
    struct sqlite_store *self = (struct sqlite_store *)store;
    sqlite3_stmt *statement = prepare(self, err,
                                      "SELECT " PACKED_COLUMNS " FROM sonde_%s WHERE written >= ? "
                                      "ORDER BY written DESC LIMIT ?",
                                      table);
    if (!statement)
        return -1;
    sqlite3_bind_int64(statement, 1, since);
    sqlite3_bind_int64(statement, 2, (int64_t)most);
    return run(self, statement, visit, state, err);
}

/* In pieces, with pauses in which other connections can write. A record may have a hundred bytes or
 * a million, so a piece is sized by the time that the last one took. Freed pages are used again. */
static int expire(struct store *store, const char *table, int64_t before, struct error *err)
{
    struct sqlite_store *self = (struct sqlite_store *)store;
    sqlite3_stmt *statement = prepare(self, err,
                                      "DELETE FROM sonde_%s WHERE rowid IN (SELECT rowid FROM "
                                      "sonde_%s WHERE written < ? LIMIT ?)",
                                      table, table);
    if (!statement)
        return -1;
    sqlite3_bind_int64(statement, 1, before);
    for (int count = FEWEST_EXPIRED;;) {
        int64_t began = nanoseconds_on(CLOCK_REALTIME);
        sqlite3_bind_int(statement, 2, count);
        if (run(self, statement, NULL, NULL, err) != 0)
            return -1;
        if (sqlite3_changes(self->db) < count)
            return 0;
        if (nanoseconds_on(CLOCK_REALTIME) - began > EXPIRY_PIECE_NS)
            count = count > FEWEST_EXPIRED ? count / 2 : count;
        else if (count < MOST_EXPIRED)
            count *= 2;
        nanosleep(&(struct timespec){0, EXPIRY_PAUSE_NS}, NULL);
    }
}

static void close_store(struct store *store)
{
    struct sqlite_store *self = (struct sqlite_store *)store;
    VEC_FOR (statement, &self->statements)
        sqlite3_finalize(*statement);
    sqlite3_close(self->db);
    free((void *)self->statements.items);
    names_clear(&self->texts);
    free(self->path);
    free(self);
}

static int connect_file(struct sqlite_store *self, struct error *err)
{
    /* Made here so that it is private; SQLite gives its other files the same mode. An existing file
     * is not opened, since closing it would drop the locks of this process's other connections. */
    int fd = open(self->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
    else if (errno != EEXIST)
        return error_system(err, errno, "cannot create %s", self->path);
    if (sqlite3_open_v2(self->path, &self->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL))
        return fail(self, err);
    sqlite3_busy_timeout(self->db, BUSY_MS);
    /* Debian's SQLite would otherwise write zeros over every frame that expires. */
    return execute(self,
                   "PRAGMA secure_delete = FAST;"
                   "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                   "PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 4096;"
                   "PRAGMA journal_size_limit = 67108864",
                   err);
}

struct store *sqlite_open(const struct store_options *options, struct error *err)
{
    static const struct store_engine engine = {create,         write_all, select_keys,
                                               select_written, expire,    close_store};
    struct sqlite_store *self = xcalloc(1, sizeof *self);
    self->store.engine = &engine;
    self->path = xformat("%s/sonde.db", options->folder);
    if (connect_file(self, err) == 0)
        return &self->store;
    close_store(&self->store);
    return NULL;
}

/* What `sonde run` needs to know from the files in a run folder, without loading the run. */
#include "cli/run/node_files.h"

#include "base/memory.h"
#include "record/rows.h"
#include "record/run_folder.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

enum {
    OPENING_FRAMES = 4, /* a launch's facts are flushed as soon as they are sent */
    POLL_MS = 5,
    IDLE_MS = 500,
};

/* Passes over damage. False when there is nothing more for now. */
static bool next_frame(struct run_file *file, struct frame *frame)
{
    enum run_file_result result = RUN_FILE_DAMAGED;
    while (result == RUN_FILE_DAMAGED)
        result = run_file_next(file, frame, NULL);
    return result == RUN_FILE_FRAME;
}

static bool next_table(struct frame *frame, const struct table_kind *kind,
                       struct table_cursor *cursor)
{
    struct table table;
    while (table_split(&frame->at, frame->end, &table, NULL) > 0) {
        if (table_is(&table, kind)) {
            table_open(cursor, &table, kind);
            return true;
        }
    }
    return false;
}

char *node_files_own_path(const char *folder)
{
    struct utsname system = {0};
    uname(&system);
    return run_folder_path(folder, system.nodename);
}

static char *frame_fact(struct frame *frame, const char *key)
{
    struct table_cursor cursor;
    while (next_table(frame, &fact_table, &cursor))
        for (const struct fact_row *row; (row = table_next(&cursor));)
            if (strcmp(row->key, key) == 0)
                return xstrdup(row->value);
    return NULL;
}

char *node_files_fact(const char *folder, const char *key)
{
    struct names paths = {0};
    run_folder_list(folder, &paths, NULL);
    char *value = NULL;
    for (size_t i = 0; i < paths.texts.count && !value; i++) {
        struct run_file *file = run_file_open(paths.texts.items[i], NULL);
        struct frame frame;
        for (int seen = 0; file && !value && seen < OPENING_FRAMES && next_frame(file, &frame);
             seen++)
            value = frame_fact(&frame, key);
        run_file_close(file);
    }
    names_clear(&paths);
    return value;
}

static bool frame_has_rank(struct frame *frame, const struct launch *launch)
{
    struct table_cursor cursor;
    while (next_table(frame, &process_table, &cursor))
        for (const struct process_row *row; (row = table_next(&cursor));)
            if (row->world == launch->world && row->rank == launch->rank)
                return true;
    return false;
}

bool node_files_have_rank(const char *folder, const struct launch *launch)
{
    char *path = node_files_own_path(folder);
    struct run_file *file = run_file_open(path, NULL);
    free(path);
    bool found = false;
    struct frame frame;
    while (file && !found && next_frame(file, &frame))
        found = frame_has_rank(&frame, launch);
    run_file_close(file);
    return found;
}

/* How far a node's latest stream has come. */
struct progress {
    uint64_t stream;
    struct names seen; /* the ids of processes */
    struct names done; /* those of them that have exited */
    bool ended;
};

static void forget_progress(struct progress *progress)
{
    names_clear(&progress->seen);
    names_clear(&progress->done);
}

static void note_processes(struct progress *progress, struct frame frame)
{
    struct table_cursor cursor;
    while (next_table(&frame, &process_table, &cursor)) {
        for (const struct process_row *row; (row = table_next(&cursor));) {
            char id[sizeof("4294967295")];
            snprintf(id, sizeof(id), "%" PRIu32, row->process);
            names_add(&progress->seen, id);
            if (row->exited || row->ended)
                names_add(&progress->done, id);
        }
    }
}

/* Reads on from where the last call stopped. */
static void follow(struct run_file *file, struct progress *progress)
{
    struct frame frame;
    struct table_cursor cursor;
    while (next_frame(file, &frame)) {
        if (frame.header.stream != progress->stream)
            forget_progress(progress);
        progress->stream = frame.header.stream;
        note_processes(progress, frame);
        progress->ended = next_table(&frame, &end_table, &cursor);
    }
}

/* A scheduler may kill an agent right after its last rank, so that no end row ever comes. Nothing
 * is missing then, and the wait is short. */
static bool await_end(const char *path, int timeout_ms, int *waited_ms)
{
    struct run_file *file = run_file_open(path, NULL);
    if (!file)
        return true; /* waiting would not help, and the report names the cause */
    struct progress progress = {0};
    bool idle = false;
    for (;; *waited_ms += POLL_MS) {
        follow(file, &progress);
        size_t seen = progress.seen.texts.count;
        idle = seen > 0 && progress.done.texts.count == seen;
        if (progress.ended || *waited_ms >= timeout_ms || (idle && *waited_ms >= IDLE_MS))
            break;
        poll(NULL, 0, POLL_MS);
    }
    bool finished = progress.ended || idle;
    forget_progress(&progress);
    run_file_close(file);
    return finished;
}

size_t node_files_await(const char *folder, bool with_own, int timeout_ms)
{
    char *own = node_files_own_path(folder);
    struct names awaited = {0};
    if (!with_own)
        names_add(&awaited, own);
    size_t unfinished = 0;
    int waited_ms = 0;

    /* A slow node's file may appear during the wait for another. */
    for (size_t known = SIZE_MAX; known != awaited.texts.count;) {
        known = awaited.texts.count;
        struct names paths = {0};
        run_folder_list(folder, &paths, NULL);
        VEC_FOR (path, &paths.texts) {
            if (names_find(&awaited, *path) == INDEX_NONE) {
                names_add(&awaited, *path);
                unfinished += !await_end(*path, timeout_ms, &waited_ms);
            }
        }
        names_clear(&paths);
    }
    names_clear(&awaited);
    free(own);
    return unfinished;
}

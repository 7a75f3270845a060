/* Polls a run folder's files, since shared file systems send no notice of a change. */
#include "report/connector/follow.h"

#include "base/memory.h"
#include "base/nanoseconds.h"
#include "record/ageing.h"
#include "record/rows.h"
#include "record/run_folder.h"
#include "record/ticks.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#define POLL_NS (SECOND / 10)

enum {
    START_SECONDS = 10, /* for a first frame */
    PREVIEW_FRAMES = 4,
    LINGER_POLLS = 5, /* after the last end, for one more node's first frame */
};

struct writer {
    bool ended;
    int64_t interval_ns, heard; /* on this machine's monotonic clock */
};

struct tail {
    const struct follower *follower;
    struct names paths;
    VEC(struct run_file *) files; /* by path */
    struct index writer_index;
    VEC(struct writer) writers;
};

static int64_t now(void)
{
    return (int64_t)ticks_monotonic();
}

static void note_frame(struct tail *tail, const struct frame *frame)
{
    uint32_t at = index_add(&tail->writer_index, 0, frame->header.stream, NULL);
    VEC_EXTEND(&tail->writers, at + 1);
    struct writer *writer = &tail->writers.items[at];
    writer->heard = now();
    struct table table;
    struct table_cursor cursor;
    for (const uint8_t *next = frame->at; table_split(&next, frame->end, &table, NULL) > 0;) {
        writer->ended |= table_is(&table, &end_table);
        if (!table_is(&table, &node_table))
            continue;
        table_open(&cursor, &table, &node_table);
        for (const struct node_row *row; (row = table_next(&cursor));)
            writer->interval_ns = (int64_t)(row->interval_ns & INT64_MAX / 8);
    }
}

static void read_file(struct tail *tail, struct run_file *file, bool last)
{
    const struct follower *follower = tail->follower;
    struct frame frame;
    struct error problem;
    for (enum run_file_result got; (got = run_file_next(file, &frame, &problem)) != RUN_FILE_END;) {
        if (got == RUN_FILE_FRAME) {
            note_frame(tail, &frame);
            follower->frame(follower->state, &frame);
        } else if (got == RUN_FILE_DAMAGED || last) {
            follower->problem(follower->state, problem.text);
        }
        if (got == RUN_FILE_TORN)
            return;
    }
}

static void preview_file(const struct follower *follower, const char *path)
{
    struct error ignored; /* reading the file in earnest will report it */
    struct run_file *file = run_file_open(path, &ignored);
    struct frame frame;
    for (int i = 0;
         file && i < PREVIEW_FRAMES && run_file_next(file, &frame, &ignored) == RUN_FILE_FRAME; i++)
        follower->preview(follower->state, &frame);
    run_file_close(file);
}

static int read_round(struct tail *tail, const char *folder, bool last, struct error *err)
{
    struct stat status;
    if (stat(folder, &status) == 0 && S_ISREG(status.st_mode))
        names_add(&tail->paths, folder);
    else if (run_folder_list(folder, &tail->paths, err) != 0)
        return -1;
    for (size_t i = tail->files.count; i < tail->paths.texts.count; i++)
        preview_file(tail->follower, tail->paths.texts.items[i]);
    VEC_EXTEND(&tail->files, tail->paths.texts.count);
    for (size_t i = 0; i < tail->files.count; i++) {
        struct run_file **file = &tail->files.items[i];
        if (!*file && !(*file = run_file_open(tail->paths.texts.items[i], err)))
            return -1;
        read_file(tail, *file, last);
    }
    return 0;
}

static bool anybody_writes(const struct tail *tail)
{
    VEC_FOR (writer, &tail->writers)
        if (!writer->ended && now() - writer->heard < recording_patience(writer->interval_ns))
            return true;
    return false;
}

static int follow(struct tail *tail, const char *folder, struct error *err)
{
    int64_t began = now();
    for (int quiet = 0; quiet <= LINGER_POLLS; nanosleep(&(struct timespec){0, POLL_NS}, NULL)) {
        int64_t waited = (now() - began) / SECOND;
        if (read_round(tail, folder, quiet == LINGER_POLLS, err) != 0 &&
            (tail->files.count || waited >= START_SECONDS))
            return -1;
        if (!tail->writers.count && waited >= START_SECONDS)
            return error_set(err, "%s holds no run: nothing was written to it in %d s", folder,
                             START_SECONDS);
        if (!tail->follower->caught_up(tail->follower->state))
            break;
        quiet = tail->writers.count && !anybody_writes(tail) ? quiet + 1 : 0;
    }
    err->text[0] = '\0';
    return 0;
}

int follow_run(const char *folder, const struct follower *follower, struct error *err)
{
    /* Every node's file stays open. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    struct tail tail = {follower};
    int result = follow(&tail, folder, err);
    for (size_t i = 0; i < tail.files.count; i++)
        run_file_close(tail.files.items[i]);
    free(tail.files.items);
    free(tail.writers.items);
    names_clear(&tail.paths);
    index_clear(&tail.writer_index);
    return result;
}

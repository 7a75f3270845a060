/* A service's shelf: numbered files of frames, which outlast a restart.
 *
 * In a file, each parcel follows a frame of stream 0 that holds its label as a fact. A file is
 * removed once all of it has arrived; sending some of it twice does no harm. */
#include "base/memory.h"
#include "client/label.h"
#include "client/shelf.h"
#include "record/rows.h"
#include "record/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LABEL_STREAM = 0
};

struct spool_file {
    char *path;
    uint64_t bytes;
};

struct spool {
    struct shelf shelf;
    char *folder;
    int lock; /* the folder */
    uint64_t bytes, most_bytes, next_number;
    VEC(struct spool_file) files; /* oldest first */
    bool first_taken;
    int last; /* the last file while more may be appended, or -1 */
    struct frame_writer *labels;
};

static void close_last(struct spool *spool)
{
    if (spool->last >= 0)
        close(spool->last);
    spool->last = -1;
}

static int start_file(struct spool *spool, struct error *err)
{
    close_last(spool);
    char *path = xformat("%s/%" PRIu64 RUN_FILE_SUFFIX, spool->folder, spool->next_number++);
    spool->last = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (spool->last < 0) {
        error_system(err, errno, "cannot write in %s", spool->folder);
        free(path);
        return -1;
    }
    VEC_PUSH(&spool->files, (struct spool_file){path});
    return 0;
}

/* After a failure the next attempt writes over the torn part, and a reader skips what is left. */
static int append(struct spool *spool, const struct buffer *bytes, struct error *err)
{
    if (spool->bytes + bytes->length > spool->most_bytes)
        return error_set(err, "%s has reached --spool-bytes", spool->folder);
    if ((spool->last < 0 || spool->files.items[spool->files.count - 1].bytes >= PARCEL_BYTES) &&
        start_file(spool, err) != 0)
        return -1;
    struct spool_file *file = &spool->files.items[spool->files.count - 1];
    ssize_t written = pwrite(spool->last, bytes->data, bytes->length, (off_t)file->bytes);
    if (written != (ssize_t)bytes->length)
        return error_system(err, written < 0 ? errno : ENOSPC, "cannot write %s", file->path);
    file->bytes += bytes->length;
    spool->bytes += bytes->length;
    return 0;
}

static bool put(struct shelf *shelf, const struct parcel *parcel, struct error *err)
{
    struct spool *spool = (struct spool *)shelf;
    struct buffer bytes = {0};
    frame_writer_add(spool->labels, &fact_table, &(struct fact_row){0, LABEL_FACT, parcel->label});
    int result = frame_writer_finish(spool->labels, 0, &bytes, err);
    buffer_append(&bytes, parcel->frames.data, parcel->frames.length);
    if (result == 0)
        result = append(spool, &bytes, err);
    free(bytes.data);
    return result == 0;
}

static char *label_in(struct frame *frame)
{
    struct table table;
    struct table_cursor cursor;
    if (table_split(&frame->at, frame->end, &table, NULL) <= 0 || !table_is(&table, &fact_table))
        return NULL;
    table_open(&cursor, &table, &fact_table);
    const struct fact_row *row = table_next(&cursor);
    return row ? xstrdup(row->value) : NULL;
}

static void load(const char *path, parcel_list *parcels)
{
    struct run_file *file = run_file_open(path, NULL);
    char *label = NULL;
    struct frame frame;
    for (enum run_file_result result = RUN_FILE_DAMAGED; file && result < RUN_FILE_TORN;) {
        result = run_file_next(file, &frame, NULL);
        /* Damage may have taken a label with it, and frames must not go to another job. */
        if (result != RUN_FILE_FRAME || frame.header.stream == LABEL_STREAM) {
            free(label);
            label = result == RUN_FILE_FRAME ? label_in(&frame) : NULL;
        } else if (label) {
            size_t length;
            const uint8_t *stored = run_file_stored(file, &length);
            parcel_list_add(parcels, label, stored, length);
        }
    }
    run_file_close(file);
}

static void remove_first(struct spool *spool)
{
    struct spool_file *first = spool->files.items;
    unlink(first->path);
    free(first->path);
    spool->bytes -= first->bytes;
    memmove(first, first + 1, --spool->files.count * sizeof *first);
}

static void take(struct shelf *shelf, const struct parcel *waiting, parcel_list *parcels)
{
    (void)waiting;
    struct spool *spool = (struct spool *)shelf;
    while (!parcels->count && spool->files.count) {
        if (spool->files.count == 1)
            close_last(spool);
        if (spool->first_taken)
            remove_first(spool);
        else
            load(spool->files.items[0].path, parcels);
        spool->first_taken = !spool->first_taken;
    }
}

static void destroy(struct shelf *shelf, bool complete)
{
    (void)complete;
    struct spool *spool = (struct spool *)shelf;
    close_last(spool);
    if (spool->lock >= 0)
        close(spool->lock);
    VEC_FOR (file, &spool->files)
        free(file->path);
    free(spool->files.items);
    frame_writer_destroy(spool->labels);
    free(spool->folder);
    free(spool);
}

/* What is in the spool goes out with the agent's credential, under any user's name. */
static int make_private(const char *folder, struct error *err)
{
    struct stat status;
    if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || lstat(folder, &status) != 0)
        return error_system(err, errno, "cannot create %s", folder);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        status.st_mode & (S_IWGRP | S_IWOTH))
        return error_set(err, "%s is not a folder that this user alone can write in", folder);
    return 0;
}

static int open_folder(struct spool *spool, struct error *err)
{
    spool->lock = open(spool->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (spool->lock < 0)
        return error_system(err, errno, "cannot open %s", spool->folder);
    if (flock(spool->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(err, "another agent is using %s", spool->folder);
    struct names paths = {0};
    int result = run_folder_list(spool->folder, &paths, err);
    VEC_FOR (path, &paths.texts) {
        struct stat status;
        if (stat(*path, &status) != 0)
            continue;
        VEC_PUSH(&spool->files, (struct spool_file){xstrdup(*path), (uint64_t)status.st_size});
        spool->bytes += (uint64_t)status.st_size;
        uint64_t number = strtoull(basename(*path), NULL, 10);
        if (number >= spool->next_number)
            spool->next_number = number + 1;
    }
    names_clear(&paths);
    return result;
}

struct shelf *shelf_of_spool(const char *folder, const char *host, uint64_t most_bytes,
                             struct error *err)
{
    struct spool *spool = xcalloc(1, sizeof *spool);
    *spool = (struct spool){.shelf = {.put = put, .take = take, .destroy = destroy},
                            .folder = run_folder_path(folder, host),
                            .lock = -1,
                            .last = -1,
                            .most_bytes = most_bytes,
                            .labels = frame_writer_create(LABEL_STREAM)};
    spool->folder[strlen(spool->folder) - strlen(RUN_FILE_SUFFIX)] = '\0';
    if (make_private(folder, err) == 0 && make_private(spool->folder, err) == 0 &&
        open_folder(spool, err) == 0)
        return &spool->shelf;
    destroy(&spool->shelf, false);
    return NULL;
}

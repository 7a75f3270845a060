/* A run folder as a source of frames: its node files, one after another. */
#include "base/memory.h"
#include "base/side_thread.h"
#include "profile/read_ahead.h"
#include "record/run_folder.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MOST_THREADS = 4, /* more would only wait for those that add up the rows */
    MOST_FILES_SIZED = 16,
};

struct folder_source {
    struct frame_source source;
    char *path;
    struct names files;
    struct read_ahead *reader;
};

static void folder_rewind(struct frame_source *source)
{
    struct folder_source *folder = (struct folder_source *)source;
    read_ahead_stop(folder->reader);
    folder->reader = NULL;
}

static int threads_for(const struct folder_source *folder)
{
    if (!source_wants_threads(&folder->source))
        return 0;
    int cpus = side_thread_cpus();
    return cpus < MOST_THREADS ? cpus : MOST_THREADS;
}

static enum source_result folder_next(struct frame_source *source, struct frame *frame,
                                      struct error *problem)
{
    struct folder_source *folder = (struct folder_source *)source;
    if (!folder->reader)
        folder->reader = read_ahead_start(&folder->files, threads_for(folder));
    return read_ahead_next(folder->reader, frame, problem);
}

static void folder_destroy(struct frame_source *source)
{
    struct folder_source *folder = (struct folder_source *)source;
    read_ahead_stop(folder->reader);
    names_clear(&folder->files);
    free(folder->path);
    free(folder);
}

/* From a few of the files, since a parallel file system is slow to tell a size. */
static uint64_t estimate_bytes(const struct names *files)
{
    size_t count = files->texts.count, sized = count < MOST_FILES_SIZED ? count : MOST_FILES_SIZED;
    double bytes = 0;
    for (size_t i = 0; i < sized; i++) {
        struct stat status;
        if (stat(files->texts.items[i * count / sized], &status) == 0)
            bytes += (double)status.st_size * (double)count / (double)sized;
    }
    return bytes < 0x1p63 ? (uint64_t)bytes : 0;
}

static int list_files(const char *path, struct names *files, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_system(err, errno, "cannot read the run %s", path);
    if (S_ISREG(status.st_mode))
        names_add(files, path);
    else if (run_folder_list(path, files, err) != 0)
        return -1;
    if (!files->texts.count)
        return error_set(err, "%s holds no run: it has no %s file", path, RUN_FILE_SUFFIX);
    return 0;
}

struct frame_source *frame_source_folder(const char *path, struct error *err)
{
    struct folder_source *folder = xcalloc(1, sizeof *folder);
    folder->path = xstrdup(path);
    folder->source =
        (struct frame_source){folder->path, folder_rewind, folder_next, folder_destroy};
    if (list_files(path, &folder->files, err) != 0) {
        folder_destroy(&folder->source);
        return NULL;
    }
    folder->source.bytes = estimate_bytes(&folder->files);
    return &folder->source;
}

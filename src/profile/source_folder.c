/* A run folder as a source of frames: its node files, one after another. */
#include "base/memory.h"
#include "profile/source.h"
#include "record/run_folder.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

struct folder_source {
    struct frame_source source;
    char *path;
    struct names files;
    size_t next_file;
    struct run_file *file;
};

static void close_file(struct folder_source *folder)
{
    run_file_close(folder->file);
    folder->file = NULL;
}

static void folder_rewind(struct frame_source *source)
{
    struct folder_source *folder = (struct folder_source *)source;
    close_file(folder);
    folder->next_file = 0;
}

static enum source_result folder_next(struct frame_source *source, struct frame *frame,
                                      struct error *problem)
{
    struct folder_source *folder = (struct folder_source *)source;
    while (folder->file || folder->next_file < folder->files.texts.count) {
        if (!folder->file)
            folder->file = run_file_open(folder->files.texts.items[folder->next_file++], problem);
        if (!folder->file)
            return SOURCE_DAMAGED;
        enum run_file_result result = run_file_next(folder->file, frame, problem);
        if (result == RUN_FILE_FRAME)
            return SOURCE_FRAME;
        if (result == RUN_FILE_DAMAGED)
            return SOURCE_DAMAGED;
        close_file(folder);
        if (result == RUN_FILE_TORN)
            return SOURCE_TORN;
    }
    return SOURCE_END;
}

static void folder_destroy(struct frame_source *source)
{
    struct folder_source *folder = (struct folder_source *)source;
    close_file(folder);
    names_clear(&folder->files);
    free(folder->path);
    free(folder);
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
    return &folder->source;
}

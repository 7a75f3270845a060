/* Writing a result beside its destination, then renaming it into place. */
#include "base/output_file.h"

#include "base/memory.h"
#include "base/run_suffix.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAME_ATTEMPTS = 100,
    MOST_UNFINISHED = 16,
};

struct output_file {
    FILE *stream;
    char *name;      /* for messages */
    char *target;    /* with links resolved */
    char *temporary; /* NULL when writing directly */
};

/* The temporary files, where a signal's handler can find them. */
static _Atomic(const char *) unfinished[MOST_UNFINISHED];

static void replace_unfinished(const char *before, const char *after)
{
    for (size_t i = 0; i < MOST_UNFINISHED; i++)
        if (atomic_compare_exchange_strong(&unfinished[i], &(const char *){before}, after))
            return;
}

static void forget_temporary(struct output_file *file)
{
    replace_unfinished(file->temporary, NULL);
    free(file->temporary);
    file->temporary = NULL;
}

void output_file_remove_unfinished(void)
{
    for (size_t i = 0; i < MOST_UNFINISHED; i++) {
        const char *path = unfinished[i];
        if (path)
            unlink(path);
    }
}

static FILE *open_temporary(struct output_file *file)
{
    const char *slash = strrchr(file->target, '/');
    int folder_length = slash ? (int)(slash + 1 - file->target) : 0;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        file->temporary =
            xformat("%.*s.sonde-%d-%d.tmp", folder_length, file->target, getpid(), attempt);
        replace_unfinished(NULL, file->temporary);
        FILE *stream = fopen(file->temporary, "wxe");
        if (stream)
            return stream;
        int cause = errno;
        forget_temporary(file);
        errno = cause;
        if (cause != EEXIST)
            break;
    }
    return NULL;
}

/* Renaming over what /dev/stdout leads to would cut it off from the shell that opened it. */
static bool names_descriptor(const char *path)
{
    return strncmp(path, "/dev/std", strlen("/dev/std")) == 0 ||
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
           strncmp(path, "/proc/", strlen("/proc/")) == 0;
}

/* NULL with errno on failure. */
static FILE *open_path(struct output_file *file, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0) {
        if (errno != ENOENT || !*path)
            return NULL;
        if (lstat(path, &status) == 0) /* a link to a file that is yet to be made */
            return fopen(path, "we");
        file->target = xstrdup(path);
        return open_temporary(file);
    }
    if (!S_ISREG(status.st_mode) || names_descriptor(path))
        return fopen(path, "ae");
    file->target = realpath(path, NULL);
    if (!file->target || access(path, W_OK) < 0)
        return NULL;
    FILE *stream = open_temporary(file);
    if (stream)
        fchmod(fileno(stream), status.st_mode & ACCESSPERMS);
    return stream;
}

static bool names_recording(const char *path)
{
    char *target = realpath(path, NULL);
    const char *suffix = strrchr(target ? target : path, '.');
    bool recording = suffix && strcmp(suffix, RUN_FILE_SUFFIX) == 0;
    free(target);
    return recording;
}

struct output_file *output_file_open(const char *path, struct error *err)
{
    bool standard = !path || strcmp(path, "-") == 0;
    if (!standard && names_recording(path)) {
        error_set(err, "will not write to %s: " RUN_FILE_SUFFIX " files hold recordings", path);
        return NULL;
    }
    struct output_file *file = xcalloc(1, sizeof *file);
    file->name = xstrdup(standard ? "standard output" : path);
    file->stream = standard ? stdout : open_path(file, path);
    if (file->stream)
        return file;
    error_system(err, errno, "cannot write to %s", file->name);
    output_file_discard(file);
    return NULL;
}

FILE *output_file_stream(const struct output_file *file)
{
    return file->stream;
}

/* Returns 0 or an errno. */
static int put_in_place(struct output_file *file)
{
    int earlier = errno ? errno : EIO;
    if (fflush(file->stream) != 0)
        return errno;
    if (ferror(file->stream))
        return earlier;
    if (file->stream == stdout)
        return 0;
    FILE *stream = file->stream;
    file->stream = NULL;
    if (fclose(stream) != 0 || (file->temporary && rename(file->temporary, file->target) < 0))
        return errno;
    forget_temporary(file);
    return 0;
}

int output_file_commit(struct output_file *file, struct error *err)
{
    int cause = put_in_place(file);
    if (cause)
        error_system(err, cause, "cannot write to %s", file->name);
    output_file_discard(file);
    return cause ? -1 : 0;
}

void output_file_discard(struct output_file *file)
{
    if (!file)
        return;
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    forget_temporary(file);
    free(file->target);
    free(file->name);
    free(file);
}

/* Tells a trace's format, and keeps its jobs, files and events. */
#include "base/hash.h"
#include "base/memory.h"
#include "profile/import/trace.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    PEEK_BYTES = 1 << 18
};

struct import *import_create(import_complaint *complain, void *state)
{
    struct import *import = xcalloc(1, sizeof *import);
    import->complain = complain;
    import->state = state;
    return import;
}

void import_destroy(struct import *import)
{
    if (!import)
        return;
    names_clear(&import->texts);
    index_clear(&import->job_index);
    index_clear(&import->file_index);
    index_clear(&import->inputs);
    free(import->jobs.items);
    free(import->files.items);
    free(import->events.items);
    free(import->shapes.items);
    free(import);
}

struct import_counts import_counts(const struct import *import)
{
    return (struct import_counts){import->events.count, import->jobs.count, import->bad_lines};
}

uint32_t import_job(struct import *import, const char *id, uint64_t copy)
{
    id = import_keep(import, id);
    uint32_t at = index_add(&import->job_index, (uintptr_t)id, copy, NULL);
    if (at >= import->jobs.count)
        VEC_PUSH(&import->jobs, (struct trace_job){id, "", ""});
    return at;
}

uint32_t import_file(struct import *import, unsigned module, const char *path, const char *dataset)
{
    path = import_keep(import, path);
    dataset = import_keep(import, dataset);
    uint32_t at = index_add(&import->file_index, (uintptr_t)path,
                            hash_combine((uintptr_t)dataset, module), NULL);
    if (at >= import->files.count)
        VEC_PUSH(&import->files, (struct trace_file){path, dataset, "", "", module, -1, -1});
    return at;
}

void import_add(struct import *import, struct trace_event event)
{
    event.order = (uint32_t)import->events.count;
    VEC_PUSH(&import->events, event);
    progress_update(&import->progress, import->events.count);
}

void import_reject(struct import *import, const struct error *problem)
{
    import->bad_lines++;
    import->complain(import->state, problem->text);
}

typedef int trace_reader(struct import *import, struct line_reader *lines, struct error *err);

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static trace_reader *reader_for_line(const char *line)
{
    if (starts_with(line, "# darshan log version") || starts_with(line, "# DXT") ||
        starts_with(line, "X_POSIX") || starts_with(line, "X_MPIIO"))
        return import_read_dxt;
    if (line[strspn(line, "[ ")] == '{' || strstr(line, "JSON Message: {"))
        return import_read_json;
    bool is_header =
        strcasestr(line, "rank") && strcasestr(line, "dur") && strcasestr(line, "timestamp");
    return is_header && !strstr(line, "\":") ? import_read_csv : NULL;
}

/* A path may hold anything, so the first line that tells decides. */
static trace_reader *reader_for(const char *text, size_t length)
{
    char *start = xstrndup(text, length), *rest = start;
    trace_reader *read = NULL;
    for (char *line; !read && (line = strsep(&rest, "\r\n"));)
        read = reader_for_line(line_trim(line));
    free(start);
    return read;
}

static int read_lines(struct import *import, struct line_reader *lines, struct error *err)
{
    size_t length;
    const char *text = line_reader_peek(lines, PEEK_BYTES, &length, err);
    if (!text)
        return -1;
    const char *name = line_reader_name(lines);
    trace_reader *read = reader_for(text, length);
    if (!length)
        return error_set(err, "%s is empty", name);
    if (!read)
        return error_set(err,
                         "%s:1: this is neither connector JSON, LDMS CSV nor the text of "
                         "darshan-dxt-parser",
                         name);
    return read(import, lines, err);
}

int import_read(struct import *import, const char *path, struct error *err)
{
    struct stat status;
    bool is_new = true;
    if (strcmp(path, "-") != 0 && stat(path, &status) == 0)
        index_add(&import->inputs, status.st_dev, status.st_ino, &is_new);
    if (!is_new)
        return error_set(err, "%s is given twice, which would count its bytes twice", path);
    struct line_reader *lines = line_reader_open(path, err);
    import->progress = progress_begin("Records read", 0);
    int result = lines ? read_lines(import, lines, err) : -1;
    progress_end(&import->progress);
    line_reader_close(lines);
    const char *suffix = strrchr(path, '.');
    if (result != 0 && suffix && strcmp(suffix, ".darshan") == 0)
        error_prefix(err, "a Darshan log must go through darshan-dxt-parser first");
    return result;
}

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
}

void import_reject(struct import *import, const struct error *problem)
{
    import->bad_lines++;
    import->complain(import->state, problem->text);
}

typedef int trace_reader(struct import *import, struct line_reader *lines, struct error *err);

/* A path may hold anything, so the mark that comes first decides. */
static trace_reader *reader_for(const char *text, size_t length)
{
    static const struct {
        const char *mark;
        trace_reader *read;
    } marks[] = {
        {"# darshan log version", import_read_dxt},
        {"# DXT", import_read_dxt},
        {"X_POSIX", import_read_dxt},
        {"X_MPIIO", import_read_dxt},
        {"\":", import_read_json},
        {"\" :", import_read_json},
    };
    char *start = xstrndup(text, length);
    const char *first = strcasestr(start, "module");
    trace_reader *read = first ? import_read_csv : NULL;
    if (first && strstr(start, "\"module\"") + 1 == first &&
        first[strlen("module\"") + strspn(first + strlen("module\""), " ")] == ':')
        read = import_read_json;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *found = strstr(start, marks[i].mark);
        bool is_dxt_banner = found && marks[i].read == import_read_dxt && read == import_read_csv &&
                             !strcasestr(start, "ProducerName");
        if (found && (!first || found < first || is_dxt_banner)) {
            first = found;
            read = marks[i].read;
        }
    }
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
    int result = lines ? read_lines(import, lines, err) : -1;
    line_reader_close(lines);
    const char *suffix = strrchr(path, '.');
    if (result != 0 && suffix && strcmp(suffix, ".darshan") == 0)
        error_prefix(err, "a Darshan log must go through darshan-dxt-parser first");
    return result;
}

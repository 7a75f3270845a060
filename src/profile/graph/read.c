/* Tells the format of a matrix operand, and reads it. */
#include "base/memory.h"
#include "profile/graph/readers.h"
#include "record/run_folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    TELLING_BYTES = 4096
};

static bool is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int read_file(const char *path, bool one_of_many, struct graph_builder *builder,
                     struct error *err)
{
    struct line_reader *lines = line_reader_open(path, err);
    size_t length;
    const char *start = lines ? line_reader_peek(lines, TELLING_BYTES, &length, err) : NULL;
    int status;
    if (start && length > TELLING_BYTES)
        length = TELLING_BYTES;
    if (!start)
        status = -1;
    else if (graph_is_monitoring(start, length))
        status = graph_read_monitoring(lines, builder, err);
    else if (one_of_many)
        status = error_set(err, "%s: only Open MPI's monitoring files can be read together", path);
    else if (graph_is_market(start, length))
        status = graph_read_market(lines, builder, err);
    else
        status = graph_read_table(lines, builder, err);
    line_reader_close(lines);
    return status;
}

/* The length of PREFIX in PREFIX.RANK.prof, with its dot; 0 for any other name. */
static size_t monitoring_prefix(const char *name)
{
    const char *suffix = strrchr(name, '.');
    if (!suffix || strcmp(suffix, ".prof") != 0)
        return 0;
    const char *rank = suffix;
    while (rank > name && rank[-1] >= '0' && rank[-1] <= '9')
        rank--;
    return rank < suffix && rank > name && rank[-1] == '.' ? (size_t)(rank - name) : 0;
}

static int is_monitoring_entry(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && monitoring_prefix(entry->d_name) > 0;
}

static int read_folder(const char *folder, struct graph_builder *builder, struct error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_monitoring_entry, versionsort);
    if (count < 0)
        return error_system(err, errno, "cannot read %s", folder);
    int status =
        count ? 0 : error_set(err, "%s holds no monitoring files (NAME.RANK.prof)", folder);
    for (int i = 0; i < count && status == 0; i++) {
        const char *name = entries[i]->d_name, *first = entries[0]->d_name;
        size_t prefix = monitoring_prefix(name);
        char *path = xformat("%s/%s", folder, name);
        if (prefix != monitoring_prefix(first) || strncmp(name, first, prefix) != 0)
            status =
                error_set(err, "%s holds several jobs' files, such as %s and %s: name one job's",
                          folder, first, name);
        else
            status = read_file(path, true, builder, err);
        free(path);
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free((void *)entries);
    return status;
}

struct comm_graph *comm_graph_read(const char *const *paths, size_t count, struct error *err)
{
    struct progress progress = progress_begin("Pairs read", 0);
    struct graph_builder builder = {.progress = &progress};
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++)
        status = count == 1 && is_folder(paths[i]) ? read_folder(paths[i], &builder, err)
                                                   : read_file(paths[i], count > 1, &builder, err);
    struct comm_graph *graph = status == 0 ? graph_builder_finish(&builder) : NULL;
    graph_builder_clear(&builder);
    progress_end(&progress);
    return graph;
}

/* A folder with neither kind of file counts as a run, whose loader says what it lacks. */
bool comm_graph_is_run(const char *path)
{
    DIR *folder = is_folder(path) ? opendir(path) : NULL;
    if (!folder)
        return false;
    bool recorded = false, monitored = false;
    for (const struct dirent *entry; !recorded && (entry = readdir(folder));) {
        const char *suffix = strrchr(entry->d_name, '.');
        recorded = suffix && strcmp(suffix, RUN_FILE_SUFFIX) == 0;
        monitored |= is_monitoring_entry(entry);
    }
    closedir(folder);
    return recorded || !monitored;
}

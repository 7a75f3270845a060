/* Writes imported events as the frames that an agent would have written. */
#include "base/hash.h"
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "profile/import/trace.h"
#include "record/live.h"
#include "record/rows.h"
#include "record/rows_io.h"
#include "record/run_folder.h"
#include "version.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_INTERVALS = 2000,
    MOST_PENDING_BYTES = 8 << 20,
};

struct folder_writer {
    struct import *import;
    const char *folder;
    bool (*stopped)(void);
    struct names paths; /* of the files that it has made */
    struct index ranks; /* by job and rank: those that have an event */
};

/* One job's events on one host. */
struct stream_writer {
    struct folder_writer *folder;
    const struct trace_job *job;
    uint32_t job_number;
    const char *host;
    FILE *file;
    struct frame_writer *frames;
    struct buffer bytes;
    struct index processes, files; /* by rank, and by the import's own file */
    struct index total_index;
    VEC(struct io_total_row) totals;
};

int import_check_folder(const char *folder, struct error *err)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT ? 0 : error_system(err, errno, "cannot write the run %s", folder);
    bool is_empty = true;
    for (const struct dirent *entry; is_empty && (entry = readdir(listing));)
        is_empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    closedir(listing);
    return is_empty ? 0 : error_set(err, "%s exists and is not empty: choose another -o", folder);
}

static void add_fact(struct stream_writer *stream, const char *key, const char *value)
{
    if (value[0])
        frame_writer_add(stream->frames, &fact_table, &(struct fact_row){0, key, value});
}

static void add_gap(struct stream_writer *stream, bool applies, const char *what, char *why)
{
    if (applies)
        frame_writer_add(stream->frames, &gap_table, &(struct gap_row){0, what, why});
    free(why);
}

static int64_t interval_of(const struct trace_job *job)
{
    return SECOND * (1 + (job->ended - job->started) / SECOND / MOST_INTERVALS);
}

static void describe_job(struct stream_writer *stream)
{
    const struct trace_job *job = stream->job;
    size_t bad_lines = stream->folder->import->bad_lines;
    frame_writer_add(stream->frames, &node_table,
                     &(struct node_row){stream->host, "", "", SONDE_VERSION, job->started,
                                        (uint64_t)interval_of(job), -1, -1});
    add_fact(stream, "command", job->exe);
    add_fact(stream, "uid", job->uid);
    add_fact(stream, "job_id", job->id);
    add_fact(stream, "imported", job->is_dxt ? "dxt" : "connector");
    add_gap(stream, true, "health", xstrdup("an imported trace holds I/O alone"));
    add_gap(stream, true, "mpi", xstrdup("an imported trace holds I/O alone"));
    add_gap(stream, true, "io calls",
            xformat("the trace lacks %sseeks, stats and syncs, and which calls were collective",
                    job->is_dxt ? "opens, closes, " : ""));
    add_gap(stream, job->lacks_date, "start time", xstrdup("the trace has no start_time"));
    add_gap(stream, job->is_cut, "io events", xstrdup("Darshan marked the trace as incomplete"));
    add_gap(stream, bad_lines, "io events", xformat("bad lines were passed over: %zu", bad_lines));
    add_gap(stream, job->unnamed, "file names",
            xformat("no open names the file of %zu events", job->unnamed));
    add_gap(stream, job->guessed, "file names",
            xformat("%zu events have a record_id that several open files share, and went to the "
                    "last one opened",
                    job->guessed));
}

static void add_process(struct stream_writer *stream, int32_t rank)
{
    const struct trace_job *job = stream->job;
    bool added;
    uint32_t process = index_add(&stream->processes, 0, (uint64_t)rank, &added) + 1;
    if (!added)
        return;
    char *executable = xstrndup(job->exe, strcspn(job->exe, " "));
    frame_writer_add(stream->frames, &process_table,
                     &(struct process_row){.process = process,
                                           .identity = LIVE_LAUNCHED,
                                           .world = stream->job_number + 1,
                                           .rank = rank,
                                           .ranks = job->ranks,
                                           .started = job->started,
                                           .exited = job->ended,
                                           .ended = job->ended,
                                           .thread_level = -1,
                                           .executable = executable,
                                           .command = job->exe});
    free(executable);
}

static enum io_file_kind kind_of(const struct trace_file *file)
{
    static const char *const paths[IO_FILE_KINDS] = {[IO_STDIN] = "<STDIN>",
                                                     [IO_STDOUT] = "<STDOUT>",
                                                     [IO_STDERR] = "<STDERR>",
                                                     [IO_OTHERS] = "<OTHER FILES>"};
    for (enum io_file_kind kind = 0; kind < IO_FILE_KINDS; kind++)
        if (paths[kind] && strcmp(file->path, paths[kind]) == 0)
            return kind;
    return file->module == MODULE_DATASET ? IO_DATASET : IO_FILE;
}

static uint32_t file_id(struct stream_writer *stream, uint32_t at)
{
    bool added;
    uint32_t id = index_add(&stream->files, 0, at, &added) + 1;
    if (!added)
        return id;
    const struct trace_file *file = &stream->folder->import->files.items[at];
    frame_writer_add(stream->frames, &io_file_table,
                     &(struct io_file_row){id,
                                           file->module == MODULE_DATASET ? IO_HDF5 : file->module,
                                           kind_of(file), file->path, file->mount, file->fs_type,
                                           file->dataset, "", file->ndims, file->points, -1});
    return id;
}

static void add_event(struct stream_writer *stream, const struct trace_event *event)
{
    struct io_event_row row = {
        .process = index_find(&stream->processes, 0, (uint64_t)event->rank) + 1,
        .thread = event->thread,
        .file = file_id(stream, event->file),
        .op = event->op,
        .flags = event->flags,
        .began = event->began,
        .ns = (uint64_t)event->ns,
        .offset = event->offset,
        .length = (uint64_t)event->length,
    };
    frame_writer_add(stream->frames, &io_event_table, &row);
    uint32_t at = index_add(&stream->total_index, (uint64_t)row.process << 32 | row.file,
                            (uint64_t)row.op << 32 | row.flags, NULL);
    if (at >= stream->totals.count)
        VEC_PUSH(&stream->totals,
                 (struct io_total_row){row.process, row.file, 0, row.op, row.flags});
    stream->totals.items[at].count++;
    stream->totals.items[at].bytes += row.length;
    stream->totals.items[at].ns += row.ns;
}

static int end_frame(struct stream_writer *stream, int64_t time, struct error *err)
{
    if (stream->folder->stopped())
        return error_set(err, "stopped, so no run was made");
    VEC_FOR (total, &stream->totals)
        frame_writer_add(stream->frames, &io_total_table, total);
    stream->totals.count = 0;
    index_clear(&stream->total_index);
    stream->bytes.length = 0;
    if (frame_writer_finish(stream->frames, time, &stream->bytes, err) != 0)
        return -1;
    if (fwrite(stream->bytes.data, 1, stream->bytes.length, stream->file) != stream->bytes.length)
        return error_system(err, errno, "cannot write the run %s", stream->folder->folder);
    return 0;
}

static int write_events(struct stream_writer *stream, const struct trace_event *events,
                        size_t count, struct error *err)
{
    const struct trace_job *job = stream->job;
    struct import *import = stream->folder->import;
    int64_t interval = interval_of(job), time = job->started + interval;
    for (size_t i = 0; i < count; i++) {
        for (; events[i].began + events[i].ns > time; time += interval)
            if (end_frame(stream, time, err) != 0)
                return -1;
        progress_update(&import->progress, (uint64_t)(&events[i] - import->events.items));
        if (!events[i].names_only)
            add_event(stream, &events[i]);
        if (frame_writer_pending(stream->frames) > MOST_PENDING_BYTES &&
            end_frame(stream, time < job->ended ? time : job->ended, err) != 0)
            return -1;
    }
    if (time < job->ended && end_frame(stream, time, err) != 0)
        return -1;
    frame_writer_add(stream->frames, &end_table, &(struct end_row){"finished"});
    return end_frame(stream, job->ended, err);
}

static FILE *open_host_file(struct folder_writer *folder, const char *host, struct error *err)
{
    char *path = run_folder_path(folder->folder, host);
    FILE *file = fopen(path, names_find(&folder->paths, path) == INDEX_NONE ? "wxe" : "ae");
    if (file)
        names_add(&folder->paths, path);
    else
        error_system(err, errno, "cannot write %s", path);
    free(path);
    return file;
}

/* Without events, it holds the job's ranks that have none. */
static int write_stream(struct folder_writer *folder, uint32_t job,
                        const struct trace_event *events, size_t count, struct error *err)
{
    const char *host = count && events->host[0] ? events->host : "unknown";
    struct stream_writer stream = {folder, &folder->import->jobs.items[job], job, host,
                                   open_host_file(folder, host, err)};
    if (!stream.file)
        return -1;
    stream.frames = frame_writer_create(hash_combine(
        hash_combine(hash_text(host), job * 2U + !count), (uint64_t)stream.job->started));
    describe_job(&stream);
    for (size_t i = 0; i < count; i++)
        add_process(&stream, events[i].rank);
    for (int32_t rank = 0; !count && rank < stream.job->ranks; rank++)
        if (index_find(&folder->ranks, job, (uint64_t)rank) == INDEX_NONE)
            add_process(&stream, rank);
    frame_writer_order(stream.frames, &io_file_table);
    int result = write_events(&stream, events, count, err);
    if (fclose(stream.file) != 0 && result == 0)
        result = error_system(err, errno, "cannot write the run %s", folder->folder);
    frame_writer_destroy(stream.frames);
    index_clear(&stream.processes);
    index_clear(&stream.files);
    index_clear(&stream.total_index);
    free(stream.totals.items);
    free(stream.bytes.data);
    return result;
}

/* Takes one job's events. A log that says how many ranks there were lists only those with I/O. */
static int write_job(struct folder_writer *folder, const struct trace_event *events, size_t count,
                     struct error *err)
{
    struct trace_job *job = &folder->import->jobs.items[events->job];
    int32_t stated = job->ranks, seen = 0;
    for (const struct trace_event *event = events; event < events + count; event++) {
        bool added;
        index_add(&folder->ranks, event->job, (uint64_t)event->rank, &added);
        seen += added;
        job->ranks = event->rank < job->ranks ? job->ranks : event->rank + 1;
        if (!job->started || event->began < job->started)
            job->started = event->began;
        if (event->began + event->ns >= job->ended)
            job->ended = event->began + event->ns + 1;
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && events[end].host == events[first].host)
            end++;
        if (write_stream(folder, events->job, &events[first], end - first, err) != 0)
            return -1;
    }
    return seen < stated ? write_stream(folder, events->job, NULL, 0, err) : 0;
}

int import_write(struct import *import, const char *path, bool (*stopped)(void), struct error *err)
{
    if (import_check_folder(path, err) != 0)
        return -1;
    bool made = mkdir(path, 0777) == 0;
    if (!made && errno != EEXIST)
        return error_system(err, errno, "cannot make the run %s", path);
    import_resolve(import);
    struct folder_writer folder = {import, path, stopped};
    import->progress = progress_begin("Writing the run", import->events.count);
    const struct trace_event *events = import->events.items;
    int result = 0;
    for (size_t first = 0, end = 0; first < import->events.count && result == 0; first = end) {
        while (end < import->events.count && events[end].job == events[first].job)
            end++;
        result = write_job(&folder, &events[first], end - first, err);
    }
    progress_end(&import->progress);
    for (size_t i = 0; result != 0 && i < folder.paths.texts.count; i++)
        unlink(folder.paths.texts.items[i]);
    if (result != 0 && made)
        rmdir(path);
    names_clear(&folder.paths);
    index_clear(&folder.ranks);
    return result;
}

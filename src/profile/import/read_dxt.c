/* Reads the text of darshan-dxt-parser, of release 3.1.8 and later. */
#include "base/limits.h"
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "base/number.h"
#include "profile/import/trace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_WORDS = 9, /* of a row, its bracketed OSTs aside */
};

struct dxt_reader {
    struct import *import;
    struct line_reader *lines;
    struct trace_job head; /* what the preamble has said */
    uint32_t job;          /* INDEX_NONE until the first row */

    /* Of the block. */
    const char *path, *host, *mount, *fs_type;
    int64_t promised, seen; /* rows; `promised` is -1 if it does not say */
    size_t promise_line;
    struct index threads;
};

/* What follows `key` if `text` starts with it, or NULL. */
static char *after(char *text, const char *key)
{
    return strncasecmp(text, key, strlen(key)) == 0 ? line_trim(text + strlen(key)) : NULL;
}

/* Splits "FIRST, key: SECOND" in place, and returns the second; "" if there is none. */
static const char *second_value(char *text, const char *key)
{
    char *at = strstr(text, key);
    if (!at)
        return "";
    *at = '\0';
    return line_trim(at + strlen(key));
}

static int64_t whole_of(const char *text, uint64_t most)
{
    uint64_t value;
    return number_take_digits(&text, most, &value) && !*text ? (int64_t)value : -1;
}

static int64_t ns_of(const char *text)
{
    struct number number;
    bool valid = number_parse(text, strchr(text, '.') ? DECIMAL_POINT : DECIMAL_COMMA, &number) ==
                 NUMBER_VALID;
    /* Rounding can put a first operation just before the start. */
    return valid && number.value > -1 && number.value < IMPORT_LATEST_SECONDS
               ? llround(fmax(0, number.value) * 1e9)
               : -1;
}

static void end_block(struct dxt_reader *reader)
{
    struct error problem;
    if (reader->seen < reader->promised) {
        error_set(&problem, "%s:%zu: the block has only %lld of its %lld rows",
                  line_reader_name(reader->lines), reader->promise_line, (long long)reader->seen,
                  (long long)reader->promised);
        import_reject(reader->import, &problem);
    }
    reader->promised = -1;
    reader->seen = 0;
    reader->path = NULL;
    reader->host = reader->mount = reader->fs_type = import_keep(reader->import, "");
}

static const char *keep_known(struct import *import, const char *text)
{
    return import_keep(import, strcmp(text, "UNKNOWN") == 0 ? "" : text);
}

static void read_block_line(struct dxt_reader *reader, char *text, size_t number)
{
    struct import *import = reader->import;
    char *value;
    if ((value = after(text, "file_id:"))) {
        end_block(reader);
        reader->path = import_keep(import, second_value(value, ", file_name:"));
    } else if ((value = after(text, "rank:"))) {
        reader->host = import_keep(import, second_value(value, ", hostname:"));
    } else if ((value = after(text, "mnt_pt:"))) {
        reader->fs_type = keep_known(import, second_value(value, ", fs_type:"));
        reader->mount = keep_known(import, value);
    } else if ((value = after(text, "write_count:"))) {
        int64_t reads = whole_of(second_value(value, ", read_count:"), INT64_MAX / 2);
        reader->promised = reads + whole_of(value, INT64_MAX / 2);
        reader->promise_line = number;
    }
}

static void begin_log(struct dxt_reader *reader)
{
    end_block(reader);
    reader->head = (struct trace_job){"", "", "", .is_dxt = true};
    reader->job = INDEX_NONE;
}

static void read_comment(struct dxt_reader *reader, char *text, size_t number)
{
    struct trace_job *head = &reader->head;
    char *value;
    if ((value = after(text, "DXT,")))
        read_block_line(reader, value, number);
    else if (after(text, "darshan log version"))
        begin_log(reader);
    else if ((value = after(text, "exe:")))
        head->exe = import_keep(reader->import, value);
    else if ((value = after(text, "uid:")))
        head->uid = import_keep(reader->import, value);
    else if ((value = after(text, "jobid:")))
        head->id = import_keep(reader->import, value);
    else if ((value = after(text, "nprocs:")))
        head->ranks = (int32_t)fmax(0, (double)whole_of(value, LIMIT_RANKS));
    else if ((value = after(text, "start_time:")))
        head->started = ns_of(value) > 0 ? ns_of(value) : 0;
    else if ((value = after(text, "run time:")) && head->started && ns_of(value) > 0)
        head->ended = head->started + ns_of(value);
    else if (strstr(text, "incomplete data"))
        *(reader->job == INDEX_NONE ? &head->is_cut
                                    : &reader->import->jobs.items[reader->job].is_cut) = true;
}

/* Each log is a step of its own, since one job may leave several. */
static const struct trace_job *job_of(struct dxt_reader *reader)
{
    struct import *import = reader->import;
    if (reader->job == INDEX_NONE) {
        reader->job = import_job(import, reader->head.id, import->jobs.count + 1);
        reader->head.lacks_date = !reader->head.started;
        reader->head.started = reader->head.started ? reader->head.started : SECOND;
        import->jobs.items[reader->job] = reader->head;
    }
    return &import->jobs.items[reader->job];
}

/* Lustre's OSTs, as in "[  7]", stand between the times and the thread. */
static size_t split_row(char *text, char *words[MOST_WORDS])
{
    char *open = strchr(text, '['), *close = strrchr(text, ']');
    if (open && close > open)
        memset(open, ' ', (size_t)(close - open) + 1);
    size_t count = 0;
    char *rest;
    for (char *word = strtok_r(text, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        if (count++ < MOST_WORDS)
            words[count - 1] = word;
    return count;
}

static int parse_row(char **words, size_t count, struct trace_event *event, struct error *problem)
{
    bool is_mpi = strcasecmp(words[0], "X_MPIIO") == 0;
    if (!is_mpi && strcasecmp(words[0], "X_POSIX") != 0)
        return error_set(problem, "a row starts with X_POSIX or X_MPIIO, not '%.40s'", words[0]);
    /* Release 3.1.8 gives MPI-IO no offset. */
    bool has_offset = !(is_mpi && count == 7 && strpbrk(words[5], ".,"));
    if ((has_offset && count < 8) || count > MOST_WORDS)
        return error_set(problem, "a row has 8 or 9 columns, not %zu", count);
    bool reads = strcasecmp(words[2], "read") == 0;
    if (!reads && strcasecmp(words[2], "write") != 0)
        return error_set(problem, "'%.40s' is neither read nor write", words[2]);
    char **rest = &words[has_offset ? 5 : 4];
    event->module = is_mpi ? IO_MPIIO : IO_POSIX;
    event->op = reads ? IO_READ : IO_WRITE;
    event->rank = (int32_t)whole_of(words[1], LIMIT_RANKS - 1);
    event->offset = has_offset ? whole_of(words[4], INT64_MAX / 2) : -1;
    event->length = whole_of(rest[0], INT64_MAX / 2);
    event->began = ns_of(rest[1]);
    event->ns = ns_of(rest[2]) - event->began;
    if (event->rank < 0)
        return error_set(problem, "'%.40s' is no rank", words[1]);
    if (event->offset < 0 && has_offset && strcmp(words[4], "-1") != 0)
        return error_set(problem, "'%.40s' is no offset", words[4]);
    if (event->length < 0)
        return error_set(problem, "'%.40s' is no length", rest[0]);
    if (event->began < 0 || event->ns < 0)
        return error_set(problem, "from '%.40s' to '%.40s' is no span of time", rest[1], rest[2]);
    return 0;
}

static int read_row(struct dxt_reader *reader, char *text, struct error *problem)
{
    struct import *import = reader->import;
    char *words[MOST_WORDS];
    size_t count = split_row(text, words);
    struct trace_event event = {.host = reader->host};
    reader->seen++;
    if (!count)
        return error_set(problem, "a row starts with X_POSIX or X_MPIIO");
    if (parse_row(words, count, &event, problem) != 0)
        return -1;
    if (!reader->path)
        return error_set(problem, "no line \"# DXT, file_id: ..., file_name: ...\" names its file");
    const struct trace_job *job = job_of(reader);
    if (job->ranks && event.rank >= job->ranks)
        return error_set(problem, "there is no rank %d among %d", event.rank, job->ranks);
    if ((double)job->started + (double)event.began + (double)event.ns > IMPORT_LATEST_SECONDS * 1e9)
        return error_set(problem, "the row ends after the year 2100");
    int64_t thread = count == MOST_WORDS ? whole_of(words[MOST_WORDS - 1], INT64_MAX) : -1;
    event.thread = thread < 0 ? 0 : index_add(&reader->threads, 0, (uint64_t)thread, NULL) + 1;
    event.job = reader->job;
    event.began += job->started;
    event.file = import_file(import, event.module, reader->path, "");
    import->files.items[event.file].mount = reader->mount;
    import->files.items[event.file].fs_type = reader->fs_type;
    import_add(import, event);
    return 0;
}

int import_read_dxt(struct import *import, struct line_reader *lines, struct error *err)
{
    struct dxt_reader reader = {import, lines};
    begin_log(&reader);
    struct line line;
    int got;
    while ((got = line_reader_next(lines, &line, err)) > 0) {
        char *text = line_trim(line.text);
        struct error cause, problem;
        if (text[0] == '#') {
            read_comment(&reader, line_trim(text + 1), line.number);
        } else if (text[0] && read_row(&reader, text, &cause) != 0) {
            line_reader_fail(lines, &problem, "%s", cause.text);
            import_reject(import, &problem);
        }
    }
    end_block(&reader);
    index_clear(&reader.threads);
    return got;
}

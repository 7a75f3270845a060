/* Checks a connector message of any age, and keeps it as an event. */
#include "profile/import/message.h"

#include "base/limits.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const struct table_field message_fields[MESSAGE_KEYS] = {
    [KEY_MODULE] = {"module"},
    [KEY_OP] = {"op"},
    [KEY_HOST] = {"ProducerName|host|hostname", true},
    [KEY_FILE] = {"file|filename", true},
    [KEY_RECORD] = {"record_id", true},
    [KEY_DATASET] = {"data_set|seg:data_set", true},
    [KEY_EXE] = {"exe", true},
    [KEY_JOB] = {"job_id", true},
    [KEY_UID] = {"uid", true},
    [KEY_RANK] = {"rank"},
    [KEY_COUNT] = {"cnt", true},
    [KEY_FLUSHES] = {"flushes", true},
    [KEY_OFFSET] = {"off|seg:off|offset", true},
    [KEY_LENGTH] = {"len|seg:len|length"},
    [KEY_NDIMS] = {"ndims|seg:ndims", true},
    [KEY_POINTS] = {"npoints|seg:npoints", true},
    [KEY_POINT_SELECTIONS] = {"pt_sel|seg:pt_sel", true},
    [KEY_REGULAR_SLABS] = {"reg_hslab|seg:reg_hslab", true},
    [KEY_IRREGULAR_SLABS] = {"irreg_hslab|seg:irreg_hslab", true},
    [KEY_START] = {"start|seg:start", true},
    [KEY_DURATION] = {"dur|seg:dur|duration"},
    [KEY_TIMESTAMP] = {"timestamp|seg:timestamp"},
};

/* Seconds. A `start` beyond it is on some other clock than the program's. */
static const double longest_job = 1e8;

/* Whole numbers below this are exact in a double. */
static const double most_bytes = 9007199254740992.0;

static const char *text_of(const struct message *message, enum message_key key)
{
    return strcasecmp(message->texts[key], "N/A") == 0 ? "" : message->texts[key];
}

/* -1 for a counter that is absent or makes no sense. */
static int64_t counter_of(const struct message *message, enum message_key key)
{
    double value = message->numbers[key];
    return value >= 0 && value < most_bytes ? (int64_t)value : -1;
}

static int parse_module(const char *name, uint8_t *module, struct error *problem)
{
    static const char *const names[] = {"POSIX", "STDIO", "MPIIO", "H5F", "H5D"};
    for (*module = 0; *module < COUNT_OF(names); ++*module)
        if (strcasecmp(name, names[*module]) == 0)
            return 0;
    *module = IO_MPIIO;
    if (strcasecmp(name, "MPI-IO") == 0)
        return 0;
    return error_set(problem, "the module '%.40s' is none of POSIX, STDIO, MPIIO, H5F and H5D",
                     name);
}

/* Early messages say "writes_segment_3" for "write". */
static int parse_op(const char *name, uint8_t *op, struct error *problem)
{
    static const char *const names[] = {"open", "close", "read", "write", "flush"};
    for (*op = 0; *op < COUNT_OF(names); ++*op) {
        size_t length = strlen(names[*op]);
        if (strncasecmp(name, names[*op], length) == 0 &&
            (!name[length] || strcasestr(name, "_segment")))
            return 0;
    }
    return error_set(problem, "the op '%.40s' is none of open, close, read and write", name);
}

static int check_range(const struct message *message, enum message_key key, double least,
                       double most, struct error *problem)
{
    double value = message->numbers[key];
    const char *name = message_fields[key].names;
    int length = (int)strcspn(name, "|");
    if (isnan(value))
        return error_set(problem, "'%.*s' is missing", length, name);
    if (value < least || value >= most || (key < KEY_START && value != floor(value)))
        return error_set(problem, "'%.*s' cannot be %.15g", length, name, value);
    return 0;
}

static int check_numbers(const struct message *message, bool moves_data, struct error *problem)
{
    const double *numbers = message->numbers;
    if (numbers[KEY_RANK] >= LIMIT_RANKS)
        return error_set(problem, "rank %.15g is past the limit of %d ranks", numbers[KEY_RANK],
                         LIMIT_RANKS);
    if (check_range(message, KEY_RANK, 0, LIMIT_RANKS, problem) != 0 ||
        check_range(message, KEY_TIMESTAMP, 1e-6, IMPORT_LATEST_SECONDS, problem) != 0 ||
        check_range(message, KEY_DURATION, 0, numbers[KEY_TIMESTAMP], problem) != 0)
        return -1;
    if (!moves_data)
        return 0;
    if (!isnan(numbers[KEY_OFFSET]) &&
        check_range(message, KEY_OFFSET, -1, most_bytes, problem) != 0)
        return -1;
    return check_range(message, KEY_LENGTH, -1, most_bytes, problem);
}

static int64_t ns_of(double seconds)
{
    return llround(seconds * 1e6) * 1000;
}

/* A spreadsheet cuts the timestamp to whole seconds; `start` then has the detail. */
static void set_times(struct trace_job *job, const struct message *message,
                      struct trace_event *event)
{
    double end = message->numbers[KEY_TIMESTAMP], start = message->numbers[KEY_START];
    double duration = message->numbers[KEY_DURATION];
    bool has_start = start >= 0 && start < fmin(longest_job, end - duration);
    event->ns = ns_of(duration);
    event->began = ns_of(end) - event->ns;
    if (!has_start)
        return;
    double estimate = end - duration - start;
    if (end == floor(end)) {
        event->start = ns_of(start);
        event->relative = true;
    } else {
        job->has_fine_times = true;
        if (!job->started || ns_of(estimate) < job->started)
            job->started = ns_of(estimate);
    }
    job->mean_start += (estimate - job->mean_start) / (double)++job->starts;
}

/* Darshan calls a dataset "FILE:/group/name". */
static uint32_t named_file(struct import *import, const struct message *message, unsigned module)
{
    const char *name = text_of(message, KEY_FILE), *dataset = strstr(name, ":/");
    if (!name[0])
        return INDEX_NONE;
    if (module != MODULE_DATASET)
        return import_file(import, module, name, "");
    dataset = dataset ? dataset : strrchr(name, ':');
    if (!dataset)
        return import_file(import, module, name, text_of(message, KEY_DATASET));
    char *path = xstrndup(name, (size_t)(dataset - name));
    uint32_t file = import_file(import, module, path, dataset + 1);
    free(path);
    return file;
}

int import_message(struct import *import, const struct message *message, struct error *problem)
{
    struct trace_event event = {.offset = -1};
    if (parse_module(message->texts[KEY_MODULE], &event.module, problem) != 0 ||
        parse_op(message->texts[KEY_OP], &event.op, problem) != 0)
        return -1;
    bool moves_data = event.op == IO_READ || event.op == IO_WRITE;
    if (check_numbers(message, moves_data, problem) != 0)
        return -1;

    event.job = import_job(import, text_of(message, KEY_JOB), 0);
    struct trace_job *job = &import->jobs.items[event.job];
    if (!job->exe[0])
        job->exe = import_keep(import, text_of(message, KEY_EXE));
    if (!job->uid[0])
        job->uid = import_keep(import, text_of(message, KEY_UID));
    set_times(job, message, &event);
    event.rank = (int32_t)message->numbers[KEY_RANK];
    event.host = import_keep(import, text_of(message, KEY_HOST));
    event.record = import_keep(import, text_of(message, KEY_RECORD));
    event.file = named_file(import, message, event.module);
    event.names_only = event.op == IO_OPEN && counter_of(message, KEY_COUNT) == 0 && !event.ns;
    if (moves_data) {
        event.offset = counter_of(message, KEY_OFFSET);
        event.length = (int64_t)fmax(0, message->numbers[KEY_LENGTH]);
    }
    if (event.module == IO_STDIO && event.op == IO_WRITE && !event.length &&
        counter_of(message, KEY_FLUSHES) > 0) {
        event.op = IO_FLUSH;
        event.offset = -1;
    }
    if (event.module == MODULE_DATASET && moves_data) {
        VEC_PUSH(
            &import->shapes,
            (struct trace_shape){(int32_t)fmin(INT32_MAX, (double)counter_of(message, KEY_NDIMS)),
                                 counter_of(message, KEY_POINTS),
                                 {counter_of(message, KEY_POINT_SELECTIONS),
                                  counter_of(message, KEY_REGULAR_SLABS),
                                  counter_of(message, KEY_IRREGULAR_SLABS)}});
        event.shape = (uint32_t)import->shapes.count;
    }
    import_add(import, event);
    return 0;
}

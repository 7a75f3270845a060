/* I/O events and node health in the Trace Event Format, which Perfetto and Chromium open.
 *
 * A rank is a process of the trace, with a track for each thread and layer. A node's health is a
 * process too, made of counters. */
#include "analysis/io/totals.h"
#include "base/json_out.h"
#include "base/memory.h"
#include "profile/health.h"
#include "report/export.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_LANES = 256 /* of one thread and layer */
};

struct trace {
    FILE *out;
    const struct profile *profile;
    const struct io_profile *io;
    const char *separator;
    char **paths; /* by file, as JSON; made when first needed */
    struct index track_index;
    VEC(int64_t) track_ends;
    int first_track; /* ids of processes and threads share one space, as they do in Linux */
};

static char *quoted(const char *text)
{
    json_t *string = json_out_text(text);
    char *spelled = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    return spelled ? spelled : xstrdup("\"\"");
}

static void begin_event(struct trace *trace, char phase, int pid)
{
    fprintf(trace->out, "%s{\"ph\":\"%c\",\"pid\":%d", trace->separator, phase, pid);
    trace->separator = ",\n";
}

/* Frees `name`. */
static void put_name(struct trace *trace, const char *what, int pid, int tid, char *name)
{
    char *spelled = quoted(name);
    begin_event(trace, 'M', pid);
    fprintf(trace->out, ",\"tid\":%d,\"ts\":0,\"name\":\"%s\",\"args\":{\"name\":%s}}", tid, what,
            spelled);
    free(spelled);
    free(name);
}

static void put_microseconds(struct trace *trace, const char *key, int64_t ns)
{
    ns = ns > 0 ? ns : 0;
    fprintf(trace->out, ",\"%s\":%" PRId64 ".%03d", key, ns / 1000, (int)(ns % 1000));
}

/* Perfetto drops slices that overlap on a track, so such a one goes to the next lane. */
static int track_for(struct trace *trace, const struct io_event *event, int pid,
                     enum io_layer layer)
{
    uint32_t at = 0;
    for (uint32_t lane = 0; lane < MOST_LANES; lane++) {
        uint64_t kind = (uint64_t)lane << 8 | (uint64_t)event->folded << 4 | layer;
        at = index_add(&trace->track_index, (uint64_t)event->stream << 32 | event->process,
                       (uint64_t)event->thread << 32 | kind, NULL);
        if (at >= trace->track_ends.count) {
            VEC_PUSH(&trace->track_ends, INT64_MIN);
            put_name(trace, "thread_name", pid, trace->first_track + (int)at,
                     event->folded ? xformat("%s, folded", io_layer_title(layer))
                                   : xformat("%s, process %u, thread %u", io_layer_title(layer),
                                             event->process, event->thread));
        }
        if (event->from >= trace->track_ends.items[at])
            break;
    }
    trace->track_ends.items[at] = event->to;
    return trace->first_track + (int)at;
}

static void put_arguments(struct trace *trace, const struct io_event *event, uint32_t file)
{
    FILE *out = trace->out;
    if (!trace->paths[file])
        trace->paths[file] = quoted(trace->io->files.items[file].path);
    fprintf(out, ",\"args\":{\"file\":%s", trace->paths[file]);
    if (event->dataset != INDEX_NONE) {
        char *name = quoted(trace->io->datasets.items[event->dataset].name);
        fprintf(out, ",\"dataset\":%s", name);
        free(name);
    }
    if (event->offset >= 0)
        fprintf(out, ",\"offset\":%" PRId64, event->offset);
    if (io_moves_data(event->op))
        fprintf(out, ",\"bytes\":%" PRIu64, event->sum.bytes);
    if (event->folded)
        fprintf(out, ",\"operations\":%" PRIu64, event->sum.count);
    if (event->flags & IO_COLLECTIVE)
        fputs(",\"collective\":true", out);
    if (event->flags & IO_FAILED)
        fputs(",\"failed\":true", out);
    fputs("}}", out);
}

static void put_event(void *state, const struct io_event *event)
{
    struct trace *trace = state;
    const struct io_use *use = &trace->io->uses.items[event->use];
    enum io_layer layer = trace->io->files.items[use->file].layer;
    int pid = use->rank + 1, tid = track_for(trace, event, pid, layer);
    begin_event(trace, 'X', pid);
    fprintf(trace->out, ",\"tid\":%d,\"cat\":\"%s\",\"name\":\"%s%s\"", tid, io_layer_name(layer),
            io_op_name(event->op), event->folded ? " (folded)" : "");
    put_microseconds(trace, "ts", event->from);
    put_microseconds(trace, "dur", event->to - (event->from > 0 ? event->from : 0));
    put_arguments(trace, event, use->file);
}

static void put_health(struct trace *trace, uint32_t node)
{
    const struct node_health *health = profile_health(trace->profile, node);
    if (!health)
        return;
    int pid = trace->profile->rank_count + 1 + (int)node;
    put_name(trace, "process_name", pid, pid,
             xformat("health of %s", trace->profile->nodes.items[node].host));
    VEC_FOR (sample, &health->samples) {
        for (enum health_metric metric = 0; metric < HEALTH_METRICS; metric++) {
            if (!isfinite(sample->values[metric]))
                continue;
            begin_event(trace, 'C', pid);
            put_microseconds(trace, "ts", llround(fmax(0, sample->from) * 1e9));
            fprintf(trace->out, ",\"tid\":%d,\"name\":\"%s\",\"args\":{\"%s\":%.7g}}", pid,
                    health_metrics[metric].title, health_unit_name(health_metrics[metric].unit),
                    sample->values[metric]);
        }
    }
}

static int write_trace(const struct export_request *request, struct analysis_context *context,
                       struct error *err)
{
    const struct profile *profile = context->profile;
    const struct io_profile *io = profile_io(profile);
    struct trace trace = {request->out,
                          profile,
                          io,
                          "\n",
                          xcalloc(io->files.count, sizeof(char *)),
                          .first_track = profile->rank_count + (int)profile->nodes.count + 1};
    fputs("{\"traceEvents\":[", trace.out);
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        VEC_FOR (rank, &profile->nodes.items[node].ranks)
            put_name(&trace, "process_name", *rank + 1, *rank + 1,
                     xformat("rank %d on %s", *rank, profile->nodes.items[node].host));
        put_health(&trace, node);
    }
    int result = profile_replay_io(profile, put_event, &trace, err);
    fprintf(trace.out,
            "\n],\"displayTimeUnit\":\"ns\",\"schema\":1,"
            "\"otherData\":{\"started_epoch_ns\":\"%" PRId64 "\"}}\n",
            profile->step ? profile->step->started : 0);
    if (!io->uses.count)
        fputs("sonde: no file I/O was recorded\n", request->notes);
    for (size_t file = 0; file < io->files.count; file++)
        free(trace.paths[file]);
    free(trace.paths);
    free(trace.track_ends.items);
    index_clear(&trace.track_index);
    return result;
}

const struct export_format export_perfetto = {.name = "perfetto", .write = write_trace};

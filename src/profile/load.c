/* Loads a profile, stage by stage. */
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "profile/loader.h"
#include "profile/series.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_PROBLEMS = 100
};

void loader_add_problem(struct profile_loader *loader, const char *format, ...)
{
    if (loader->profile->problems.count >= MAX_PROBLEMS) {
        loader->problems_left_out++;
        return;
    }
    struct error problem;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem.text, sizeof problem.text, format, arguments);
    va_end(arguments);
    VEC_PUSH(&loader->profile->problems, loader_keep(loader, problem.text));
}

static void list_lost_frames(struct profile_loader *loader, const struct stream *stream)
{
    long long expected = 0;
    VEC_FOR (span, &stream->frames.list) {
        if (span->from == expected + 1)
            loader_add_problem(loader, "frame %lld from host '%s' is missing", expected,
                               stream->node.host);
        else if (span->from > expected)
            loader_add_problem(loader, "frames %lld to %lld from host '%s' are missing", expected,
                               (long long)span->from - 1, stream->node.host);
        if (span->from > expected && stream->node_id != INDEX_NONE)
            loader->profile->complete = false;
        expected = span->to;
    }
}

static void list_problems(struct profile_loader *loader)
{
    struct profile *profile = loader->profile;
    /* The end of a file that is being written is often half there. */
    for (size_t i = 0; i < loader->torn.count && !profile->running; i++)
        loader_add_problem(loader, "%s", loader->torn.items[i]);
    VEC_FOR (stream, &loader->streams) {
        list_lost_frames(loader, stream);
        if (stream->rejected)
            loader_add_problem(loader,
                               "rows from host '%s' were left out: %llu were malformed, or used "
                               "an undefined id or an impossible rank",
                               stream->node.host, (unsigned long long)stream->rejected);
    }
    if (loader->problems_left_out) {
        char text[64];
        snprintf(text, sizeof text, "and %zu more problems", loader->problems_left_out);
        VEC_PUSH(&profile->problems, loader_keep(loader, text));
    }
}

static int64_t ns_of(double seconds)
{
    return seconds < 4e9 ? llround(seconds * 1e9) : LATEST_TIME;
}

static int select_range(struct profile_loader *loader, struct error *err)
{
    struct profile *profile = loader->profile;
    double from = profile->options.from, to = profile->options.to;
    if (!(from >= 0 && to >= 0) || (to > 0 && to <= from))
        return error_set(err, "the time range from %g s to %g s is empty", from, to);
    loader->range =
        (struct span){from > 0 ? ns_of(from) : -INT64_MAX, to > 0 ? ns_of(to) : INT64_MAX};

    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        const struct life *life = &loader->lives[rank];
        if (life->main) {
            int64_t origin = loader->streams.items[life->main->stream].origin;
            profile->to = fmax(profile->to, (double)(life->whole.to - origin) / 1e9);
        }
    }
    if (from > 0 && from >= profile->to)
        return error_set(err, "the time range starts at %g s, but the step ends at %g s", from,
                         profile->to);
    profile->from = from;
    profile->to = to > 0 ? fmin(to, profile->to) : profile->to;
    return 0;
}

/* A range is widened to whole frames; the result says what that came to. */
static void widen_range(struct profile_loader *loader)
{
    struct profile *profile = loader->profile;
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        const struct life *life = &loader->lives[rank];
        if (!life->main)
            continue;
        const struct stream *stream = &loader->streams.items[life->main->stream];
        struct span seen = span_intersect(life->whole, stream->window);
        if (!span_length(seen))
            continue;
        profile->from = fmin(profile->from, fmax(0, (double)(seen.from - stream->origin) / 1e9));
        profile->to = fmax(profile->to, (double)(seen.to - stream->origin) / 1e9);
    }
}

static int load(struct profile_loader *loader, struct error *err)
{
    if (survey_read(loader, err) != 0)
        return -1;
    steps_assign(loader);
    if (steps_choose(loader, err) != 0 || catalog_select_region(loader, err) != 0)
        return -1;
    ranks_build(loader);
    remarks_select(loader);
    if (select_range(loader, err) != 0)
        return -1;
    series_create(loader->profile);
    if (parts_load(loader, err) != 0)
        return -1;
    widen_range(loader);
    list_problems(loader);
    return 0;
}

struct profile *profile_load(struct frame_source *source, const struct profile_options *options,
                             struct error *err)
{
    struct profile *profile = xcalloc(1, sizeof *profile);
    struct profile_loader *loader = xcalloc(1, sizeof *loader);
    loader->profile = profile;
    loader->source = source;
    profile->loader = loader;
    profile->name = source->name;
    profile->library = profile->stopped_by = "";
    if (options)
        profile->options = *options;
    if (profile->options.region)
        profile->options.region = loader_keep(loader, profile->options.region);
    if (!profile->options.now)
        profile->options.now = nanoseconds_on(CLOCK_REALTIME);
    if (load(loader, err) != 0) {
        profile_destroy(profile);
        return NULL;
    }
    return profile;
}

struct profile *profile_load_folder(const char *path, const struct profile_options *options,
                                    struct error *err)
{
    struct frame_source *source = frame_source_folder(path, err);
    return source ? profile_load(source, options, err) : NULL;
}

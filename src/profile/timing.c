/* Splits each rank's time into start-up, MPI and computation.
 *
 * A call is counted when it ends, which may be many intervals after it began. So a thread's MPI
 * time in one interval is its completed calls plus the change in its call in progress. */
#include "profile/timing.h"

#include "base/memory.h"
#include "profile/series.h"

#include <math.h>
#include <stdlib.h>

/* Nanoseconds are summed in doubles, which are exact up to 104 days and cannot overflow. */
struct thread {
    uint32_t id;
    double ns, frame_ns, open_ns;
};

struct rank_timing {
    VEC(struct thread) threads;
    double region_ns;
    int64_t last_in_region; /* a frame's time */

    /* A frame may leave a process out; its activity rows tell which ones do not. */
    int64_t seen_before, last_seen;
    struct span window; /* that its rows in range cover */

    /* In the frame being read. */
    bool touched;
    double frame_region_ns, frame_sent, frame_received;
};

struct timing {
    struct profile *profile;
    struct rank_timing *ranks;
    VEC(int32_t) touched;
};

enum {
    MAX_THREADS = 4096 /* a rank; the ids of any more are folded onto the last */
};

struct timing *timing_create(struct profile *profile)
{
    struct timing *timing = xcalloc(1, sizeof *timing);
    timing->profile = profile;
    timing->ranks = xcalloc((size_t)profile->rank_count, sizeof *timing->ranks);
    return timing;
}

void timing_destroy(struct timing *timing)
{
    for (int32_t rank = 0; rank < timing->profile->rank_count; rank++)
        free(timing->ranks[rank].threads.items);
    free(timing->ranks);
    free(timing->touched.items);
    free(timing);
}

static struct rank_timing *touch(struct timing *timing, int32_t rank)
{
    struct rank_timing *own = &timing->ranks[rank];
    if (!own->touched)
        VEC_PUSH(&timing->touched, rank);
    own->touched = true;
    return own;
}

static struct thread *find_thread(struct rank_timing *own, uint32_t id)
{
    VEC_FOR (thread, &own->threads) {
        if (thread->id == id)
            return thread;
    }
    if (own->threads.count < MAX_THREADS)
        VEC_PUSH(&own->threads, (struct thread){.id = id});
    return &own->threads.items[own->threads.count - 1];
}

void timing_add_calls(struct timing *timing, const struct process *process, uint32_t thread,
                      struct profile_totals totals)
{
    struct rank_timing *own = touch(timing, process->rank);
    own->frame_sent += (double)totals.bytes_sent;
    own->frame_received += (double)totals.bytes_received;
    if (process->calls_mpi)
        find_thread(own, thread)->frame_ns += (double)totals.ns;
}

void timing_set_open_call(struct timing *timing, const struct scan *scan,
                          const struct process *process, uint32_t thread_id, uint64_t ns)
{
    struct rank_timing *own = &timing->ranks[process->rank];
    if (!process->calls_mpi || scan->time < own->last_seen)
        return;
    struct thread *thread = find_thread(own, thread_id);
    /* A call in progress names no region: see add_open_calls_in_region. */
    if (scan->in_range && !timing->profile->options.region) {
        touch(timing, process->rank);
        thread->frame_ns += (double)ns - thread->open_ns;
    }
    thread->open_ns = (double)ns;
    if (scan->time == own->last_seen)
        return;
    own->seen_before = own->last_seen ? own->last_seen : scan->began;
    own->last_seen = scan->time;
    if (scan->in_range)
        own->window =
            (struct span){own->window.to ? own->window.from : own->seen_before, scan->time};
}

void timing_add_region(struct timing *timing, const struct scan *scan, int32_t rank, uint64_t ns)
{
    struct rank_timing *own = touch(timing, rank);
    own->frame_region_ns += (double)ns;
    own->region_ns += (double)ns;
    if (ns)
        own->last_in_region = scan->time;
}

/* Until the end, a bin's `computation` holds its elapsed time. */
static void close_frame(struct timing *timing, const struct scan *scan, int32_t rank)
{
    struct rank_timing *own = &timing->ranks[rank];
    double mpi_ns = own->threads.count ? -INFINITY : 0;
    VEC_FOR (thread, &own->threads) {
        mpi_ns = thread->frame_ns > mpi_ns ? thread->frame_ns : mpi_ns;
        thread->ns += thread->frame_ns;
        thread->frame_ns = 0;
    }
    int64_t since = own->last_seen == scan->time ? own->seen_before : scan->began;
    struct series_walk walk = series_walk(scan, since, timing->profile->loader->lives[rank].active);
    while (series_next(&walk)) {
        struct rank_bin *bin = &timing->profile->ranks[rank].series[walk.bin];
        bin->mpi += (float)(walk.share * mpi_ns / 1e9);
        bin->computation += (float)(walk.share * own->frame_region_ns / 1e9);
        bin->bytes_sent += (float)(walk.share * own->frame_sent);
        bin->bytes_received += (float)(walk.share * own->frame_received);
    }
    own->frame_region_ns = own->frame_sent = own->frame_received = 0;
    own->touched = false;
}

void timing_frame_end(struct timing *timing, const struct scan *scan)
{
    VEC_FOR (rank, &timing->touched)
        close_frame(timing, scan, *rank);
    timing->touched.count = 0;
}

/* A call that never ended is in the selected region if that was still being timed at the last. */
static void add_open_calls_in_region(struct rank_timing *own)
{
    if (own->last_in_region < own->last_seen)
        return;
    VEC_FOR (thread, &own->threads)
        thread->ns += thread->open_ns;
}

static void finish_series(const struct profile *profile, struct rank_bin *bins, struct span active,
                          const struct stream *stream)
{
    for (uint32_t i = 0; i < profile->series.bins; i++) {
        struct span span = span_intersect(series_bin_span(profile, i, stream->origin), active);
        float elapsed = profile->options.region
                            ? bins[i].computation
                            : (float)seconds_of(spans_overlap(&stream->covered, span));
        bins[i].mpi = bins[i].mpi < 0 ? 0 : bins[i].mpi < elapsed ? bins[i].mpi : elapsed;
        bins[i].computation = elapsed - bins[i].mpi;
    }
}

static struct span window_of(const struct profile *profile, const struct rank_timing *own,
                             const struct stream *stream)
{
    struct span window = stream->window;
    if (own->window.to && profile->options.from > 0)
        window.from = own->window.from;
    if (own->window.to && own->window.to < own->last_seen)
        window.to = own->window.to;
    return window;
}

static void finish_rank(struct timing *timing, int32_t r)
{
    struct profile *profile = timing->profile;
    struct profile_rank *rank = &profile->ranks[r];
    struct rank_timing *own = &timing->ranks[r];
    const struct life *life = &profile->loader->lives[r];
    const struct stream *stream = &profile->loader->streams.items[life->main->stream];

    struct span window = window_of(profile, own, stream);
    struct span whole = span_intersect(life->whole, window);
    struct span active = span_intersect(life->active, window);
    double elapsed_ns = (double)spans_overlap(&stream->covered, active);
    double startup_ns = (double)spans_overlap(&stream->covered, whole) - elapsed_ns;
    if (profile->options.region) {
        add_open_calls_in_region(own);
        elapsed_ns = fmin(elapsed_ns, own->region_ns);
        startup_ns = 0;
    }
    double mpi_ns = 0;
    VEC_FOR (thread, &own->threads)
        mpi_ns = fmax(mpi_ns, fmin(thread->ns, elapsed_ns));
    rank->mpi_threads = (uint32_t)own->threads.count;
    rank->startup = fmax(0, startup_ns) / 1e9;
    rank->elapsed = elapsed_ns / 1e9;
    rank->mpi = mpi_ns / 1e9;
    rank->computation = (elapsed_ns - mpi_ns) / 1e9;
    profile->elapsed = fmax(profile->elapsed, rank->elapsed);
    finish_series(profile, rank->series, active, stream);
}

void timing_finish(struct timing *timing)
{
    VEC_FOR (node, &timing->profile->nodes) {
        VEC_FOR (rank, &node->ranks)
            finish_rank(timing, *rank);
    }
}

/* Keeps a run's files open, and turns their processes into rows of ranks and nodes. */
#include "analysis/live/watch.h"

#include "analysis/live/tail.h"
#include "base/measured.h"
#include "base/memory.h"
#include "base/progress.h"
#include "record/ageing.h"
#include "record/live.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

struct watch {
    char *path;
    bool is_file;
    struct names paths;
    VEC(struct tail) tails; /* as `paths` */
    struct watch_view view;
};

/* One file a node stays open, which is more than the usual soft limit on a large job. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

struct watch *watch_open(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        error_system(err, errno, "cannot read the run %s", path);
        return NULL;
    }
    allow_many_files();
    struct watch *watch = xcalloc(1, sizeof *watch);
    watch->path = xstrdup(path);
    watch->is_file = S_ISREG(status.st_mode);
    if (watch->is_file)
        names_add(&watch->paths, path);
    return watch;
}

void watch_close(struct watch *watch)
{
    if (!watch)
        return;
    VEC_FOR (tail, &watch->tails)
        tail_clear(tail);
    free(watch->tails.items);
    free(watch->view.ranks.items);
    free(watch->view.nodes.items);
    names_clear(&watch->paths);
    free(watch->path);
    free(watch);
}

static int read_files(struct watch *watch, struct error *err)
{
    if (!watch->is_file && run_folder_list(watch->path, &watch->paths, err) != 0)
        return -1;
    VEC_EXTEND(&watch->tails, watch->paths.texts.count);
    struct progress progress = progress_begin("Reading the run", watch->tails.count);
    size_t done = 0;
    for (; done < watch->tails.count; progress_update(&progress, ++done)) {
        struct tail *tail = &watch->tails.items[done];
        if (!tail->file && !(tail->file = run_file_open(watch->paths.texts.items[done], err)))
            break;
        tail_read(tail);
        run_file_rest(tail->file);
    }
    progress_end(&progress);
    return done < watch->tails.count ? -1 : 0;
}

static bool calls_mpi(const struct process_row *row)
{
    return row->identity == LIVE_MPI;
}

/* A process of the step to show: MPI before a launch without it, and that before a plain command;
 * then the latest. */
static const struct process_row *leading_process(const struct watch *watch)
{
    const struct process_row *best = NULL;
    VEC_FOR (tail, &watch->tails) {
        VEC_FOR (process, &tail->processes) {
            const struct process_row *row = &process->row;
            bool later = best && calls_mpi(row) && row->started > best->started;
            if (!best || row->identity > best->identity || later)
                best = row;
        }
    }
    return best;
}

static enum watch_state state_of(const struct tail *tail, const struct process_row *row,
                                 int64_t now)
{
    if (calls_mpi(row) ? row->finalize_ended : row->exited)
        return WATCH_FINISHED;
    if (row->ended || row->exited)
        return WATCH_ENDED;
    double quiet = (double)now - (double)tail->time;
    return quiet > (double)recording_patience(tail->interval) ? WATCH_SILENT : WATCH_RUNNING;
}

/* As in the report, the MPI share of a whole life leaves start-up out. */
static double working_seconds(const struct tail_process *process)
{
    const struct process_row *row = &process->row;
    int64_t until = row->finalize_began ? row->finalize_began : process->seen;
    return row->init_ended ? ((double)until - (double)row->init_ended) / 1e9 : NAN;
}

static struct watch_row row_of(const struct tail *tail, const struct tail_process *process,
                               int64_t now)
{
    enum watch_state state = state_of(tail, &process->row, now);
    bool live = state == WATCH_RUNNING, mpi = calls_mpi(&process->row);
    const struct tail_counts *counts = live ? &process->last : &process->total;
    double seconds = counts->seconds > 0 ? counts->seconds : NAN;
    double mpi_span = !mpi ? NAN : live ? seconds : working_seconds(process);
    mpi_span = mpi_span > 0 ? mpi_span : NAN;
    double share = (counts->mpi + process->open - (live ? process->open_before : 0)) / mpi_span;
    const char *call = state == WATCH_FINISHED ? NULL : process->call;
    return (struct watch_row){
        .rank = process->row.identity && process->row.rank > 0 ? process->row.rank : 0,
        .ranks = 1,
        .host = process->host,
        .state = state,
        .cpu = counts->cpu / seconds,
        .mpi_share = isnan(share) ? NAN : fmin(1, fmax(0, share)),
        .resident_bytes = process->resident_bytes,
        .sent_rate = counts->sent / mpi_span,
        .received_rate = counts->received / mpi_span,
        .call_rate = counts->calls / mpi_span,
        .call = call,
        .place = call ? process->place : "",
        .call_seconds = call ? process->call_seconds : NAN,
    };
}

static void add_to_node(struct watch_row *node, const struct watch_row *rank)
{
    node->rank = rank->rank < node->rank ? rank->rank : node->rank;
    if (rank->state == WATCH_RUNNING || (node->state != WATCH_RUNNING && rank->state > node->state))
        node->state = rank->state;
    measured_add(&node->cpu, rank->cpu);
    measured_add(&node->resident_bytes, rank->resident_bytes);
    measured_add(&node->sent_rate, rank->sent_rate);
    measured_add(&node->received_rate, rank->received_rate);
    measured_add(&node->call_rate, rank->call_rate);
    node->ranks++;
    if (!isnan(rank->mpi_share))
        measured_add(&node->mpi_share, (rank->mpi_share - fmax(0, node->mpi_share)) / node->ranks);
    if (rank->call && !(node->call_seconds >= rank->call_seconds)) {
        node->call = rank->call;
        node->place = rank->place;
        node->call_seconds = rank->call_seconds;
    }
}

/* A rank without MPI may be several processes. Those that run count together; of those that have
 * ended, the largest stands for the rank. */
static void add_process(watch_rows *rows, struct index *ranks, size_t first, struct watch_row row)
{
    size_t at = first + index_add(ranks, 0, (uint64_t)row.rank, NULL);
    if (at >= rows->count) {
        VEC_PUSH(rows, row);
        return;
    }
    struct watch_row *kept = &rows->items[at];
    if (row.state == WATCH_RUNNING && kept->state == WATCH_RUNNING) {
        add_to_node(kept, &row);
        kept->ranks = 1;
    } else if (row.state == WATCH_RUNNING) {
        *kept = row;
    } else if (kept->state != WATCH_RUNNING) {
        enum watch_state state = row.state < kept->state ? row.state : kept->state;
        if (row.resident_bytes > kept->resident_bytes || isnan(kept->resident_bytes))
            *kept = row;
        kept->state = state;
    }
}

static void add_tail(struct watch_view *view, const struct tail *tail,
                     const struct process_row *leader, int64_t now)
{
    size_t first = view->ranks.count;
    struct index ranks = {0};
    double started = INFINITY, seen = 0;
    VEC_FOR (process, &tail->processes) {
        const struct process_row *row = &process->row;
        if (row->identity != leader->identity || row->world != leader->world ||
            (calls_mpi(row) && row->forked))
            continue;
        add_process(&view->ranks, &ranks, first, row_of(tail, process, now));
        started = fmin(started, (double)row->started);
        seen = fmax(seen, (double)process->seen);
    }
    index_clear(&ranks);
    if (first == view->ranks.count)
        return;
    struct watch_row node = view->ranks.items[first];
    for (size_t i = first + 1; i < view->ranks.count; i++)
        add_to_node(&node, &view->ranks.items[i]);
    VEC_PUSH(&view->nodes, node);
    view->seconds = fmax(view->seconds, (seen - started) / 1e9);
    view->running |= node.state == WATCH_RUNNING;
}

struct watch_view *watch_update(struct watch *watch, int64_t now, struct error *err)
{
    if (read_files(watch, err) != 0)
        return NULL;
    struct watch_view *view = &watch->view;
    *view = (struct watch_view){.command = "", .ranks = view->ranks, .nodes = view->nodes};
    view->ranks.count = view->nodes.count = 0;
    const struct process_row *leader = leading_process(watch);
    if (leader) {
        view->command = leader->command;
        view->rank_count = leader->identity && leader->ranks > 0 ? leader->ranks : 1;
    }
    VEC_FOR (tail, &watch->tails) {
        view->damaged += tail->damaged;
        if (leader)
            add_tail(view, tail, leader, now);
    }
    return view;
}

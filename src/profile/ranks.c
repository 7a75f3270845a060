/* Lays out the chosen step: which process is each rank, where and when it ran, and how it ended. */
#include "base/memory.h"
#include "profile/loader.h"
#include "record/ageing.h"
#include "record/live.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_SIGNAL_STATUS = 129, /* as shells report a death by signal */
    LAST_SIGNAL_STATUS = 192,
};

struct this_machine {
    char boot_id[64], host[256];
};

static void gather_processes(struct profile_loader *loader)
{
    VEC_FOR (process, &loader->processes) {
        if (process->step != loader->step)
            continue;
        process->rank = process->step_rank;
        loader->profile->ranks[process->rank].processes++;
        struct life *life = &loader->lives[process->rank];
        if (!life->main || process->calls_mpi ||
            (!life->main->calls_mpi && process->row.started < life->main->row.started)) {
            life->main = life->top = process;
            life->whole = process_span(loader, process);
        }
    }
    /* Without an MPI process, a rank lasts as long as any of its processes. */
    VEC_FOR (process, &loader->processes) {
        if (process->rank == PEER_NONE)
            continue;
        struct life *life = &loader->lives[process->rank];
        if (life->main->calls_mpi || process->stream != life->main->stream)
            continue;
        int64_t end = process_span(loader, process).to;
        if (end > life->whole.to)
            life->whole.to = end;
        if (process->row.pid == life->main->row.pid &&
            process->row.started >= life->top->row.started)
            life->top = process;
    }
}

static struct span active_span(const struct profile *profile, const struct life *life)
{
    const struct process_row *row = &life->main->row;
    if (profile->step->kind != STEP_MPI)
        return life->whole;
    if (!row->init_ended)
        return (struct span){life->whole.to, life->whole.to};
    int64_t end = row->finalize_began ? row->finalize_began : life->whole.to;
    return (struct span){row->init_ended, end > row->init_ended ? end : row->init_ended};
}

/* The status of the launch on this stream's node, or else on the node where it was made. */
static int exit_status_for(const struct stream *stream, int launch_status)
{
    return stream->exit_status >= 0 ? stream->exit_status : launch_status;
}

static bool has_finished(enum step_kind kind, const struct process_row *top, int status)
{
    if (kind == STEP_MPI)
        return top->finalize_ended != 0;
    bool ended_normally =
        status >= 0 && (status < FIRST_SIGNAL_STATUS || status > LAST_SIGNAL_STATUS);
    if (kind == STEP_PLAIN && status >= 0)
        return ended_normally;
    return top->exited || (top->ended && ended_normally);
}

static void identify_machine(struct this_machine *machine)
{
    *machine = (struct this_machine){"", ""};
    if (gethostname(machine->host, sizeof machine->host - 1) != 0)
        return;
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!file)
        return;
    if (fscanf(file, "%63s", machine->boot_id) != 1)
        machine->boot_id[0] = '\0';
    fclose(file);
}

/* On the rank's own machine, its pid tells at once that it was killed along with its agent. */
static bool is_running(const struct stream *stream, const struct process_row *row, int64_t now,
                       const struct this_machine *machine)
{
    int64_t patience = recording_patience((int64_t)stream->node.interval_ns);
    if (row->ended || stream->end_reason || now - stream->last_time > patience)
        return false;
    bool is_here = machine->boot_id[0] && strcmp(stream->node.boot_id, machine->boot_id) == 0 &&
                   strcmp(stream->node.host, machine->host) == 0;
    return !is_here || row->pid <= 0 || kill(row->pid, 0) == 0 || errno != ESRCH;
}

struct node_numbers {
    struct index nodes, clocks;
};

static uint32_t node_for(struct profile *profile, struct node_numbers *numbers,
                         struct stream *stream)
{
    if (stream->node_id != INDEX_NONE)
        return stream->node_id;
    const struct node_row *row = &stream->node;
    bool added;
    stream->node_id = index_add(&numbers->nodes, (uintptr_t)row->host,
                                row->host[0] ? (uintptr_t)row->boot_id : stream->id, &added);
    if (!added)
        return stream->node_id;
    uint32_t clock = index_add(&numbers->clocks, (uintptr_t)row->boot_id,
                               row->boot_id[0] ? 0 : stream->node_id, NULL);
    VEC_PUSH(&profile->nodes,
             (struct profile_node){row->host, row->boot_id, row->kernel, row->version, clock,
                                   row->cpus, row->memory_bytes});
    profile->clocks = (uint32_t)numbers->clocks.keys.count;
    return stream->node_id;
}

static void describe_rank(struct profile_rank *rank, const struct life *life)
{
    const struct process_row *row = &life->top->row;
    rank->pid = row->pid;
    rank->executable = row->executable;
    rank->command = row->command;
    rank->cpus = row->cpus;
    rank->thread_level = life->main->calls_mpi ? row->thread_level : -1;
    rank->started = life->whole.from;
    rank->ended = life->whole.to;
    rank->user_seconds = rank->system_seconds = rank->run_queue_seconds = NAN;
    rank->involuntary_switches = rank->peak_resident_bytes = rank->virtual_bytes = -1;
    rank->threads = -1;
}

static void describe_step(struct profile *profile, const struct stream *stream,
                          const struct process *process)
{
    profile->interval = fmax(profile->interval, seconds_of(stream->node.interval_ns));
    if (stream->end_reason && strcmp(stream->end_reason, "finished") != 0)
        profile->stopped_by = stream->end_reason;
    if (process->calls_mpi && !profile->library[0])
        profile->library = process->row.library;
    if (process->calls_mpi && process->row.sync_mode != LIVE_SYNC_CLOCK &&
        profile->sync_mode != LIVE_SYNC_OFF)
        profile->sync_mode = process->row.sync_mode;
}

static void describe_ranks(struct profile_loader *loader)
{
    struct profile *profile = loader->profile;
    struct this_machine machine;
    identify_machine(&machine);
    int launch_status = -1;
    VEC_FOR (stream, &loader->streams) {
        if (stream->exit_status > launch_status)
            launch_status = stream->exit_status;
    }
    struct node_numbers numbers = {0};
    for (int32_t r = 0; r < profile->rank_count; r++) {
        struct life *life = &loader->lives[r];
        if (!life->main)
            continue;
        struct profile_rank *rank = &profile->ranks[r];
        struct stream *stream = &loader->streams.items[life->main->stream];
        life->active = active_span(profile, life);
        describe_rank(rank, life);
        describe_step(profile, stream, life->main);
        rank->node = node_for(profile, &numbers, stream);
        VEC_PUSH(&profile->nodes.items[rank->node].ranks, r);

        bool finished = has_finished(profile->step->kind, &life->top->row,
                                     exit_status_for(stream, launch_status));
        rank->state = finished ? RANK_FINISHED : RANK_UNFINISHED;
        rank->running =
            !finished && is_running(stream, &life->top->row, profile->options.now, &machine);
        profile->running |= rank->running;
        profile->finished_ranks += finished;
        profile->measured_ranks++;
    }
    index_clear(&numbers.nodes);
    index_clear(&numbers.clocks);
}

/* Ranks leave MPI_Init at about the same moment, which shows up a clock that is seconds out.
 * Lesser offsets matter to sync time alone, and its analysis estimates them. */
static void set_origins(struct profile_loader *loader)
{
    const struct profile *profile = loader->profile;
    int64_t *shifts = xcalloc(profile->clocks, sizeof *shifts);
    int64_t reference = 0, origin = LATEST_TIME;
    uint32_t clocks_seen = 0;
    VEC_FOR (node, &profile->nodes) {
        int64_t init_ended = loader->lives[node->ranks.items[0]].main->row.init_ended;
        if (node->clock == clocks_seen) {
            clocks_seen++;
            reference = reference ? reference : init_ended;
            if (init_ended && llabs(init_ended - reference) > SECOND)
                shifts[node->clock] = init_ended - reference;
        }
        VEC_FOR (rank, &node->ranks) {
            int64_t started = loader->lives[*rank].whole.from - shifts[node->clock];
            origin = started < origin ? bounded_time(started) : origin;
        }
    }
    VEC_FOR (stream, &loader->streams) {
        if (stream->node_id != INDEX_NONE)
            stream->origin =
                bounded_time(origin + shifts[profile->nodes.items[stream->node_id].clock]);
    }
    free(shifts);
}

void ranks_build(struct profile_loader *loader)
{
    struct profile *profile = loader->profile;
    if (!profile->step)
        return;
    /* Missing ranks are never written to, so they take address space but no memory. */
    profile->rank_count = profile->step->ranks;
    profile->ranks = xcalloc((size_t)profile->rank_count, sizeof *profile->ranks);
    loader->lives = xcalloc((size_t)profile->rank_count, sizeof *loader->lives);
    gather_processes(loader);
    describe_ranks(loader);
    set_origins(loader);
    profile->complete = profile->finished_ranks == profile->rank_count;
}

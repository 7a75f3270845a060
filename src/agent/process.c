/* A process's life: its ancestry, its row, its end, and the sources' hooks. */
#include "agent/process.h"

#include "agent/ending.h"
#include "agent/procfs.h"
#include "agent/source.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/token_text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434 /* the same on every architecture */
#endif

/* A ring of collective instances takes four seconds to fill, a burst included. */
#define COLLECT_PERIOD (1500 * MILLISECOND)

enum {
    MOST_ANCESTORS = 16
};

static void set_text(struct process *process, const char **field, const char *text)
{
    if (*field && strcmp(*field, text) == 0)
        return;
    free((char *)*field);
    *field = xstrdup(text);
    process->row_changed = true;
}

void process_set_cpus(struct process *process, const char *cpus)
{
    set_text(process, &process->row.cpus, cpus);
}

static void set_number(struct process *process, uint32_t *field, uint32_t value)
{
    process->row_changed |= *field != value;
    *field = value;
}

static void read_identity(struct process *process, struct live_header *header)
{
    uint32_t identity = LIVE_LOAD(header->identity);
    uint64_t world = LIVE_LOAD(header->world);
    int32_t rank = LIVE_LOAD(header->rank);
    int32_t ranks = LIVE_LOAD(header->ranks);
    if (identity > LIVE_MPI || rank < 0 || rank >= LIMIT_RANKS || ranks < 0 ||
        ranks > LIMIT_RANKS) {
        process_damaged(process);
        return;
    }
    struct process_row *row = &process->row;
    process->row_changed |= row->identity != identity || row->world != world || row->rank != rank ||
                            row->ranks != ranks;
    row->identity = identity;
    row->world = world;
    row->rank = rank;
    row->ranks = ranks;
}

/* Each time is converted once, so that a better calibration does not move it. */
static void read_times(struct process *process, struct live_header *header)
{
    struct process_row *row = &process->row;
    const struct {
        int64_t *time;
        const uint64_t *ticks;
    } events[] = {
        {&row->started, &header->started},
        {&row->init_began, &header->init_began},
        {&row->init_ended, &header->init_ended},
        {&row->finalize_began, &header->finalize_began},
        {&row->finalize_ended, &header->finalize_ended},
        {&row->exited, &header->exited},
    };
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        uint64_t ticks = LIVE_LOAD(*events[i].ticks);
        if (*events[i].time || !ticks)
            continue;
        int64_t latest = row->ended ? row->ended : clock_now(&process->recording->clock);
        *events[i].time = clock_earlier(process_time(process, ticks), latest);
        process->row_changed = true;
    }
}

static void read_header(struct process *process)
{
    struct live_header *header = segment_header(process->segment);
    struct process_row *row = &process->row;
    read_identity(process, header);
    read_times(process, header);
    set_number(process, (uint32_t *)&row->thread_level, (uint32_t)LIVE_LOAD(header->thread_level));
    set_number(process, &row->forked, LIVE_LOAD(header->forked) != 0);
    set_number(process, &row->sync_mode, LIVE_LOAD(header->sync_mode));

    char text[sizeof header->command + 1];
    LIVE_TEXT(text, header->library);
    set_text(process, &row->library, text);
    LIVE_TEXT(text, header->executable);
    set_text(process, &row->executable, text);
    LIVE_TEXT(text, header->command);
    char *command = token_hidden(text, settings_text(process->recording->settings, "token"));
    set_text(process, &row->command, command);
    free(command);
}

static void write_row(struct process *process)
{
    if (process->row_changed)
        recording_add(process->recording, &process_table, &process->row);
    process->row_changed = false;
}

static struct recent_process *recent_slot(struct recording *recording, int pid)
{
    return &recording->recent[(unsigned)pid % RECORDING_RECENT];
}

/* The id of the image that had `pid` at `time`, though it may have ended since; or 0. */
static uint32_t image_at(struct recording *recording, int pid, int64_t time)
{
    const struct process *live = recording_find(recording, pid);
    if (live)
        return live->row.process;
    const struct recent_process *recent = recent_slot(recording, pid);
    return pid > 0 && recent->pid == pid && recent->ended >= time ? recent->id : 0;
}

static uint32_t find_parent(struct process *process)
{
    uint32_t id = image_at(process->recording, process->row.pid, process->row.started);
    int pid = LIVE_LOAD(segment_header(process->segment)->parent_pid);
    for (int i = 0; !id && pid > 1 && i < MOST_ANCESTORS; i++) {
        id = image_at(process->recording, pid, process->row.started);
        struct proc_stat stat;
        pid = !id && procfs_stat("/", pid, &stat) ? stat.parent : 0;
    }
    return id;
}

/* Tells a rank that crashed from those that its launcher then killed. */
static void note_early_end(struct process *process)
{
    struct live_header *header = segment_header(process->segment);
    if (process->row.pid <= 0 || LIVE_LOAD(header->identity) != LIVE_MPI ||
        LIVE_LOAD(header->finalize_ended))
        return;
    char *how = ending_describe(process->row.pid, process->exit_watch.fd);
    if (how || LIVE_LOAD(header->exited))
        recording_add(process->recording, &fact_table,
                      &(struct fact_row){process->row.process, "ended_by", how ? how : "exit"});
    free(how);
}

void process_mark_gone(struct process *process)
{
    if (!process->row.ended)
        note_early_end(process);
    loop_close(process->recording->loop, &process->exit_watch);
    if (!process->row.ended)
        process->row.ended = clock_now(&process->recording->clock);
    process->row_changed = true;
}

static void on_exit_seen(void *process)
{
    process_mark_gone(process);
}

static bool seems_alive(struct process *process)
{
    if (process->row.pid <= 0)
        return !segment_abandoned(process->segment);
    struct proc_stat stat;
    if (!procfs_stat("/", process->row.pid, &stat))
        return errno != ENOENT && errno != ESRCH; /* being out of descriptors proves nothing */
    if (!process->start_stamp)
        process->start_stamp = stat.start_stamp;
    return !stat.dead && process->start_stamp == stat.start_stamp;
}

bool process_poll(struct process *process)
{
    if (process->exit_watch.fd >= 0 || process->row.ended)
        return false;
    if (!seems_alive(process))
        process_mark_gone(process);
    return !process->row.ended;
}

static void watch_for_exit(struct process *process)
{
    struct watch *watch = &process->exit_watch;
    watch->fd = (int)syscall(SYS_pidfd_open, process->row.pid, 0);
    if (watch->fd < 0 && errno == ESRCH) {
        process_mark_gone(process);
        return;
    }
    if (watch->fd >= 0 && loop_watch(process->recording->loop, watch) == 0)
        return;
    loop_close(process->recording->loop, watch);
    process->recording->next_poll = 0;
}

static void mark_replaced(struct process *before, const struct process *after)
{
    process_mark_gone(before);
    before->replaced = true;
    if (after->row.started > before->row.started)
        before->row.ended = clock_earlier(before->row.ended, after->row.started);
}

static void attach_sources(struct process *process, const struct process *before)
{
    const struct recording *recording = process->recording;
    VEC_EXTEND(&process->owns, recording->sources.count);
    for (size_t i = 0; i < process->owns.count; i++)
        if (agent_sources[i]->attach)
            process->owns.items[i] = agent_sources[i]->attach(
                recording->sources.items[i], process, before ? before->owns.items[i] : NULL);
}

struct process *process_create(struct recording *recording, int pid, struct segment *segment)
{
    struct process *process = xcalloc(1, sizeof *process);
    bool counter = LIVE_LOAD(segment_header(segment)->clock) == TICKS_COUNTER;
    *process = (struct process){
        .recording = recording,
        .segment = segment,
        .clock = counter ? TICKS_COUNTER : TICKS_MONOTONIC,
        .row = {.process = ++recording->process_count, .pid = pid, .ranks = 1},
        .exit_watch = {-1, on_exit_seen, process},
        .collect_by = clock_monotonic() + COLLECT_PERIOD,
    };
    process_set_cpus(process, "");
    read_header(process);
    if (!process->row.started)
        process->row.started = clock_now(&recording->clock);
    process->row.parent = find_parent(process);

    struct process *before = recording_find(recording, pid);
    if (before)
        mark_replaced(before, process);
    watch_for_exit(process);
    if (process->row.ended && process->row.exited)
        process->row.ended = process->row.exited; /* nearer the truth than when we heard of it */
    attach_sources(process, before);
    write_row(process);
    return process;
}

void process_destroy(struct process *process)
{
    for (size_t i = 0; i < process->owns.count; i++)
        if (process->owns.items[i] && agent_sources[i]->ended)
            agent_sources[i]->ended(process->owns.items[i]);

    struct recording *recording = process->recording;
    struct process_row *row = &process->row;
    *recent_slot(recording, row->pid) =
        (struct recent_process){row->pid, row->process, clock_now(&recording->clock)};
    loop_close(recording->loop, &process->exit_watch);
    segment_close(process->segment);
    free((char *)row->library);
    free((char *)row->executable);
    free((char *)row->command);
    free((char *)row->cpus);
    names_clear(&process->gaps);
    free(process->owns.items);
    free(process);
}

static void announce(struct process *process, struct record *record)
{
    for (size_t i = 0; i < process->owns.count; i++) {
        const struct source *source = agent_sources[i];
        if (process->owns.items[i] && source->record && record->kind >= source->first_kind &&
            record->kind < source->end_kind)
            source->record(process->owns.items[i], record);
    }
}

void process_collect_within(struct process *process, int64_t ns)
{
    process->collect_by = clock_earlier(process->collect_by, clock_monotonic() + ns);
}

void process_collect(struct process *process)
{
    process->collect_by = clock_monotonic() + COLLECT_PERIOD;
    segment_scan(process->segment);
    for (struct record *record; (record = segment_next(process->segment));)
        announce(process, record);
    if (segment_damaged(process->segment))
        process_damaged(process);
    for (size_t i = 0; i < process->owns.count; i++)
        if (process->owns.items[i] && agent_sources[i]->collect)
            agent_sources[i]->collect(process->owns.items[i]);
}

void process_drain(struct process *process)
{
    /* The header comes first, so that a row that says "finished" has every count with it. */
    read_header(process);
    process_collect(process);
    for (size_t i = 0; i < process->owns.count; i++)
        if (process->owns.items[i] && agent_sources[i]->drain)
            agent_sources[i]->drain(process->owns.items[i]);
    write_row(process);
}

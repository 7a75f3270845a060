/* Sums each task's processes, and writes a job's frames. */
#include "agent/node/job_stream.h"

#include "base/hash.h"
#include "base/memory.h"
#include "client/courier.h"
#include "client/label.h"
#include "record/live.h"
#include "record/rows_service.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_TASKS = 4096 /* beyond which processes count with the latest task */
};

struct counts {
    int64_t user_ns, system_ns, read_bytes, written_bytes;
};

struct task {
    struct process_row row;
    char name[sizeof((struct proc_stat *)0)->name];
    bool row_changed, io_known;
    bool needs_baseline; /* an earlier service may have reported its time so far */
    int64_t last_seen;
    struct counts departed, reached, reported;

    /* The sample being taken. */
    size_t processes;
    struct counts live;
    struct usage_row levels;
};

struct job_stream {
    struct recording *node;
    struct membership job;
    char *label;
    struct frame_writer *writer;
    VEC(struct task *) tasks;
    uint32_t task_count;
    uint64_t interval_ns; /* in the latest node row; 0 before the first */
    int64_t started;
};

static void add_fact(struct job_stream *stream, const char *key, const char *value)
{
    if (*value)
        frame_writer_add(stream->writer, &fact_table, &(struct fact_row){0, key, value});
}

static void add_gap(struct job_stream *stream, uint32_t process, const char *what, const char *why)
{
    frame_writer_add(stream->writer, &gap_table, &(struct gap_row){process, what, why});
}

struct job_stream *job_stream_create(struct recording *node, const struct membership *job)
{
    struct job_stream *stream = xcalloc(1, sizeof *stream);
    *stream = (struct job_stream){node, *job, .started = clock_now(&node->clock),
                                  .writer = frame_writer_create(recording_new_stream(node))};
    char uid[16], attempt[16] = "";
    snprintf(uid, sizeof uid, "%" PRIu32, job->uid);
    if (job->attempt >= 0)
        snprintf(attempt, sizeof attempt, "%" PRId32, job->attempt);
    struct passwd entry, *user = NULL;
    char texts[16384];
    getpwuid_r(job->uid, &entry, texts, sizeof texts, &user);
    const char *owner = user ? user->pw_name : uid;

    struct buffer label = {0};
    label_add(&label, "Source", "service");
    label_add(&label, "Owner", owner);
    label_add(&label, "Scheduler", job->scheduler);
    label_add(&label, "Job", job->job);
    label_add(&label, "Cluster", job->cluster);
    label_add(&label, "Job-Attempt", attempt);
    label_add(&label, "Name", job->name);
    stream->label = buffer_take(&label);

    frame_writer_order(stream->writer, &node_table);
    frame_writer_order(stream->writer, &process_table);
    add_fact(stream, "user", owner);
    add_fact(stream, "uid", uid);
    add_fact(stream, "scheduler", job->scheduler);
    add_fact(stream, "job_id", job->job);
    static const char *const unseen[] = {"mpi", "io", "gpu"};
    for (size_t i = 0; i < COUNT_OF(unseen); i++)
        add_gap(stream, 0, unseen[i],
                "the job ran without `sonde run`, so only the kernel's counts were sampled");
    return stream;
}

void job_stream_destroy(struct job_stream *stream)
{
    VEC_FOR (task, &stream->tasks)
        free(*task);
    free((void *)stream->tasks.items);
    frame_writer_destroy(stream->writer);
    free(stream->label);
    free(stream);
}

bool job_stream_is(const struct job_stream *stream, const struct membership *job)
{
    const struct membership *own = &stream->job;
    /* A login that was adopted into the job has none of its variables. */
    bool is_vague = !*job->cluster && job->attempt < 0;
    return own->uid == job->uid && strcmp(own->scheduler, job->scheduler) == 0 &&
           strcmp(own->job, job->job) == 0 &&
           (is_vague || (own->attempt == job->attempt && strcmp(own->cluster, job->cluster) == 0));
}

static int64_t start_time(const struct recording *node, const struct resident *resident)
{
    struct timespec up;
    clock_gettime(CLOCK_BOOTTIME, &up);
    int64_t tick = SECOND / sysconf(_SC_CLK_TCK);
    int64_t ticks_up = (up.tv_sec * SECOND + up.tv_nsec) / tick;
    bool is_past = resident->stat.start_stamp < (uint64_t)ticks_up;
    return clock_now(&node->clock) -
           (is_past ? (ticks_up - (int64_t)resident->stat.start_stamp) * tick : 0);
}

struct task *job_stream_add_task(struct job_stream *stream, const struct membership *job,
                                 const struct resident *first)
{
    if (stream->tasks.count >= MOST_TASKS)
        return stream->tasks.items[MOST_TASKS - 1];
    struct task *task = xcalloc(1, sizeof *task);
    int64_t started = start_time(stream->node, first);
    task->needs_baseline = started < stream->node->node->started;
    task->row = (struct process_row){
        .process = ++stream->task_count,
        .pid = first->pid,
        .identity = job->ranks ? LIVE_LAUNCHED : LIVE_ALONE,
        .world = job->ranks ? hash_combine(hash_text(job->job), (uint64_t)job->step) | 1 : 0,
        .rank = job->rank,
        .ranks = job->ranks ? job->ranks : 1,
        .started = task->needs_baseline ? clock_now(&stream->node->clock) : started,
        .thread_level = -1,
        .executable = task->name,
        .command = task->name,
    };
    task->row_changed = true;
    if (task->needs_baseline)
        add_gap(stream, task->row.process, "the start of the job",
                "it was running already when the node's service started");
    if (!stream->interval_ns)
        stream->started = clock_earlier(stream->started, task->row.started);
    VEC_PUSH(&stream->tasks, task);
    return task;
}

static void add_counts(struct counts *sum, const struct resident *resident, bool with_io)
{
    const struct proc_stat *stat = &resident->stat;
    sum->read_bytes += with_io ? resident->read_bytes : 0;
    sum->written_bytes += with_io ? resident->written_bytes : 0;
    sum->user_ns += stat->user_ns + stat->children_user_ns;
    sum->system_ns += stat->system_ns + stat->children_system_ns;
}

void task_count(struct task *task, const struct resident *resident)
{
    const struct proc_stat *stat = &resident->stat;
    task->processes++;
    task->io_known |= resident->io_known;
    /* One that cannot be read may be in its parent's counts already. */
    add_counts(&task->live, resident, resident->io_known);
    task->levels.resident_bytes += stat->resident_bytes;
    task->levels.virtual_bytes += stat->virtual_bytes;
    task->levels.threads += stat->dead ? 0 : stat->threads;
    if (resident->pid == task->row.pid && strcmp(task->name, stat->name) != 0) {
        memcpy(task->name, stat->name, sizeof task->name);
        task->row_changed = true;
    }
}

void task_count_departed(struct task *task, const struct resident *resident)
{
    add_counts(&task->departed, resident, true);
}

static void raise_to(int64_t *level, int64_t value)
{
    if (value > *level)
        *level = value;
}

static void write_task(struct job_stream *stream, struct task *task)
{
    if (task->row_changed)
        frame_writer_add(stream->writer, &process_table, &task->row);
    task->row_changed = false;
    struct usage_row row = task->levels;
    row.process = task->row.process;
    row.user_ns = task->reached.user_ns - task->reported.user_ns;
    row.system_ns = task->reached.system_ns - task->reported.system_ns;
    row.run_queue_ns = row.involuntary_switches = row.peak_resident_bytes = -1;
    if (!task->processes)
        row.resident_bytes = row.virtual_bytes = row.threads = -1;
    if (task->processes || row.user_ns || row.system_ns)
        frame_writer_add(stream->writer, &usage_table, &row);
    struct kernel_io_row io = {row.process, task->reached.read_bytes - task->reported.read_bytes,
                               task->reached.written_bytes - task->reported.written_bytes};
    if (task->io_known)
        frame_writer_add(stream->writer, &kernel_io_table, &io);
    task->reported = task->reached;
}

/* The sum can fall for a moment, while a child has gone and its parent has not yet been read. */
static void sample_task(struct job_stream *stream, struct task *task, int64_t now, bool writing)
{
    raise_to(&task->reached.user_ns, task->live.user_ns + task->departed.user_ns);
    raise_to(&task->reached.system_ns, task->live.system_ns + task->departed.system_ns);
    raise_to(&task->reached.read_bytes, task->live.read_bytes + task->departed.read_bytes);
    raise_to(&task->reached.written_bytes, task->live.written_bytes + task->departed.written_bytes);
    if (task->needs_baseline)
        task->reported = task->reached;
    task->needs_baseline = false;
    if (task->processes) {
        task->last_seen = now;
    } else {
        task->row.exited = task->row.ended = task->last_seen;
        task->row_changed = true;
    }
    if (writing || !task->processes)
        write_task(stream, task);
    task->processes = 0;
    task->live = (struct counts){0};
    task->levels = (struct usage_row){0};
}

static void send_frame(struct job_stream *stream, int64_t now)
{
    struct recording *node = stream->node;
    if (stream->interval_ns != (uint64_t)node->interval) {
        struct node_row row = *node->node;
        row.started = stream->started;
        row.interval_ns = stream->interval_ns = (uint64_t)node->interval;
        frame_writer_add(stream->writer, &node_table, &row);
    }
    struct buffer frames = {0};
    frame_writer_finish(stream->writer, now, &frames, NULL);
    courier_send(node->courier, stream->label, frames.data, frames.length);
    free(frames.data);
}

bool job_stream_sample(struct job_stream *stream)
{
    int64_t now = clock_now(&stream->node->clock);
    /* The first frame's time tells the server which attempt of the job this is. */
    bool writing = !stream->interval_ns || !courier_status(stream->node->courier).congested;
    size_t kept = 0;
    VEC_FOR (task, &stream->tasks) {
        sample_task(stream, *task, now, writing);
        if ((*task)->row.ended)
            free(*task);
        else
            stream->tasks.items[kept++] = *task;
    }
    stream->tasks.count = kept;
    if (!kept)
        frame_writer_add(stream->writer, &end_table, &(struct end_row){"finished"});
    if (writing || !kept)
        send_frame(stream, now);
    return kept > 0;
}

void job_stream_abandon(struct job_stream *stream, const char *reason)
{
    VEC_FOR (task, &stream->tasks)
        write_task(stream, *task);
    frame_writer_add(stream->writer, &end_table, &(struct end_row){reason});
    send_frame(stream, clock_now(&stream->node->clock));
}

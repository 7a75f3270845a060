/* Decides when a run's processes are drained, and when their rows become frames. */
#include "agent/recording.h"

#include "agent/sink.h"
#include "agent/source.h"
#include "agent/symbols.h"
#include "base/hash.h"
#include "base/memory.h"
#include "record/ageing.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#define WRITE_DELAY (250 * MILLISECOND)
#define POLL_PERIOD (100 * MILLISECOND) /* for processes without a pidfd */
#define PUBLISH_PERIOD (30 * SECOND)

enum {
    MOST_PENDING_BYTES = 4 << 20,
    MOST_NODE_GAPS = 256,
};

uint64_t recording_new_stream(const struct recording *recording)
{
    uint64_t stream;
    if (getrandom(&stream, sizeof stream, GRND_NONBLOCK) == sizeof stream)
        return stream;
    stream = hash_combine(hash_text(recording->host), (uint64_t)getpid());
    return hash_combine(stream, (uint64_t)clock_now(&recording->clock));
}

static void choose_interval(struct recording *recording, int64_t now)
{
    int64_t interval = (int64_t)(settings_number(recording->settings, "interval") * 1e9 + 0.5);
    if (!settings_given(recording->settings, "interval"))
        interval = recording_default_interval(interval, now - recording->clock.first.monotonic);
    recording->interval = recording->imposed_interval ? recording->imposed_interval : interval;
}

struct recording *recording_create(struct loop *loop, const char *folder,
                                   const struct settings *settings)
{
    struct recording *recording = xcalloc(1, sizeof *recording);
    recording->loop = loop;
    recording->folder = folder;
    recording->settings = settings;
    recording->root = settings_text(settings, "system-root");
    gethostname(recording->host, sizeof recording->host - 1);
    clock_start(&recording->clock);

    int64_t now = clock_monotonic();
    choose_interval(recording, now);
    recording->next_drain = now + recording->interval;
    recording->next_publish = now + PUBLISH_PERIOD;
    recording->next_write = NEVER;

    recording->stream = recording_new_stream(recording);
    recording->writer = frame_writer_create(recording->stream);
    const struct table_kind *definitions[] = {&node_table, &process_table, &symbol_table,
                                              &region_table};
    for (size_t i = 0; i < COUNT_OF(definitions); i++)
        frame_writer_order(recording->writer, definitions[i]);
    recording->symbols = symbols_create(recording->writer);

    for (const struct sink *const *sink = agent_sinks; *sink; sink++)
        VEC_PUSH(&recording->sinks, (*sink)->create(recording));
    for (const struct source *const *source = agent_sources; *source; source++)
        VEC_PUSH(&recording->sources, (*source)->create ? (*source)->create(recording) : recording);
    return recording;
}

void recording_destroy(struct recording *recording)
{
    if (!recording)
        return;
    VEC_FOR (process, &recording->processes)
        process_destroy(*process);
    for (size_t i = 0; i < recording->sources.count; i++)
        if (agent_sources[i]->destroy)
            agent_sources[i]->destroy(recording->sources.items[i]);
    for (size_t i = 0; i < recording->sinks.count; i++)
        if (recording->sinks.items[i])
            agent_sinks[i]->destroy(recording->sinks.items[i]);
    symbols_destroy(recording->symbols);
    frame_writer_destroy(recording->writer);
    names_clear(&recording->region_names);
    names_clear(&recording->node_gaps);
    index_clear(&recording->regions);
    free(recording->processes.items);
    free(recording->sources.items);
    free(recording->sinks.items);
    free(recording->frames.data);
    free(recording);
}

void recording_add(struct recording *recording, const struct table_kind *kind, const void *row)
{
    frame_writer_add(recording->writer, kind, row);
}

void recording_gap(struct recording *recording, const char *what, const char *format, ...)
{
    char why[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);

    char *key = xformat("%s: %s", what, why);
    size_t known = recording->node_gaps.texts.count;
    if (known < MOST_NODE_GAPS && names_add(&recording->node_gaps, key) == known)
        recording_add(recording, &gap_table, &(struct gap_row){0, what, why});
    free(key);
}

/* The first error of any sink, and whether all of them are congested. */
static struct sink_status delivery(const struct recording *recording)
{
    struct sink_status all = {.congested = true};
    for (size_t i = 0; i < recording->sinks.count; i++) {
        if (!recording->sinks.items[i])
            continue;
        struct sink_status one = agent_sinks[i]->status(recording->sinks.items[i]);
        all.error = all.error ? all.error : one.error;
        all.congested = all.congested && one.congested;
    }
    return all;
}

int recording_error(const struct recording *recording)
{
    return delivery(recording).error;
}

void recording_write(struct recording *recording)
{
    struct buffer *frames = &recording->frames;
    struct error err;
    frames->length = 0;
    recording->next_write = NEVER;
    if (frame_writer_finish(recording->writer, clock_now(&recording->clock), frames, &err) != 0)
        recording_gap(recording, "recording", "some rows were lost: %s", err.text);
    for (size_t i = 0; i < recording->sinks.count; i++)
        if (recording->sinks.items[i])
            agent_sinks[i]->write(recording->sinks.items[i], frames->data, frames->length);
}

static void write_if_large(struct recording *recording)
{
    if (frame_writer_pending(recording->writer) > MOST_PENDING_BYTES)
        recording_write(recording);
}

void recording_write_soon(struct recording *recording)
{
    recording->next_write = clock_earlier(recording->next_write, clock_monotonic() + WRITE_DELAY);
}

void recording_publish_soon(struct recording *recording)
{
    recording->next_publish = 0;
}

/* Asks for a full drain before the interval is over. */
static void drain_within(struct recording *recording, int64_t ns)
{
    recording->next_drain = clock_earlier(recording->next_drain, clock_monotonic() + ns);
}

void recording_impose_interval(struct recording *recording, double seconds)
{
    int64_t imposed = (int64_t)(seconds * 1e9 + 0.5);
    if (imposed == recording->imposed_interval)
        return;
    recording->imposed_interval = imposed;
    choose_interval(recording, clock_monotonic());
    drain_within(recording, recording->interval);
}

struct process *recording_find(const struct recording *recording, int pid)
{
    for (size_t i = recording->processes.count; pid > 0 && i-- > 0;)
        if (recording->processes.items[i]->row.pid == pid)
            return recording->processes.items[i];
    return NULL;
}

static void end_gone_processes(struct recording *recording)
{
    for (size_t i = 0; i < recording->processes.count;) {
        struct process *process = recording->processes.items[i];
        if (!process->row.ended) {
            i++;
            continue;
        }
        clock_calibrate(&recording->clock);
        process_drain(process);
        recording->killed_count += !process->row.exited && !process->replaced;
        recording->processes.count--;
        for (size_t later = i; later < recording->processes.count; later++)
            recording->processes.items[later] = recording->processes.items[later + 1];
        process_destroy(process);
        recording_write_soon(recording);
        write_if_large(recording);
    }
}

struct process *recording_attach(struct recording *recording, int pid, int fd)
{
    recording_write_soon(recording);
    struct error err;
    struct segment *segment = segment_open(pid > 0 ? fd : segment_track(fd), &err);
    if (!segment) {
        recording_gap(recording, "process", "a process was left out: %s", err.text);
        return NULL;
    }
    clock_calibrate(&recording->clock);
    struct process *process = process_create(recording, pid, segment);
    VEC_PUSH(&recording->processes, process);
    return process;
}

static void sample_node(struct recording *recording, bool last)
{
    for (size_t i = 0; i < recording->sources.count; i++)
        if (agent_sources[i]->sample)
            agent_sources[i]->sample(recording->sources.items[i], last);
}

void recording_drain(struct recording *recording)
{
    end_gone_processes(recording);
    clock_calibrate(&recording->clock);
    VEC_FOR (process, &recording->processes) {
        process_drain(*process);
        write_if_large(recording);
    }
    sample_node(recording, false);
}

void recording_finish(struct recording *recording, const char *reason)
{
    VEC_FOR (process, &recording->processes)
        process_mark_gone(*process);
    end_gone_processes(recording);
    sample_node(recording, true);
    recording_add(recording, &end_table, &(struct end_row){reason});
    recording_write(recording);
}

static void poll_processes(struct recording *recording, int64_t now)
{
    if (now < recording->next_poll)
        return;
    recording->next_poll = NEVER;
    VEC_FOR (process, &recording->processes)
        if (process_poll(*process))
            recording->next_poll = now + POLL_PERIOD;
}

static void end_interval(struct recording *recording, int64_t now)
{
    choose_interval(recording, now);
    recording->next_drain += recording->interval;
    if (recording->next_drain <= now)
        recording->next_drain = now + recording->interval;
    if (!delivery(recording).congested)
        recording_drain(recording);
    recording_write(recording);
}

/* Returns when the next process is due. */
static int64_t collect_due_processes(struct recording *recording, int64_t now)
{
    int64_t next = NEVER;
    VEC_FOR (entry, &recording->processes) {
        struct process *process = *entry;
        if (process->collect_by <= now && delivery(recording).congested) {
            process->collect_by = now + SECOND;
        } else if (process->collect_by <= now) {
            clock_calibrate(&recording->clock);
            process_collect(process);
            write_if_large(recording);
        }
        next = clock_earlier(next, process->collect_by);
    }
    return next;
}

static void publish(struct recording *recording, int64_t now)
{
    recording->next_publish = now + PUBLISH_PERIOD;
    for (size_t i = 0; i < recording->sinks.count; i++)
        if (recording->sinks.items[i] && agent_sinks[i]->publish)
            agent_sinks[i]->publish(recording->sinks.items[i]);
}

int64_t recording_advance(struct recording *recording)
{
    int64_t now = clock_monotonic();
    poll_processes(recording, now);
    end_gone_processes(recording);
    if (now >= recording->next_drain)
        end_interval(recording, now);
    int64_t next = collect_due_processes(recording, now);
    if (now >= recording->next_write)
        recording_write(recording);
    if (now >= recording->next_publish)
        publish(recording, now);

    next = clock_earlier(next, clock_earlier(recording->next_drain, recording->next_write));
    return clock_earlier(next, clock_earlier(recording->next_poll, recording->next_publish));
}

/* Function samples: from perf events, or from the probe's timer. */
#include "agent/sampler/perf_process.h"
#include "agent/source.h"
#include "base/memory.h"
#include "base/sampling.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define BUSY_COLLECT_PERIOD (200 * MILLISECOND)

enum {
    MOST_PERIODS = 1 << 20 /* in one sample of the timer's */
};

struct sampler {
    struct images *images;
    struct perf_terms terms;
    const char *choice;
    int refusal; /* errno of perf events on this node, or 0 */
};

struct samples {
    struct sample_counter counter;
    struct perf_process *perf;
    int refusal;
    struct live_timer_samples *timer;
    uint64_t timer_read, timer_period_ns;
    uint64_t region_changes;
};

static void *create(struct recording *recording)
{
    struct sampler *sampler = xcalloc(1, sizeof *sampler);
    sampler->images = images_create(recording->symbols);
    sampler->choice = settings_text(recording->settings, "sampler");
    sampler->terms.period_ns = SECOND / settings_integer(recording->settings, "sample-rate");
    sampler->terms.allowance = perf_ring_allowance();
    if (strcmp(sampler->choice, "off") == 0)
        recording_gap(recording, "functions", "sampling was turned off with --sampler off");
    else
        sampler->refusal = sampling_perf_refusal();
    return sampler;
}

static void destroy(void *state)
{
    struct sampler *sampler = state;
    images_destroy(sampler->images);
    free(sampler);
}

static void announce(struct process *process, const char *method, uint64_t period_ns)
{
    recording_add(process->recording, &sampler_table,
                  &(struct sampler_row){process->row.process, method, period_ns});
}

static void stop_perf(struct samples *samples)
{
    perf_process_stop(samples->perf);
    samples->perf = NULL;
}

static void start_perf(struct samples *samples, struct sampler *sampler)
{
    struct process *process = samples->counter.process;
    samples->refusal = sampler->refusal;
    if (samples->refusal || process->row.ended)
        return;
    samples->perf = perf_process_start(&samples->counter, &sampler->terms);
    if (samples->perf)
        announce(process, "perf", sampler->terms.period_ns);
    else if (errno != ESRCH)
        samples->refusal = errno;
}

static void *attach(void *state, struct process *process, void *before)
{
    struct sampler *sampler = state;
    if (strcmp(sampler->choice, "off") == 0)
        return NULL;
    if (process->row.pid <= 0) {
        process_gap(process, "functions", "the process is in another PID namespace than its agent");
        return NULL;
    }
    if (before)
        stop_perf(before); /* events run on through exec */
    struct samples *samples = xcalloc(1, sizeof *samples);
    samples->counter = (struct sample_counter){.process = process, .images = sampler->images};
    if (strcmp(sampler->choice, "timer") != 0)
        start_perf(samples, sampler);
    if (!samples->perf && !process->row.ended)
        code_map_read(&samples->counter.map, sampler->images, process->row.pid);
    return samples;
}

static void take_record(void *own, struct record *record)
{
    struct samples *samples = own;
    if (record->kind == LIVE_REGION_LOG) {
        samples->counter.region_log = record_view(record, sizeof(struct live_region_log));
    } else if (!samples->timer && (samples->timer = record_view(record, sizeof *samples->timer))) {
        stop_perf(samples);
        samples->timer_period_ns = LIVE_LOAD(samples->timer->period_ns) % (SECOND + 1);
        announce(samples->counter.process, "timer", samples->timer_period_ns);
    }
}

static void collect_timer(struct samples *samples)
{
    struct sample_counter *counter = &samples->counter;
    struct live_timer_samples *ring = samples->timer;
    bool map_is_fresh = counter->process->row.ended;
    for (size_t taken = 0; taken < LIVE_TIMER_SLOTS; taken++, samples->timer_read++) {
        const struct live_timer_sample *slot = &ring->slots[samples->timer_read % LIVE_TIMER_SLOTS];
        if (LIVE_LOAD(slot->stamp) != samples->timer_read + 1)
            break;
        struct live_timer_sample sample = *slot;
        if (!map_is_fresh &&
            sample.kind == SAMPLE_USER) { /* nothing tells of libraries that come and go */
            code_map_read(&counter->map, counter->images, counter->process->row.pid);
            map_is_fresh = true;
        }
        counter_add_timer(counter, &sample,
                          sample.periods % MOST_PERIODS * samples->timer_period_ns);
    }
    if (samples->timer_read - LIVE_LOAD(ring->read) > LIVE_TIMER_SLOTS / 16)
        process_collect_within(counter->process, BUSY_COLLECT_PERIOD);
    LIVE_STORE(ring->read, samples->timer_read);
}

static void collect(void *own)
{
    struct samples *samples = own;
    if (samples->timer)
        collect_timer(samples);
    if (!samples->perf)
        return;
    perf_process_collect(samples->perf);
    const struct live_region_log *log = samples->counter.region_log;
    if (log && live_increase(&samples->region_changes, &log->written) > LIVE_REGION_CHANGES / 16)
        process_collect_within(samples->counter.process, BUSY_COLLECT_PERIOD / 4);
}

static void explain_refusal(struct process *process, int refusal)
{
    if (refusal == ENOMEM || refusal == EMFILE) {
        process_gap(process, "functions",
                    "too many threads to sample: raise `ulimit -l` and `ulimit -n`");
        return;
    }
    char *why = xformat("perf events are not allowed here (%s). Record with --sampler timer, whose "
                        "signal may make a system call fail with EINTR on older kernels, or ask "
                        "for kernel.perf_event_paranoid=2",
                        strerror(refusal));
    process_gap(process, "functions", why);
    free(why);
}

static void drain(void *own)
{
    struct samples *samples = own;
    struct process *process = samples->counter.process;
    counter_drain(&samples->counter);
    /* A probe that has only just started may yet publish its timer. */
    bool settled = process->row.exited ||
                   clock_now(&process->recording->clock) - process->row.started > SECOND / 2;
    if (samples->refusal && !samples->timer && settled) {
        explain_refusal(process, samples->refusal);
        samples->refusal = 0;
    }
}

static void ended(void *own)
{
    struct samples *samples = own;
    stop_perf(samples);
    counter_clear(&samples->counter);
    free(samples);
}

const struct source source_samples = {
    .first_kind = LIVE_REGION_LOG,
    .end_kind = LIVE_TIMER_SAMPLES + 1,
    .create = create,
    .destroy = destroy,
    .attach = attach,
    .record = take_record,
    .collect = collect,
    .drain = drain,
    .ended = ended,
};

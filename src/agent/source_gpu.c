/* The node's GPUs. NVML takes seconds to start and can hang on a sick GPU, so a thread makes every
 * call, and the agent's loop only hands it work and takes the rows. */
#include "agent/gpu/survey.h"
#include "agent/source.h"
#include "base/memory.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

enum {
    START_WAIT_MS = 250, /* at the end of a short run */
    READING_WAIT_MS = 1500,
};

enum order {
    ORDER_READ,
    ORDER_READ_QUICKLY,
    ORDER_STOP,
};

/* The thread owns `survey` while `busy` is set, and the loop otherwise. */
struct gpus {
    struct recording *recording;
    struct gpu_survey survey;
    pthread_t thread;
    sem_t orders;
    struct watch done;
    enum order order;
    bool running, busy, found, described;
    bool again; /* a process ended during a reading */
};

static void *work(void *state)
{
    struct gpus *gpus = state;
    gpus->found = gpu_survey_start(&gpus->survey);
    for (enum order order = ORDER_READ_QUICKLY; order != ORDER_STOP; order = gpus->order) {
        if (gpus->found)
            gpu_survey_read(&gpus->survey, order == ORDER_READ);
        eventfd_write(gpus->done.fd, 1);
        while (sem_wait(&gpus->orders) != 0)
            continue;
    }
    return NULL;
}

static void give_order(struct gpus *gpus, enum order order)
{
    gpus->order = order;
    gpus->busy = true;
    sem_post(&gpus->orders);
}

/* What the scheduler gave the job tells its idle GPUs from other people's. */
static void describe(struct gpus *gpus)
{
    struct recording *recording = gpus->recording;
    VEC_FOR (gpu, &gpus->survey.gpus) {
        recording_add(recording, &gpu_device_table, &gpu->row);
        VEC_FOR (link, &gpu->links)
            recording_add(recording, &gpu_link_table, &link->row);
    }
    VEC_FOR (adapter, &gpus->survey.adapters)
        recording_add(recording, &gpu_adapter_table, adapter);
    const char *allocated = getenv("SLURM_GPUS_ON_NODE");
    if (allocated && gpus->found)
        recording_add(recording, &fact_table, &(struct fact_row){0, "gpus_allocated", allocated});
    gpus->described = true;
}

static void write_reading(struct gpus *gpus)
{
    struct recording *recording = gpus->recording;
    struct gpu_survey *survey = &gpus->survey;
    VEC_FOR (sample, &survey->samples) {
        sample->time += recording->clock.epoch_offset;
        recording_add(recording, &gpu_sample_table, sample);
    }
    VEC_FOR (traffic, &survey->traffic) {
        traffic->time += recording->clock.epoch_offset;
        recording_add(recording, &gpu_traffic_table, traffic);
    }
    VEC_FOR (holder, &survey->holders) {
        const struct process *process = recording_find(recording, holder->pid);
        if (process)
            recording_add(recording, &gpu_use_table,
                          &(struct gpu_use_row){process->row.process, -1, holder->uuid,
                                                holder->memory_bytes});
    }
    for (size_t i = 0; i + 1 < survey->gaps.count; i += 2)
        recording_gap(recording, survey->gaps.items[i], "%s", survey->gaps.items[i + 1]);
    survey->gaps.count = 0;
}

static void take_reading(void *state)
{
    struct gpus *gpus = state;
    eventfd_t count;
    if (eventfd_read(gpus->done.fd, &count) != 0 || !gpus->recording)
        return;
    gpus->busy = false;
    if (!gpus->described)
        describe(gpus);
    write_reading(gpus);
    if (gpus->found && (gpus->order != ORDER_READ || gpus->again))
        recording_write_soon(gpus->recording);
    if (gpus->found && gpus->again)
        give_order(gpus, ORDER_READ_QUICKLY);
    gpus->again = false;
}

static bool await_reading(struct gpus *gpus, int timeout_ms)
{
    gpus->again = false;
    if (gpus->busy && poll(&(struct pollfd){gpus->done.fd, POLLIN, 0}, 1, timeout_ms) == 1)
        take_reading(gpus);
    return !gpus->busy;
}

static void *create(struct recording *recording)
{
    struct gpus *gpus = xcalloc(1, sizeof *gpus);
    gpus->recording = recording;
    gpus->done = (struct watch){-1, take_reading, gpus};
    const char *wanted = settings_text(recording->settings, "gpu");
    if (wanted && strcmp(wanted, "off") == 0) {
        recording_gap(recording, "gpu", "it was switched off with --gpu off");
        return gpus;
    }
    frame_writer_order(recording->writer, &gpu_device_table);
    frame_writer_order(recording->writer, &gpu_link_table);
    gpus->survey.root = names_keep(&gpus->survey.texts, recording->root);
    sem_init(&gpus->orders, 0, 0);
    gpus->done.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    gpus->busy = gpus->running = gpus->done.fd >= 0 &&
                                 loop_watch(recording->loop, &gpus->done) == 0 &&
                                 pthread_create(&gpus->thread, NULL, work, gpus) == 0;
    if (!gpus->running)
        recording_gap(recording, "gpu", "the agent could not start a thread");
    return gpus;
}

static void sample_last(struct gpus *gpus)
{
    if (await_reading(gpus, gpus->described ? READING_WAIT_MS : START_WAIT_MS) && gpus->found) {
        give_order(gpus, ORDER_READ_QUICKLY);
        await_reading(gpus, READING_WAIT_MS);
    }
    if (gpus->busy && gpus->described)
        recording_gap(gpus->recording, "the last GPU sample", "NVML did not answer");
    else if (gpus->busy)
        recording_gap(gpus->recording, "gpu", "the run ended before NVML had started");
}

static void sample(void *state, bool last)
{
    struct gpus *gpus = state;
    if (gpus->running && last)
        sample_last(gpus);
    else if (gpus->running && !gpus->busy && gpus->found)
        give_order(gpus, ORDER_READ);
}

/* A scheduler may kill the agent with the last rank, so a rank's end is worth a sample. */
static void *attach(void *state, struct process *process, void *before)
{
    (void)before;
    return process->row.identity != LIVE_ALONE && !process->row.forked ? state : NULL;
}

static void ended(void *state)
{
    struct gpus *gpus = state;
    if (gpus->busy)
        gpus->again = true;
    else if (gpus->found)
        give_order(gpus, ORDER_READ_QUICKLY);
}

/* A thread that is stuck in NVML keeps its state until the agent exits. Its late answer is lost. */
static void destroy(void *state)
{
    struct gpus *gpus = state;
    if (gpus->running && gpus->busy) {
        pthread_detach(gpus->thread);
        gpus->recording = NULL;
        return;
    }
    if (gpus->running) {
        give_order(gpus, ORDER_STOP);
        pthread_join(gpus->thread, NULL);
    }
    if (gpus->done.fd >= 0)
        loop_close(gpus->recording->loop, &gpus->done);
    gpu_survey_clear(&gpus->survey);
    free(gpus);
}

const struct source source_gpu = {
    .create = create,
    .sample = sample,
    .destroy = destroy,
    .attach = attach,
    .ended = ended,
};

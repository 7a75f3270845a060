/* A stand-in for libcuda.so.1 and libcupti in one. CUDA_VISIBLE_DEVICES names one device. */
#include "cuda.h"

#include "cuda/cupti_api.h"
#include "node.h"

#include <dlfcn.h>
#include <pthread.h>

enum {
    RECORD_BYTES = 224,
    NO_MORE_RECORDS = 12,
    MULTIPLE_SUBSCRIBERS = 39,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static activity_request_fn *request;
static activity_complete_fn *complete;
static uint64_t enabled;
static uint8_t *buffer;
static size_t size, used;
static pid_t starter;

static int visible_gpu(void)
{
    const char *text = getenv("CUDA_VISIBLE_DEVICES");
    return text ? (int)strtol(text, NULL, 10) : 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 1;
    return starter ? 0 : 3;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

int cuDeviceGetUuid_v2(uint8_t *uuid, int device)
{
    for (uint8_t i = 0; i < 15; i++)
        uuid[i] = i;
    uuid[15] = (uint8_t)(visible_gpu() + device);
    return 0;
}

int cuptiActivityRegisterCallbacks(activity_request_fn *requester, activity_complete_fn *completer)
{
    if (variable_is("STAND_IN_FAULT", "cupti-taken"))
        return MULTIPLE_SUBSCRIBERS;
    request = requester;
    complete = completer;
    return 0;
}

int cuptiActivityEnable(int kind)
{
    enabled |= 1ULL << kind;
    return 0;
}

static void hand_over(void)
{
    if (buffer)
        complete(NULL, 0, buffer, size, used);
    buffer = NULL;
}

/* The real one hangs in a fork's child. */
int cuptiActivityFlushAll(uint32_t flags)
{
    (void)flags;
    while (starter != getpid())
        pause();
    pthread_mutex_lock(&lock);
    hand_over();
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuptiActivityGetNextRecord(uint8_t *records, size_t length, const void **record)
{
    const uint8_t *next = *record ? (const uint8_t *)*record + RECORD_BYTES : records;
    *record = next;
    return next < records + length ? 0 : NO_MORE_RECORDS;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *dropped)
{
    (void)context, (void)stream;
    *dropped = variable_is("STAND_IN_FAULT", "dropped");
    return 0;
}

int cuptiGetResultString(int result, const char **text)
{
    *text = result == MULTIPLE_SUBSCRIBERS ? "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED" : "?";
    return 0;
}

static void trace(enum activity_kind kind, const void *record, size_t length)
{
    size_t most;
    if (!(enabled >> kind & 1))
        return;
    pthread_mutex_lock(&lock);
    if (buffer && used + RECORD_BYTES > size)
        hand_over();
    if (!buffer) {
        request(&buffer, &size, &most);
        used = 0;
    }
    memcpy(buffer + used, record, length);
    used += RECORD_BYTES;
    pthread_mutex_unlock(&lock);
}

void stand_in_start(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *module = path ? dlopen(path, RTLD_NOW) : NULL;
    if (path && (!module || ((int (*)(void))dlsym(module, "InitializeInjection"))() != 1))
        abort();
    starter = getpid();
    struct node_state *state = node_state();
    uint32_t slot = __atomic_fetch_add(&state->holder_count, 1, __ATOMIC_RELAXED);
    state->holders[slot].pid = starter;
    state->holders[slot].gpu = visible_gpu();
}

void stand_in_kernel(const char *name, uint64_t ns)
{
    struct activity_kernel record = {
        .kind = ACTIVITY_KERNEL, .start = 5, .end = 5 + ns, .name = name};
    trace(ACTIVITY_KERNEL, &record, sizeof record);
}

void stand_in_copy(int direction, uint64_t bytes, uint64_t ns)
{
    struct activity_copy record = {.kind = direction == DIRECTION_PEER_TO_PEER ? ACTIVITY_PEER_COPY
                                                                               : ACTIVITY_COPY,
                                   .direction = (uint8_t)direction,
                                   .bytes = bytes,
                                   .start = 5,
                                   .end = 5 + ns};
    trace(record.kind, &record, sizeof record);
}

void stand_in_synchronise(uint32_t which, uint64_t ns)
{
    struct activity_wait record = {ACTIVITY_SYNCHRONISATION, which, 5, 5 + ns};
    trace(ACTIVITY_SYNCHRONISATION, &record, sizeof record);
}

void stand_in_transfer(int to, uint64_t kib)
{
    struct node_state *state = node_state();
    int from = visible_gpu();
    bool mesh = gpu_count() == 4;
    for (int i = 0; i < 2; i++) {
        __atomic_fetch_add(&state->sent_kib[from][(mesh ? link_between(from, to) : 0) + i], kib / 2,
                           __ATOMIC_RELAXED);
        __atomic_fetch_add(&state->received_kib[to][(mesh ? link_between(to, from) : 0) + i],
                           kib / 2, __ATOMIC_RELAXED);
    }
}

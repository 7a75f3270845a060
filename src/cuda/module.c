/* The module that the CUDA driver loads when a program starts CUDA. It has CUPTI trace kernels and
 * copies into buffers, which a thread of its own empties, so the program's threads never wait. */
#include "cuda/activity.h"
#include "cuda/cupti_api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 1 << 20,
    FIRST_PAUSE_MS = 10,
    PAUSE_MS = 500,
    LONGEST_EXIT_WAIT_S = 2,
};

static const struct gpu_hooks *hooks;
static struct cupti cupti;
static pid_t owner; /* a fork's child must not touch CUPTI: it would hang */
static bool devices_named, ended;

/* `flushing` is held around calls into CUDA, and `counting` around the hooks. */
static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER, counting = PTHREAD_MUTEX_INITIALIZER;

static void provide_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void read_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)size;
    static bool said;
    size_t dropped = 0;
    if (getpid() != owner)
        return;
    pthread_mutex_lock(&counting);
    for (const void *record = NULL; cupti.cuptiActivityGetNextRecord(buffer, used, &record) == 0;)
        activity_count(hooks, record);
    if (cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == 0 && dropped &&
        !said) {
        hooks->gap("some GPU work",
                   "CUPTI dropped records, so kernels and copies are undercounted");
        said = true;
    }
    pthread_mutex_unlock(&counting);
    free(buffer);
}

/* Device numbers depend on CUDA_VISIBLE_DEVICES; UUIDs do not. The driver answers once it is up,
 * and its second version of the call knows MIG slices. */
static bool name_devices(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return false;
    int (*count_of)(int *) = (int (*)(int *))dlsym(driver, "cuDeviceGetCount");
    int (*device_at)(int *, int) = (int (*)(int *, int))dlsym(driver, "cuDeviceGet");
    int (*uuid_of)(uint8_t *, int) = (int (*)(uint8_t *, int))dlsym(driver, "cuDeviceGetUuid_v2");
    if (!uuid_of)
        uuid_of = (int (*)(uint8_t *, int))dlsym(driver, "cuDeviceGetUuid");
    int count = 0;
    bool answered = count_of && device_at && uuid_of && count_of(&count) == 0;
    for (int ordinal = 0; answered && ordinal < count; ordinal++) {
        int device;
        uint8_t uuid[16];
        if (device_at(&device, ordinal) != 0 || uuid_of(uuid, device) != 0)
            continue;
        pthread_mutex_lock(&counting);
        hooks->device((uint32_t)ordinal, uuid);
        pthread_mutex_unlock(&counting);
    }
    dlclose(driver);
    return answered;
}

static void flush(uint32_t flags)
{
    if (!devices_named)
        devices_named = name_devices();
    if (devices_named || flags)
        cupti.cuptiActivityFlushAll(flags);
}

static void *flush_regularly(void *unused)
{
    for (long pause = FIRST_PAUSE_MS;; pause = 2 * pause < PAUSE_MS ? 2 * pause : PAUSE_MS) {
        nanosleep(&(struct timespec){.tv_nsec = pause * 1000000}, NULL);
        pthread_mutex_lock(&flushing);
        bool going = !ended;
        if (going)
            flush(0);
        pthread_mutex_unlock(&flushing);
        if (!going)
            return unused;
    }
}

static void stop_tracing(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LONGEST_EXIT_WAIT_S;
    if (getpid() != owner || pthread_mutex_timedlock(&flushing, &deadline) != 0)
        return;
    if (!ended)
        flush(ACTIVITY_FLUSH_FORCED);
    ended = true;
    pthread_mutex_unlock(&flushing);
}

/* What is traced stays enabled, since the other profiler may have asked for it too. */
static void leave_to_the_program(void)
{
    if (getpid() != owner)
        return;
    stop_tracing();
    pthread_mutex_lock(&counting);
    hooks->gap("later GPU work", "the program started a CUDA profiler of its own, so kernels and "
                                 "copies are counted only until then");
    pthread_mutex_unlock(&counting);
}

/* The program's signals must go to the program's threads. */
static void start_thread(void)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, NULL, flush_regularly, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool succeeded(int result, const char *what)
{
    const char *text = "an unknown error";
    char why[200];
    if (result == 0)
        return true;
    cupti.cuptiGetResultString(result, &text);
    snprintf(why, sizeof why, "CUPTI answered %s", text);
    hooks->gap(what, why);
    return false;
}

static void start_tracing(void)
{
    const char *why = hooks->watch(leave_to_the_program)
                          ? cupti_open(&cupti)
                          : "the program has a CUDA profiler of its own";
    if (why) {
        hooks->gap("GPU kernels and copies", why);
        return;
    }
    owner = getpid();
    if (!succeeded(cupti.cuptiActivityRegisterCallbacks(provide_buffer, read_buffer),
                   "GPU kernels and copies") ||
        !succeeded(cupti.cuptiActivityEnable(ACTIVITY_KERNEL), "GPU kernels and copies"))
        return;
    succeeded(cupti.cuptiActivityEnable(ACTIVITY_COPY), "GPU copies");
    succeeded(cupti.cuptiActivityEnable(ACTIVITY_PEER_COPY), "copies between GPUs");
    succeeded(cupti.cuptiActivityEnable(ACTIVITY_SYNCHRONISATION), "waiting for GPUs");
    if (cupti.cuptiActivityEnableRuntimeApi) {
        cupti.cuptiActivityEnableRuntimeApi(ACTIVITY_CALL_MEMCPY, 1);
        cupti.cuptiActivityEnableRuntimeApi(ACTIVITY_CALL_MEMCPY_PER_THREAD, 1);
    } else {
        hooks->gap("waiting in cudaMemcpy", "this CUPTI is too old to trace single calls");
    }
    atexit(stop_tracing);
    start_thread();
}

/* The driver's entry point. 1 is success, whatever Sonde can or cannot measure. */
__attribute__((visibility("default"))) int InitializeInjection(void);
int InitializeInjection(void)
{
    static bool started;
    if (__atomic_exchange_n(&started, true, __ATOMIC_ACQ_REL))
        return 1;
    hooks = dlsym(RTLD_DEFAULT, GPU_HOOKS_SYMBOL);
    if (hooks && hooks->start())
        start_tracing();
    dlerror();
    return 1;
}

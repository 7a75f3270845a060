/* Turns CUPTI's activity records into counts. */
#include "cuda/activity.h"

#include "cuda/cupti_api.h"

static uint64_t duration(const struct gpu_hooks *hooks, uint64_t start, uint64_t end)
{
    static bool said;
    if (start && end >= start)
        return end - start;
    if (!said)
        hooks->gap("some GPU times", "CUPTI had none for some work, which is counted without");
    said = true;
    return 0;
}

static enum gpu_work copy_kind(unsigned direction)
{
    if (direction == DIRECTION_HOST_TO_DEVICE || direction == DIRECTION_HOST_TO_ARRAY)
        return GPU_COPY_TO_DEVICE;
    if (direction == DIRECTION_DEVICE_TO_HOST || direction == DIRECTION_ARRAY_TO_HOST)
        return GPU_COPY_TO_HOST;
    if (direction >= DIRECTION_ARRAY_TO_ARRAY && direction <= DIRECTION_DEVICE_TO_DEVICE)
        return GPU_COPY_ON_DEVICE;
    return direction == DIRECTION_PEER_TO_PEER ? GPU_COPY_BETWEEN_DEVICES : GPU_COPY_OTHER;
}

static bool holds_host(const struct activity_wait *wait)
{
    if (wait->kind == ACTIVITY_SYNCHRONISATION)
        return wait->which != ACTIVITY_STREAM_WAITS_FOR_EVENT;
    return wait->which == ACTIVITY_CALL_MEMCPY || wait->which == ACTIVITY_CALL_MEMCPY_PER_THREAD;
}

void activity_count(const struct gpu_hooks *hooks, const void *record)
{
    uint32_t kind = *(const uint32_t *)record;
    if (kind == ACTIVITY_KERNEL) {
        const struct activity_kernel *kernel = record;
        hooks->work(GPU_KERNEL, kernel->device, kernel->name ? kernel->name : "",
                    duration(hooks, kernel->start, kernel->end), 0);
    } else if (kind == ACTIVITY_COPY || kind == ACTIVITY_PEER_COPY) {
        const struct activity_copy *copy = record;
        hooks->work(copy_kind(copy->direction), copy->device, "",
                    duration(hooks, copy->start, copy->end), copy->bytes);
    } else if (kind == ACTIVITY_SYNCHRONISATION || kind == ACTIVITY_RUNTIME_CALL) {
        const struct activity_wait *wait = record;
        if (holds_host(wait))
            hooks->work(GPU_HOST_WAIT, 0, "", duration(hooks, wait->start, wait->end), 0);
    }
}

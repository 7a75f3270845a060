/* Counts the kernels and copies that the CUDA module reports. */
#include "base/hash.h"
#include "probe/core/map.h"
#include "probe/core/segment.h"
#include "probe/gpu/profiler.h"
#include "record/gpu_hooks.h"

#include <string.h>

enum {
    LONGEST_NAME = 4096,
    MOST_RECORDS = 16384,
};

static struct map records;

static bool start(void)
{
    probe_start();
    records = (struct map){0}; /* a fork's child has its parent's */
    return probe_recording();
}

static void device(uint32_t ordinal, const uint8_t uuid[16])
{
    struct live_gpu_device *live = segment_add_essential(sizeof *live);
    if (!live)
        return;
    live->ordinal = ordinal;
    memcpy(live->uuid, uuid, sizeof live->uuid);
    segment_publish(&live->record, LIVE_GPU_DEVICE);
}

static void gap(const char *what, const char *why)
{
    bool said = false;
    segment_gap(&said, what, why);
}

/* Keyed by the name's text, since an unloaded module's addresses are used again. */
static struct live_gpu_work *record_for(enum gpu_work kind, uint32_t ordinal, const char *name)
{
    uint64_t first = hash_text(name), second = (uint64_t)ordinal << 32 | kind;
    struct live_gpu_work *live = map_find(&records, first, second);
    if (live || (*name && records.count >= MOST_RECORDS))
        return live;
    size_t room = strnlen(name, LONGEST_NAME - 1) + 1;
    live = *name ? segment_add(sizeof *live + room) : segment_add_essential(sizeof *live + room);
    if (!live)
        return NULL;
    live->kind = kind;
    live->ordinal = ordinal;
    segment_copy_text(live->name, room, name);
    segment_publish(&live->record, LIVE_GPU_WORK);
    map_put(&records, first, second, live);
    return live;
}

static void work(enum gpu_work kind, uint32_t ordinal, const char *name, uint64_t ns,
                 uint64_t bytes)
{
    struct live_gpu_work *live = record_for(kind, ordinal, name);
    if (!live) {
        static bool said;
        segment_gap(&said, "some kernel names", "there were too many, so the later are folded");
        live = record_for(kind, ordinal, "");
    }
    if (!live)
        return;
    live->ns += ns;
    live->bytes += bytes;
    live->count++;
}

PROBE_EXPORT const struct gpu_hooks sonde_gpu_hooks_1 = {start, device, work, gap, profiler_watch};

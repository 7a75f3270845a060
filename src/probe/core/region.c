/* The regions that a program marks.
 *
 * A process is in one region at a time, with all its threads. The thread that begins an outermost
 * region steers until it has ended it, and the marks of other threads are ignored meanwhile. */
#include "probe/core/region.h"

#include "base/hash.h"
#include "probe/core/map.h"
#include "probe/core/segment.h"
#include "record/live_samples.h"

#include <dlfcn.h>
#include <errno.h>
#define SONDE_DISABLE /* only its constants are wanted */
#include <sonde.h>
#include <string.h>
#include <unistd.h>

enum {
    DEEPEST = 64,
    MOST_REGIONS = 4096,
};

struct regions {
    struct live_header *segment;
    struct map by_name; /* and by parent */
    struct live_region_log *log;
    struct live_region *open[DEEPEST];
    uint32_t depth;
    uint32_t ignored; /* regions that are open inside those, and had no room */
};

static struct regions regions;
static struct probe_thread *steering;
static _Thread_local volatile bool marking; /* against a signal handler that marks too */

static bool take_over(struct probe_thread *self)
{
    struct probe_thread *holder = __atomic_load_n(&steering, __ATOMIC_ACQUIRE);
    if (holder == self)
        return true;
    if (holder && holder->segment == self->segment) /* else it is a thread of the fork's parent */
        return false;
    if (!__atomic_compare_exchange_n(&steering, &holder, self, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return false;
    if (regions.segment != self->segment) {
        regions = (struct regions){self->segment, .log = segment_add(sizeof *regions.log)};
        if (regions.log) {
            segment_publish(&regions.log->record, LIVE_REGION_LOG);
            probe_wake_agent();
        }
    }
    return true;
}

static bool is_named(const struct live_region *region, const char *name, size_t length)
{
    return strncmp(region->name, name, length) == 0 && region->name[length] == '\0';
}

static void move_to_innermost(uint64_t now)
{
    uint32_t region = regions.depth ? segment_offset(regions.open[regions.depth - 1]) : 0;
    __atomic_store_n(&regions.segment->region, region, __ATOMIC_RELEASE);
    struct live_region_log *log = regions.log;
    if (!log)
        return;
    log->slots[log->written % LIVE_REGION_CHANGES] = (struct live_region_change){now, region};
    __atomic_store_n(&log->written, log->written + 1, __ATOMIC_RELEASE);
}

static struct live_region *find_or_add(const char *name, size_t length)
{
    uint32_t parent = regions.depth ? segment_offset(regions.open[regions.depth - 1]) : 0;
    uint64_t hash = hash_bytes(name, length);
    struct live_region *region = map_find(&regions.by_name, parent, hash);
    if (LIKELY(region) || regions.by_name.count >= MOST_REGIONS)
        return region;
    region = segment_add(sizeof *region + length + 1);
    if (!region)
        return NULL;
    region->parent = parent;
    memcpy(region->name, name, length);
    segment_publish(&region->record, LIVE_REGION);
    return map_put(&regions.by_name, parent, hash, region) ? region : NULL;
}

static void begin(const char *name, size_t length)
{
    bool fits = !regions.ignored && regions.depth < DEEPEST;
    struct live_region *region = fits ? find_or_add(name, length) : NULL;
    if (!region) {
        static bool said;
        segment_gap(&said, "some regions",
                    "those beyond 4,096 names or 64 levels count as the region around them");
        regions.ignored++;
        return;
    }
    uint64_t now = probe_now();
    regions.open[regions.depth++] = region;
    __atomic_store_n(&region->entered, now, __ATOMIC_RELEASE);
    move_to_innermost(now);
}

static void end(const char *name, size_t length)
{
    if (regions.ignored) {
        regions.ignored--;
        return;
    }
    uint32_t depth = regions.depth;
    while (depth > 0 && !is_named(regions.open[depth - 1], name, length))
        depth--;
    if (depth == 0) {
        static bool said;
        segment_gap(&said, "some regions", "the program ended a region that was not open");
        return;
    }
    uint64_t now = probe_now();
    while (regions.depth >= depth) {
        struct live_region *region = regions.open[--regions.depth];
        uint64_t ticks = now > region->entered ? now - region->entered : 0;
        /* In this order, so that the agent never counts a visit twice. */
        __atomic_store_n(&region->entered, 0, __ATOMIC_RELEASE);
        __atomic_store_n(&region->ticks, region->ticks + ticks, __ATOMIC_RELEASE);
        __atomic_store_n(&region->count, region->count + 1, __ATOMIC_RELEASE);
    }
    move_to_innermost(now);
}

void region_mark(int begins, const char *name, size_t most_bytes)
{
    struct probe_thread *self = probe_thread();
    if (!self || !name || marking)
        return;
    marking = true;
    int saved = errno;
    size_t length =
        strnlen(name, most_bytes < REGION_LONGEST_NAME ? most_bytes : REGION_LONGEST_NAME);
    if (!take_over(self)) {
        static bool said;
        segment_gap(&said, "some regions",
                    "one thread's marks are ignored while another thread has a region open");
    } else {
        if (length)
            (begins ? begin : end)(name, length);
        if (!regions.depth && !regions.ignored)
            __atomic_store_n(&steering, NULL, __ATOMIC_RELEASE);
    }
    errno = saved;
    marking = false;
}

/* How sonde.h and sonde.f90 find the probe. */
PROBE_EXPORT size_t confstr(int name, char *buffer, size_t bytes)
{
    sonde_entry *entry = region_mark;
    if (name == SONDE_ENTRY_NAME && bytes == sizeof entry) {
        memcpy(buffer, &entry, sizeof entry);
        return sizeof entry;
    }
    size_t (*next)(int, char *, size_t) =
        (size_t(*)(int, char *, size_t))dlsym(RTLD_NEXT, "confstr");
    return next(name, buffer, bytes);
}

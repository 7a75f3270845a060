/* Keeping single collectives. */
#include "probe/mpi/instance.h"

#include "probe/core/pool.h"

enum {
    INSTANCES_A_LEVEL = 128,
    SELDOM_SHARE = 20, /* a site is seldom called at under this fraction of the rate */
};

static void set_rate(struct instance_keeper *keeper, uint32_t rate)
{
    keeper->rate = rate;
    keeper->cost = probe_ticks_per_second() / (rate ? rate : LIVE_INSTANCE_RATE) + 1;
    keeper->seldom = keeper->cost * SELDOM_SHARE;
    keeper->level_shift = 63 - (unsigned)__builtin_clzll(keeper->cost * INSTANCES_A_LEVEL);
    if (!keeper->burst)
        keeper->burst = keeper->cost * LIVE_INSTANCE_BURST;
}

struct instance_keeper *instance_keeper_create(struct caller *caller)
{
    struct instance_keeper *keeper = pool_take(sizeof *keeper);
    if (!keeper)
        return NULL;
    set_rate(keeper, 0);
    keeper->ring = segment_add(sizeof *keeper->ring);
    if (keeper->ring) {
        segment_publish(&keeper->ring->record, LIVE_INSTANCES);
    } else {
        static bool said;
        segment_gap(&said, "sync time", "no room to keep collectives: raise --live-bytes");
    }
    caller->instances = keeper;
    return keeper;
}

/* Sites that are called seldom are outside the budget, or many of them would starve the busy ones.
 */
static void spend(struct instance_keeper *keeper, uint64_t now, unsigned level)
{
    uint32_t rate = __atomic_load_n(&probe_process->segment->instance_rate, __ATOMIC_RELAXED);
    if (rate != keeper->rate)
        set_rate(keeper, rate);
    if (keeper->spent_until < now)
        keeper->spent_until = now;
    if (level || keeper->spent_until <= now + keeper->burst)
        keeper->spent_until += keeper->cost;
}

void instance_keep(struct instance_keeper *keeper, const struct live_instance *instance)
{
    struct live_instances *ring = keeper->ring;
    spend(keeper, instance->began, instance->level);
    if (!ring)
        return;
    uint64_t written = ring->written;
    uint64_t waiting = written - __atomic_load_n(&ring->read, __ATOMIC_ACQUIRE);
    if (waiting >= LIVE_INSTANCE_SLOTS) {
        ring->dropped++;
        return;
    }
    ring->slots[written % LIVE_INSTANCE_SLOTS] = *instance;
    __atomic_store_n(&ring->written, written + 1, __ATOMIC_RELEASE);
    if (waiting == LIVE_INSTANCE_SLOTS * 3 / 4)
        probe_wake_agent();
}

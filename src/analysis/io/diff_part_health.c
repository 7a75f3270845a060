/* Compares the signs of a node that waits for I/O, each on the run's worst node. */
#include "analysis/diff/diff.h"
#include "profile/health.h"

#include <math.h>

static bool collect(struct analysis_context *run, struct diff_table *table)
{
    const struct profile *profile = run->profile;
    double iowait = NAN, blocked = NAN, pressure = NAN, disk = NAN, dirty = NAN;
    bool measured = false;
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        const struct node_health *health = profile_health(profile, node);
        if (!health)
            continue;
        measured = true;
        iowait = fmax(iowait, health->iowait_seconds);
        blocked = fmax(blocked, health->peaks[HEALTH_BLOCKED]);
        dirty = fmax(dirty, health->peaks[HEALTH_DIRTY]);
        pressure = fmax(pressure, health_mean(health, HEALTH_IO_PRESSURE, -INFINITY, INFINITY));
        disk = fmax(disk, health_mean(health, HEALTH_DISK_BUSY, -INFINITY, INFINITY));
    }
    if (!measured)
        return false;
    diff_put(table, "iowait, summed over cores", DIFF_SECONDS, iowait);
    diff_put(table, "Most blocked processes", DIFF_COUNT, blocked);
    diff_put(table, "I/O pressure", DIFF_FRACTION, pressure);
    diff_put(table, "Disk utilisation", DIFF_FRACTION, disk);
    diff_put(table, "Most dirty pages", DIFF_MEMORY, dirty);
    return true;
}

const struct diff_part diff_part_health = {
    .name = "health",
    .title = "Health of the worst node",
    .order = 620,
    .collect = collect,
};

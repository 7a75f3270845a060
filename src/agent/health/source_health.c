/* The node's health, sampled each interval on the clock of the run's events. */
#include "agent/health/sampler.h"
#include "agent/source.h"
#include "base/memory.h"
#include "base/nanoseconds.h"

#include <stdlib.h>
#include <string.h>

/* Samples lie at least this many times their own CPU time apart. That thins them out on a node
 * with hundreds of Lustre servers, and changes nothing elsewhere. */
enum {
    REST_FACTOR = 100
};

struct health {
    struct recording *recording;
    struct health_sampler *sampler; /* NULL when it is off */
    int64_t not_before;
    bool said_saturated;
};

static void *create(struct recording *recording)
{
    struct health *health = xcalloc(1, sizeof *health);
    health->recording = recording;
    const char *mode = settings_text(recording->settings, "health");
    if (strcmp(mode, "off") == 0) {
        recording_gap(recording, "health", "it was turned off with --health off");
        return health;
    }
    health->sampler = health_sampler_create(recording->root, strcmp(mode, "cores") == 0,
                                            clock_now(&recording->clock));
    if (health_sampler_lacks_lustre(health->sampler))
        recording_gap(
            recording, "lustre",
            "the client's counters cannot be read: newer Lustre shows them to root alone");
    return health;
}

static void sample(void *state, bool last)
{
    struct health *health = state;
    struct recording *recording = health->recording;
    int64_t now = clock_monotonic();
    if (!health->sampler || (now < health->not_before && !last))
        return;
    if (last)
        health_sampler_read_all(health->sampler);
    int64_t before = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
    health_sampler_sample(health->sampler, clock_now(&recording->clock), recording->writer);
    health->not_before = now + REST_FACTOR * (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - before);
    if (!health->said_saturated && health_sampler_saturated(health->sampler)) {
        recording_gap(recording, "infiniband",
                      "a port's data or error counter is saturated, and counts nothing until "
                      "staff reset it; 'sonde fabric counters --local' shows which");
        health->said_saturated = true;
    }
}

static void destroy(void *state)
{
    struct health *health = state;
    health_sampler_destroy(health->sampler);
    free(health);
}

const struct source source_health = {.create = create, .sample = sample, .destroy = destroy};

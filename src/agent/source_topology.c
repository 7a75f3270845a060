/* The node's CPUs, caches and memory, as hwloc's XML.
 *
 * Discovery takes long on a large node, so it runs in a thread, and starts only once the run has
 * shown a rank or has lasted an interval. */
#include "agent/source.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>

#if SONDE_HAVE_HWLOC
#include <hwloc.h>

#define FAILURE "hwloc could not describe the node"

static void choose_objects(hwloc_topology_t topology)
{
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
#if HWLOC_API_VERSION >= 0x20100
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    /* This component would run on each core in turn, among the ranks. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#else
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
#endif
}

/* Returns the XML, or NULL. */
static void *discover(void *unused)
{
    (void)unused;
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return NULL;
    choose_objects(topology);
    char *xml;
    char *copy = NULL;
    int length;
    if (hwloc_topology_load(topology) == 0 &&
        hwloc_topology_export_xmlbuffer(topology, &xml, &length, 0) == 0) {
        copy = xstrdup(xml);
        hwloc_free_xmlbuffer(topology, xml);
    }
    hwloc_topology_destroy(topology);
    return copy;
}
#else
#define FAILURE "Sonde was built without hwloc (libhwloc-dev)"

static void *discover(void *unused)
{
    return unused;
}
#endif

struct topology {
    struct recording *recording;
    pthread_t thread;
    bool started, running;
};

static void *create(struct recording *recording)
{
    /* hwloc's plugins load OpenCL, X11 and libxml2, none of which is needed here. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    struct topology *topology = xcalloc(1, sizeof *topology);
    topology->recording = recording;
    return topology;
}

static void start(struct topology *topology)
{
    if (topology->started)
        return;
    topology->started = true;
    topology->running = pthread_create(&topology->thread, NULL, discover, NULL) == 0;
    if (!topology->running)
        recording_gap(topology->recording, "topology", "the agent could not start a thread");
}

static void take_result(struct topology *topology, bool wait)
{
    void *xml = NULL;
    if (!topology->running ||
        (wait ? pthread_join(topology->thread, &xml) : pthread_tryjoin_np(topology->thread, &xml)))
        return;
    topology->running = false;
    if (xml)
        recording_add(topology->recording, &fact_table, &(struct fact_row){0, "topology", xml});
    else
        recording_gap(topology->recording, "topology", FAILURE);
    free(xml);
}

/* Also runs at each drain, since the agent may be killed as soon as the ranks have ended. */
static void look_for_ranks(void *state)
{
    struct topology *topology = state;
    take_result(topology, false);
    if (topology->started)
        return;
    VEC_FOR (process, &topology->recording->processes)
        if ((*process)->row.identity != LIVE_ALONE)
            start(topology);
}

static void *attach(void *state, struct process *process, void *before)
{
    (void)before;
    if (process->row.identity != LIVE_ALONE)
        start(state);
    return state;
}

static void sample(void *state, bool last)
{
    struct topology *topology = state;
    const struct recording *recording = topology->recording;
    if (!last && clock_monotonic() - recording->clock.first.monotonic >= recording->interval)
        start(topology);
    take_result(topology, last);
}

static void destroy(void *state)
{
    take_result(state, true);
    free(state);
}

const struct source source_topology = {
    .create = create,
    .sample = sample,
    .destroy = destroy,
    .attach = attach,
    .drain = look_for_ranks,
};

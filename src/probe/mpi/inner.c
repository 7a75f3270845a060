/* The messages inside blocking collectives. */
#include "probe/mpi/inner.h"

#include "probe/core/module.h"
#include "probe/core/pool.h"
#include "probe/mpi/tool.h"
#include "record/live_samples.h"

#include <stdlib.h>

#define SUBJECT "collective_messages"

struct sent {
    uint64_t messages, bytes;
};

static struct tool_variable messages, bytes;
static struct sent *sent; /* by rank, at the last look; NULL unless this is in use */
static struct map records;
static const struct function *open_call; /* the last call, if it was a blocking collective */
static uint32_t open_region;

static bool find(const char *name, int ranks, struct tool_variable *variable)
{
    for (int i = 0, count = tool_count(); i < count; i++)
        if (tool_describe(i, variable) && strcmp(variable->name, name) == 0)
            return tool_open(variable) && variable->count == ranks;
    return false;
}

/* Open MPI 4 withdraws these variables during MPI_Init, although it goes on counting. */
static bool find_counters(int ranks)
{
    static const char count[] = "pml_monitoring_messages_count";
    if (!find(count, ranks, &messages)) {
        void (*register_again)(void *) =
            (void (*)(void *))module_next_symbol("mca_common_monitoring_register");
        const int *enabled = module_next_symbol("mca_common_monitoring_enabled");
        if (!register_again || !enabled || !*enabled)
            return false;
        register_again(NULL);
        if (!find(count, ranks, &messages))
            return false;
    }
    return find("pml_monitoring_messages_size", ranks, &bytes);
}

static const char *obstacle(int ranks)
{
    const char *level = getenv("OMPI_MCA_pml_monitoring_enable");
    if (library.abi.name != ABI_OPEN_MPI)
        return "not reported by this MPI";
    if (library.concurrent)
        return "under MPI_THREAD_MULTIPLE they cannot be told from other threads' messages";
    if (!level || strcmp(level, "1") != 0)
        return "Open MPI's pml_monitoring_enable must be 1";
    if (!find_counters(ranks))
        return "not reported by this MPI; if you set `--mca pml`, add monitoring to its list";
    sent = pool_take((size_t)ranks * sizeof *sent);
    return sent ? NULL : "no memory for their counters";
}

bool inner_start(int ranks)
{
    static bool said;
    const char *why = obstacle(ranks);
    if (why)
        segment_gap(&said, SUBJECT, why);
    return !why;
}

static struct live_inner_peer *record_for(int peer)
{
    uint64_t key = (uint64_t)open_region << 32 | (uint32_t)peer;
    struct live_inner_peer *live = map_find(&records, (uintptr_t)open_call, key);
    if (live)
        return live;
    live = segment_add(sizeof *live);
    if (!live) {
        static bool said;
        segment_gap(&said, SUBJECT, "some were left out for lack of room: raise --live-bytes");
        return NULL;
    }
    live->peer = peer;
    live->region = open_region;
    segment_copy_text(live->call, sizeof live->call, open_call->name);
    segment_publish(&live->record, LIVE_INNER_PEER);
    map_put(&records, (uintptr_t)open_call, key, live);
    return live;
}

static void look(void)
{
    if (!tool_read(&messages) || !tool_read(&bytes))
        return;
    for (int peer = 0; peer < messages.count; peer++) {
        struct sent now = {(uint64_t)tool_value(&messages, peer),
                           (uint64_t)tool_value(&bytes, peer)};
        struct live_inner_peer *live =
            open_call && now.messages > sent[peer].messages ? record_for(peer) : NULL;
        if (live) {
            live->bytes += now.bytes - sent[peer].bytes;
            live->messages += now.messages - sent[peer].messages;
        }
        sent[peer] = now;
    }
}

void inner_before(const struct function *function)
{
    bool collective =
        function && function->family >= FAMILY_ALL_TO_ALL && function->family <= FAMILY_PREFIX;
    if (sent && (open_call || collective))
        look();
    open_call = collective ? function : NULL;
    open_region = probe_process->segment->region;
}

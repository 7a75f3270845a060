/* Follows references among MPI records, for sites, collective instances and calls in progress. */
#include "agent/mpi_reader.h"

#include "base/limits.h"
#include "record/rows_mpi.h"

#include <stdlib.h>
#include <string.h>

enum {
    SNAPSHOT_TRIES = 4,
};

static struct record *follow(const struct mpi_reader *reader, uint32_t reference, unsigned kind,
                             size_t size)
{
    struct record *record = segment_find(reader->process->segment, reference, kind, size);
    if (reference && !record)
        process_damaged(reader->process);
    return record;
}

static uint32_t define_site(const struct mpi_reader *reader, struct live_site *live)
{
    char call[sizeof live->call + 1];
    LIVE_TEXT(call, live->call);
    /* The byte before the return address is in the call itself, and so on the call's line. */
    uint64_t address = LIVE_LOAD(live->address);
    struct site_row row = {
        .call = call,
        .family = LIVE_LOAD(live->family),
        .symbol =
            address ? process_symbol(reader->process, LIVE_LOAD(live->module), address - 1) : 0,
    };
    uint64_t kind = (uint64_t)names_add(&reader->sites->calls, call) << 32 | row.family;
    bool added;
    row.site = index_add(&reader->sites->ids, kind, row.symbol, &added) + 1;
    if (added)
        recording_add(reader->process->recording, &site_table, &row);
    return row.site;
}

uint32_t mpi_site(const struct mpi_reader *reader, uint32_t reference, uint32_t *region)
{
    struct record *record = follow(reader, reference, LIVE_SITE, sizeof(struct live_site));
    if (!record)
        return 0;
    struct live_site *live = record->data;
    if (!record->id)
        record->id = define_site(reader, live);
    if (region)
        *region = process_region(reader->process, LIVE_LOAD(live->region));
    return record->id;
}

uint64_t mpi_comm(const struct mpi_reader *reader, uint32_t reference)
{
    struct record *record = follow(reader, reference, LIVE_COMM, sizeof(struct live_comm));
    return record ? LIVE_LOAD(((struct live_comm *)record->data)->id) : 0;
}

int32_t mpi_peer(const struct mpi_reader *reader, int32_t peer)
{
    if (peer >= PEER_FOLDED && peer < LIMIT_RANKS)
        return peer;
    process_damaged(reader->process);
    return PEER_FOLDED;
}

static void write_instance(const struct mpi_reader *reader, const struct live_instance *instance)
{
    struct process *process = reader->process;
    struct record *record =
        follow(reader, instance->collective, LIVE_COLLECTIVE, sizeof(struct live_collective));
    if (!record)
        return;
    struct live_collective *collective = record->data;
    uint64_t ticks = instance->ended > instance->began ? instance->ended - instance->began : 0;
    struct instance_row row = {
        .process = process->row.process,
        .comm = mpi_comm(reader, LIVE_LOAD(collective->comm)),
        .sequence = instance->sequence,
        .level = instance->level,
        .root = mpi_peer(reader, LIVE_LOAD(collective->root)),
        .began = process_time(process, instance->began),
        .ns = process_duration(process, ticks),
    };
    row.site = mpi_site(reader, instance->site, &row.region);
    /* Without its communicator, an instance cannot be matched with other ranks'. */
    if (row.site && row.comm)
        recording_add(process->recording, &instance_table, &row);
}

void mpi_write_instances(const struct mpi_reader *reader, struct ring_shadow *ring)
{
    uint64_t written = LIVE_LOAD(ring->live->written);
    if (written - ring->read > LIVE_INSTANCE_SLOTS) {
        process_damaged(reader->process);
        ring->read = written;
    }
    for (; ring->read != written; ring->read++) {
        struct live_instance instance;
        memcpy(&instance, &ring->live->slots[ring->read % LIVE_INSTANCE_SLOTS], sizeof instance);
        write_instance(reader, &instance);
    }
    LIVE_STORE(ring->live->read, written);
    if (LIVE_LOAD(ring->live->dropped))
        process_gap(reader->process, "sync",
                    "collectives came faster than the agent took them, so some were not compared");
}

/* A copy whose fields belong to one call. A thread too quick for that is in no call for long. */
static struct live_caller snapshot(struct live_caller *live)
{
    struct live_caller copy;
    for (int i = 0; i < SNAPSHOT_TRIES; i++) {
        uint64_t since = LIVE_LOAD(live->since);
        memcpy(&copy, live, sizeof copy);
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        copy.since = since;
        if (LIVE_LOAD(live->since) == since)
            return copy;
    }
    copy.since = 0;
    copy.peer_count = 0;
    return copy;
}

void mpi_write_activity(const struct mpi_reader *reader, const struct record *caller)
{
    struct live_caller call = snapshot(caller->data);
    uint32_t site = mpi_site(reader, call.site, NULL);
    if (!site)
        return;
    struct buffer sources = {0};
    struct buffer destinations = {0};
    for (uint32_t i = 0; i < call.peer_count && i < LIVE_WAITED_PEERS; i++) {
        struct buffer *list = call.sending >> i & 1 ? &destinations : &sources;
        buffer_printf(list, "%s%d", list->length ? "," : "", mpi_peer(reader, call.peers[i]));
    }
    struct activity_row row = {
        .process = reader->process->row.process,
        .thread = caller->thread,
        .site = site,
        .inside = call.since != 0,
        .ns = process_since(reader->process, call.since),
        .comm = mpi_comm(reader, call.comm),
        .peer_count = call.peer_count,
        .sources = buffer_text(&sources),
        .destinations = buffer_text(&destinations),
    };
    recording_add(reader->process->recording, &activity_table, &row);
    free(sources.data);
    free(destinations.data);
}

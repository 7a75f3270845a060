/* MPI calls, peers, communicators and collectives: the increase of each counter since last time. */
#include "agent/mpi_reader.h"
#include "agent/source.h"
#include "base/memory.h"
#include "record/ageing.h"
#include "record/rows_mpi.h"

#include <stdlib.h>
#include <string.h>

/* In each shadow, `total` has the row's fixed fields, and the counts that have been reported. */
struct site_shadow {
    struct live_site *live;
    struct call_row total;
    struct tick_shadow ticks, barrier_ticks;
    uint64_t sizes[SIZE_BUCKETS];
};

struct peer_shadow {
    struct live_peer *live;
    struct peer_row total;
    struct tick_shadow send_ticks, receive_ticks;
};

struct collective_shadow {
    struct live_collective *live;
    struct collective_row total;
    struct tick_shadow ticks;
};

struct comm_shadow {
    struct live_comm *live;
    struct live_comm reported;
};

struct mpi_process {
    struct mpi_reader reader;
    VEC(struct site_shadow) sites;
    VEC(struct peer_shadow) peers;
    VEC(struct collective_shadow) collectives;
    VEC(struct comm_shadow) comms;
    VEC(struct ring_shadow) rings;
    VEC(struct record *) callers;
};

static void *create(struct recording *recording)
{
    frame_writer_order(recording->writer, &site_table);
    frame_writer_order(recording->writer, &comm_table);
    return xcalloc(1, sizeof(struct mpi_sites));
}

static void destroy(void *state)
{
    struct mpi_sites *sites = state;
    names_clear(&sites->calls);
    index_clear(&sites->ids);
    free(sites);
}

static void *attach(void *state, struct process *process, void *before)
{
    (void)before;
    struct mpi_process *mpi = xcalloc(1, sizeof *mpi);
    mpi->reader = (struct mpi_reader){process, state};
    return mpi;
}

static void ended(void *own)
{
    struct mpi_process *mpi = own;
    free(mpi->sites.items);
    free(mpi->peers.items);
    free(mpi->collectives.items);
    free(mpi->comms.items);
    free(mpi->rings.items);
    free(mpi->callers.items);
    free(mpi);
}

static void add_caller(struct mpi_process *mpi, struct record *record)
{
    VEC_PUSH(&mpi->callers, record);
}

static void add_site(struct mpi_process *mpi, struct record *record)
{
    struct call_row row = {.process = mpi->reader.process->row.process, .thread = record->thread};
    row.site = mpi_site(&mpi->reader, record->offset, &row.region);
    VEC_PUSH(&mpi->sites, (struct site_shadow){.live = record->data, .total = row});
}

static void add_peer(struct mpi_process *mpi, struct record *record)
{
    struct process *process = mpi->reader.process;
    struct live_peer copy;
    memcpy(&copy, record->data, sizeof copy);
    struct peer_row row = {
        .process = process->row.process,
        .region = process_region(process, (uint32_t)copy.region_line * LIVE_ALIGN),
        .traffic = copy.traffic,
        .peer = mpi_peer(&mpi->reader, copy.peer),
    };
    VEC_PUSH(&mpi->peers, (struct peer_shadow){.live = record->data, .total = row});
}

static void write_comm(struct process *process, struct comm_shadow *shadow)
{
    const struct live_comm *comm = memcpy(&shadow->reported, shadow->live, sizeof *comm);
    struct buffer extents = {0};
    for (uint32_t i = 0; i < comm->dimensions && i < COMM_MAX_DIMENSIONS; i++)
        buffer_printf(&extents, "%s%d", i ? "x" : "", comm->extents[i]);
    char made_by[sizeof comm->made_by + 1];
    char name[sizeof comm->name + 1];
    LIVE_TEXT(made_by, comm->made_by);
    LIVE_TEXT(name, comm->name);
    struct comm_row row = {
        .process = process->row.process,
        .comm = comm->id,
        .parent = comm->parent,
        .rank = comm->rank,
        .size = comm->size,
        .remote_size = comm->remote_size,
        .extents = buffer_text(&extents),
        .periodic = comm->periodic,
        .made_by = made_by,
        .name = name,
    };
    recording_add(process->recording, &comm_table, &row);
    free(extents.data);
}

static void add_comm(struct mpi_process *mpi, struct record *record)
{
    struct comm_shadow shadow = {.live = record->data};
    write_comm(mpi->reader.process, &shadow);
    VEC_PUSH(&mpi->comms, shadow);
}

static void add_collective(struct mpi_process *mpi, struct record *record)
{
    struct process *process = mpi->reader.process;
    struct live_collective *live = record->data;
    char call[sizeof live->call + 1];
    LIVE_TEXT(call, live->call);
    struct collective_row row = {
        .process = process->row.process,
        .region = process_region(process, LIVE_LOAD(live->region)),
        .comm = mpi_comm(&mpi->reader, LIVE_LOAD(live->comm)),
        .call = names_keep(&mpi->reader.sites->calls, call),
        .root = mpi_peer(&mpi->reader, LIVE_LOAD(live->root)),
    };
    VEC_PUSH(&mpi->collectives, (struct collective_shadow){.live = live, .total = row});
}

static void add_ring(struct mpi_process *mpi, struct record *record)
{
    VEC_PUSH(&mpi->rings, (struct ring_shadow){.live = record->data});
}

static void take_record(void *own, struct record *record)
{
    static const struct {
        size_t size;
        void (*add)(struct mpi_process *mpi, struct record *record);
    } kinds[LIVE_INSTANCES + 1] = {
        [LIVE_CALLER] = {sizeof(struct live_caller), add_caller},
        [LIVE_SITE] = {sizeof(struct live_site), add_site},
        [LIVE_PEER] = {sizeof(struct live_peer), add_peer},
        [LIVE_COMM] = {sizeof(struct live_comm), add_comm},
        [LIVE_COLLECTIVE] = {sizeof(struct live_collective), add_collective},
        [LIVE_INSTANCES] = {sizeof(struct live_instances), add_ring},
    };
    struct mpi_process *mpi = own;
    if (kinds[record->kind].add && record_view(record, kinds[record->kind].size))
        kinds[record->kind].add(mpi, record);
    else
        process_damaged(mpi->reader.process);
}

static void drain_site(struct process *process, struct site_shadow *shadow)
{
    struct live_site *live = shadow->live;
    struct call_row row = shadow->total;
    row.count = live_increase(&shadow->total.count, &live->count);
    row.barrier_ns = process_increase(process, &shadow->barrier_ticks, &live->barrier_ticks);
    row.ns = process_increase(process, &shadow->ticks, &live->ticks);
    row.bytes_sent = live_increase(&shadow->total.bytes_sent, &live->bytes_sent);
    row.bytes_received = live_increase(&shadow->total.bytes_received, &live->bytes_received);
    if (row.count || row.ns || row.barrier_ns || row.bytes_sent || row.bytes_received)
        recording_add(process->recording, &call_table, &row);

    for (uint32_t bucket = 0; bucket < SIZE_BUCKETS; bucket++) {
        uint64_t count = live_increase(&shadow->sizes[bucket], &live->sizes[bucket]);
        if (count)
            recording_add(process->recording, &size_table,
                          &(struct size_row){row.process, row.site, row.region, bucket, count});
    }
}

static void drain_peer(struct process *process, struct peer_shadow *shadow)
{
    struct live_peer *live = shadow->live;
    struct peer_row *total = &shadow->total;
    struct peer_row row = *total;
    row.messages_sent = live_increase(&total->messages_sent, &live->messages_sent);
    row.bytes_sent = live_increase(&total->bytes_sent, &live->bytes_sent);
    row.send_ns = process_increase(process, &shadow->send_ticks, &live->send_ticks);
    row.messages_received = live_increase(&total->messages_received, &live->messages_received);
    row.bytes_received = live_increase(&total->bytes_received, &live->bytes_received);
    row.receive_ns = process_increase(process, &shadow->receive_ticks, &live->receive_ticks);
    if (row.messages_sent || row.bytes_sent || row.send_ns || row.messages_received ||
        row.bytes_received || row.receive_ns)
        recording_add(process->recording, &peer_table, &row);
}

static void drain_collective(struct process *process, struct collective_shadow *shadow)
{
    struct live_collective *live = shadow->live;
    struct collective_row row = shadow->total;
    row.count = live_increase(&shadow->total.count, &live->count);
    row.ns = process_increase(process, &shadow->ticks, &live->ticks);
    row.bytes_sent = live_increase(&shadow->total.bytes_sent, &live->bytes_sent);
    row.bytes_received = live_increase(&shadow->total.bytes_received, &live->bytes_received);
    if (row.count || row.ns || row.bytes_sent || row.bytes_received)
        recording_add(process->recording, &collective_table, &row);
}

static void collect(void *own)
{
    struct mpi_process *mpi = own;
    struct process *process = mpi->reader.process;
    VEC_FOR (ring, &mpi->rings)
        mpi_write_instances(&mpi->reader, ring);
    int64_t age = clock_now(&process->recording->clock) - process->row.started;
    LIVE_STORE(segment_header(process->segment)->instance_rate, recording_instance_rate(age));
}

static void drain(void *own)
{
    struct mpi_process *mpi = own;
    struct process *process = mpi->reader.process;
    VEC_FOR (comm, &mpi->comms)
        if (memcmp((const char *)&comm->reported, (const char *)comm->live, sizeof *comm->live) !=
            0)
            write_comm(process, comm);
    VEC_FOR (site, &mpi->sites)
        drain_site(process, site);
    VEC_FOR (peer, &mpi->peers)
        drain_peer(process, peer);
    VEC_FOR (collective, &mpi->collectives)
        drain_collective(process, collective);
    /* After the sites, so that a call that ends meanwhile is not in both. */
    VEC_FOR (caller, &mpi->callers)
        mpi_write_activity(&mpi->reader, *caller);
}

const struct source source_mpi = {
    .first_kind = LIVE_CALLER,
    .end_kind = LIVE_INSTANCES + 1,
    .create = create,
    .destroy = destroy,
    .attach = attach,
    .record = take_record,
    .collect = collect,
    .drain = drain,
    .ended = ended,
};

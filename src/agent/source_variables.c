/* The MPI library's performance variables, and the messages inside its collectives. */
#include "agent/source.h"
#include "base/memory.h"
#include "record/live_mpi.h"
#include "record/live_samples.h"
#include "record/rows_internals.h"
#include "record/rows_mpi.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

struct catalog {
    struct names names;
    uint64_t threshold;
};

struct variable_shadow {
    struct live_variable *live;
    uint32_t id, peers;
    uint64_t readings;
    double *written; /* the total, then each peer's; NaN until then */
};

struct inner_shadow {
    struct live_inner_peer *live;
    uint64_t messages, bytes;
};

struct variables {
    struct process *process;
    struct catalog *catalog;
    VEC(struct variable_shadow) shadows;
    VEC(struct inner_shadow) inner;
    VEC(const struct live_peer *) peers;
};

static void *create(struct recording *recording)
{
    frame_writer_order(recording->writer, &variable_table);
    struct catalog *catalog = xcalloc(1, sizeof *catalog);
    catalog->threshold = (uint64_t)settings_integer(recording->settings, "mpi-variables-threshold");
    return catalog;
}

static void destroy(void *state)
{
    names_clear(&((struct catalog *)state)->names);
    free(state);
}

static void *attach(void *state, struct process *process, void *before)
{
    (void)before;
    struct variables *variables = xcalloc(1, sizeof *variables);
    variables->process = process;
    variables->catalog = state;
    return variables;
}

static void add_variable(struct variables *variables, const struct record *record)
{
    struct live_variable *live = record_view(record, sizeof *live);
    uint32_t peers = live ? LIVE_LOAD(live->peers) : 0;
    if (!live || !record_view(record, sizeof *live + (size_t)peers * sizeof *live->by_peer)) {
        process_damaged(variables->process);
        return;
    }
    char name[sizeof live->name + 1];
    char kind[sizeof live->kind + 1];
    char description[sizeof live->description + 1];
    LIVE_TEXT(name, live->name);
    LIVE_TEXT(kind, live->kind);
    LIVE_TEXT(description, live->description);
    size_t known = variables->catalog->names.texts.count;
    uint32_t id = names_add(&variables->catalog->names, name) + 1;
    if (id > known)
        recording_add(variables->process->recording, &variable_table,
                      &(struct variable_row){id, name, kind, description});
    double *written = xcalloc((size_t)peers + 1, sizeof *written);
    for (size_t i = 0; i <= peers; i++)
        written[i] = NAN;
    VEC_PUSH(&variables->shadows, (struct variable_shadow){live, id, peers, 0, written});
}

static void take_record(void *own, struct record *record)
{
    _Static_assert(sizeof(struct live_inner_peer) <= LIVE_ALIGN, "any record can hold one");
    struct variables *variables = own;
    if (record->kind == LIVE_VARIABLE)
        add_variable(variables, record);
    else if (record->kind == LIVE_INNER_PEER)
        VEC_PUSH(&variables->inner, (struct inner_shadow){record->data});
    else if (record->kind == LIVE_PEER && record_view(record, sizeof(struct live_peer)))
        VEC_PUSH(&variables->peers, record->data);
}

static void write_inner(struct process *process, struct inner_shadow *shadow)
{
    char call[sizeof shadow->live->call + 1];
    LIVE_TEXT(call, shadow->live->call);
    struct inner_row row = {
        .process = process->row.process,
        .region = process_region(process, LIVE_LOAD(shadow->live->region)),
        .call = call,
        .peer = LIVE_LOAD(shadow->live->peer),
        .messages = live_increase(&shadow->messages, &shadow->live->messages),
        .bytes = live_increase(&shadow->bytes, &shadow->live->bytes),
    };
    if ((!row.messages && !row.bytes) || row.peer < 0 || row.peer >= process->row.ranks)
        return;
    recording_add(process->recording, &inner_table, &row);
    recording_add(process->recording, &peer_table,
                  &(struct peer_row){row.process, row.region, PEER_INTERNAL, row.peer, row.messages,
                                     row.bytes});
}

/* By world rank, in both directions. The caller frees it. */
static uint64_t *bytes_exchanged(const struct variables *variables, uint32_t ranks)
{
    uint64_t *bytes = xcalloc(ranks, sizeof *bytes);
    VEC_FOR (live, &variables->peers) {
        uint32_t peer = (uint32_t)LIVE_LOAD((*live)->peer);
        if (peer < ranks)
            bytes[peer] += LIVE_LOAD((*live)->bytes_sent) + LIVE_LOAD((*live)->bytes_received);
    }
    VEC_FOR (shadow, &variables->inner) {
        uint32_t peer = (uint32_t)LIVE_LOAD(shadow->live->peer);
        if (peer < ranks)
            bytes[peer] += shadow->bytes;
    }
    return bytes;
}

static void write_reading(struct process *process, struct variable_shadow *shadow, int32_t peer)
{
    struct live_reading *live = peer < 0 ? &shadow->live->total : &shadow->live->by_peer[peer];
    struct reading_row row = {process->row.process, shadow->id, peer};
    double lowest = -DBL_MAX;
    __atomic_exchange(&live->peak, &lowest, &row.peak, __ATOMIC_ACQ_REL);
    __atomic_load(&live->latest, &row.latest, __ATOMIC_ACQUIRE);
    row.peak = row.peak > row.latest ? row.peak : row.latest;
    double *written = &shadow->written[peer + 1];
    if (peer < 0 || row.latest != *written || row.peak != *written)
        recording_add(process->recording, &reading_table, &row);
    *written = row.latest;
}

static void drain(void *own)
{
    struct variables *variables = own;
    VEC_FOR (shadow, &variables->inner)
        write_inner(variables->process, shadow);
    VEC_FOR (shadow, &variables->shadows) {
        if (!live_increase(&shadow->readings, &shadow->live->readings))
            continue;
        write_reading(variables->process, shadow, PEER_NONE);
        uint64_t *bytes = bytes_exchanged(variables, shadow->peers);
        for (uint32_t peer = 0; peer < shadow->peers; peer++)
            if (bytes[peer] >= variables->catalog->threshold)
                write_reading(variables->process, shadow, (int32_t)peer);
        free(bytes);
    }
}

static void ended(void *own)
{
    struct variables *variables = own;
    VEC_FOR (shadow, &variables->shadows)
        free(shadow->written);
    free(variables->shadows.items);
    free(variables->inner.items);
    free(variables->peers.items);
    free(variables);
}

const struct source source_variables = {
    .first_kind = LIVE_PEER,
    .end_kind = LIVE_INNER_PEER + 1,
    .create = create,
    .destroy = destroy,
    .attach = attach,
    .record = take_record,
    .drain = drain,
    .ended = ended,
};

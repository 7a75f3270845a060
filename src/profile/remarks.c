/* The facts and gaps that concern the chosen step. */
#include "profile/loader.h"

#include <string.h>

/* False if the remark is about a process outside the step. */
static bool find_rank(const struct profile_loader *loader, const struct remark *remark,
                      int32_t *rank)
{
    uint32_t at = id_map_get(&loader->streams.items[remark->stream].processes, remark->process);
    *rank = at == INDEX_NONE ? PEER_NONE : loader->processes.items[at].rank;
    return !remark->process || *rank != PEER_NONE;
}

/* Facts from the step's own nodes come first, so that they win a search. */
static void select_facts(struct profile_loader *loader, bool on_nodes)
{
    VEC_FOR (fact, &loader->facts) {
        const struct stream *stream = &loader->streams.items[fact->stream];
        bool on_node = stream->node_id != INDEX_NONE;
        int32_t rank;
        if (on_node == on_nodes && (on_node || stream->launched_here) &&
            find_rank(loader, fact, &rank))
            VEC_PUSH(&loader->profile->facts,
                     (struct profile_fact){fact->key, fact->value, stream->node_id, rank});
    }
}

static void select_gaps(struct profile_loader *loader)
{
    struct profile *profile = loader->profile;
    struct index known = {0}, counted = {0};
    VEC_FOR (remark, &loader->gaps) {
        const struct stream *stream = &loader->streams.items[remark->stream];
        int32_t rank;
        bool concerns = stream->node_id != INDEX_NONE || stream->launched_here || !profile->step;
        if (!concerns || !find_rank(loader, remark, &rank))
            continue;
        bool added;
        uint64_t id = index_add(&known, (uintptr_t)remark->key, (uintptr_t)remark->value, &added);
        if (added)
            VEC_PUSH(&profile->gaps,
                     (struct profile_gap){remark->key, remark->value, 0, PEER_NONE});
        struct profile_gap *gap = &profile->gaps.items[id];
        index_add(&counted, 2 * id, stream->node_id, &added);
        gap->nodes += added;
        if (rank == PEER_NONE)
            continue;
        index_add(&counted, 2 * id + 1, (uint64_t)rank, &added);
        gap->ranks += added;
        if (gap->first_rank == PEER_NONE || rank < gap->first_rank)
            gap->first_rank = rank;
    }
    index_clear(&known);
    index_clear(&counted);
}

void remarks_select(struct profile_loader *loader)
{
    select_facts(loader, true);
    select_facts(loader, false);
    select_gaps(loader);
}

void profile_add_gap(struct profile *profile, const char *what, const char *why)
{
    struct profile_gap gap = {names_keep(&profile->texts, what), names_keep(&profile->texts, why),
                              0, PEER_NONE};
    VEC_FOR (known, &profile->gaps) {
        if (known->what == gap.what && known->why == gap.why)
            return;
    }
    VEC_PUSH(&profile->gaps, gap);
}

const char *profile_fact(const struct profile *profile, const char *key)
{
    VEC_FOR (fact, &profile->facts) {
        if (fact->rank == PEER_NONE && strcmp(fact->key, key) == 0)
            return fact->value;
    }
    return NULL;
}

const char *profile_node_fact(const struct profile *profile, uint32_t node, const char *key)
{
    VEC_FOR (fact, &profile->facts) {
        if (fact->node == node && fact->rank == PEER_NONE && strcmp(fact->key, key) == 0)
            return fact->value;
    }
    return NULL;
}

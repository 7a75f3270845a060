/* Looks things up in a profile, and frees it. */
#include "profile/loader.h"
#include "profile/tally.h"

#include <stdlib.h>

uint32_t profile_find_call(const struct profile *profile, const char *name)
{
    return names_find(&profile->loader->call_names, name);
}

uint32_t profile_find_comm(const struct profile *profile, uint64_t recorded_id)
{
    return index_find(&profile->comm_index, 0, recorded_id);
}

const struct rank_site *profile_rank_site(const struct profile_rank *rank, uint32_t site)
{
    return TALLY_FIND(&rank->sites, site, 0);
}

const struct rank_peer *profile_rank_peer(const struct profile_rank *rank,
                                          enum peer_traffic traffic, int32_t peer)
{
    return TALLY_FIND(&rank->peers, traffic, peer);
}

const void *profile_part_state(const struct profile *profile, const struct profile_part *part)
{
    for (size_t i = 0; i < profile->loader->part_states.count; i++) {
        if (profile_parts[i] == part)
            return profile->loader->part_states.items[i];
    }
    return NULL;
}

static void stream_clear(struct stream *stream)
{
    id_map_clear(&stream->processes);
    id_map_clear(&stream->ranks);
    id_map_clear(&stream->symbols);
    id_map_clear(&stream->sites);
    id_map_clear(&stream->regions);
    free(stream->frames.list.items);
    free(stream->covered.list.items);
}

static void loader_destroy(struct profile_loader *loader)
{
    for (size_t i = 0; i < loader->part_states.count; i++) {
        if (profile_parts[i]->destroy)
            profile_parts[i]->destroy(loader->part_states.items[i]);
    }
    loader->source->destroy(loader->source);
    kept_clear(&loader->kept);
    VEC_FOR (stream, &loader->streams)
        stream_clear(stream);
    index_clear(&loader->stream_index);
    index_clear(&loader->fact_index);
    index_clear(&loader->gap_index);
    index_clear(&loader->symbol_index);
    index_clear(&loader->site_index);
    index_clear(&loader->region_index);
    names_clear(&loader->call_names);
    free(loader->streams.items);
    free(loader->processes.items);
    free(loader->facts.items);
    free(loader->gaps.items);
    free(loader->torn.items);
    free(loader->steps.items);
    free(loader->lives);
    free(loader->region_outermost.items);
    free(loader->part_states.items);
    free(loader);
}

static void rank_clear(struct profile_rank *rank)
{
    free(rank->sites.items);
    free(rank->sizes.items);
    free(rank->peers.items);
    free(rank->collectives.items);
    free(rank->regions.items);
    free(rank->activities.items);
    free(rank->series);
}

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    loader_destroy(profile->loader);
    VEC_FOR (node, &profile->nodes) {
        VEC_FOR (rank, &node->ranks)
            rank_clear(&profile->ranks[*rank]);
        free(node->ranks.items);
    }
    VEC_FOR (comm, &profile->comms)
        free(comm->members.items);
    free(profile->steps.items);
    free(profile->ranks);
    free(profile->nodes.items);
    free(profile->symbols.items);
    free(profile->calls.items);
    free(profile->sites.items);
    free(profile->regions.items);
    free(profile->comms.items);
    free(profile->collectives.items);
    free(profile->facts.items);
    free(profile->gaps.items);
    free(profile->problems.items);
    names_clear(&profile->texts);
    index_clear(&profile->comm_index);
    free(profile);
}

/* Decides which job a stream belongs to.
 *
 * A job's number is a hash of its owner, scheduler, cluster and key, and of how many jobs had those
 * before. So servers agree on it without talking, and nobody can name another user's job. */
#include "server/jobs/keeper_parts.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

#define CLOCK_SLACK (5 * SECOND) /* between a node and its scheduler */

static uint64_t number_of(const struct origin *origin, uint32_t generation)
{
    const char *parts[] = {origin->source == FROM_NODE ? "node" : "job", origin->owner,
                           origin->scheduler, origin->cluster, origin->key};
    crypto_generichash_state state;
    uint64_t hash[2];
    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        crypto_generichash_update(&state, (const uint8_t *)parts[i], strlen(parts[i]) + 1);
    generation = htole32(generation);
    crypto_generichash_update(&state, (const uint8_t *)&generation, sizeof generation);
    crypto_generichash_final(&state, (uint8_t *)hash, sizeof hash);
    return le64toh(hash[0]);
}

static bool within(int64_t time, const struct origin *known)
{
    return time >= known->started - CLOCK_SLACK &&
           (!known->ended || time <= known->ended + CLOCK_SLACK);
}

static bool is_same_job(const struct job *job, const struct origin *origin, int64_t time)
{
    const struct origin *known = job->origin;
    if (known->started && origin->started)
        return known->started == origin->started;
    if (known->attempt >= 0 && origin->attempt >= 0 && known->attempt != origin->attempt)
        return false;
    if (origin->started)
        return within(job->life.from, origin);
    if (known->started && !within(time, known))
        return false;
    /* With no end to go by, a long silence means that the id was used again. */
    return time <= job->life.to + DAY && time >= job->life.from - DAY;
}

int keeper_identify(struct keeper *keeper, const struct origin *origin, uint64_t stream,
                    int64_t time, struct job **job, uint64_t *number, struct error *err)
{
    *job = NULL;
    for (uint32_t generation = 0;; generation++) {
        struct job *candidate;
        *number = number_of(origin, generation);
        if (keeper_find(keeper, *number, &candidate, err) != 0)
            return -1;
        if (!candidate)
            return 0;
        if (!*origin->scheduler ||
            (origin->source != FROM_SCHEDULER && job_stream(candidate, origin->source, stream))) {
            *job = candidate;
            return 0;
        }
        if (!is_same_job(candidate, origin, time))
            continue;
        bool exact = *job && origin->started && (*job)->origin->started;
        if (!*job || (!exact && (candidate->life.from > (*job)->life.from ||
                                 (origin->started && candidate->origin->started))))
            *job = candidate;
    }
}

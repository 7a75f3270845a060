/* Decides which job a stream belongs to.
 *
 * A job's number is a hash of its owner, scheduler, cluster and key, and of how many jobs had those
 * before. So servers agree on it without talking, and nobody can name another user's job. */
#include "server/jobs/keeper_parts.h"

#include <endian.h>
#include <sodium.h>
#include <stdlib.h>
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

/* Whether no later job of the same names need be looked at. */
static bool is_settled(const struct job *job, const struct origin *origin, uint64_t stream)
{
    return !*origin->scheduler ||
           (origin->source != FROM_SCHEDULER && job_stream(job, origin->source, stream));
}

typedef VEC(uint64_t) number_list;

static void anticipate(const struct keeper *keeper, const struct origin *origin, uint64_t stream,
                       number_list *numbers)
{
    uint32_t generation = 0;
    for (const struct job *job;
         (job = catalog_find(keeper->catalog, number_of(origin, generation))); generation++)
        if (is_settled(job, origin, stream))
            return;
    VEC_PUSH(numbers, number_of(origin, generation));
    VEC_PUSH(numbers, number_of(origin, generation + 1));
}

int keeper_anticipate(struct keeper *keeper, struct delivery *const *deliveries, size_t count,
                      struct error *err)
{
    number_list numbers = {0};
    for (size_t i = 0; i < count; i++) {
        const struct delivery *delivery = deliveries[i];
        VEC_FOR (record, &delivery->records)
            anticipate(keeper, record, 0, &numbers);
        if (delivery->frames.count)
            anticipate(keeper, &delivery->origin, delivery->frames.items[0].header.stream,
                       &numbers);
    }
    int result = keeper_look_up(keeper, numbers.items, numbers.count, err);
    free(numbers.items);
    return result;
}

int keeper_identify(struct keeper *keeper, const struct origin *origin, uint64_t stream,
                    int64_t time, struct job **job, uint64_t *number, struct error *err)
{
    *job = NULL;
    for (uint32_t generation = 0;; generation++) {
        *number = number_of(origin, generation);
        if (keeper_look_up(keeper, number, 1, err) != 0)
            return -1;
        struct job *candidate = catalog_find(keeper->catalog, *number);
        if (!candidate)
            return 0;
        if (is_settled(candidate, origin, stream)) {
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

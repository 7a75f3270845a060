/* Imbalance among a rank's threads. */
#include "analysis/threads/threads.h"
#include "base/ranges.h"
#include "profile/samples.h"

#include <math.h>
#include <stdlib.h>

/* Shares of the busiest thread's work. Less of both makes a helper, or a pool that is not in use.
 */
static const double LEAST_WORK = 0.05, LEAST_SPIN = 0.005;

static double work_of(const struct profile_thread *thread)
{
    return seconds_of(thread->sampled_ns[SAMPLE_USER]);
}

static double seconds_in(const struct profile_thread *thread, uint32_t symbol)
{
    uint64_t ns = 0;
    VEC_FOR (row, &thread->functions)
        ns += row->symbol == symbol ? row->ns : 0;
    return seconds_of(ns);
}

/* A thread with a job of its own, such as writing files, is not expected to match the others. */
static bool works_with(const struct profile_thread *thread, const struct profile_thread *busiest)
{
    const struct thread_function *top = NULL;
    VEC_FOR (row, &thread->functions) {
        if (!top || row->ns > top->ns)
            top = row;
    }
    double spin = seconds_of(thread->sampled_ns[SAMPLE_SPIN]);
    return thread == busiest ||
           (spin > 0 && spin + work_of(thread) >= LEAST_SPIN * work_of(busiest)) ||
           (top && work_of(thread) >= LEAST_WORK * work_of(busiest) &&
            seconds_in(busiest, top->symbol) >= seconds_of(top->ns) / 2);
}

static uint32_t uneven_function(const struct profile_thread *busiest,
                                const struct profile_thread *idlest)
{
    uint32_t found = INDEX_NONE;
    double most = 0;
    VEC_FOR (row, &busiest->functions) {
        double excess = seconds_of(row->ns) - seconds_in(idlest, row->symbol);
        if (excess > most) {
            most = excess;
            found = row->symbol;
        }
    }
    return found;
}

static struct thread_team team_of(int32_t rank, const struct rank_samples *samples)
{
    const struct profile_thread *busiest = samples->threads.items;
    VEC_FOR (thread, &samples->threads) {
        if (work_of(thread) > work_of(busiest))
            busiest = thread;
    }
    struct thread_team team = {.rank = rank};
    range_set cpus = {0};
    VEC_FOR (thread, &samples->threads) {
        if (thread->process != busiest->process || !works_with(thread, busiest))
            continue;
        spread_add(&team.work, (int32_t)(thread - samples->threads.items), work_of(thread));
        team.spin += seconds_of(thread->sampled_ns[SAMPLE_SPIN]);
        if (thread != busiest)
            ranges_parse(thread->cpus, SAMPLES_HIGHEST_CPU, &cpus, NULL);
    }
    if (team.work.ranks > 1)
        ranges_parse(busiest->cpus, SAMPLES_HIGHEST_CPU, &cpus, NULL);
    double width = cpus.count ? fmin(team.work.ranks, (double)ranges_size(&cpus)) : team.work.ranks;
    free(cpus.items);
    team.imbalance = imbalance_of(&team.work);
    team.balanced = fmin(team.work.max, team.work.sum / width);
    team.function = INDEX_NONE;
    if (team.work.ranks > 1)
        team.function = uneven_function(busiest, &samples->threads.items[team.work.min_rank]);
    return team;
}

static int compare_teams(const void *left, const void *right)
{
    const struct thread_team *a = left;
    const struct thread_team *b = right;
    int order = COMPARE(b->imbalance.seconds, a->imbalance.seconds);
    return order ? order : COMPARE(a->rank, b->rank);
}

void threads_find_teams(const struct profile *profile, struct threads *threads)
{
    const struct profile_samples *samples = profile_samples(profile);
    double slowest = 0;
    double slowest_balanced = 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (!samples->ranks[rank].sampled || !samples->ranks[rank].threads.count)
            continue;
        struct thread_team team = team_of(rank, &samples->ranks[rank]);
        int32_t at_once = profile->ranks[rank].threads;
        /* Threads that came and went cannot be compared by their totals. */
        bool comparable = team.work.ranks > 1 && (at_once < 0 || team.work.ranks <= at_once);
        if (comparable)
            VEC_PUSH(&threads->teams, team);
        slowest = fmax(slowest, team.work.max);
        slowest_balanced = fmax(slowest_balanced, comparable ? team.balanced : team.work.max);
    }
    threads->saving = slowest - slowest_balanced;
    vec_sort(threads->teams.items, threads->teams.count, sizeof(struct thread_team), compare_teams);
}

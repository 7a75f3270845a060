/* How each node's busy threads fit the CPUs to which they are bound. */
#include "analysis/threads/threads.h"
#include "base/ranges.h"
#include "profile/progress.h"
#include "profile/samples.h"

#include <math.h>
#include <stdlib.h>

static const double busy_share = 0.25;
static const double most_unsampled = 10; /* times the sampled time, as in a loop of sched_yield */

struct busy_thread {
    int32_t rank;
    uint32_t binding;
    double waited;
};

/* One node while it is being looked at. */
struct fit {
    const struct profile *profile;
    const struct node_cpus *cpus;
    struct names texts;      /* the distinct bindings */
    VEC(range_set) bindings; /* as `texts` numbers them */
    VEC(struct busy_thread) busy;
    range_set all;     /* their union */
    uint64_t own_cpus; /* the sum over ranks of each one's union */
    int32_t occupants; /* busy threads, but at least one for each rank */
    bool pins_threads; /* some rank's threads have different bindings */
};

static uint32_t binding_of(struct fit *fit, const char *text)
{
    uint32_t number = names_add(&fit->texts, text);
    if (number == fit->bindings.count) {
        VEC_EXTEND(&fit->bindings, (size_t)number + 1);
        ranges_parse(text, SAMPLES_HIGHEST_CPU, &fit->bindings.items[number], NULL);
        ranges_parse(text, SAMPLES_HIGHEST_CPU, &fit->all, NULL);
    }
    return number;
}

/* The kernel's figures include start-up, which is busy even in a program that then sleeps. The
 * samples tell what share of them came later. */
static double share_after_startup(const struct profile_rank *rank,
                                  const struct profile_thread *thread)
{
    uint64_t all = 0;
    for (int kind = 0; kind < SAMPLE_KINDS; kind++)
        all += thread->sampled_ns[kind];
    if (!all)
        return rank->elapsed / (rank->elapsed + rank->startup);
    /* Start-up is mostly in the kernel, where no sample falls, so their ratio would flatter. */
    double later = seconds_of(all - thread->sampled_ns[SAMPLE_STARTUP]);
    return fmin(later / seconds_of(all), most_unsampled * later / thread->running);
}

/* A rank's seconds between start-up and end. */
struct rank_load {
    double waited; /* for a CPU, summed over its threads */
    double work;   /* CPU time outside MPI, of the thread that has most */
    double asleep; /* outside MPI, and wanting no CPU */
};

static struct rank_load load_of(const struct profile *profile, int32_t r)
{
    const struct profile_rank *rank = &profile->ranks[r];
    struct rank_load load = {0};
    double awake = NAN;
    VEC_FOR (thread, &profile_samples(profile)->ranks[r].threads) {
        double share = share_after_startup(rank, thread);
        load.work = fmax(load.work, seconds_of(thread->sampled_ns[SAMPLE_USER]));
        load.waited += fmax(0, share * thread->run_queue);
        awake = fmax(awake, share * (thread->running + thread->run_queue));
    }
    if (awake < rank->elapsed)
        load.asleep = fmax(0, fmin(rank->elapsed - awake, rank->computation - load.work));
    return load;
}

/* How long the rank would still take with a CPU for each thread: its work, its sleep, and a call
 * that never returned. Ranks that crowd each other only while they wait for it lose nothing. */
static double unhindered_seconds(const struct profile *profile, int32_t r)
{
    const struct profile_rank *rank = &profile->ranks[r];
    struct rank_load load = load_of(profile, r);
    const struct rank_activity *call = call_in_progress(rank);
    return fmax(load.work + load.asleep, rank->computation - load.waited) +
           (call ? call->seconds : 0);
}

/* Ranks that spin while another sleeps crowd each other at no cost. Totals do not say when each
 * slept, so they are taken to have done so in turn: this is the rest of the run. A little sleep
 * beside much work is left out, since over many ranks its error alone would fill the run. */
static double seconds_with_all_awake(const struct profile *profile)
{
    double seconds = profile->elapsed;
    for (int32_t r = 0; r < profile->rank_count; r++) {
        double asleep = profile_has_rank(profile, r) ? load_of(profile, r).asleep : 0;
        seconds -= asleep >= profile->ranks[r].computation / 2 ? asleep : 0;
    }
    return seconds;
}

/* What held up a rank's own computation counts whoever slept meanwhile. */
static double saving_of(const struct profile *profile, const struct crowd *crowd, double all_awake)
{
    double most = fmax(0, all_awake);
    VEC_FOR (r, &crowd->ranks) {
        struct rank_load load = load_of(profile, *r);
        most = fmax(most, profile->ranks[*r].computation - load.work - load.asleep);
    }
    return fmin(crowd->lost, most);
}

static void add_rank(struct fit *fit, int32_t r, struct node_threads *node)
{
    const struct profile_rank *rank = &fit->profile->ranks[r];
    size_t before = fit->busy.count;
    range_set own = {0};
    const char *last = NULL;
    VEC_FOR (thread, &profile_samples(fit->profile)->ranks[r].threads) {
        node->longest_work = fmax(node->longest_work, seconds_of(thread->sampled_ns[SAMPLE_USER]));
        if (!*thread->cpus)
            continue;
        uint32_t binding = binding_of(fit, thread->cpus);
        if (thread->cpus != last) /* the profile keeps one copy of equal texts */
            ranges_parse(thread->cpus, SAMPLES_HIGHEST_CPU, &own, NULL);
        fit->pins_threads |= last && thread->cpus != last && thread->process == rank->pid;
        last = thread->cpus;
        double share = share_after_startup(rank, thread);
        if (share * (thread->running + thread->run_queue) > busy_share * rank->elapsed)
            VEC_PUSH(&fit->busy, (struct busy_thread){
                                     r, binding, fmin(share * thread->run_queue, rank->elapsed)});
    }
    fit->own_cpus += ranges_size(&own);
    fit->occupants += fit->busy.count > before ? (int32_t)(fit->busy.count - before) : 1;
    free(own.items);
}

static bool is_within(const range_set *inner, const range_set *outer)
{
    if (!outer->count)
        return !inner->count;
    const struct range *around = outer->items;
    const struct range *end = around + outer->count;
    VEC_FOR (range, inner) {
        while (around < end && around->last < range->last)
            around++;
        if (around == end || around->first > range->first)
            return false;
    }
    return inner->count > 0;
}

/* Keeps the threads that are confined to `cpus` as the node's crowd, if they are the worst. */
static void weigh_crowd(const struct fit *fit, const range_set *cpus, struct threads *threads,
                        struct node_threads *node)
{
    struct crowd crowd = {.cpu_count = (int32_t)ranges_size(cpus)};
    if (fit->busy.count <= (size_t)crowd.cpu_count)
        return;
    double elapsed = 0;
    VEC_FOR (thread, &fit->busy) {
        if (!is_within(&fit->bindings.items[thread->binding], cpus))
            continue;
        crowd.threads++;
        crowd.waited += thread->waited;
        elapsed = fmax(elapsed, fit->profile->ranks[thread->rank].elapsed);
        if (!crowd.ranks.count || crowd.ranks.items[crowd.ranks.count - 1] != thread->rank)
            VEC_PUSH(&crowd.ranks, thread->rank);
    }
    if (crowd.threads > crowd.cpu_count) {
        crowd.waited /= crowd.threads;
        crowd.lost = fmin(crowd.waited, elapsed * (1 - (double)crowd.cpu_count / crowd.threads));
    }
    if (!(crowd.lost > node->crowd.lost)) {
        free(crowd.ranks.items);
        return;
    }
    struct buffer text = {0};
    ranges_format(cpus, &text);
    crowd.cpus = names_keep(&threads->texts, buffer_text(&text));
    free(text.data);
    free(node->crowd.ranks.items);
    node->crowd = crowd;
}

/* The physical cores that have one of `cpus`, or with NULL, one of the job's. */
static int32_t count_cores(const struct node_cpus *known, const range_set *cpus)
{
    range_set cores = {0};
    VEC_FOR (cpu, &known->list) {
        if (cpus ? ranges_contain(cpus, cpu->cpu) : cpu->allowed)
            ranges_add(&cores, cpu->core);
    }
    int32_t count = (int32_t)ranges_size(&cores);
    free(cores.items);
    return count;
}

/* On a workstation, unbound ranks say nothing about how many cores the user meant to take. */
static bool is_reserved(const struct fit *fit)
{
    const char *scheduler = profile_fact(fit->profile, "scheduler");
    uint64_t bound = ranges_size(&fit->all);
    return (scheduler && *scheduler) || fit->pins_threads ||
           (fit->own_cpus == bound && bound < fit->cpus->list.count);
}

static struct node_threads fit_node(const struct profile *profile, uint32_t id,
                                    struct threads *threads)
{
    struct fit fit = {profile, &profile_samples(profile)->nodes[id]};
    struct node_threads node = {0};
    VEC_FOR (rank, &profile->nodes.items[id].ranks)
        add_rank(&fit, *rank, &node);
    VEC_FOR (cpu, &fit.cpus->list)
        node.cpus += cpu->allowed || ranges_contain(&fit.all, cpu->cpu);
    node.cores = count_cores(fit.cpus, NULL);
    node.busy_threads = (int32_t)fit.busy.count;
    node.bound_cores = count_cores(fit.cpus, &fit.all);
    node.idle_cores = node.bound_cores > fit.occupants ? node.bound_cores - fit.occupants : 0;
    node.reserved = is_reserved(&fit);
    VEC_FOR (binding, &fit.bindings)
        weigh_crowd(&fit, binding, threads, &node);
    weigh_crowd(&fit, &fit.all, threads, &node);

    VEC_FOR (binding, &fit.bindings)
        free(binding->items);
    free(fit.bindings.items);
    free(fit.busy.items);
    free(fit.all.items);
    names_clear(&fit.texts);
    return node;
}

void threads_fit_nodes(const struct profile *profile, struct threads *threads)
{
    if (!profile_samples(profile)->timed)
        return;
    bool crowded = false;
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        struct node_threads fitted = fit_node(profile, node, threads);
        VEC_PUSH(&threads->nodes, fitted);
        crowded |= fitted.crowd.threads > 0;
    }
    if (!crowded)
        return;
    double all_awake = seconds_with_all_awake(profile);
    VEC_FOR (node, &threads->nodes)
        node->crowd.saving = saving_of(profile, &node->crowd, all_awake);
    double unhindered = 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++)
        if (profile_has_rank(profile, rank))
            unhindered = fmax(unhindered, unhindered_seconds(profile, rank));
    threads->most_lost = fmax(0, profile->elapsed - unhindered);
}

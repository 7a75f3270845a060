/* Self time in the program's own functions, from samples. */
#include "analysis/functions/functions.h"

#include "analysis/findings/describe.h"
#include "base/memory.h"
#include "profile/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A function while it is being summed. */
struct draft {
    struct function_time time;
    uint32_t number; /* before sorting */
    struct sparse_spread seconds;
    double total;
    double caller_seconds;
    size_t row; /* in the list of the rank being added, if that row is this function's */
};

struct builder {
    const struct profile *profile;
    struct functions *functions;
    uint32_t *numbers; /* by symbol: its draft's number plus 1 */
    struct index index;
    VEC(struct draft) drafts;
    struct index pairs; /* of function and caller */
    VEC(double) pair_seconds;
};

/* The copies that an optimiser makes of a function share its name, and count as one. */
static uint32_t draft_of(struct builder *builder, uint32_t id)
{
    if (builder->numbers[id])
        return builder->numbers[id] - 1;
    const struct profile_symbol *symbol = &builder->profile->symbols.items[id];
    char *name =
        *symbol->function ? xstrdup(symbol->function) : describe_symbol(builder->profile, id);
    struct function_time time = {
        .name = names_keep(&builder->functions->names, name),
        .module = symbol->module,
        .file = symbol->file,
        .note = symbol->note,
        .line = symbol->line,
    };
    free(name);
    bool added;
    uint32_t number =
        index_add(&builder->index, (uintptr_t)time.name, (uintptr_t)time.module, &added);
    if (added)
        VEC_PUSH(&builder->drafts, (struct draft){.time = time, .number = number});
    builder->numbers[id] = number + 1;
    return number;
}

static void add_caller(struct builder *builder, uint32_t function, uint32_t symbol, double seconds)
{
    uint32_t caller = draft_of(builder, symbol);
    uint32_t pair = index_add(&builder->pairs, function, caller, NULL);
    VEC_EXTEND(&builder->pair_seconds, (size_t)pair + 1);
    builder->pair_seconds.items[pair] += seconds;
    struct draft *draft = &builder->drafts.items[function];
    if (builder->pair_seconds.items[pair] > draft->caller_seconds) {
        draft->caller_seconds = builder->pair_seconds.items[pair];
        draft->time.caller = builder->drafts.items[caller].time.name;
    }
}

static int compare_own(const void *a, const void *b)
{
    return COMPARE(((const struct rank_function *)a)->function,
                   ((const struct rank_function *)b)->function);
}

/* Most lists are short, and there is one for each rank. */
static void sort_own(struct rank_functions *own)
{
    enum {
        MOST_BY_INSERTION = 64
    };
    struct rank_function *rows = own->list.items;
    if (own->list.count > MOST_BY_INSERTION) {
        vec_sort(rows, own->list.count, sizeof *rows, compare_own);
        return;
    }
    for (size_t i = 1; i < own->list.count; i++) {
        struct rank_function row = rows[i];
        size_t at = i;
        for (; at > 0 && rows[at - 1].function > row.function; at--)
            rows[at] = rows[at - 1];
        rows[at] = row;
    }
}

static void add_own(struct rank_functions *own, struct draft *draft, double seconds)
{
    if (draft->row >= own->list.count || own->list.items[draft->row].function != draft->number) {
        draft->row = own->list.count;
        VEC_PUSH(&own->list, (struct rank_function){draft->number});
    }
    own->list.items[draft->row].seconds += seconds;
}

static void add_thread(struct builder *builder, struct rank_functions *own,
                       const struct profile_thread *thread)
{
    own->user += seconds_of(thread->sampled_ns[SAMPLE_USER]);
    own->mpi += seconds_of(thread->sampled_ns[SAMPLE_MPI] + thread->sampled_ns[SAMPLE_STARTUP]);
    own->spin += seconds_of(thread->sampled_ns[SAMPLE_SPIN]);
    own->probe += seconds_of(thread->sampled_ns[SAMPLE_PROBE]);
    if (thread->functions.count)
        VEC_RESERVE(&own->list, thread->functions.count);
    VEC_FOR (row, &thread->functions) {
        uint32_t function = draft_of(builder, row->symbol);
        builder->drafts.items[function].time.samples += row->count;
        builder->drafts.items[function].total += seconds_of(row->ns);
        if (row->caller >= 0)
            add_caller(builder, function, (uint32_t)row->caller, seconds_of(row->ns));
        add_own(own, &builder->drafts.items[function], seconds_of(row->ns));
    }
}

static void add_unsampled(struct functions *functions, const struct profile *profile, int32_t r,
                          const struct rank_samples *samples)
{
    const struct profile_rank *rank = &profile->ranks[r];
    const struct rank_functions *own = &functions->ranks[r];
    bool sees_kernel = strcmp(functions->method, "timer") == 0;
    double missed = rank->user_seconds + (sees_kernel ? rank->system_seconds : 0) -
                    (own->user + own->mpi + own->spin + own->probe);
    spread_add(&functions->kernel, r, sees_kernel ? NAN : rank->system_seconds);
    spread_add(&functions->missed, r, missed < 0 ? 0 : missed);
    spread_add(&functions->run_queue, r, rank->run_queue_seconds);
    VEC_FOR (thread, &samples->threads) {
        double blocked = rank->elapsed + rank->startup - thread->running - thread->run_queue;
        if ((int32_t)thread->id == rank->pid)
            spread_add(&functions->blocked, r, blocked < 0 ? 0 : blocked);
    }
}

static void add_rank(struct builder *builder, int32_t rank, const struct rank_samples *samples)
{
    struct functions *functions = builder->functions;
    struct rank_functions *own = &functions->ranks[rank];
    own->sampled = true;
    double busiest = 0;
    VEC_FOR (thread, &samples->threads) {
        add_thread(builder, own, thread);
        busiest = fmax(busiest, seconds_of(thread->sampled_ns[SAMPLE_USER]));
    }
    /* Threads that ran one after another did not share the work out. */
    int32_t at_once = builder->profile->ranks[rank].threads;
    own->width = busiest > 0 ? own->user / busiest : 1;
    if (at_once > 0 && own->width > at_once)
        own->width = at_once;
    VEC_FOR (row, &own->list)
        spread_add_sparse(&builder->drafts.items[row->function].seconds, functions->sampled_ranks,
                          rank, row->seconds);
    spread_add(&functions->user, rank, own->user);
    spread_add(&functions->mpi, rank, own->mpi);
    spread_add(&functions->spin, rank, own->spin);
    spread_add(&functions->probe, rank, own->probe);
    add_unsampled(functions, builder->profile, rank, samples);
}

static int compare_drafts(const void *left, const void *right)
{
    const struct draft *a = left;
    const struct draft *b = right;
    if (a->total != b->total)
        return COMPARE(b->total, a->total);
    int order = strcmp(a->time.name, b->time.name);
    return order ? order : COMPARE(a->number, b->number);
}

/* Functions that were seen only as callers come last, and are left out. */
static void list_functions(struct builder *builder, const int32_t *sampled)
{
    struct functions *functions = builder->functions;
    vec_sort(builder->drafts.items, builder->drafts.count, sizeof(struct draft), compare_drafts);
    uint32_t *positions = xcalloc(builder->drafts.count, sizeof *positions);
    VEC_FOR (draft, &builder->drafts) {
        if (!draft->seconds.spread.ranks)
            continue;
        struct function_time *time = &draft->time;
        time->seconds = spread_fill(&draft->seconds, sampled, functions->sampled_ranks);
        time->imbalance = imbalance_of(&time->seconds);
        time->error = sqrt(time->seconds.max * draft->total / (double)time->samples);
        positions[draft->number] = (uint32_t)functions->list.count;
        VEC_PUSH(&functions->list, *time);
    }
    for (int32_t i = 0; i < functions->sampled_ranks; i++) {
        struct rank_functions *own = &functions->ranks[sampled[i]];
        VEC_FOR (row, &own->list)
            row->function = positions[row->function];
        sort_own(own);
    }
    free(positions);
}

static void *compute(struct analysis_context *context)
{
    const struct profile *profile = context->profile;
    const struct profile_samples *samples = profile_samples(profile);
    if (!samples || !samples->method)
        return NULL;
    struct functions *functions = xcalloc(1, sizeof *functions);
    functions->rank_count = profile->rank_count;
    functions->ranks = xcalloc((size_t)profile->rank_count, sizeof *functions->ranks);
    functions->method = samples->method;
    functions->period = samples->period;

    struct builder builder = {profile, functions,
                              xcalloc(profile->symbols.count, sizeof(uint32_t))};
    VEC_RESERVE(&builder.drafts, 1);
    int32_t *sampled = xcalloc((size_t)profile->rank_count, sizeof *sampled);
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (!samples->ranks[rank].sampled)
            continue;
        add_rank(&builder, rank, &samples->ranks[rank]);
        sampled[functions->sampled_ranks++] = rank;
    }
    list_functions(&builder, sampled);
    free(sampled);
    free(builder.numbers);
    free(builder.drafts.items);
    free(builder.pair_seconds.items);
    index_clear(&builder.index);
    index_clear(&builder.pairs);
    return functions;
}

static void destroy(void *result)
{
    struct functions *functions = result;
    for (int32_t rank = 0; rank < functions->rank_count; rank++)
        free(functions->ranks[rank].list.items);
    free(functions->ranks);
    free(functions->list.items);
    names_clear(&functions->names);
    free(functions);
}

const struct functions *functions_of(struct analysis_context *context)
{
    static const struct analysis analysis = {compute, destroy};
    return analysis_get(context, &analysis);
}

double functions_rank_seconds(const struct functions *functions, int32_t rank, uint32_t function)
{
    if (rank < 0 || rank >= functions->rank_count || !functions->ranks[rank].sampled)
        return NAN;
    VEC_FOR (own, &functions->ranks[rank].list) {
        if (own->function == function)
            return own->seconds;
    }
    return 0;
}

const struct function_time *functions_behind_rank(const struct functions *functions, int32_t rank,
                                                  double *excess)
{
    /* The busiest of many ranks, in the likeliest of several functions, is far out by chance. */
    double ranks = fmax(1, functions->sampled_ranks);
    double deviations = fmax(3, 1 + sqrt(2 * log(ranks))) * sqrt(1 - 1 / ranks);
    const struct function_time *worst = NULL;
    double most = 0;
    VEC_FOR (own, &functions->ranks[rank].list) {
        const struct function_time *function = &functions->list.items[own->function];
        double over = own->seconds - function->seconds.mean;
        if (over > most && over > deviations * sqrt(function->seconds.mean * functions->period)) {
            worst = function;
            most = over;
        }
    }
    if (excess)
        *excess = most;
    return worst;
}

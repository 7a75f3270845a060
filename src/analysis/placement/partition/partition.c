/* Tries starting points, refines each, and keeps the best. */
#include "analysis/placement/partition/steps.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Budgets are in units of cut_graph_work. Small graphs get many rounds, and large ones one. */
enum {
    ROUNDS_BUDGET = 120000,
    MOST_ROUNDS = 24,
    SWEEPS_BUDGET = 40000000,
    TILINGS_BUDGET = 4000000,
    LIBRARY_MOST_WORK = 100000, /* beyond, it takes as long as all the rest, and seldom wins */
    LARGE_VERTICES = 16384,
    SWAP_PROPOSALS_A_VERTEX = 3000,
    MOST_SWAP_PROPOSALS = 600000,
    BISECTION_TRIES = 4,
    FEW_PARTS = 64, /* with so few splits, each gets twice the tries */
    PAIR_ROUNDS = 3,
};

static const double heats[] = {0.25, 0.35, 0.18};

struct search {
    const struct cut_graph *graph;
    struct parts parts;
    int32_t *best, *trial;
    int64_t best_cut;
    const char *method;
    uint64_t random;
    struct progress *progress;
};

void partition_in_order(struct parts parts, const int32_t *order, int32_t *part)
{
    for (int32_t p = 0, at = 0; p < parts.count; p++) {
        for (int32_t end = at + parts.sizes[p]; at < end; at++)
            part[order ? order[at] : at] = p;
    }
}

/* How often a pass over the graph fits into `budget`, within bounds. */
static int afford(const struct search *search, int64_t budget, int least, int most)
{
    int64_t times = budget / cut_graph_work(search->graph);
    return times < least ? least : times > most ? most : (int)times;
}

static void load(struct search *search, const int32_t *part)
{
    memcpy(search->trial, part, search->graph->vertices * sizeof *part);
}

static void offer(struct search *search, const char *method)
{
    int64_t cut = cut_graph_cut_below(search->graph, search->trial, search->best_cut);
    if (cut < search->best_cut) {
        memcpy(search->best, search->trial, search->graph->vertices * sizeof *search->best);
        search->best_cut = cut;
        search->method = method;
    }
}

static void polish(struct search *search, int rounds, const char *method)
{
    refine_pairs(search->graph, search->parts, rounds, search->progress, search->trial);
    offer(search, method);
}

static void anneal(struct search *search, int sweeps, double heat, const char *method)
{
    refine_annealing(search->graph, search->parts, sweeps, heat, &search->random, search->progress,
                     search->trial);
    polish(search, PAIR_ROUNDS, method);
}

static void exchange(struct search *search, double heat, const char *method)
{
    if (search->graph->vertices > SWAPS_MOST_VERTICES)
        return;
    int64_t proposals = (int64_t)search->graph->vertices * SWAP_PROPOSALS_A_VERTEX;
    refine_swaps(search->graph, search->parts,
                 proposals < MOST_SWAP_PROPOSALS ? proposals : MOST_SWAP_PROPOSALS, heat,
                 &search->random, search->trial);
    polish(search, PAIR_ROUNDS, method);
}

/* The best so far, under the name that it has once refinement has changed it. */
static const char *resume(struct search *search)
{
    load(search, search->best);
    bool tiled = strstr(search->method, "tiling");
    return tiled ? "refined tiling" : "graph partitioning";
}

static void search_widely(struct search *search, bool use_library)
{
    static const char method[] = "graph partitioning";
    const struct cut_graph *graph = search->graph;
    int rounds = afford(search, ROUNDS_BUDGET, 1, MOST_ROUNDS);
    bool large = graph->vertices >= LARGE_VERTICES;
    int sweeps = afford(search, SWEEPS_BUDGET, 200, large ? 200 : 3000);
    int tries = BISECTION_TRIES * (search->parts.count <= FEW_PARTS ? 2 : 1);
    polish(search, 1, resume(search));
    if (use_library && !large && cut_graph_work(graph) <= LIBRARY_MOST_WORK &&
        start_by_scotch(graph, search->parts, search->trial))
        polish(search, PAIR_ROUNDS, method);
    for (int round = 0; round < rounds && search->best_cut > 0; round++) {
        double heat = heats[round % COUNT_OF(heats)];
        start_by_bisection(graph, search->parts, tries, &search->random, search->progress,
                           search->trial);
        polish(search, PAIR_ROUNDS, method);
        if (rounds > 1)
            anneal(search, sweeps / 4, heat, method);
        exchange(search, 2 * heat, method);
    }
    for (int i = 0; i < rounds && i < (int)COUNT_OF(heats) && search->best_cut > 0; i++) {
        anneal(search, sweeps, heats[i], resume(search));
        exchange(search, heats[i], resume(search));
    }
}

static void improve(struct search *search, const struct partition_options *options)
{
    const struct cut_graph *graph = search->graph;
    const struct lattice *lattice = &options->lattice;
    bool quick = options->effort == EFFORT_QUICK, whole = false;
    if (lattice->axes) {
        int most = quick ? afford(search, TILINGS_BUDGET / 4, 2, 32)
                         : afford(search, TILINGS_BUDGET, 6, 256);
        whole = start_by_tiling(graph, search->parts, lattice, most, search->trial);
        offer(search, "tiling");
    }
    bool trusted = lattice->axes && lattice->dominant;
    if (quick) {
        if (trusted)
            return;
        start_by_bisection(graph, search->parts, 1, &search->random, search->progress,
                           search->trial);
        offer(search, "graph partitioning");
    } else if (graph->vertices <= EXACT_MOST_VERTICES) {
        start_exactly(graph, search->parts, search->trial);
        offer(search, "exhaustive search");
    } else if (trusted && graph->vertices >= LARGE_VERTICES) {
        polish(search, whole ? 1 : PAIR_ROUNDS, resume(search));
        anneal(search, whole ? 40 : 120, heats[0], resume(search));
    } else {
        search_widely(search, !options->no_library);
    }
}

const char *partition(const struct cut_graph *graph, struct parts parts,
                      const struct partition_options *options, int32_t *part)
{
    static const struct partition_options usual = {0};
    options = options ? options : &usual;
    struct search search = {
        .graph = graph,
        .parts = parts,
        .best = part,
        .trial = xcalloc(graph->vertices, sizeof *search.trial),
        .best_cut = INT64_MAX,
        .method = "a known order",
        .progress = options->progress,
    };
    if (options->start) {
        load(&search, options->start);
        offer(&search, search.method);
    }
    partition_in_order(parts, NULL, search.trial);
    offer(&search, search.method);

    bool choice = false;
    for (int32_t p = 0; p < parts.count; p++)
        choice |= parts.sizes[p] > 1;
    if (choice && search.best_cut > 0)
        improve(&search, options);
    free(search.trial);
    return search.method;
}

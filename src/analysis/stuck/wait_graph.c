/* Follows who waits for whom, to a cycle or to the ranks that hold up all the others.
 *
 * A rank has hope while any rank that it may wait for has. So a deadlock is named only when no
 * active rank could end it. A collective is one vertex, which keeps the edges linear in number. */
#include "analysis/stuck/steps.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* Ranks often wait seconds for each other. Short of proof, a wait must stand out by these. */
static const double least_seconds = 1.9, least_share = 0.2, always_seconds = 600, times_usual = 3;

struct edge {
    uint32_t waiter, next_plus_one; /* in the list of those who wait for one vertex */
};

/* Vertices are the ranks, then the collectives, then one for "any rank". */
struct graph {
    const struct profile *profile;
    struct stuck *stuck;
    uint32_t anyone;
    uint32_t *first_plus_one;
    VEC(struct edge) edges;
    bool *hopeful;
};

static void add_edge(struct graph *graph, uint32_t waiter, uint32_t awaited)
{
    VEC_PUSH(&graph->edges, (struct edge){waiter, graph->first_plus_one[awaited]});
    graph->first_plus_one[awaited] = (uint32_t)graph->edges.count;
}

static const struct stuck_collective *collective_of(const struct stuck *stuck, int32_t rank)
{
    uint32_t id = stuck->ranks[rank].collective;
    return id == INDEX_NONE ? NULL : &stuck->collectives.items[id];
}

static void add_edges(struct graph *graph)
{
    const struct stuck *stuck = graph->stuck;
    uint32_t ranks = (uint32_t)graph->profile->rank_count;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const struct stuck_rank *own = &stuck->ranks[rank];
        add_edge(graph, graph->anyone, rank);
        if (!is_waiting(own))
            continue;
        for (uint32_t i = 0; i < own->peer_count; i++)
            add_edge(graph, rank, (uint32_t)own->peers[i]);
        if (own->collective != INDEX_NONE)
            add_edge(graph, rank, ranks + own->collective);
        else if (own->any_peer || !own->peer_count)
            add_edge(graph, rank, graph->anyone);
    }
    for (uint32_t id = 0; id < stuck->collectives.count; id++) {
        VEC_FOR (absent, &stuck->collectives.items[id].absent)
            add_edge(graph, ranks + id, (uint32_t)*absent);
        if (!stuck->collectives.items[id].examined)
            add_edge(graph, ranks + id, graph->anyone);
    }
}

static void spread_hope(struct graph *graph)
{
    uint32_t *queue = xcalloc((size_t)graph->anyone + 1, sizeof *queue);
    size_t count = 0;
    for (int32_t rank = 0; rank < graph->profile->rank_count; rank++) {
        if (graph->stuck->ranks[rank].state == STATE_ACTIVE) {
            graph->hopeful[rank] = true;
            queue[count++] = (uint32_t)rank;
        }
    }
    for (size_t i = 0; i < count; i++) {
        for (uint32_t at = graph->first_plus_one[queue[i]]; at && at <= graph->edges.count;) {
            const struct edge *edge = &graph->edges.items[at - 1];
            if (!graph->hopeful[edge->waiter]) {
                graph->hopeful[edge->waiter] = true;
                queue[count++] = edge->waiter;
            }
            at = edge->next_plus_one;
        }
    }
    free(queue);
}

/* The ranks that `rank` is known to wait for. */
static size_t awaited_by(const struct stuck *stuck, int32_t rank, const int32_t **awaited)
{
    const struct stuck_rank *own = &stuck->ranks[rank];
    const struct stuck_collective *collective = collective_of(stuck, rank);
    *awaited = collective ? collective->absent.items : own->peers;
    if (own->state != STATE_BLOCKED)
        return 0;
    return collective ? collective->absent.count : own->peer_count;
}

/* Follows each hopeless rank's first wait, and keeps the first cycle. One that leans on a message
 * that seems to have been sent is a mismatch, and no proof. */
static void find_cycle(const struct graph *graph)
{
    struct stuck *stuck = graph->stuck;
    int32_t ranks = graph->profile->rank_count;
    int32_t *walk_plus_one = xcalloc((size_t)ranks, sizeof *walk_plus_one);
    const int32_t *awaited;
    for (int32_t start = 0; start < ranks && !stuck->cycle.count; start++) {
        int32_t at = start;
        while (!graph->hopeful[at] && !walk_plus_one[at] && !stuck->ranks[at].matched &&
               awaited_by(stuck, at, &awaited)) {
            walk_plus_one[at] = start + 1;
            at = awaited[0];
        }
        if (walk_plus_one[at] != start + 1)
            continue;
        do {
            VEC_PUSH(&stuck->cycle, at);
            at = awaited_by(stuck, at, &awaited) ? awaited[0] : stuck->cycle.items[0];
        } while (at != stuck->cycle.items[0]);
    }
    free(walk_plus_one);
}

/* Lists the ranks in `state` that others wait for directly. */
static bool find_culprits(const struct graph *graph, enum stuck_state state)
{
    struct stuck *stuck = graph->stuck;
    int32_t ranks = graph->profile->rank_count;
    int32_t *waiter_plus_one = xcalloc((size_t)ranks, sizeof *waiter_plus_one);
    for (int32_t rank = 0; rank < ranks; rank++) {
        const struct stuck_collective *collective = collective_of(stuck, rank);
        bool repeats = collective && collective->waiting.items[0] != rank;
        bool doomed = !graph->hopeful[rank] && !stuck->ranks[rank].matched;
        if (repeats || (state == STATE_GONE && !doomed))
            continue;
        const int32_t *awaited;
        for (size_t i = awaited_by(stuck, rank, &awaited); i-- > 0;)
            if (stuck->ranks[awaited[i]].state == state && !waiter_plus_one[awaited[i]])
                waiter_plus_one[awaited[i]] = rank + 1;
    }
    for (int32_t rank = 0; rank < ranks; rank++)
        if (waiter_plus_one[rank])
            VEC_PUSH(&stuck->culprits, rank);
    if (stuck->culprits.count)
        stuck->witness = waiter_plus_one[stuck->culprits.items[0]] - 1;
    free(waiter_plus_one);
    return stuck->culprits.count > 0;
}

static bool stands_out(const struct profile *profile, const struct stuck_rank *own, int32_t number)
{
    const struct profile_rank *rank = &profile->ranks[number];
    const struct rank_site *use = profile_rank_site(rank, own->site);
    double usual =
        use && use->totals.count ? seconds_of(use->totals.ns) / (double)use->totals.count : 0;
    return own->seconds >= least_seconds && own->seconds >= times_usual * usual &&
           own->seconds >= fmin(always_seconds, least_share * rank->elapsed);
}

static bool is_mismatched(const struct stuck *stuck, int32_t rank)
{
    const struct stuck_collective *collective = collective_of(stuck, rank);
    return stuck->ranks[rank].state == STATE_BLOCKED &&
           (collective ? collective->examined && !collective->absent.count
                       : stuck->ranks[rank].matched);
}

static bool is_polling(const struct stuck *stuck, int32_t rank)
{
    return stuck->ranks[rank].state == STATE_POLLING;
}

static bool is_blocked(const struct stuck *stuck, int32_t rank)
{
    return stuck->ranks[rank].state == STATE_BLOCKED;
}

/* Makes a witness of the first hopeless rank that passes the test. */
static bool find_hopeless(const struct graph *graph, bool (*test)(const struct stuck *, int32_t))
{
    for (int32_t rank = 0; rank < graph->profile->rank_count; rank++) {
        if (!graph->hopeful[rank] && test(graph->stuck, rank)) {
            graph->stuck->witness = rank;
            return true;
        }
    }
    return false;
}

/* A node's file may lag behind the others', and waits at different times make no cycle. */
static bool waited_together(const struct graph *graph)
{
    double last_start = 0, first_end = INFINITY;
    VEC_FOR (rank, &graph->stuck->cycle) {
        double seen = (double)graph->profile->ranks[*rank].ended / 1e9;
        last_start = fmax(last_start, seen - graph->stuck->ranks[*rank].seconds);
        first_end = fmin(first_end, seen);
    }
    return last_start < first_end;
}

static enum stuck_kind find_kind(const struct graph *graph)
{
    struct stuck *stuck = graph->stuck;
    find_cycle(graph);
    if (stuck->cycle.count && !waited_together(graph)) {
        stuck->cycle.count = 0;
        return STUCK_NOT;
    }
    if (stuck->cycle.count) {
        stuck->witness = stuck->cycle.items[0];
        return STUCK_DEADLOCK;
    }
    if (find_culprits(graph, STATE_GONE))
        return STUCK_ABANDONED;
    if (find_hopeless(graph, is_mismatched))
        return STUCK_MISMATCH;
    if (find_culprits(graph, STATE_ACTIVE))
        return STUCK_STALLED;
    if (find_hopeless(graph, is_polling))
        return STUCK_POLLING;
    return find_hopeless(graph, is_blocked) ? STUCK_MISMATCH : STUCK_NOT;
}

/* A rank that polls, or takes any source, may wait for any rank that is still active. */
static enum stuck_kind blame_active(const struct graph *graph)
{
    struct stuck *stuck = graph->stuck;
    int32_t ranks = graph->profile->rank_count;
    if (stuck->waiting * 2 < ranks)
        return STUCK_NOT;
    for (int32_t rank = 0; rank < ranks; rank++) {
        if (is_waiting(&stuck->ranks[rank])) {
            stuck->witness = stuck->witness == PEER_NONE ? rank : stuck->witness;
        } else if (stuck->ranks[rank].state == STATE_ACTIVE) {
            VEC_PUSH(&stuck->culprits, rank);
        }
    }
    return stuck->culprits.count ? STUCK_STALLED : STUCK_NOT;
}

void stuck_follow_waits(const struct profile *profile, struct stuck *stuck)
{
    size_t vertices = (size_t)profile->rank_count + stuck->collectives.count + 1;
    struct graph graph = {
        .profile = profile,
        .stuck = stuck,
        .anyone = (uint32_t)vertices - 1,
        .first_plus_one = xcalloc(vertices, sizeof *graph.first_plus_one),
        .hopeful = xcalloc(vertices, sizeof *graph.hopeful),
    };
    add_edges(&graph);
    spread_hope(&graph);
    stuck->kind = find_kind(&graph);
    if (stuck->kind == STUCK_NOT)
        stuck->kind = blame_active(&graph);
    if (stuck->kind != STUCK_NOT) {
        const struct stuck_rank *witness = &stuck->ranks[stuck->witness];
        const struct stuck_collective *collective = collective_of(stuck, stuck->witness);
        bool proven = stuck->kind == STUCK_DEADLOCK || stuck->kind == STUCK_ABANDONED ||
                      (collective && collective->odd_rank != PEER_NONE);
        stuck->seconds = witness->seconds;
        if (!proven && !stands_out(profile, witness, stuck->witness)) {
            stuck->kind = STUCK_NOT;
            stuck->culprits.count = 0;
            stuck->witness = PEER_NONE;
        }
    }
    free(graph.first_plus_one);
    free(graph.edges.items);
    free(graph.hopeful);
}

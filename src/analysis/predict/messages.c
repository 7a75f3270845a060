/* Sorts a run's traffic into shapes that can be grown.
 *
 * The pattern names the shapes, and their messages are then counted in the graph itself. A small
 * grid has several true names, and its diagonals may be a term of their own; counting on the main
 * grid first takes them as what they become in a larger one. */
#include "analysis/predict/messages.h"

#include "analysis/pattern/grid.h"
#include "analysis/pattern/library/library.h"
#include "base/memory.h"
#include "profile/first_calls.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct sorting {
    const struct profile *profile;
    const struct comm_graph *graph;
    bool *taken; /* by pair */
    struct messages *result;
};

/* Pairs that a shape could have, and what those of them that are still free hold. */
struct claim {
    VEC(uint32_t) pairs;
    double possible, messages, bytes;
};

static void consider(const struct sorting *sorting, struct claim *claim, int32_t from, int32_t to)
{
    const struct comm_graph *graph = sorting->graph;
    if (from == to || from >= graph->ranks || to >= graph->ranks)
        return;
    uint32_t pair = comm_graph_find(graph, from, to);
    claim->possible++;
    if (pair == INDEX_NONE || sorting->taken[pair])
        return;
    VEC_PUSH(&claim->pairs, pair);
    claim->messages += (double)graph->messages[pair];
    claim->bytes += graph->bytes[pair];
}

/* If most are there, takes them, and leaves the messages of a pair and the bytes of a message. */
static bool settle(struct sorting *sorting, struct claim *claim)
{
    bool holds = 2 * (double)claim->pairs.count > claim->possible && claim->messages > 0;
    if (holds) {
        VEC_FOR (pair, &claim->pairs)
            sorting->taken[*pair] = true;
        claim->bytes /= claim->messages;
        claim->messages /= (double)claim->pairs.count;
    }
    free(claim->pairs.items);
    return holds;
}

int32_t lattice_neighbour(const struct lattice *lattice, int32_t cell, const int32_t *offset)
{
    int32_t neighbour = 0, stride = 1;
    for (int axis = lattice->axes - 1; axis >= 0; axis--) {
        int32_t length = lattice->dims[axis];
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an axis has a length of 1 or more */
        int32_t at = cell % length + offset[axis];
        if ((at < 0 || at >= length) && !lattice->periodic[axis])
            return -1;
        neighbour += (at % length + length) % length * stride;
        stride *= length;
        cell /= length;
    }
    return neighbour;
}

static void try_direction(struct sorting *sorting, struct lattice *lattice, const int32_t *offset)
{
    struct lattice seen = *lattice;
    struct lattice_direction direction = {0};
    for (int axis = 0; axis < lattice->axes; axis++) {
        int32_t length = lattice->dims[axis];
        seen.periodic[axis] &= length > 2;
        direction.offset[axis] =
            offset[axis] - (seen.periodic[axis] && 2 * offset[axis] > length ? length : 0);
    }
    const struct pattern_grid *grid = lattice->numbering;
    struct claim claim = {0};
    for (int32_t cell = 0; cell < (grid ? grid->cells : sorting->graph->ranks); cell++) {
        int32_t other = lattice_neighbour(&seen, cell, direction.offset);
        if (other >= 0)
            consider(sorting, &claim, grid ? grid->rank_at[cell] : cell,
                     grid ? grid->rank_at[other] : other);
    }
    if (!settle(sorting, &claim))
        return;
    direction.messages = claim.messages;
    direction.bytes = claim.bytes;
    VEC_PUSH(&lattice->directions, direction);
}

/* The first lattice also tries every cell that touches its own. `term` may be NULL. */
static void add_lattice(struct sorting *sorting, struct lattice lattice,
                        const struct pattern_term *term)
{
    for (size_t i = 0; term && i < term->directions.count; i++)
        try_direction(sorting, &lattice, term->directions.items[i].offset);
    int touching = sorting->result->lattices.count ? 0 : (int)lround(pow(3, lattice.axes));
    for (int number = 0; number < touching; number++) {
        int32_t offset[GRID_MAX_AXES] = {0};
        for (int axis = 0, rest = number; axis < lattice.axes; axis++, rest /= 3)
            offset[axis] = rest % 3 - 1;
        try_direction(sorting, &lattice, offset);
    }
    if (lattice.directions.count)
        VEC_PUSH(&sorting->result->lattices, lattice);
}

static struct lattice lattice_of(const struct pattern_term *term)
{
    struct lattice lattice = {.axes = term->grid->axes, .sweep = term->kind == PATTERN_SWEEP};
    for (int axis = 0; axis < lattice.axes; axis++) {
        lattice.dims[axis] = term->grid->dims[axis];
        lattice.periodic[axis] =
            term->periodic[axis] || term->kind == PATTERN_RING || term->kind == PATTERN_SHIFT;
    }
    lattice.numbering = term->grid;
    return lattice;
}

/* A Cartesian communicator also tells of the axes that are too short to show in the traffic. */
static bool declared_lattice(const struct profile *profile, struct lattice *lattice)
{
    VEC_FOR (comm, &profile->comms) {
        bool in_order = comm->size == profile->rank_count;
        VEC_FOR (member, &comm->members)
            in_order &= member->rank == member->comm_rank;
        if (!in_order || !comm->dimensions || comm->dimensions > GRID_MAX_AXES)
            continue;
        *lattice = (struct lattice){.axes = (int)comm->dimensions, .declared = true};
        for (int axis = 0; axis < lattice->axes; axis++) {
            lattice->dims[axis] = comm->extents[axis];
            lattice->periodic[axis] = comm->periodic >> axis & 1;
        }
        return true;
    }
    return false;
}

/* A ring in which each rank reaches all the others could be any pattern at a larger size. */
static bool joins_everyone(const struct pattern_term *term)
{
    return term->grid->axes == 1 && term->grid->cells > 2 &&
           (int32_t)term->directions.count >= term->grid->cells - 1;
}

static void add_main_lattice(struct sorting *sorting, const struct pattern *pattern)
{
    const struct pattern_term *term = pattern_main_grid(pattern);
    struct lattice declared;
    if (declared_lattice(sorting->profile, &declared) && (!term || term->grid->in_order)) {
        declared.sweep = term && term->kind == PATTERN_SWEEP;
        add_lattice(sorting, declared, NULL);
    }
    if (term && !joins_everyone(term))
        add_lattice(sorting, lattice_of(term), term);
    else if (sorting->graph->ranks == 2)
        add_lattice(sorting, (struct lattice){.axes = 1, .dims = {2}}, NULL);
}

static struct operation operation_like(const struct pattern_term *term)
{
    struct operation operation = {.kind = KIND_BROADCAST, .calls = 1, .stride = 1, .exponent = NAN};
    const char *algorithm = "linear";
    if (term->kind == PATTERN_TREE) {
        algorithm = "tree";
        operation.calls = (double)term->directions.count;
    } else if (term->kind == PATTERN_BUTTERFLY) {
        algorithm = "recursive-doubling";
        operation.kind = KIND_ALLREDUCE;
    } else if (term->kind != PATTERN_BROADCAST) {
        operation.kind = term->kind == PATTERN_REDUCE ? KIND_GATHER : KIND_ALLTOALL;
    }
    operation.by_hand = algorithm_named(operation.kind, algorithm, NULL);
    operation.size = term->group_size ? term->group_size : term->grid->cells;
    if (term->spans)
        operation.stride = grid_stride(term->grid, 31 - __builtin_clz(term->spans));
    return operation;
}

static void add_other_term(struct sorting *sorting, const struct pattern_term *term)
{
    struct claim claim = {0};
    cell_pairs pairs = {0};
    for (int32_t cell = 0; cell < term->grid->cells; cell++, pairs.count = 0) {
        pattern_type_of(term->kind)->generate(term, cell, &pairs);
        VEC_FOR (pair, &pairs)
            consider(sorting, &claim, term->grid->rank_at[pair->from],
                     term->grid->rank_at[pair->to]);
    }
    free(pairs.items);
    if (!settle(sorting, &claim))
        return;
    if (term->kind == PATTERN_TRANSPOSE) {
        sorting->result->transposed = (struct scatter){claim.messages, claim.bytes, 1, 1, -0.5};
        return;
    }
    struct operation operation = operation_like(term);
    operation.calls *= claim.messages;
    operation.bytes = claim.bytes;
    VEC_PUSH(&sorting->result->operations, operation);
}

/* Without a second node to show it, a node is taken as a cube of ranks, whose surface sends away.
 */
static void add_rest(struct sorting *sorting, const struct layout *layout)
{
    const struct comm_graph *graph = sorting->graph;
    double all = 0, bytes = 0, remote = 0, messages = 0, pairs = 0, ranks = graph->ranks;
    for (int32_t rank = 0; rank < graph->ranks; rank++) {
        for (uint32_t pair = graph->first[rank]; pair < graph->first[rank + 1]; pair++) {
            all += graph->peer[pair] == rank ? 0 : graph->bytes[pair];
            if (sorting->taken[pair] || graph->peer[pair] == rank)
                continue;
            pairs++;
            bytes += graph->bytes[pair];
            messages += (double)graph->messages[pair];
            if (layout_node_of(layout, rank) != layout_node_of(layout, graph->peer[pair]))
                remote += (double)graph->messages[pair];
        }
    }
    struct messages *result = sorting->result;
    result->pair_bytes = all / ranks;
    result->unknown_share = all > 0 ? bytes / all : 0;
    if (!(messages > 0))
        return;
    remote = layout->nodes > 1 ? fmin(remote / messages / (1 - 1.0 / layout->nodes), 1)
                               : 1 / cbrt(layout->per_node);
    result->irregular = (struct scatter){messages / ranks, bytes / messages, fmax(pairs / ranks, 1),
                                         remote, -2.0 / 3};
}

static double bytes_of_call(const struct profile_collective *call, enum collective_kind kind,
                            int32_t size)
{
    bool from_root = kind == KIND_BROADCAST || kind == KIND_SCATTER;
    double buffer = (double)call->totals.bytes_sent /
                    (double)(from_root ? call->instances : call->totals.count);
    return kind >= KIND_SCATTER ? buffer / size : buffer;
}

/* A collective whose communicator is unknown counts as the world's. */
static struct operation recorded_operation(const struct profile *profile,
                                           const struct profile_collective *call,
                                           enum collective_kind kind)
{
    struct operation operation = {kind, .size = profile->rank_count, .stride = 1, .exponent = NAN};
    const struct profile_comm *comm =
        call->comm == INDEX_NONE ? NULL : &profile->comms.items[call->comm];
    if (comm && !comm->remote_size) {
        operation.size = comm->size;
        operation.per_node = strstr(comm->made_by, "split_type") != NULL;
        if (comm->members.count > 1 && comm->size < profile->rank_count)
            operation.stride = abs(comm->members.items[1].rank - comm->members.items[0].rank);
    }
    operation.bytes = bytes_of_call(call, kind, operation.size);
    return operation;
}

static double collective_calls(const struct profile_rank *rank)
{
    double calls = 0;
    VEC_FOR (own, &rank->collectives)
        calls += (double)own->totals.count;
    return calls;
}

/* Groups work side by side, so the busiest rank's collectives stand for the job's. */
static void add_collectives(struct messages *result, const struct profile *profile)
{
    const struct profile_rank *busiest = profile->ranks;
    double most = 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        double calls = collective_calls(&profile->ranks[rank]);
        busiest = calls > most ? &profile->ranks[rank] : busiest;
        most = fmax(most, calls);
    }
    VEC_FOR (own, &busiest->collectives) {
        const struct profile_collective *call = &profile->collectives.items[own->collective];
        enum collective_kind kind;
        if (!own->totals.count || !collective_of_call(call->call, &kind))
            continue;
        struct operation operation = recorded_operation(profile, call, kind);
        operation.calls = (double)own->totals.count;
        if (operation.size > 1 && operation.stride > 0)
            VEC_PUSH(&result->operations, operation);
    }
}

/* Rank 0's exchanges that end in single waits: its calls of MPI_Irecv, over those that it had made
 * at the busiest such site when it first waited. */
static double exchanges_by_single_waits(const struct profile *profile)
{
    const struct rank_site *busiest = NULL;
    double receives = 0, posted = 0;
    VEC_FOR (use, &profile->ranks[0].sites) {
        if (!strstr(profile_site_call(profile, use->site)->name, "MPI_Irecv"))
            continue;
        receives += (double)use->totals.count;
        busiest = !busiest || use->totals.count > busiest->totals.count ? use : busiest;
    }
    VEC_FOR (event, &profile_first_calls(profile)->list) {
        const struct profile_call *call = profile_site_call(profile, event->site);
        if (busiest && event->site == busiest->site)
            posted += (double)event->calls;
        else if (posted > 0 && !event->calls && call->family == FAMILY_COMPLETION)
            return strcmp(call->name, "MPI_Wait") == 0 ? receives / posted : 0;
    }
    return 0;
}

/* An exchange ends at each call that waits for all that was posted. */
static void find_manner(struct messages *result, const struct profile *profile)
{
    static const char *const waiting[] = {"MPI_Waitall", "MPI_Sendrecv", "MPI_Recv", "MPI_Neighbor",
                                          "MPI_Win_fence"};
    double waits = exchanges_by_single_waits(profile), sends = 0, rounds = 0;
    VEC_FOR (call, &profile->calls) {
        double count = (double)call->totals.count / profile->rank_count;
        for (size_t i = 0; i < COUNT_OF(waiting); i++)
            if (strstr(call->name, waiting[i]) == call->name && !strstr(call->name, "_init"))
                waits += count;
        sends += call->family == FAMILY_SEND || call->family == FAMILY_SENDRECV ? count : 0;
        result->may_overlap |=
            count > 0 && (call->family == FAMILY_COMPLETION || call->family == FAMILY_RMA ||
                          call->family == FAMILY_OTHER_COLLECTIVE);
    }
    if (result->irregular.messages > 0)
        rounds = result->irregular.messages / result->irregular.peers;
    VEC_FOR (lattice, &result->lattices)
        VEC_FOR (direction, &lattice->directions)
            rounds = fmax(rounds, direction->messages);
    if (sends > rounds)
        result->serial = fmin(fmax((waits - rounds) / (sends - rounds), 0), 1);
    else
        result->serial = !result->may_overlap;
    VEC_FOR (operation, &result->operations)
        if (operation->by_hand && operation->kind == KIND_ALLTOALL && result->serial > 0.5)
            operation->by_hand = algorithm_named(KIND_ALLTOALL, "pairwise", NULL);
}

struct messages messages_recorded(struct analysis_context *context, const struct layout *layout)
{
    const struct pattern *pattern = analysis_get(context, &pattern_analysis);
    const struct comm_graph *graph = analysis_get(context, &comm_graph_analysis);
    struct messages result = {.ranks = graph->ranks};
    struct sorting sorting = {context->profile, graph, xcalloc(graph->pairs + 1, sizeof(bool)),
                              &result};
    add_main_lattice(&sorting, pattern);
    VEC_FOR (term, &pattern->terms) {
        /* A bisection's blocks change shape with the ranks, so its pairs count as irregular. */
        if (term->operations || term->kind == PATTERN_BISECTION)
            continue;
        /* So few ranks would all talk to each other in most patterns. */
        if (pattern->ambiguous && term->kind == PATTERN_MANY_TO_MANY)
            continue;
        if (term_is_gridded(term)) {
            if (!joins_everyone(term))
                add_lattice(&sorting, lattice_of(term), term);
        } else {
            add_other_term(&sorting, term);
        }
    }
    add_rest(&sorting, layout);
    add_collectives(&result, context->profile);
    find_manner(&result, context->profile);
    free(sorting.taken);
    return result;
}

void messages_clear(struct messages *messages)
{
    VEC_FOR (lattice, &messages->lattices)
        free(lattice->directions.items);
    free(messages->lattices.items);
    free(messages->operations.items);
}

double messages_face_bytes(const struct messages *messages)
{
    double least = NAN;
    if (!messages->lattices.count)
        return least;
    VEC_FOR (direction, &messages->lattices.items->directions) {
        struct pattern_direction plain = {0};
        memcpy(plain.offset, direction->offset, sizeof plain.offset);
        least = stencil_face_axis(&plain) >= 0 ? fmin(least, direction->bytes) : least;
    }
    return least;
}

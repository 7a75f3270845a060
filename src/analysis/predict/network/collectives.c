/* Collective algorithms as sums of stages. Partners that are near in rank come first, and share a
 * node while the group's members there last. */
#include "analysis/predict/network/collectives.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct call {
    const struct network *network;
    struct group_shape group;
};

struct algorithm {
    enum collective_kind kind;
    const char *name;
    double (*seconds)(const struct call *call, double bytes);
    bool on_request; /* never chosen for being quickest */
};

static double exchange(const struct call *call, enum side side, double bytes, double messages,
                       double senders)
{
    return cost_seconds(network_cost(call->network, side, bytes, call->group.per_node), messages,
                        senders);
}

static double crowded(const struct call *call, enum side side, double bytes)
{
    return exchange(call, side, bytes, 1, call->group.per_node);
}

static double alone(const struct call *call, enum side side, double bytes)
{
    return curve_at(&call->network->links[side].curves[CURVE_ONE_WAY], bytes);
}

static enum side farthest(const struct call *call)
{
    return call->group.size > call->group.together ? OFF_NODE : ON_NODE;
}

/* log2(size) stages, the first of `bytes` and each later one `growth` times the one before. */
static double stages(const struct call *call, double bytes, double growth,
                     double (*stage)(const struct call *, enum side, double))
{
    double seconds = 0;
    int count = (int)ceil(log2(call->group.size));
    for (int i = 0; i < count; i++) {
        enum side side = exp2(i + 1) > call->group.together ? farthest(call) : ON_NODE;
        seconds += stage(call, side, bytes * pow(growth, i));
    }
    return seconds;
}

static double butterfly(const struct call *call, double bytes)
{
    return stages(call, bytes, 1, crowded);
}

static double binomial(const struct call *call, double bytes)
{
    return stages(call, bytes, 1, alone);
}

static double gathering_butterfly(const struct call *call, double block)
{
    return stages(call, block, 2, crowded);
}

static double gathering_tree(const struct call *call, double block)
{
    return stages(call, block, 2, alone);
}

static double halving(const struct call *call, double block)
{
    return stages(call, block * call->group.size / 2, 0.5, crowded);
}

/* One member a node sends to the next node. */
static double ring(const struct call *call, double block)
{
    double crossing =
        exchange(call, farthest(call), block, 1, call->group.per_node / call->group.together);
    double within = call->group.together > 1 ? crowded(call, ON_NODE, block) : 0;
    return (call->group.size - 1) * fmax(crossing, within);
}

static double linear(const struct call *call, double bytes)
{
    return exchange(call, ON_NODE, bytes, call->group.together - 1, 1) +
           exchange(call, OFF_NODE, bytes, call->group.size - call->group.together, 1);
}

/* Ranks beyond a power of two hand their data to a neighbour first, and get the result last. */
static double folding(const struct call *call, double bytes)
{
    double whole = exp2(floor(log2(call->group.size)));
    if (whole == call->group.size)
        return 0;
    return 2 * alone(call, call->group.together > 1 ? ON_NODE : OFF_NODE, bytes);
}

static struct call folded(const struct call *call)
{
    struct call less = *call;
    less.group.size = exp2(floor(log2(call->group.size)));
    /* The nodes stay as many, with fewer members each. */
    less.group.together *= less.group.size / call->group.size;
    return less;
}

static double doubling_allreduce(const struct call *call, double bytes)
{
    struct call less = folded(call);
    return folding(call, bytes) + butterfly(&less, bytes);
}

static double halving_allreduce(const struct call *call, double bytes)
{
    struct call less = folded(call);
    return folding(call, bytes) + 2 * halving(&less, bytes / less.group.size);
}

static double ring_allreduce(const struct call *call, double bytes)
{
    return 2 * ring(call, bytes / call->group.size);
}

static double tree_allreduce(const struct call *call, double bytes)
{
    return 2 * binomial(call, bytes);
}

static double two_level_allreduce(const struct call *call, double bytes)
{
    struct group_shape group = call->group;
    struct call node = {call->network, {group.together, group.together, group.per_node}};
    struct call leaders = {call->network,
                           {ceil(group.size / group.together), 1, group.per_node / group.together}};
    return tree_allreduce(&node, bytes) + doubling_allreduce(&leaders, bytes);
}

static double scattered_broadcast(const struct call *call, double bytes)
{
    double block = bytes / call->group.size;
    return gathering_tree(call, block) + fmin(ring(call, block), gathering_butterfly(call, block));
}

static double halving_reduce(const struct call *call, double bytes)
{
    double block = bytes / call->group.size;
    return halving(call, block) + gathering_tree(call, block);
}

static double bruck(const struct call *call, double block)
{
    return butterfly(call, block * call->group.size / 2);
}

static double pairwise(const struct call *call, double block)
{
    return (call->group.together - 1) * crowded(call, ON_NODE, block) +
           (call->group.size - call->group.together) * crowded(call, OFF_NODE, block);
}

static double all_at_once(const struct call *call, double block)
{
    struct group_shape group = call->group;
    return fmax(exchange(call, ON_NODE, block, group.together - 1, group.per_node),
                exchange(call, OFF_NODE, block, group.size - group.together, group.per_node));
}

static const struct algorithm algorithms[] = {
    {KIND_BARRIER, "recursive-doubling", butterfly},
    {KIND_BARRIER, "tree", tree_allreduce, true},
    {KIND_ALLREDUCE, "recursive-doubling", doubling_allreduce},
    {KIND_ALLREDUCE, "recursive-halving", halving_allreduce},
    {KIND_ALLREDUCE, "ring", ring_allreduce},
    {KIND_ALLREDUCE, "tree", tree_allreduce, true},
    {KIND_ALLREDUCE, "two-level", two_level_allreduce, true},
    {KIND_BROADCAST, "tree", binomial},
    {KIND_BROADCAST, "scatter-allgather", scattered_broadcast},
    {KIND_BROADCAST, "linear", linear, true},
    {KIND_REDUCE, "tree", binomial},
    {KIND_REDUCE, "recursive-halving", halving_reduce},
    {KIND_REDUCE, "linear", linear, true},
    {KIND_SCAN, "recursive-doubling", butterfly},
    {KIND_ALLGATHER, "recursive-doubling", gathering_butterfly},
    {KIND_ALLGATHER, "ring", ring},
    {KIND_GATHER, "tree", gathering_tree},
    {KIND_GATHER, "linear", linear},
    {KIND_SCATTER, "tree", gathering_tree},
    {KIND_SCATTER, "linear", linear},
    {KIND_REDUCE_SCATTER, "recursive-halving", halving},
    {KIND_REDUCE_SCATTER, "ring", ring},
    {KIND_ALLTOALL, "bruck", bruck},
    {KIND_ALLTOALL, "pairwise", pairwise},
    {KIND_ALLTOALL, "linear", all_at_once},
};

const char *collective_name(enum collective_kind kind)
{
    static const char *const names[] = {"barrier",        "allreduce", "broadcast", "reduce",
                                        "scan",           "allgather", "gather",    "scatter",
                                        "reduce_scatter", "alltoall"};
    return names[kind];
}

bool collective_of_call(const char *call, enum collective_kind *kind)
{
    if (strcasestr(call, "neighbor"))
        return false;
    *kind = strcasestr(call, "bcast") ? KIND_BROADCAST : KIND_REDUCE_SCATTER;
    if (*kind == KIND_BROADCAST || strcasestr(call, "reducescatter"))
        return true;
    size_t longest = 0;
    for (enum collective_kind each = 0; each < COLLECTIVE_KINDS; each++) {
        const char *name = collective_name(each);
        if (strlen(name) > longest && strcasestr(call, name)) {
            longest = strlen(name);
            *kind = each;
        }
    }
    return longest > 0;
}

const struct algorithm *algorithm_named(enum collective_kind kind, const char *name,
                                        struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(algorithms); i++)
        if (algorithms[i].kind == kind && strcmp(algorithms[i].name, name) == 0)
            return &algorithms[i];
    struct buffer choices = {0};
    for (size_t i = 0; i < COUNT_OF(algorithms); i++)
        if (algorithms[i].kind == kind)
            buffer_printf(&choices, "%s%s", choices.length ? ", " : "", algorithms[i].name);
    error_set(err, "%s has no algorithm '%s'; it has %s", collective_name(kind), name,
              buffer_text(&choices));
    free(choices.data);
    return NULL;
}

const char *algorithm_name(const struct algorithm *algorithm)
{
    return algorithm->name;
}

static double correction_for(const struct network *network, enum collective_kind kind, double bytes)
{
    double factor = 1, nearest = INFINITY;
    VEC_FOR (each, &network->corrections) {
        double distance = fabs(log(each->bytes / fmax(bytes, 1)));
        if (each->kind == (int)kind && distance < nearest) {
            nearest = distance;
            factor = each->factor;
        }
    }
    return factor;
}

double collective_seconds(const struct network *network, enum collective_kind kind, double bytes,
                          struct group_shape group, const struct algorithm **algorithm)
{
    struct call call = {network, group};
    if (*algorithm)
        return (*algorithm)->seconds(&call, bytes);
    double least = INFINITY;
    for (const struct algorithm *each = algorithms; each < algorithms + COUNT_OF(algorithms);
         each++) {
        double seconds =
            each->kind == kind && !each->on_request ? each->seconds(&call, bytes) : INFINITY;
        if (seconds < least) {
            least = seconds;
            *algorithm = each;
        }
    }
    /* What a collective took within one node says nothing about two, nor the other way round. */
    enum side timed = network->links[OFF_NODE].measured ? OFF_NODE : ON_NODE;
    return least * (farthest(&call) == timed ? correction_for(network, kind, bytes) : 1);
}

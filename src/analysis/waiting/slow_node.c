/* Tells a slow node from uneven work. */
#include "analysis/waiting/slow_node.h"

#include "analysis/balance/balance.h"
#include "analysis/findings/describe.h"
#include "analysis/functions/functions.h"
#include "base/hostlist.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* Nodes of one kind differ by a few percent. */
static const double least_slowdown = 1.1;

/* How far calls and bytes may differ, and the functions' shares, for the work to be the same. */
static const double work_margin = 0.15, share_margin = 0.15;

/* With less CPU time than this a node's samples say little about its functions. */
static const double least_samples = 100;

enum {
    MOST_SLOW_NODES = 64
};

/* The mean rank of one node. */
struct node_work {
    uint32_t node;
    const struct spread *computation;
    double calls, bytes, run_queue;
};

static struct node_work work_of(const struct profile *profile, const struct balance *balance,
                                uint32_t node)
{
    const struct balance_group *group = &balance->nodes.items[node];
    struct node_work work = {node, &group->computation};
    double count = (double)profile->nodes.items[node].ranks.count;
    VEC_FOR (number, &profile->nodes.items[node].ranks) {
        const struct profile_rank *rank = &profile->ranks[*number];
        work.run_queue += rank->run_queue_seconds / count;
        VEC_FOR (use, &rank->sites) {
            /* A rank that waits polls more often, and only a root sends or gathers. */
            enum call_family family = profile_site_call(profile, use->site)->family;
            if (family != FAMILY_SEND && family != FAMILY_SENDRECV && family != FAMILY_ALL_TO_ALL)
                continue;
            work.calls += (double)use->totals.count / count;
            work.bytes += (double)use->totals.bytes_sent / count;
        }
    }
    return work;
}

static bool are_close(double a, double b)
{
    return fabs(a - b) <= work_margin * fmax(a, b);
}

/* Each function's share of the node's samples, or NULL with too few. The caller frees them. */
static double *function_shares(const struct profile *profile, const struct functions *functions,
                               uint32_t node)
{
    double total = 0;
    VEC_FOR (rank, &profile->nodes.items[node].ranks)
        total += functions->ranks[*rank].user;
    if (total <= least_samples * functions->period)
        return NULL;
    double *shares = xcalloc(functions->list.count, sizeof *shares);
    VEC_FOR (rank, &profile->nodes.items[node].ranks) {
        VEC_FOR (own, &functions->ranks[*rank].list)
            shares[own->function] += own->seconds / total;
    }
    return shares;
}

enum likeness {
    LIKENESS_UNKNOWN,
    LIKENESS_ALIKE,
    LIKENESS_DIFFERENT,
};

/* More work lengthens some functions; a slow machine lengthens all. One function cannot tell. */
static enum likeness compare_functions(struct analysis_context *context, uint32_t slow,
                                       uint32_t typical)
{
    const struct functions *functions = functions_of(context);
    if (!functions)
        return LIKENESS_UNKNOWN;
    double *a = function_shares(context->profile, functions, slow);
    double *b = function_shares(context->profile, functions, typical);
    double moved = 0, largest = a && b ? 0 : 1;
    for (size_t i = 0; a && b && i < functions->list.count; i++) {
        moved += fabs(a[i] - b[i]) / 2;
        largest = fmax(largest, b[i]);
    }
    free(a);
    free(b);
    if (moved > share_margin)
        return LIKENESS_DIFFERENT;
    return largest < 1 - 2 * share_margin ? LIKENESS_ALIKE : LIKENESS_UNKNOWN;
}

/* Fills in the evidence of `slow` if the node is the first to be found slow. */
static bool is_slow(struct analysis_context *context, const struct node_work *node,
                    const struct node_work *typical, struct slow_node *slow)
{
    const struct spread *own = node->computation, *usual = typical->computation;
    double excess = own->mean - usual->mean;
    bool all_ranks = own->min > least_slowdown * usual->mean && own->min > usual->max &&
                     own->max - own->min < excess / 2;
    if (!all_ranks || !are_close(node->calls, typical->calls) ||
        !are_close(node->bytes, typical->bytes))
        return false;

    enum likeness likeness = compare_functions(context, node->node, typical->node);
    bool short_of_cpu = node->run_queue - typical->run_queue > excess / 2 &&
                        node->run_queue > 2 * typical->run_queue;
    bool lone_rank = own->ranks < 2 && likeness != LIKENESS_ALIKE && !short_of_cpu;
    if (likeness == LIKENESS_DIFFERENT || lone_rank)
        return false;
    if (!slow->nodes.count) {
        slow->slowdown = own->mean / usual->mean;
        slow->functions_alike = likeness == LIKENESS_ALIKE;
        slow->short_of_cpu = short_of_cpu;
        slow->run_queue = node->run_queue;
        slow->typical_run_queue = typical->run_queue;
    }
    return true;
}

static int slowest_first(const void *left, const void *right)
{
    const struct node_work *a = left, *b = right;
    int order = COMPARE(b->computation->mean, a->computation->mean);
    return order ? order : COMPARE(a->node, b->node);
}

static void *compute(struct analysis_context *context)
{
    const struct profile *profile = context->profile;
    struct slow_node *slow = xcalloc(1, sizeof *slow);
    size_t count = profile->nodes.count;
    if (count < 2 || !profile_communicates(profile))
        return slow;

    const struct balance *balance = analysis_get(context, &balance_analysis);
    struct node_work *nodes = xcalloc(count, sizeof *nodes);
    for (uint32_t node = 0; node < count; node++)
        nodes[node] = work_of(profile, balance, node);
    vec_sort(nodes, count, sizeof *nodes, slowest_first);
    const struct node_work *typical = &nodes[count / 2];
    slow->typical = typical->node;

    double longest_slow = 0, longest_other = 0;
    for (size_t i = 0; i < count; i++) {
        if (i < count / 2 && i < MOST_SLOW_NODES && typical->computation->mean > 0 &&
            is_slow(context, &nodes[i], typical, slow)) {
            VEC_PUSH(&slow->nodes, nodes[i].node);
            longest_slow = fmax(longest_slow, nodes[i].computation->max);
        } else {
            longest_other = fmax(longest_other, nodes[i].computation->max);
        }
    }
    slow->seconds = longest_slow - longest_other;
    if (slow->seconds <= 0)
        slow->nodes.count = 0;
    free(nodes);
    return slow;
}

char *slow_node_hosts(const struct profile *profile, const struct slow_node *slow)
{
    const char *hosts[MOST_SLOW_NODES] = {0};
    for (size_t i = 0; i < slow->nodes.count; i++)
        hosts[i] = profile->nodes.items[slow->nodes.items[i]].host;
    struct buffer text = {0};
    hostlist_compress(hosts, slow->nodes.count, &text);
    return buffer_take(&text);
}

static void destroy(void *result)
{
    struct slow_node *slow = result;
    free(slow->nodes.items);
    free(slow);
}

const struct analysis slow_node_analysis = {compute, destroy};

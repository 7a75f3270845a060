/* The facts of the node that --node chose. */
#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "analysis/findings/describe.h"
#include "base/measured.h"
#include "report/render.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_RANGES = 32
};

static void print_node(struct report *report, FILE *out)
{
    const struct balance *balance = analysis_get(report->analysis, &balance_analysis);
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    const struct profile_node *node = &report->profile->nodes.items[report->node];
    const struct rank_traffic *traffic = &balance->nodes.items[report->node].traffic;
    const struct sync_clock *clock = &sync->clocks.items[report->node];
    char *ranks = describe_ranks(node->ranks.items, node->ranks.count, MOST_RANGES);

    text_paragraph(out, "\nNode ", "%s", node->host);
    text_paragraph(out, "  Ranks     ", "%s", ranks);
    text_paragraph(out, "  Hardware  ", "%s CPUs, %s of memory",
                   units_count(measured_value(node->cpus)).text,
                   units_binary_bytes(measured_value(node->memory_bytes)).text);
    if (profile_communicates(report->profile))
        text_paragraph(out, "  Traffic   ", "%s within the node, %s to other nodes",
                       units_bytes((double)traffic->on_node_bytes).text,
                       units_bytes((double)traffic->off_node_bytes).text);
    if (report->profile->clocks > 1 && isfinite(clock->offset_seconds))
        text_paragraph(out, "  Clock     ", "%s from the first node's, give or take %s",
                       units_seconds(clock->offset_seconds).text,
                       units_seconds(clock->error_seconds).text);
    free(ranks);
}

const struct section section_node = {.name = "node", .order = 50, .node_text = print_node};

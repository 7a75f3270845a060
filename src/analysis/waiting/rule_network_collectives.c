/* Finds collectives between nodes whose time goes to moving data, not to waiting for ranks. */
#include "analysis/balance/balance.h"
#include "analysis/balance/transfer.h"
#include "analysis/balance/waits.h"
#include "analysis/waiting/symptoms.h"

#include <string.h>

/* A rank's bytes a call, below which latency matters more than bandwidth. */
static const double small_bytes = 4096;

static bool spans_nodes(const struct profile *profile, const struct profile_comm *comm)
{
    VEC_FOR (member, &comm->members)
        if (profile->ranks[member->rank].node != profile->ranks[comm->members.items[0].rank].node)
            return true;
    return false;
}

/* By call: the share of its time on communicators that span nodes. The caller frees them. */
static double *network_shares(const struct profile *profile)
{
    bool *spans = xcalloc(profile->comms.count, sizeof *spans);
    for (size_t comm = 0; comm < profile->comms.count; comm++)
        spans[comm] = spans_nodes(profile, &profile->comms.items[comm]);
    double *shares = xcalloc(profile->calls.count, sizeof *shares);
    VEC_FOR (collective, &profile->collectives) {
        uint32_t call = profile_find_call(profile, collective->call);
        if (call != INDEX_NONE && collective->comm != INDEX_NONE && spans[collective->comm] &&
            profile->calls.items[call].totals.ns)
            shares[call] +=
                (double)collective->totals.ns / (double)profile->calls.items[call].totals.ns;
    }
    free(spans);
    return shares;
}

/* Without sync time, the quickest rank of a call that all must enter waited least. */
static double transfer_at(const struct profile *profile, const struct transfer *transfer,
                          const struct balance_row *site)
{
    if (transfer->sites[site->id].ranks)
        return transfer->sites[site->id].mean;
    bool all_enter = profile_site_call(profile, site->id)->family == FAMILY_ALL_TO_ALL;
    return all_enter ? site->seconds.min : 0;
}

static char *advice_for(const struct profile *profile, const char *call, double bytes)
{
    struct buffer text = {0};
    size_t per_node = (size_t)profile->measured_ranks / profile->nodes.count;
    bool small = bytes < small_bytes;
    buffer_printf(&text, "%s",
                  small
                      ? "Call it less often, with several values at once."
                      : "Move less data, or overlap the call with work by its non-blocking form.");
    /* These cost more with every rank, whatever the number of nodes. */
    if (per_node > 1 && (small || strncmp(call, "MPI_All", strlen("MPI_All")) == 0))
        buffer_printf(&text,
                      " Fewer ranks with more threads would help: %zu ranks share each node's "
                      "link, and the cost grows with the number of ranks.",
                      per_node);
    buffer_printf(&text, " Check also that MPI uses the fast network.");
    return buffer_take(&text);
}

static void add_finding(const struct profile *profile, struct findings *findings,
                        const struct balance_row *site, double site_seconds, double seconds)
{
    const struct profile_totals *totals = &profile->sites.items[site->id].totals;
    double bytes = (double)totals->bytes_sent / (double)totals->count;
    char *name = describe_site(profile, site->id);
    findings_add(
        findings,
        (struct finding){
            .code = "network-bound-collectives",
            .section = "sites",
            .headline = "Network-bound",
            .seconds = seconds,
            .follows = CAUSES_OF_CPU_SHORTAGE,
            .text = xformat("Collectives are bound by the network, most of all %s.", name),
            .evidence = xformat("After the last rank has arrived, a call there still takes %s, for "
                                "%s a rank across %zu nodes. That is %s of the run.",
                                units_seconds(site_seconds / site->count.mean).text,
                                units_bytes(bytes).text, profile->nodes.count,
                                units_percent(site_seconds / profile->elapsed).text),
            .next_step = advice_for(profile, profile_site_call(profile, site->id)->name, bytes),
        });
    free(name);
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    if (profile->nodes.count < 2)
        return;
    const struct balance *balance = analysis_get(context, &balance_analysis);
    const struct transfer *transfer = analysis_get(context, &transfer_analysis);
    double *shares = network_shares(profile);
    const struct balance_row *worst = NULL;
    double seconds = 0, most = 0;
    VEC_FOR (site, &balance->sites) {
        if (!family_has_sync(profile_site_call(profile, site->id)->family) || site->count.sum == 0)
            continue;
        double own =
            transfer_at(profile, transfer, site) * shares[profile->sites.items[site->id].call];
        seconds += own;
        if (own > most) {
            most = own;
            worst = site;
        }
    }
    free(shares);
    if (worst && above_noise(profile, seconds))
        add_finding(profile, findings, worst, most, seconds);
}

const struct rule rule_network_collectives = {.check = check};

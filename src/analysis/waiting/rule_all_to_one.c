/* Finds one rank that all the others send to, and queue up behind. */
#include "analysis/balance/balance.h"
#include "analysis/waiting/partners.h"
#include "analysis/waiting/symptoms.h"

#include <math.h>

/* Small sends return at once, so the senders may do their waiting in a later call. A hub that
 * merely idles in its receives holds up nobody. */
static double cost_of(const struct profile *profile, const struct balance *balance,
                      const struct hub *hub)
{
    double others_in_mpi =
        (balance->job.mpi.sum - profile->ranks[hub->rank].mpi) / (profile->measured_ranks - 1);
    double receiving =
        fmin(hub->receive_seconds, (double)hub->messages * 5e-6 + (double)hub->bytes / 500e6);
    return fmax(hub->others_seconds, fmin(receiving, others_in_mpi));
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct balance *balance = analysis_get(context, &balance_analysis);
    const struct partners *partners = analysis_get(context, &partners_analysis);
    const struct hub *hub = &partners->hub;
    if (hub->rank == PEER_NONE)
        return;
    char *name = describe_rank(profile, hub->rank);
    char *site = describe_site_or_calls(profile, hub->site);
    findings_add(
        findings,
        (struct finding){
            .code = "all-to-one",
            .section = "peers",
            .headline = "Queueing for one rank",
            .seconds = cost_of(profile, balance, hub),
            .follows = hub->rank == balance->job.computation.max_rank ? NULL : CAUSES_OF_LATENESS,
            .text = xformat("%d ranks send to %s, which takes their messages one by one in %s.",
                            hub->sources, name, site),
            .evidence =
                xformat("It receives %s in %s messages: %s of the bytes and %s of the "
                        "messages that the others send. They each spend %s in calls "
                        "with it.",
                        units_bytes((double)hub->bytes).text, units_exact(hub->messages).text,
                        units_percent(hub->byte_share).text, units_percent(hub->message_share).text,
                        units_seconds(hub->others_seconds).text),
            .next_step = xstrdup("Use MPI_Reduce or MPI_Gather, which work as a tree; write "
                                 "output with MPI-IO; or share the collecting among several "
                                 "ranks."),
        });
    free(name);
    free(site);
}

const struct rule rule_all_to_one = {.check = check};

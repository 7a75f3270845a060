/* Finds sends that wait because the receive has not been posted yet. */
#include "analysis/waiting/partners.h"
#include "analysis/waiting/symptoms.h"

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct partners *partners = analysis_get(context, &partners_analysis);
    const struct late_partner *late = &partners->receiver;
    if (!above_noise(profile, late->seconds))
        return;
    char *receiver = describe_rank(profile, late->rank);
    char *site = describe_site_or_calls(profile, late->site);
    findings_add(
        findings,
        (struct finding){
            .code = "late-receiver",
            .section = "peers",
            .headline = "Waiting for late receivers",
            .seconds = late->seconds,
            .follows = CAUSES_OF_LATENESS " all-to-one",
            .text = xformat("Receives are not posted in time: sends wait most for %s, in %s.",
                            receiver, site),
            .evidence = xformat("Rank %d waited %s to hand %s messages of about %s to rank %d, "
                                "beyond the time that moving them takes.",
                                late->waiter, units_seconds(late->waiter_seconds).text,
                                units_exact(late->messages).text,
                                units_bytes(late->message_bytes).text, late->rank),
            .next_step = xformat("Post MPI_Irecv on rank %d before it computes, or send with "
                                 "MPI_Isend and wait only when the buffer is needed again.",
                                 late->rank),
        });
    free(receiver);
    free(site);
}

const struct rule rule_late_receiver = {.check = check};

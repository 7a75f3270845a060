/* Finds receives that wait for a message that has not been sent yet. */
#include "analysis/waiting/partners.h"
#include "analysis/waiting/symptoms.h"

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct partners *partners = analysis_get(context, &partners_analysis);
    const struct late_partner *late = &partners->sender;
    if (!above_noise(profile, late->seconds))
        return;
    char *sender = describe_rank(profile, late->rank);
    char *site = describe_site_or_calls(profile, late->site);
    findings_add(
        findings,
        (struct finding){
            .code = "late-sender",
            .section = "peers",
            .headline = "Waiting for late senders",
            .seconds = late->seconds,
            .follows = CAUSES_OF_LATENESS " all-to-one",
            .text =
                xformat("Receives wait for late senders, most of all for %s, in %s.", sender, site),
            .evidence = xformat("Rank %d waited %s for %s messages of about %s from rank %d, "
                                "beyond the time that moving them takes.",
                                late->waiter, units_seconds(late->waiter_seconds).text,
                                units_exact(late->messages).text,
                                units_bytes(late->message_bytes).text, late->rank),
            .next_step = xformat("Let rank %d send before it computes what the message does not "
                                 "need, or let the receivers post MPI_Irecv and work meanwhile.",
                                 late->rank),
        });
    free(sender);
    free(site);
}

const struct rule rule_late_sender = {.check = check};

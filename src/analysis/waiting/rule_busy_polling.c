/* Finds tests and probes that are called so often, and in vain, that they take the time. */
#include "analysis/balance/spread.h"
#include "analysis/waiting/symptoms.h"
#include "profile/progress.h"

static const double least_polls = 10000, least_polls_a_message = 100;

struct polls {
    struct spread seconds;
    double count, messages; /* of all ranks */
    uint32_t site;          /* the longest */
};

static void add_rank(const struct profile *profile, const bool *is_poll, int32_t rank,
                     struct polls *polls)
{
    double seconds = 0;
    VEC_FOR (use, &profile->ranks[rank].sites) {
        if (!is_poll[use->site])
            continue;
        seconds += seconds_of(use->totals.ns);
        polls->count += (double)use->totals.count;
    }
    VEC_FOR (peer, &profile->ranks[rank].peers)
        polls->messages += (double)peer->messages_received;
    spread_add(&polls->seconds, rank, seconds);
}

static struct polls polls_of(const struct profile *profile)
{
    struct polls polls = {.site = INDEX_NONE};
    bool *is_poll = xcalloc(profile->sites.count, sizeof *is_poll);
    uint64_t longest = 0;
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        is_poll[site] = call_polls(profile_site_call(profile, site)->name);
        if (is_poll[site] && profile->sites.items[site].totals.ns > longest) {
            longest = profile->sites.items[site].totals.ns;
            polls.site = site;
        }
    }
    for (int32_t rank = 0; longest && rank < profile->rank_count; rank++)
        if (profile_has_rank(profile, rank))
            add_rank(profile, is_poll, rank, &polls);
    free(is_poll);
    return polls;
}

/* A rank that polls while it waits for a busy one loses nothing, so only the least counts. */
static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    struct polls polls = polls_of(profile);
    if (!above_noise(profile, polls.seconds.min) || polls.count < least_polls ||
        polls.count < least_polls_a_message * polls.messages)
        return;
    char *site = describe_site(profile, polls.site);
    findings_add(
        findings,
        (struct finding){
            .code = "busy-polling",
            .section = "sites",
            .headline = "Busy polling",
            .seconds = polls.seconds.min,
            .follows = CAUSES_OF_CPU_SHORTAGE,
            .text = xformat("Every rank spends time polling, mostly in vain, in %s.", site),
            .evidence = xformat("The ranks poll %s times for %s messages, at %s a call.",
                                units_count(polls.count).text, units_count(polls.messages).text,
                                units_seconds(polls.seconds.sum / polls.count).text),
            .next_step = xstrdup("Poll once for each batch of work, or call MPI_Wait when there "
                                 "is nothing else to do."),
        });
    free(site);
}

const struct rule rule_busy_polling = {.check = check};

/* Finds so many small messages that the fixed cost of each adds up. */
#include "analysis/waiting/symptoms.h"

#include <math.h>

enum {
    TINY_BUCKETS = 10 /* up to 511 bytes */
};

/* On the rank that sends most. Fewer are a program's usual signals and counts. */
static const double least_messages = 5000, least_rate = 1000;

/* The most that one end of a message is taken to cost. Any more is waiting, not overhead. */
static const double node_cost = 2e-6, network_cost = 10e-6;

struct rank_messages {
    double tiny_sent, tiny, all; /* the last two count both directions */
    double seconds;
};

static bool sends(enum call_family family)
{
    return family == FAMILY_SEND || family == FAMILY_SENDRECV;
}

static bool is_point_to_point(enum call_family family)
{
    return family >= FAMILY_SEND && family <= FAMILY_COMPLETION;
}

static struct rank_messages messages_of(const struct profile *profile,
                                        const struct profile_rank *rank)
{
    struct rank_messages messages = {0};
    VEC_FOR (size, &rank->sizes) {
        enum call_family family = profile_site_call(profile, size->site)->family;
        if (!is_point_to_point(family))
            continue;
        double tiny = size->bucket < TINY_BUCKETS ? (double)size->count : 0;
        messages.all += (double)size->count;
        messages.tiny += tiny;
        messages.tiny_sent += family != FAMILY_RECEIVE ? tiny : 0;
    }
    VEC_FOR (use, &rank->sites)
        if (is_point_to_point(profile_site_call(profile, use->site)->family))
            messages.seconds += seconds_of(use->totals.ns);
    return messages;
}

static uint64_t tiny_at(const struct profile_site *site)
{
    uint64_t count = 0;
    for (size_t bucket = 0; bucket < TINY_BUCKETS; bucket++)
        count += site->sizes[bucket];
    return count;
}

/* Persistent sends are counted at MPI_Start, which is a completion call. */
static uint32_t busiest_site(const struct profile *profile)
{
    uint32_t found = INDEX_NONE;
    uint64_t most = 0;
    for (uint32_t id = 0; id < profile->sites.count; id++) {
        const struct profile_site *site = &profile->sites.items[id];
        enum call_family family = profile_site_call(profile, id)->family;
        if ((sends(family) || family == FAMILY_COMPLETION) && tiny_at(site) > most) {
            most = tiny_at(site);
            found = id;
        }
    }
    return found;
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    double seconds = 0, total = 0, most = 0;
    int32_t busiest = 0;
    for (int32_t number = 0; number < profile->rank_count; number++) {
        if (!profile_has_rank(profile, number))
            continue;
        const struct profile_rank *rank = &profile->ranks[number];
        struct rank_messages own = messages_of(profile, rank);
        if (own.tiny == 0)
            continue;
        double cost = rank->traffic.off_node_messages ? network_cost : node_cost;
        seconds += fmin(own.seconds * own.tiny / own.all, own.tiny * cost);
        total += own.tiny_sent;
        if (own.tiny_sent > most) {
            most = own.tiny_sent;
            busiest = number;
        }
    }
    if (most < least_messages || most < least_rate * profile->elapsed)
        return;
    char *site = describe_site_or_calls(profile, busiest_site(profile));
    findings_add(
        findings,
        (struct finding){
            .code = "tiny-messages",
            .section = "sizes",
            .headline = "Bound by message rate",
            .seconds = seconds / profile->measured_ranks,
            .text = xformat("%s messages are under 512 bytes, most of them from %s.",
                            units_count(total).text, site),
            .evidence =
                xformat("Rank %d sends %s of them, at %s. Each costs about as much as a "
                        "message of several kilobytes.",
                        busiest, units_count(most).text, units_rate(most / profile->elapsed).text),
            .next_step = xstrdup("Pack the values for one peer into one message, with a buffer or "
                                 "a derived datatype."),
        });
    free(site);
}

const struct rule rule_tiny_messages = {.check = check};

/* Finds ranks that compute for longer than the others, who then wait for them. */
#include "analysis/balance/balance.h"
#include "analysis/functions/functions.h"
#include "analysis/waiting/partners.h"
#include "analysis/waiting/slow_node.h"
#include "analysis/waiting/symptoms.h"

/* What keeps a rank outside MPI for longer, other than more work on its own CPU. */
#define CAUSES_OF_SLOWNESS "slow-node gpu-uneven gpu-throttled single-writer stalled-node"

/* A function is named as the cause if it holds this much of the busiest rank's excess. */
static const double least_function_share = 0.2;

/* The site where the other ranks spend the most time beyond what `rank` does, or INDEX_NONE. */
static uint32_t waiting_site(const struct profile *profile, const struct balance *balance,
                             int32_t rank)
{
    uint32_t found = INDEX_NONE;
    double longest = 0;
    VEC_FOR (row, &balance->sites) {
        const struct rank_site *own = profile_rank_site(&profile->ranks[rank], row->id);
        double excess = row->seconds.mean - (own ? seconds_of(own->totals.ns) : 0);
        if (excess > longest && profile_site_call(profile, row->id)->family != FAMILY_STARTUP) {
            longest = excess;
            found = row->id;
        }
    }
    return found;
}

static char *evidence_for(const struct profile *profile, const struct balance *balance)
{
    const struct spread *computation = &balance->job.computation;
    struct buffer text = {0};
    buffer_printf(&text, "Load balance is %s; rank %d computes least, for %s.",
                  units_percent(balance->efficiency.load_balance).text, computation->min_rank,
                  units_seconds(computation->min).text);
    uint32_t site = waiting_site(profile, balance, computation->max_rank);
    if (site != INDEX_NONE) {
        char *name = describe_site(profile, site);
        buffer_printf(&text, " The others wait most in %s.", name);
        free(name);
    }
    return buffer_take(&text);
}

/* The busiest rank may only have been kept from its core, with no more work than the others. */
static bool was_short_of_cpu(struct analysis_context *context, const struct balance *balance)
{
    int32_t number = balance->job.computation.max_rank;
    const struct profile_rank *rank = &context->profile->ranks[number];
    double wanted_cpu = rank->user_seconds + rank->system_seconds + rank->run_queue_seconds;
    if (!(rank->run_queue_seconds >= balance->imbalance.seconds &&
          wanted_cpu >= 0.9 * rank->elapsed))
        return false;
    const struct functions *functions = functions_of(context);
    if (!functions || !functions->ranks[number].sampled)
        return balance->efficiency.load_balance > 0.75;
    double work_balance = functions->user.mean / functions->ranks[number].user;
    return 1 - work_balance < (1 - balance->efficiency.load_balance) / 2;
}

static const char *causes_of(struct analysis_context *context, const struct balance *balance)
{
    const struct partners *partners = analysis_get(context, &partners_analysis);
    if (was_short_of_cpu(context, balance))
        return CAUSES_OF_SLOWNESS " " CAUSES_OF_CPU_SHORTAGE;
    bool is_hub = partners->hub.rank == balance->job.computation.max_rank;
    return is_hub ? CAUSES_OF_SLOWNESS " all-to-one" : CAUSES_OF_SLOWNESS;
}

/* NULL if samples do not account for the excess, as when the rank sleeps or waits for files. */
static const struct function_time *slow_function(struct analysis_context *context,
                                                 const struct balance *balance, double *excess)
{
    const struct functions *functions = functions_of(context);
    int32_t number = balance->job.computation.max_rank;
    const struct function_time *function =
        functions ? functions_behind_rank(functions, number, excess) : NULL;
    if (!function)
        return NULL;
    const struct profile_rank *rank = &context->profile->ranks[number];
    double cpu = rank->user_seconds + rank->system_seconds;
    double stretch = cpu > 0 && rank->run_queue_seconds > 0 ? 1 + rank->run_queue_seconds / cpu : 1;
    return *excess * stretch >= least_function_share * balance->imbalance.seconds ? function : NULL;
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct balance *balance = analysis_get(context, &balance_analysis);
    const struct slow_node *slow = analysis_get(context, &slow_node_analysis);
    const struct spread *computation = &balance->job.computation;
    bool uneven = balance->efficiency.load_balance < 1 - WAITING_NOISE ||
                  above_noise(profile, balance->imbalance.seconds);
    if (!profile_communicates(profile) || !uneven ||
        (slow->nodes.count && slow->seconds >= balance->imbalance.seconds))
        return;

    double excess = 0;
    const struct function_time *function = slow_function(context, balance, &excess);
    char *busiest = describe_rank(profile, computation->max_rank);
    char *where = function ? xformat(" It spends %s more CPU time than the mean in %s.",
                                     units_seconds(excess).text, function->name)
                           : xstrdup("");
    findings_add(
        findings,
        (struct finding){
            .code = "uneven-computation",
            .section = function ? "functions" : "time",
            .seconds = balance->imbalance.seconds,
            .follows = causes_of(context, balance),
            .text = xformat("Computation is uneven: %s computes for %s, against a mean of %s.%s",
                            busiest, units_seconds(computation->max).text,
                            units_seconds(computation->mean).text, where),
            .evidence = evidence_for(profile, balance),
            .next_step = xformat("Move work from rank %d to the others: split the data by cost, or "
                                 "turn on the program's load balancing. The report's --by rank "
                                 "shows every rank's share.",
                                 computation->max_rank),
        });
    free(busiest);
    free(where);
}

const struct rule rule_uneven_computation = {.check = check};

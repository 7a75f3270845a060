/* Finds ranks whose threads share their work out unevenly. */
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "analysis/threads/threads.h"
#include "analysis/waiting/symptoms.h"
#include "base/memory.h"
#include "base/units.h"
#include "profile/samples.h"

#include <math.h>
#include <stdlib.h>

/* In a short run, equal work differs by this much from caches and scheduling alone. */
static const double noise = 0.1;

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    const struct threads *threads = threads_of(context);
    if (!threads->teams.count)
        return;
    const struct thread_team *team = &threads->teams.items[0];
    double error = sqrt(team->work.max * profile_samples(profile)->period);
    if (team->imbalance.seconds <=
        fmax(fmin(noise * team->work.max, WAITING_NOISE_SECONDS), 2 * error))
        return;

    char *rank = describe_rank(profile, team->rank);
    char *function = describe_symbol(profile, team->function);
    findings_add(
        findings,
        (struct finding){
            .code = "thread-imbalance",
            .section = "threads",
            .seconds = threads->saving,
            .headline = "Uneven threads",
            .text = xformat("The %d threads of %s work unevenly, most of all in %s: the busiest "
                            "for %s, against a mean of %s.",
                            team->work.ranks, rank, function, units_seconds(team->work.max).text,
                            units_seconds(team->work.mean).text),
            .evidence = xformat("The idlest works for %s. Together they spin for %s in the OpenMP "
                                "runtime, which is not counted as work.",
                                units_seconds(team->work.min).text, units_seconds(team->spin).text),
            .next_step = xformat("If that is a parallel loop, try schedule(dynamic) or "
                                 "schedule(guided). If it is serial, parallelise it, or run more "
                                 "ranks with fewer threads."),
        });
    free(rank);
    free(function);
}

const struct rule rule_thread_imbalance = {.check = check};

/* Says first that a job ended itself, since its other findings cover only part of its work. */
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/progress.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The site of the rank's MPI_Abort, which returns in some libraries; or INDEX_NONE. */
static uint32_t abort_site(const struct profile *profile, const struct profile_rank *rank)
{
    VEC_FOR (activity, &rank->activities)
        if (activity->site != INDEX_NONE &&
            strcmp(profile_site_call(profile, activity->site)->name, "MPI_Abort") == 0)
            return activity->site;
    return INDEX_NONE;
}

static void add(const struct profile *profile, struct findings *findings, const char *headline,
                char *text, int32_t count, const char *deed)
{
    findings_add(
        findings,
        (struct finding){
            .code = "aborted",
            .section = "unfinished",
            .headline = headline,
            .relevance = FINDING_URGENT,
            .seconds = NAN,
            .text = text,
            .evidence = xformat("%d rank%s of %d %s, after %s of work.", count, text_plural(count),
                                profile->rank_count, deed, units_duration(profile->elapsed).text),
            .next_step = xstrdup("Look for that rank's error message in the job's output."),
        });
}

static bool check_aborts(const struct profile *profile, struct findings *findings)
{
    int32_t first = 0, count = 0;
    for (int32_t rank = profile->rank_count; rank-- > 0;) {
        if (profile->ranks[rank].state == RANK_UNFINISHED &&
            abort_site(profile, &profile->ranks[rank]) != INDEX_NONE) {
            first = rank;
            count++;
        }
    }
    if (!count)
        return false;
    char *rank = describe_rank(profile, first);
    char *site = describe_site(profile, abort_site(profile, &profile->ranks[first]));
    add(profile, findings, "Aborted",
        xformat("The program ended itself: %s called %s.", rank, site), count, "called it");
    free(rank);
    free(site);
    return true;
}

/* No launcher or scheduler sends these. */
static bool is_crash(const char *ending)
{
    static const char *const signals[] = {"SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE",
                                          "SIGILL",  "SIGTRAP", "SIGSYS"};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (strcmp(ending, signals[i]) == 0)
            return true;
    return false;
}

static bool is_exit(const char *ending)
{
    return strcmp(ending, "exit") == 0 || strncmp(ending, "exit ", strlen("exit ")) == 0;
}

static bool is_ending(const struct profile *profile, const struct profile_fact *fact)
{
    return fact->rank != PEER_NONE && strcmp(fact->key, "ended_by") == 0 &&
           profile->ranks[fact->rank].state == RANK_UNFINISHED;
}

/* A rank that dies inside MPI may only have lost its peer. */
static bool is_likelier_cause(const struct profile_rank *rank, const struct profile_rank *other)
{
    bool inside = call_in_progress(rank), other_inside = call_in_progress(other);
    return inside != other_inside ? other_inside : rank->ended < other->ended;
}

/* `deed` follows the rank's name. */
static char *tell_death(const struct profile *profile, int32_t number, const char *deed)
{
    const struct profile_rank *rank = &profile->ranks[number];
    struct buffer text = {0};
    char *name = describe_rank(profile, number);
    buffer_printf(&text, "The program ended early: %s %s", name, deed);
    free(name);
    if (rank->activities.count && rank->activities.items[0].site != INDEX_NONE) {
        char *site = describe_site(profile, rank->activities.items[0].site);
        buffer_printf(&text, ", %s %s", call_in_progress(rank) ? "inside" : "some time after",
                      site);
        free(site);
    }
    buffer_printf(&text, ".");
    return buffer_take(&text);
}

enum {
    SIGNAL_STATUS = 128
};

static long launch_status(const struct profile *profile)
{
    const char *status = profile_fact(profile, "exit_status");
    return status ? strtol(status, NULL, 10) : 0;
}

static bool some_rank_exited_with(const struct profile *profile, long status)
{
    VEC_FOR (fact, &profile->facts)
        if (is_ending(profile, fact) && is_exit(fact->value) &&
            strtol(fact->value + strlen("exit"), NULL, 10) == status)
            return true;
    return false;
}

/* Most launchers add 128 to the signal's number; MPICH's does not. A fatal MPI error ends a rank
 * with the error's class, and some classes have the numbers of these signals. */
static bool launch_crashed(const struct profile *profile)
{
    long status = launch_status(profile), number = status % SIGNAL_STATUS;
    return (number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGFPE ||
            number == SIGILL) &&
           !some_rank_exited_with(profile, status);
}

/* Programs exit when they are told to stop, and some never call MPI_Finalize at all. */
static bool check_deaths(const struct profile *profile, struct findings *findings)
{
    const struct profile_fact *first = NULL;
    int32_t count = 0;
    bool failed = false;
    VEC_FOR (fact, &profile->facts) {
        if (!is_ending(profile, fact) ||
            !(is_crash(fact->value) || (is_exit(fact->value) && !*profile->stopped_by)))
            continue;
        count++;
        failed |= strcmp(fact->value, "exit") != 0 && strcmp(fact->value, "exit 0") != 0;
        if (!first || is_likelier_cause(&profile->ranks[fact->rank], &profile->ranks[first->rank]))
            first = fact;
    }
    if (!first || (!failed && count >= profile->measured_ranks))
        return false;
    bool crashed = is_crash(first->value);
    if (!crashed && call_in_progress(&profile->ranks[first->rank]) && launch_crashed(profile))
        return false; /* the library gave up on a peer that had crashed */
    const char *status = strchr(first->value, ' ');
    char *deed = crashed  ? xformat("crashed with %s", first->value)
                 : status ? xformat("exited with status%s without MPI_Finalize", status)
                          : xstrdup("exited without MPI_Finalize");
    add(profile, findings, crashed ? "Crashed" : "Exited early",
        tell_death(profile, first->rank, deed), count, "crashed or exited");
    free(deed);
    return true;
}

/* Older kernels often do not say how a rank ended. Of such ranks, the first is the suspect. */
static void check_order(const struct profile *profile, struct findings *findings)
{
    bool *known = xcalloc((size_t)profile->rank_count, sizeof *known);
    VEC_FOR (fact, &profile->facts)
        if (is_ending(profile, fact))
            known[fact->rank] = true;
    int32_t first = PEER_NONE, count = 0;
    for (int32_t number = 0; number < profile->rank_count; number++) {
        const struct profile_rank *rank = &profile->ranks[number];
        if (rank->state != RANK_UNFINISHED || rank->running || rank->thread_level < 0)
            continue;
        count++;
        if (!known[number] && (first == PEER_NONE || rank->ended < profile->ranks[first].ended))
            first = number;
    }
    free(known);
    if (first == PEER_NONE)
        return;
    bool may_be_error =
        launch_status(profile) < SIGNAL_STATUS && call_in_progress(&profile->ranks[first]);
    const char *deed =
        may_be_error ? "seems to have crashed or met a fatal MPI error" : "seems to have crashed";
    add(profile, findings, "Crashed", tell_death(profile, first, deed), count,
        profile->clocks > 1
            ? "did not finish. The launch's status is a crash's, and by the nodes' own clocks "
              "this one ended first"
            : "did not finish. The launch's status is a crash's, and this one ended first");
}

static void check(struct analysis_context *context, struct findings *findings)
{
    const struct profile *profile = context->profile;
    if (!check_aborts(profile, findings) && !check_deaths(profile, findings) &&
        launch_crashed(profile))
        check_order(profile, findings);
}

const struct rule rule_aborted = {.check = check};

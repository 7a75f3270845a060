/* Finds the time-step loop.
 *
 * The marker is the site that is called most. A halo exchange calls it once for each face, so the
 * question is how many calls make one iteration. A wait-for-all or a collective whose count divides
 * the marker's answers that; failing one, so does the marker's count when the program first went on
 * to something else, or how its messages divide among the peers. */
#include "analysis/timestep/timestep.h"

#include "base/memory.h"
#include "profile/first_calls.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_ITERATIONS = 10,
    FACES = 6,
    MOST_IN_ONE_WAIT = 1024,
    SPARE_PASSES = 2, /* through the loop's code, before or after the loop */
    FEWEST_BINS = 4,
    MOST_CALLS_A_MARK = 500,
};

/* Of the run: the least for any loop, and for one that makes under half of the calls. */
static const double least_share = 0.3, least_quiet_share = 0.75;

struct search {
    const struct profile *profile;
    const struct profile_rank *rank;
    const struct first_calls *first; /* NULL if they are not this rank's */
    uint32_t marker;
    uint64_t calls;  /* of the marker */
    uint64_t widest; /* the most calls of it that one exchange could plausibly make */
};

static uint64_t calls_at(const struct search *search, uint32_t site)
{
    const struct rank_site *use = profile_rank_site(search->rank, site);
    return use ? use->totals.count : 0;
}

static bool is_collective(const struct profile_call *call)
{
    return call->family >= FAMILY_ALL_TO_ALL && call->family <= FAMILY_OTHER_COLLECTIVE;
}

/* How often a program polls depends on how long it waits. */
static bool is_regular(const struct profile_call *call)
{
    return call->family != FAMILY_STARTUP && !strstr(call->name, "Test") &&
           !strstr(call->name, "probe") && !strstr(call->name, "Waitsome") &&
           !strstr(call->name, "Parrived");
}

static bool closes_exchange(const struct profile_call *call)
{
    return strcmp(call->name, "MPI_Waitall") == 0 || strcmp(call->name, "MPI_Win_fence") == 0;
}

/* An exchange is preferred, since one helper often makes several of an iteration's reductions. */
static void choose_marker(struct search *search)
{
    double best = 0;
    VEC_FOR (use, &search->rank->sites) {
        const struct profile_call *call = profile_site_call(search->profile, use->site);
        double weight = (double)use->totals.count / (is_collective(call) ? 8 : 1);
        if (is_regular(call) && use->totals.count >= FEWEST_ITERATIONS && weight > best) {
            best = weight;
            search->marker = use->site;
            search->calls = use->totals.count;
        }
    }
    uint64_t both_ways = 2 * search->rank->peers.count;
    search->widest = both_ways > FACES ? both_ways : FACES;
}

/* Whether `calls` is a whole number of calls in each of `passes`, but for a few spare passes. */
static bool repeats(uint64_t calls, uint64_t passes)
{
    uint64_t each = calls / passes;
    return each > 0 && calls % passes <= each * SPARE_PASSES && calls % passes * 8 <= passes * each;
}

/* The count of a site that is called once an iteration, or 0. */
static uint64_t count_by_divisor(const struct search *search, bool collectives)
{
    bool exchanges = !is_collective(profile_site_call(search->profile, search->marker));
    uint64_t widest = !collectives ? MOST_IN_ONE_WAIT : exchanges ? search->widest : 3;
    uint64_t found = 0;
    VEC_FOR (use, &search->rank->sites) {
        const struct profile_call *call = profile_site_call(search->profile, use->site);
        uint64_t count = use->totals.count;
        if (use->site == search->marker || count < FEWEST_ITERATIONS ||
            !(collectives ? is_collective(call) : closes_exchange(call)))
            continue;
        if (repeats(search->calls, count) && search->calls / count <= widest && count > found)
            found = count;
    }
    return found;
}

/* The marker's calls before the program first called a site that is not in step with it. */
static uint64_t first_burst(const struct search *search)
{
    uint64_t made = 0;
    VEC_FOR (event, &search->first->list) {
        if (event->calls && event->site == search->marker)
            made += event->calls;
        else if (!event->calls && made && calls_at(search, event->site) != search->calls)
            return made;
    }
    return 0;
}

/* Set-up may pass through the marker: then a call that is never repeated comes between that pass
 * and the start of another busy site, which has fewer passes than the marker. */
static uint64_t set_up_calls(const struct search *search)
{
    uint64_t made = 0;
    uint64_t before_loop = 0;
    VEC_FOR (event, &search->first->list) {
        uint64_t calls = calls_at(search, event->site);
        if (event->calls)
            made += event->site == search->marker ? event->calls : 0;
        else if (calls <= SPARE_PASSES)
            before_loop = made;
        else if (before_loop && calls >= search->calls / 2 && calls + before_loop <= search->calls)
            return before_loop;
    }
    return 0;
}

/* A step may hand work to another rank, go on exchanging, and then take the answer, as GROMACS does
 * with its PME ranks. Returns the count of such a send and receive, or 0. */
static uint64_t count_by_request(const struct search *search)
{
    uint64_t made = 0, requests = 0, made_before = 0;
    VEC_FOR (event, &search->first->list) {
        made += event->site == search->marker ? event->calls : 0;
        const struct profile_call *call = profile_site_call(search->profile, event->site);
        uint64_t count = calls_at(search, event->site);
        if (event->calls || count < FEWEST_ITERATIONS || !repeats(search->calls, count))
            continue;
        uint64_t each = search->calls / count;
        if (each < 2 || each > search->widest || made > each + search->calls % count)
            continue;
        if (call->family == FAMILY_SEND) {
            requests = count;
            made_before = made;
        } else if (call->family == FAMILY_RECEIVE && count == requests && made > made_before) {
            return count;
        }
    }
    return 0;
}

static bool sends(const struct profile_call *call)
{
    return call->family == FAMILY_SEND || call->family == FAMILY_SENDRECV;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Where the marker alone sends, each peer gets a whole number of its messages in each step. Returns
 * the most steps that this allows, or 0. */
static uint64_t count_by_peers(const struct search *search)
{
    VEC_FOR (use, &search->rank->sites)
        if (sends(profile_site_call(search->profile, use->site)) != (use->site == search->marker))
            return 0;
    uint64_t count = search->calls;
    VEC_FOR (peer, &search->rank->peers)
        if (peer->traffic == PEER_POINT_TO_POINT)
            count = common_divisor(count, peer->messages_sent);
    return count >= FEWEST_ITERATIONS && search->calls / count <= search->widest ? count : 0;
}

static uint64_t count_iterations(const struct search *search, bool *bare)
{
    uint64_t count = count_by_divisor(search, false);
    if (!count)
        count = count_by_divisor(search, true);
    if (count)
        return count;
    if (is_collective(profile_site_call(search->profile, search->marker)))
        return search->calls;
    if ((*bare = !search->first))
        return search->calls;
    if ((count = count_by_request(search)))
        return count;
    uint64_t burst = first_burst(search);
    if (!burst || burst > 2 * search->widest || (burst > search->widest && !set_up_calls(search)))
        burst = 1;
    *bare = burst == 1;
    if (*bare && (count = count_by_peers(search)) && count < search->calls)
        return count;
    const struct profile_options *options = &search->profile->options;
    return (search->calls - (options->from > 0 ? 0 : set_up_calls(search))) / burst;
}

static void find_span(const struct search *search, struct timestep *loop)
{
    const struct profile *profile = search->profile;
    loop->from = profile->from;
    loop->to = profile->to;
    if (!search->first)
        return;
    bool whole = !(profile->options.from > 0);
    bool began = false;
    uint64_t made = 0;
    VEC_FOR (event, &search->first->list) {
        if (event->site == search->marker) {
            made += event->calls;
            loop->from = began ? loop->from : fmax(loop->from, event->time);
            began = true;
        } else if (!event->calls && whole && made >= search->calls) {
            loop->to = fmin(loop->to, event->time);
            return;
        }
    }
}

/* A burst of calls followed by a long computation is no time-step loop. */
static bool fills_span(const struct search *search, const struct timestep *loop)
{
    const struct profile *profile = search->profile;
    uint32_t bins = 0;
    uint32_t with_calls = 0;
    for (uint32_t bin = 0; search->rank->series && bin < profile->series.bins; bin++) {
        double middle = profile->series.from + (bin + 0.5) * profile->series.width;
        bool inside = middle >= loop->from && middle <= loop->to;
        bins += inside;
        with_calls += inside && search->rank->series[bin].mpi > 0;
    }
    uint64_t expected = bins < loop->iterations ? bins : loop->iterations;
    return loop->to - loop->from >= least_share * search->rank->elapsed &&
           (bins < FEWEST_BINS || 2 * (uint64_t)with_calls >= expected);
}

/* A master that hands out tasks repeats too, but its workers each do so another number of times. */
static bool others_keep_step(const struct profile *profile, uint64_t iterations)
{
    int32_t in_step = 0;
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        bool found = false;
        for (size_t i = 0; profile_has_rank(profile, rank) && i < profile->ranks[rank].sites.count;
             i++)
            found |= repeats(profile->ranks[rank].sites.items[i].totals.count + 1, iterations) ||
                     repeats(profile->ranks[rank].sites.items[i].totals.count, iterations);
        in_step += found;
    }
    return 2 * in_step > profile->measured_ranks;
}

static int compare_sites(const void *left, const void *right)
{
    const struct timestep_site *a = left;
    const struct timestep_site *b = right;
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : COMPARE(a->site, b->site);
}

/* By site, the calls that are known to have come before the marker's first or after its last. The
 * order is the whole run's, so it says nothing about the counts of a part. */
static uint64_t *calls_outside(const struct search *search)
{
    const struct profile_options *options = &search->profile->options;
    uint64_t *outside = xcalloc(search->profile->sites.count, sizeof *outside);
    if (!search->first || options->from > 0 || options->region)
        return outside;
    bool began = false;
    uint64_t made = 0;
    VEC_FOR (event, &search->first->list) {
        if (event->site == search->marker) {
            began = true;
            made += event->calls;
        } else if (!began) {
            outside[event->site] += event->calls;
        } else if (!event->calls && made >= search->calls) {
            outside[event->site] = calls_at(search, event->site);
        }
    }
    return outside;
}

/* Returns the calls at sites that the loop does not pass through. */
static uint64_t list_sites(const struct search *search, struct timestep *loop)
{
    uint64_t *outside = calls_outside(search), elsewhere = 0;
    VEC_FOR (use, &search->rank->sites) {
        double calls = (double)use->totals.count / (double)loop->iterations;
        if (outside[use->site] >= use->totals.count)
            elsewhere += use->totals.count;
        else if (use->totals.count >= FEWEST_ITERATIONS)
            VEC_PUSH(&loop->sites, (struct timestep_site){use->site, calls});
    }
    free(outside);
    vec_sort(loop->sites.items, loop->sites.count, sizeof *loop->sites.items, compare_sites);
    return elsewhere;
}

static void *compute(struct analysis_context *context)
{
    const struct profile *profile = context->profile;
    if (!profile->measured_ranks)
        return NULL;
    struct timestep loop = {0};
    while (!profile_has_rank(profile, loop.rank))
        loop.rank++;
    struct search search = {profile, &profile->ranks[loop.rank]};
    if (loop.rank == 0 && profile_first_calls(profile)->list.count)
        search.first = profile_first_calls(profile);
    choose_marker(&search);
    /* Where nearly every call is a poll, the few others say nothing about the program's rhythm. */
    if (!search.calls || search.rank->totals.count / search.calls > MOST_CALLS_A_MARK)
        return NULL;
    loop.marker = search.marker;
    loop.iterations = count_iterations(&search, &loop.bare);
    find_span(&search, &loop);
    if (loop.iterations < FEWEST_ITERATIONS || !fills_span(&search, &loop) ||
        !others_keep_step(profile, loop.iterations))
        return NULL;
    loop.seconds = fmin(loop.to - loop.from, search.rank->elapsed) / (double)loop.iterations;
    /* One of a row of different phases, as in HPCC, is not the program's step. */
    if (list_sites(&search, &loop) > search.rank->totals.count / 2 &&
        loop.to - loop.from < least_quiet_share * search.rank->elapsed) {
        free(loop.sites.items);
        return NULL;
    }
    return memcpy(xcalloc(1, sizeof loop), &loop, sizeof loop);
}

static void destroy(void *result)
{
    struct timestep *loop = result;
    free(loop->sites.items);
    free(loop);
}

const struct timestep *timestep_of(struct analysis_context *context)
{
    static const struct analysis analysis = {compute, destroy};
    return analysis_get(context, &analysis);
}

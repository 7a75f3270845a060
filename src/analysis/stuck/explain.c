/* Puts a stuck job into words. */
#include "analysis/findings/describe.h"
#include "analysis/stuck/steps.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/progress.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_RANGES = 4,
    MOST_IN_CYCLE = 6,
    MOST_DESCRIBED = 3,
};

struct story {
    const struct profile *profile;
    const struct stuck *stuck;
    const struct stuck_rank *witness;
    const struct stuck_collective *collective; /* the witness's, or NULL */
    struct buffer text, evidence;
    const char *next_step;
};

static void put_owned(struct buffer *out, char *text)
{
    buffer_printf(out, "%s", text);
    free(text);
}

static void put_ranks(const struct story *story, struct buffer *out, const rank_vec *ranks)
{
    if (ranks->count == 1) {
        put_owned(out, describe_rank(story->profile, ranks->items[0]));
        return;
    }
    buffer_printf(out, "ranks ");
    put_owned(out, describe_ranks(ranks->items, ranks->count, MOST_RANGES));
}

static const char *call_of(const struct story *story, int32_t rank)
{
    return profile_site_call(story->profile, story->stuck->ranks[rank].site)->name;
}

/* One sentence on what a rank is doing. */
static void put_doing(struct story *story, int32_t number)
{
    const struct profile_rank *rank = &story->profile->ranks[number];
    const struct stuck_rank *own = &story->stuck->ranks[number];
    const struct rank_activity *call = call_in_progress(rank);
    struct buffer *out = &story->evidence;
    buffer_printf(out, "%sRank %d ", out->length ? " " : "", number);
    if (rank->state != RANK_UNFINISHED || own->site == INDEX_NONE) {
        buffer_printf(out, "%s.",
                      rank->state == RANK_FINISHED  ? "has finished"
                      : rank->state == RANK_MISSING ? "was not recorded"
                                                    : "has made no MPI call");
        return;
    }
    if (own->state == STATE_POLLING)
        buffer_printf(out, "has polled %s times in %s with ",
                      units_count((double)profile_polling(story->profile, number).calls).text,
                      units_duration(own->seconds).text);
    else if (call)
        buffer_printf(out, "has spent %s in ", units_duration(own->seconds).text);
    else if (own->state == STATE_BLOCKED)
        buffer_printf(out, "has made no call for %s since ", units_duration(own->seconds).text);
    else
        buffer_printf(out, "%s outside MPI, after ", own->state == STATE_GONE ? "ended" : "is");
    put_owned(out, describe_site(story->profile, own->site));
    if (call && call->comm != INDEX_NONE) {
        buffer_printf(out, " on ");
        put_owned(out, describe_comm(story->profile, call->comm));
    }
    if (own->collective != INDEX_NONE && story->stuck->collectives.items[own->collective].number)
        buffer_printf(out, ", its collective number %" PRIu64,
                      story->stuck->collectives.items[own->collective].number);
    buffer_printf(out, ".");
}

static void tell_deadlock(struct story *story)
{
    const rank_vec *cycle = &story->stuck->cycle;
    bool all_send = true;
    buffer_printf(&story->text, "A wait cycle of %zu rank%s: ", cycle->count,
                  text_plural((double)cycle->count));
    for (size_t i = 0; i < cycle->count; i++) {
        int32_t rank = cycle->items[i];
        const struct stuck_rank *own = &story->stuck->ranks[rank];
        all_send &= own->sending;
        if (i < MOST_DESCRIBED)
            put_doing(story, rank);
        if (i < MOST_IN_CYCLE - 1 || i + 1 == cycle->count)
            buffer_printf(&story->text, "%srank %d waits in %s for rank %d%s", i ? "; " : "", rank,
                          call_of(story, rank), cycle->items[(i + 1) % cycle->count],
                          own->collective != INDEX_NONE ? ", which never entered it" : "");
        else if (i == MOST_IN_CYCLE - 1)
            buffer_printf(&story->text, "; and so on");
    }
    buffer_printf(&story->text, ".");
    story->next_step =
        all_send ? "Each sends before it receives, which works only while MPI buffers the "
                   "message. Use MPI_Sendrecv, or post MPI_Irecv first."
                 : "Make these ranks call in an order that matches: let one send first, use "
                   "MPI_Sendrecv, and let every rank call each collective.";
}

/* As in "rank 2 never entered MPI_Barrier, in which 3 ranks wait". */
static void tell_culprits(struct story *story)
{
    const struct stuck *stuck = story->stuck;
    bool gone = stuck->kind == STUCK_ABANDONED, one = stuck->culprits.count == 1;
    bool known = story->collective ? story->collective->absent.count : story->witness->peer_count;
    buffer_printf(&story->text, "%d rank%s wait%s%s for ", stuck->waiting,
                  text_plural(stuck->waiting), stuck->waiting == 1 ? "s" : "",
                  known ? "" : ", it seems,");
    put_ranks(story, &story->text, &stuck->culprits);
    if (stuck->died)
        buffer_printf(&story->text, ", which died before MPI_Finalize");
    else if (gone)
        buffer_printf(&story->text, ", which %s ended or reached MPI_Finalize",
                      one ? "has" : "have");
    if (story->collective && known)
        buffer_printf(&story->text, "%s never entered ", gone ? " and" : ", which");
    else
        buffer_printf(&story->text, ": rank %d is in ", stuck->witness);
    put_owned(&story->text, describe_site(story->profile, story->witness->site));
    buffer_printf(&story->text, ".");
    put_doing(story, stuck->witness);
    for (size_t i = 0; i < stuck->culprits.count && i < MOST_DESCRIBED - 1; i++)
        put_doing(story, stuck->culprits.items[i]);
    story->next_step =
        gone ? "Find why it left early: an error in its output, a crash, or a branch or loop "
               "count that differs from the other ranks'."
             : "See what it does after its last MPI call: the report's --rank shows its "
               "functions, and gdb -p its stack while it runs.";
}

static void tell_mismatch(struct story *story)
{
    int32_t rank = story->stuck->witness;
    const struct stuck_collective *collective = story->collective;
    struct quantity time = units_duration(story->witness->seconds);
    put_doing(story, rank);
    if (collective && collective->odd_rank != PEER_NONE) {
        buffer_printf(
            &story->text, "Collectives do not match: rank %d calls %s where rank %d calls %s.",
            rank, call_of(story, rank), collective->odd_rank, call_of(story, collective->odd_rank));
        put_doing(story, collective->odd_rank);
        story->next_step = "Let all ranks of a communicator call its collectives in one order.";
    } else if (collective && collective->examined && !collective->absent.count) {
        buffer_printf(&story->text,
                      "Every rank has entered %s, and after %s rank %d is still in it.",
                      call_of(story, rank), time.text, rank);
        story->next_step = "Check that the ranks agree on its root and counts. If they do, the "
                           "transfer is very slow or the network has failed.";
    } else if (story->witness->matched && story->witness->peer_count) {
        buffer_printf(&story->text, "Rank %d has waited %s in %s, although rank %d has %s.", rank,
                      time.text, call_of(story, rank), story->witness->peers[0],
                      story->witness->sending ? "posted a receive" : "sent it a message");
        put_doing(story, story->witness->peers[0]);
        story->next_step = "Check that both use the same tag and communicator. If they do, the "
                           "transfer is very slow or the network has failed.";
    } else {
        buffer_printf(&story->text,
                      "Rank %d has waited %s in %s, and every other rank waits too or has ended.",
                      rank, time.text, call_of(story, rank));
        story->next_step = "Compare the number of messages that it expects with the number sent: "
                           "sonde export --format matrix lists them.";
    }
}

static void tell_polling(struct story *story)
{
    int32_t rank = story->stuck->witness;
    buffer_printf(&story->text,
                  "Rank %d has polled with %s for %s and nothing has completed, while every other "
                  "rank waits too or has ended.",
                  rank, call_of(story, rank), units_duration(story->witness->seconds).text);
    put_doing(story, rank);
    story->next_step = "Unless it computes between these calls, the message that it expects was "
                       "never sent, or has another tag or communicator.";
}

static bool all_died(const struct profile *profile, const rank_vec *ranks)
{
    VEC_FOR (number, ranks) {
        const struct profile_rank *rank = &profile->ranks[*number];
        if (rank->state != RANK_UNFINISHED || call_in_progress(rank))
            return false;
    }
    return true;
}

void stuck_explain(const struct profile *profile, struct stuck *stuck)
{
    stuck->died = stuck->kind == STUCK_ABANDONED && all_died(profile, &stuck->culprits);
    struct story story = {profile, stuck, &stuck->ranks[stuck->witness]};
    if (story.witness->collective != INDEX_NONE)
        story.collective = &stuck->collectives.items[story.witness->collective];
    if (stuck->kind == STUCK_DEADLOCK)
        tell_deadlock(&story);
    else if (stuck->kind == STUCK_MISMATCH)
        tell_mismatch(&story);
    else if (stuck->kind == STUCK_POLLING)
        tell_polling(&story);
    else
        tell_culprits(&story);
    stuck->text = buffer_take(&story.text);
    stuck->evidence = buffer_take(&story.evidence);
    stuck->next_step = xstrdup(story.next_step);
}

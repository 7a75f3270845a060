/* The window of queries, on a wire that loses, delays and repeats. A simulated fabric cannot: it
 * reports a loss at once. */
#include "base/vec.h"
#include "fabric/pipeline.h"
#include "scratch.h"

#include <stdbool.h>

enum {
    QUERIES = 200,
    WINDOW = 8,
    RETRIES = 2,
};

enum fate {
    ANSWERED,
    ANSWERED_TWICE,
    REFUSED_ONCE, /* word of the loss comes */
    LATE_ONCE,    /* the first answer comes after the second try has gone out */
    DEAD,
    FATES,
};

struct reply {
    size_t query;
    uint32_t id;
    bool lost;
};

struct wire {
    VEC(struct reply) replies;
    struct reply received;
    int tries[QUERIES], taken[QUERIES];
    uint32_t last_ids[QUERIES];
    int open; /* queries that have been sent and must still be answered */
    bool broken;
    uint64_t seed;
};

static int send_query(void *state, size_t query, uint32_t id, struct error *err)
{
    (void)err;
    struct wire *wire = state;
    enum fate fate = query % FATES;
    bool first = ++wire->tries[query] == 1;
    wire->open += first && fate != DEAD;
    assert_true(id && wire->open <= WINDOW);
    if (fate == LATE_ONCE && !first)
        VEC_PUSH(&wire->replies, (struct reply){query, wire->last_ids[query]});
    if (fate == ANSWERED_TWICE)
        VEC_PUSH(&wire->replies, (struct reply){query, id});
    if (fate != DEAD && !(fate == LATE_ONCE && first))
        VEC_PUSH(&wire->replies, (struct reply){query, id, fate == REFUSED_ONCE && first});
    wire->last_ids[query] = id;
    return 0;
}

/* In any order. */
static enum pipeline_event receive(void *state, int wait_ms, uint32_t *id, struct error *err)
{
    struct wire *wire = state;
    if (wire->broken)
        return error_set(err, "the adapter is gone");
    if (!wire->replies.count) {
        usleep((useconds_t)wait_ms * 1000);
        return PIPELINE_NOTHING;
    }
    struct reply *reply = &wire->replies.items[next_random(&wire->seed) % wire->replies.count];
    wire->received = *reply;
    *reply = wire->replies.items[--wire->replies.count];
    *id = wire->received.id;
    return wire->received.lost ? PIPELINE_LOST : PIPELINE_REPLY;
}

static void take(void *state, size_t query)
{
    struct wire *wire = state;
    assert_int_equal(wire->received.query, query);
    wire->taken[query]++;
    wire->open--;
}

static void each_query_is_answered_once_or_given_up(void **state)
{
    (void)state;
    static const int tries[FATES] = {1, 1, 2, 2, 1 + RETRIES};
    /* The ids go round on the way. */
    struct pipeline pipeline = {
        WINDOW, 1, RETRIES, UINT32_MAX / PIPELINE_MOST_WINDOW - 50, send_query, receive, take};
    struct wire wire = {0};
    struct error err;
    assert_int_equal(pipeline_run(&pipeline, QUERIES, &wire, &err), 0);
    for (size_t query = 0; query < QUERIES; query++) {
        assert_int_equal(wire.tries[query], tries[query % FATES]);
        assert_int_equal(wire.taken[query], query % FATES != DEAD);
    }
    wire.broken = true;
    assert_int_equal(pipeline_run(&pipeline, 0, &wire, &err), 0);
    assert_int_equal(pipeline_run(&pipeline, 1, &wire, &err), -1);
    assert_string_equal(err.text, "the adapter is gone");
    free(wire.replies.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_query_is_answered_once_or_given_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

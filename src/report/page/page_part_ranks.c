/* For each rank that the report lists: its longest sites and functions, and its heaviest peers. */
#include "analysis/balance/sync.h"
#include "analysis/functions/functions.h"
#include "base/json_out.h"
#include "report/page/page.h"

#include <stdlib.h>

enum {
    MOST_ROWS = 8192, /* of one kind, shared by the ranks */
    LEAST_ROWS_A_RANK = 8,
};

struct weighed {
    double weight;
    size_t position;
};

struct ranking {
    VEC(struct weighed) rows;
    size_t most;
};

static int by_weight(const void *left, const void *right)
{
    const struct weighed *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                  : COMPARE(a->position, b->position);
}

static void weigh(struct ranking *ranking, double weight)
{
    struct weighed row = {weight, ranking->rows.count};
    VEC_PUSH(&ranking->rows, row);
}

/* Leaves the heaviest, and returns the array for them in a new {total, rows} under `key`. */
static json_t *keep_heaviest(struct ranking *ranking, json_t *detail, const char *key)
{
    json_t *list = json_put_object(detail, key);
    json_put_count(list, "total", ranking->rows.count);
    vec_sort(ranking->rows.items, ranking->rows.count, sizeof(struct weighed), by_weight);
    if (ranking->rows.count > ranking->most)
        ranking->rows.count = ranking->most;
    return json_put_array(list, "rows");
}

static void put_sites(struct report *report, const struct profile_rank *rank,
                      struct ranking *ranking, json_t *detail)
{
    const struct sync *sync = analysis_get(report->analysis, &sync_analysis);
    ranking->rows.count = 0;
    VEC_FOR (use, &rank->sites)
        weigh(ranking, (double)use->totals.ns);
    json_t *rows = keep_heaviest(ranking, detail, "sites");
    VEC_FOR (row, &ranking->rows) {
        const struct rank_site *use = &rank->sites.items[row->position];
        json_array_append_new(rows, json_pack("[ooooo]", json_out_count(use->site),
                                              json_out_count(use->totals.count),
                                              page_rounded(seconds_of(use->totals.ns)),
                                              page_rounded(sync_rank_site(sync, rank, use)),
                                              json_out_count(use->totals.bytes_sent)));
    }
}

static void put_peers(const struct profile_rank *rank, struct ranking *ranking, json_t *detail)
{
    ranking->rows.count = 0;
    VEC_FOR (peer, &rank->peers)
        weigh(ranking, (double)peer->bytes_sent + (double)peer->bytes_received);
    json_t *rows = keep_heaviest(ranking, detail, "peers");
    VEC_FOR (row, &ranking->rows) {
        const struct rank_peer *peer = &rank->peers.items[row->position];
        json_array_append_new(rows, json_pack("[iiooo]", peer->peer, (int)peer->traffic,
                                              json_out_count(peer->bytes_sent),
                                              json_out_count(peer->messages_sent),
                                              json_out_count(peer->bytes_received)));
    }
}

static void put_functions(const struct rank_functions *own, struct ranking *ranking, json_t *detail)
{
    ranking->rows.count = 0;
    VEC_FOR (use, &own->list)
        weigh(ranking, use->seconds);
    json_t *rows = keep_heaviest(ranking, detail, "functions");
    VEC_FOR (row, &ranking->rows) {
        const struct rank_function *use = &own->list.items[row->position];
        json_array_append_new(
            rows, json_pack("[oo]", json_out_count(use->function), page_rounded(use->seconds)));
    }
}

static json_t *build(struct report *report, const json_t *document)
{
    const struct functions *functions = functions_of(report->analysis);
    const json_t *listed = json_object_get(document, "by_rank");
    size_t count = json_array_size(listed), share = count ? MOST_ROWS / count : 0;
    struct ranking ranking = {.most = share > LEAST_ROWS_A_RANK ? share : LEAST_ROWS_A_RANK};
    json_t *details = json_array();
    for (size_t i = 0; i < count; i++) {
        json_int_t number = json_integer_value(json_object_get(json_array_get(listed, i), "rank"));
        json_t *detail = json_push_object(details);
        put_sites(report, &report->profile->ranks[number], &ranking, detail);
        put_peers(&report->profile->ranks[number], &ranking, detail);
        if (functions && functions->ranks[number].sampled)
            put_functions(&functions->ranks[number], &ranking, detail);
    }
    free(ranking.rows.items);
    return details;
}

const struct page_part page_part_ranks = {.name = "ranks", .build_from = build};

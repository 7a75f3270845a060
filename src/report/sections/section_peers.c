/* Traffic between ranks: on and off the node, one-sided, and as it was received. */
#include "analysis/balance/traffic.h"
#include "base/memory.h"
#include "report/render.h"

#include <stdlib.h>

enum {
    MOST_OF_A_RANK_IN_TEXT = 30,
    MOST_OF_A_RANK_IN_JSON = 4096,
};

static const struct {
    const char *key, *title;
} kind_names[TRAFFIC_KINDS] = {
    [PEER_POINT_TO_POINT] = {"point_to_point", "Point-to-point"},
    [PEER_RMA] = {"rma", "One-sided"},
    [PEER_NEIGHBOUR] = {"neighbour", "Neighbourhood"},
    [PEER_INTERNAL] = {"internal", "Inside collectives"},
    [PEER_NCCL] = {"nccl", "NCCL"},
};

static bool has_traffic(const struct traffic_kind *kind)
{
    return kind->messages_sent || kind->messages_received;
}

static void add_kind(struct text_table *table, const char *title, const struct traffic_kind *kind)
{
    const struct rank_traffic *placed = &kind->placed;
    uint64_t messages =
        placed->on_node_messages + placed->off_node_messages + placed->unplaced_messages;
    text_table_text(table, title);
    text_table_text(table, units_count((double)messages).text);
    text_table_text(table, units_bytes((double)kind->bytes_sent).text);
    text_table_text(table, units_bytes((double)kind->bytes_received).text);
    text_table_text(table, units_bytes((double)placed->on_node_bytes).text);
    text_table_text(table, units_bytes((double)placed->off_node_bytes).text);
    text_table_text(table,
                    placed->unplaced_bytes ? units_bytes((double)placed->unplaced_bytes).text : "");
    if (kind->peers.min == kind->peers.max)
        text_table_cell(table, "%.0f", kind->peers.max);
    else
        text_table_cell(table, "%.0f to %.0f", kind->peers.min, kind->peers.max);
}

static void print_text(struct report *report, FILE *out)
{
    const struct traffic *traffic = analysis_get(report->analysis, &traffic_analysis);
    bool any = false;
    struct text_table *table =
        text_table_create("<|Messages|Sent|Received|On node|Off node|Unplaced|Peers a rank");
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++)
        if (has_traffic(&traffic->kinds[kind])) {
            add_kind(table, kind_names[kind].title, &traffic->kinds[kind]);
            any = true;
        }
    if (any)
        render_heading(out, "Traffic between ranks",
                       "sonde export --format matrix gives each pair");
    text_table_finish(table, out);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct rank_peer *a = left, *b = right;
    int order = COMPARE(b->bytes_sent + b->bytes_received, a->bytes_sent + a->bytes_received);
    if (!order)
        order = COMPARE(a->traffic, b->traffic);
    return order ? order : COMPARE(a->peer, b->peer);
}

struct peer_list {
    VEC(struct rank_peer) peers;
};

static struct peer_list peers_of_rank(const struct report *report)
{
    struct peer_list list = {0};
    VEC_FOR (peer, &report->profile->ranks[report->options.rank].peers)
        if (peer->traffic < TRAFFIC_KINDS)
            VEC_PUSH(&list.peers, *peer);
    vec_sort(list.peers.items, list.peers.count, sizeof(struct rank_peer), heaviest_first);
    return list;
}

static const char *host_of(const struct profile *profile, int32_t rank)
{
    if (!profile_has_rank(profile, rank))
        return NULL;
    return profile->nodes.items[profile->ranks[rank].node].host;
}

static void add_peer(const struct profile *profile, struct text_table *table,
                     const struct rank_peer *peer)
{
    if (peer->peer >= 0)
        text_table_cell(table, "%d", peer->peer);
    else
        text_table_text(table, peer->peer == PEER_OUTSIDE ? "outside" : "others");
    text_table_text(table, host_of(profile, peer->peer));
    text_table_text(table, kind_names[peer->traffic].title);
    text_table_text(table, units_bytes((double)peer->bytes_sent).text);
    text_table_text(table, units_count((double)peer->messages_sent).text);
    text_table_text(table, units_bytes((double)peer->bytes_received).text);
    text_table_text(table, units_count((double)peer->messages_received).text);
}

static void print_rank(struct report *report, FILE *out)
{
    struct peer_list list = peers_of_rank(report);
    if (list.peers.count)
        render_heading(out, "Peers", NULL);
    struct text_table *table =
        text_table_create("Rank|<Host|<Kind|Sent|Messages|Received|Messages");
    size_t shown = report_limit(report, "rank.peers", list.peers.count, MOST_OF_A_RANK_IN_TEXT);
    for (size_t i = 0; i < shown && i < list.peers.count; i++)
        add_peer(report->profile, table, &list.peers.items[i]);
    render_rest(table, shown, list.peers.count);
    text_table_finish(table, out);
    free(list.peers.items);
}

static void put_rank_peers(struct report *report, json_t *rows)
{
    struct peer_list list = peers_of_rank(report);
    size_t shown = report_limit(report, "rank.peers", list.peers.count, MOST_OF_A_RANK_IN_JSON);
    for (size_t i = 0; i < shown && i < list.peers.count; i++) {
        const struct rank_peer *peer = &list.peers.items[i];
        json_t *row = json_push_object(rows);
        json_put_natural(row, "peer", peer->peer);
        json_put_text(row, "host", host_of(report->profile, peer->peer));
        json_put_text(row, "kind", kind_names[peer->traffic].key);
        json_put_count(row, "bytes_sent", peer->bytes_sent);
        json_put_count(row, "messages_sent", peer->messages_sent);
        json_put_count(row, "bytes_received", peer->bytes_received);
        json_put_count(row, "messages_received", peer->messages_received);
    }
    free(list.peers.items);
}

static json_t *object_of(const struct traffic_kind *kind)
{
    json_t *object = json_object();
    json_put_count(object, "bytes_sent", kind->bytes_sent);
    json_put_count(object, "messages_sent", kind->messages_sent);
    json_put_count(object, "bytes_received", kind->bytes_received);
    json_put_count(object, "messages_received", kind->messages_received);
    json_put_traffic(object, &kind->placed);
    json_put_spread(object, "peers", &kind->peers);
    json_t *pairs = json_put_array(object, "heaviest_pairs");
    for (size_t i = 0; i < kind->top_count; i++) {
        json_t *pair = json_push_object(pairs);
        json_put_integer(pair, "src", kind->top[i].source);
        json_put_integer(pair, "dst", kind->top[i].destination);
        json_put_count(pair, "bytes", kind->top[i].bytes);
        json_put_count(pair, "messages", kind->top[i].messages);
    }
    return object;
}

/* The later kinds are recorded only on request, so having none is not the same as zero. */
static bool was_recorded(const struct traffic *traffic, int kind)
{
    return kind <= PEER_NEIGHBOUR || has_traffic(&traffic->kinds[kind]);
}

static void put_json(struct report *report, json_t *document)
{
    const struct traffic *traffic = analysis_get(report->analysis, &traffic_analysis);
    json_t *peers = json_put_object(document, "peers");
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++)
        json_object_set_new(peers, kind_names[kind].key,
                            was_recorded(traffic, kind) ? object_of(&traffic->kinds[kind])
                                                        : json_null());
    if (report->options.view == VIEW_RANK)
        put_rank_peers(report, json_put_array(json_object_get(document, "rank"), "peers"));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    const struct traffic *traffic = analysis_get(report->analysis, &traffic_analysis);
    json_t *rows = json_array();
    if (report->options.view == VIEW_RANK) {
        put_rank_peers(report, rows);
        render_csv(csv, "peer host kind bytes_sent messages_sent bytes_received messages_received",
                   rows);
        return;
    }
    for (int kind = 0; kind < TRAFFIC_KINDS; kind++) {
        if (!was_recorded(traffic, kind))
            continue;
        json_t *row = object_of(&traffic->kinds[kind]);
        json_put_text(row, "kind", kind_names[kind].key);
        json_array_append_new(rows, row);
    }
    render_csv(csv,
               "kind bytes_sent messages_sent bytes_received messages_received " TRAFFIC_COLUMNS,
               rows);
}

const struct section section_peers = {
    .name = "peers",
    .order = 1100,
    .missing = report_needs_mpi,
    .text = print_text,
    .rank_text = print_rank,
    .json = put_json,
    .csv = write_csv,
};

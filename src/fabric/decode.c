/* Turns frames back into a fabric or a sweep, checking every value. */
#include "base/limits.h"
#include "base/memory.h"
#include "fabric/builder.h"
#include "fabric/wire.h"
#include "record/frame.h"
#include "record/rows_fabric.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_CONTENT_BYTES = 1 << 29,
    MOST_ROUTES = 1 << 29,
};

struct decoded_node {
    struct fabric_end end;
    char *label;
    bool adaptive;
    int32_t table_size;
    VEC(uint8_t) table;
};

struct decoding {
    enum {
        WANT_HEAD,
        WANT_FABRIC,
        WANT_SWEEP
    } wanted;
    bool has_head;
    struct fabric_head_row head;
    uint64_t rows, routes, content_bytes;
    struct fabric_builder *builder;
    VEC(struct decoded_node) nodes;
    struct fabric_sweep sweep;
};

static int impossible(struct error *err)
{
    return error_set(err, "it holds an impossible value");
}

static int take_head(struct decoding *decoding, const void *data, struct error *err)
{
    if (decoding->has_head)
        return error_set(err, "a second message follows it");
    decoding->has_head = true;
    decoding->head = *(const struct fabric_head_row *)data;
    if (decoding->wanted == (decoding->head.is_sweep ? WANT_FABRIC : WANT_SWEEP))
        return error_set(err, "it is a %s", decoding->head.is_sweep ? "sweep" : "topology");
    return 0;
}

static int take_node(struct decoding *decoding, const void *data, struct error *err)
{
    const struct fabric_node_row *row = data;
    size_t count = decoding->nodes.count;
    if (row->kind >= FABRIC_KINDS || row->ports > FABRIC_MOST_PORTS || row->lid > UINT16_MAX ||
        row->table_size > LIMIT_SUBNET_LIDS + 1 || strlen(row->label) > FABRIC_MOST_NAME_BYTES ||
        (count && row->guid <= decoding->nodes.items[count - 1].end.guid))
        return impossible(err);
    struct fabric_end end = {row->guid, row->kind, row->description, (uint8_t)row->ports,
                             .lid = (uint16_t)row->lid};
    VEC_PUSH(&decoding->nodes, (struct decoded_node){{end.guid, end.kind},
                                                     *row->label ? xstrdup(row->label) : NULL,
                                                     row->adaptive != 0,
                                                     row->table_size});
    return fabric_builder_add(decoding->builder, &end, err);
}

static struct fabric_rate rate_of(uint32_t width, uint32_t speed)
{
    return (struct fabric_rate){width <= UINT8_MAX ? width : 0,
                                speed < FABRIC_SPEEDS ? speed : SPEED_UNKNOWN};
}

static int take_port(struct decoding *decoding, const void *data, struct error *err)
{
    const struct fabric_port_row *row = data;
    if (row->node >= decoding->nodes.count || row->peer >= (int64_t)decoding->nodes.count ||
        row->port > FABRIC_MOST_PORTS || row->peer_port > FABRIC_MOST_PORTS ||
        row->lid > UINT16_MAX || row->lmc > 7)
        return impossible(err);
    struct fabric_end end = decoding->nodes.items[row->node].end;
    end.port = (uint8_t)row->port;
    end.lid = (uint16_t)row->lid;
    end.lmc = (uint8_t)row->lmc;
    end.silent = row->silent;
    end.port_guid = row->guid;
    end.rate = rate_of(row->width, row->speed);
    end.best = rate_of(row->best_width, row->best_speed);
    if (row->peer < 0)
        return fabric_builder_add(decoding->builder, &end, err);
    struct fabric_end peer = decoding->nodes.items[row->peer].end;
    peer.port = (uint8_t)row->peer_port;
    return fabric_builder_link(decoding->builder, &end, &peer, err);
}

static int take_routes(struct decoding *decoding, const void *data, struct error *err)
{
    const struct fabric_route_row *row = data;
    if (row->node >= decoding->nodes.count || (decoding->routes += FABRIC_ROW_ROUTES) > MOST_ROUTES)
        return impossible(err);
    struct decoded_node *node = &decoding->nodes.items[row->node];
    if ((int64_t)node->table.count >= node->table_size)
        return impossible(err);
    VEC_RESERVE(&node->table, (size_t)node->table_size + FABRIC_ROW_ROUTES);
    for (int i = 0; i < FABRIC_ROW_ROUTES; i++)
        node->table.items[node->table.count++] = (uint8_t)(row->ports >> 8 * i);
    return 0;
}

static int take_reading(struct decoding *decoding, const void *data, struct error *err)
{
    const struct fabric_reading_row *row = data;
    if (row->port > FABRIC_MOST_PORTS || decoding->sweep.readings.count >= FABRIC_MOST_PORTS_IN_ALL)
        return impossible(err);
    uint32_t known = (1U << FABRIC_COUNTERS) - 1;
    struct fabric_reading reading = {row->guid, (uint8_t)row->port, row->present & known,
                                     row->wide & known, row->time};
    memcpy(reading.values, row->values, sizeof reading.values);
    VEC_PUSH(&decoding->sweep.readings, reading);
    return 0;
}

static const struct part {
    const struct table_kind *kind;
    int (*take)(struct decoding *decoding, const void *row, struct error *err);
    int belongs;
} parts[] = {
    {&fabric_head_table, take_head, WANT_HEAD},
    {&fabric_node_table, take_node, WANT_FABRIC},
    {&fabric_port_table, take_port, WANT_FABRIC},
    {&fabric_route_table, take_routes, WANT_FABRIC},
    {&fabric_reading_table, take_reading, WANT_SWEEP},
};

static int take_table(struct decoding *decoding, const struct table *table, struct error *err)
{
    const struct part *part = parts;
    while (part < parts + COUNT_OF(parts) && !table_is(table, part->kind))
        part++;
    decoding->rows += part == parts ? 0 : table->rows;
    if (part == parts + COUNT_OF(parts) || (part > parts && part->belongs != (int)decoding->wanted))
        return 0;
    struct table_cursor cursor;
    table_open(&cursor, table, part->kind);
    for (const void *row; (row = table_next(&cursor));)
        if (part->take(decoding, row, err) < 0)
            return -1;
    return table_damaged(&cursor) ? error_set(err, "its table %s is malformed", table->name) : 0;
}

static int take_frame(struct decoding *decoding, struct frame_decoder *decoder, const uint8_t **at,
                      const uint8_t *end, struct error *err)
{
    struct frame_header header;
    struct frame frame;
    if (end - *at < FRAME_HEADER_BYTES)
        return error_set(err, "it is cut");
    if (frame_header_parse(*at, &header, err) < 0)
        return -1;
    *at += FRAME_HEADER_BYTES;
    if (header.stored_bytes > end - *at)
        return error_set(err, "it is cut");
    if ((decoding->content_bytes += header.content_bytes) > MOST_CONTENT_BYTES)
        return error_set(err, "it unpacks to more than %d MiB", MOST_CONTENT_BYTES >> 20);
    if (frame_decode(decoder, &header, *at, &frame, err) < 0)
        return -1;
    *at += header.stored_bytes;
    struct table table;
    int status;
    while ((status = table_split(&frame.at, frame.end, &table, err)) > 0)
        if (take_table(decoding, &table, err) < 0)
            return -1;
    return status;
}

static int take_message(struct decoding *decoding, const void *bytes, size_t length,
                        struct error *err)
{
    if (!length)
        return error_set(err, "it is empty");
    const uint8_t *at = bytes, *end = at + length;
    struct frame_decoder *decoder = frame_decoder_create();
    int status;
    do
        status = take_frame(decoding, decoder, &at, end, err);
    while (status == 0 && at < end && decoding->wanted != WANT_HEAD);
    frame_decoder_destroy(decoder);
    if (status == 0 && !decoding->has_head)
        return error_set(err, "its frames are not about a fabric");
    if (status == 0 && decoding->wanted != WANT_HEAD && decoding->rows != decoding->head.rows)
        return error_set(err, "it is cut");
    return status;
}

bool fabric_message_is_sweep(const void *bytes, size_t length)
{
    struct decoding decoding = {WANT_HEAD};
    return take_message(&decoding, bytes, length, NULL) == 0 && decoding.head.is_sweep;
}

struct fabric *fabric_decode(const void *bytes, size_t length, struct error *err)
{
    struct decoding decoding = {WANT_FABRIC, .builder = fabric_builder_create()};
    int status = take_message(&decoding, bytes, length, err);
    VEC_FOR (given, &decoding.nodes)
        if (status == 0 && (int64_t)given->table.count < given->table_size)
            status = error_set(err, "a forwarding table is cut");
    struct fabric *fabric = NULL;
    if (status == 0)
        fabric = fabric_builder_finish(decoding.builder);
    else
        fabric_builder_destroy(decoding.builder);
    for (size_t i = 0; i < decoding.nodes.count; i++) {
        struct decoded_node *given = &decoding.nodes.items[i];
        if (fabric) {
            fabric_set_label(fabric, given->end.guid, given->label);
            fabric->nodes.items[i].adaptive = given->adaptive;
        }
        if (fabric && given->table_size >= 0)
            fabric_set_table(&fabric->nodes.items[i], given->table.items, given->table_size);
        free(given->label);
        free(given->table.items);
    }
    free(decoding.nodes.items);
    if (!fabric) {
        error_prefix(err, "not a fabric's topology");
        return NULL;
    }
    fabric->time_ns = decoding.head.time;
    fabric_find_hosts(fabric);
    return fabric;
}

int fabric_sweep_decode(const void *bytes, size_t length, struct fabric_sweep *sweep,
                        struct error *err)
{
    struct decoding decoding = {WANT_SWEEP};
    *sweep = (struct fabric_sweep){0};
    if (take_message(&decoding, bytes, length, err) < 0) {
        free(decoding.sweep.readings.items);
        return error_prefix(err, "not a sweep of a fabric");
    }
    *sweep = decoding.sweep;
    sweep->topology = decoding.head.topology;
    sweep->time_ns = decoding.head.time;
    sweep->seconds = decoding.head.seconds;
    return 0;
}

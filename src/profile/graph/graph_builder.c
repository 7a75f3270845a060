/* Collects pairs in any order, and makes a communication graph of them. */
#include "profile/graph/graph_builder.h"

#include "base/limits.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    PAIRS_AN_UPDATE = 1024
};

static void resize(struct graph_builder *builder, size_t capacity)
{
    builder->capacity = capacity;
    builder->from = xrealloc(builder->from, capacity, sizeof *builder->from);
    builder->to = xrealloc(builder->to, capacity, sizeof *builder->to);
    builder->bytes = xrealloc(builder->bytes, capacity, sizeof *builder->bytes);
    if (builder->has_messages)
        builder->messages = xrealloc(builder->messages, capacity, sizeof *builder->messages);
}

void graph_builder_reserve(struct graph_builder *builder, size_t pairs)
{
    if (pairs > builder->capacity && pairs <= LIMIT_MATRIX_ENTRIES)
        resize(builder, pairs);
}

int graph_builder_add(struct graph_builder *builder, uint64_t from, uint64_t to, double bytes,
                      uint64_t messages, struct error *err)
{
    if (builder->progress && ++builder->offered % PAIRS_AN_UPDATE == 0)
        progress_update(builder->progress, builder->offered);
    uint64_t higher = from > to ? from : to;
    if (higher >= LIMIT_RANKS)
        return error_set(err, "rank %" PRIu64 " is past the limit of %d ranks", higher,
                         LIMIT_RANKS);
    if (!(bytes >= 0 && bytes <= 0x1p64))
        return error_set(err, "%g bytes is %s", bytes, bytes < 0 ? "negative" : "too large");
    if ((int32_t)higher >= builder->ranks)
        builder->ranks = (int32_t)higher + 1;
    if (bytes == 0 && !messages)
        return 0;

    size_t at = builder->count;
    if (at == LIMIT_MATRIX_ENTRIES)
        return error_set(err, "there are more pairs than the limit of %d", LIMIT_MATRIX_ENTRIES);
    if (at == builder->capacity)
        resize(builder, at ? 2 * at : 1024);
    builder->from[at] = (int32_t)from;
    builder->to[at] = (int32_t)to;
    builder->bytes[at] = bytes;
    if (builder->has_messages)
        builder->messages[at] = messages;
    uint64_t key = from * LIMIT_RANKS + to;
    builder->unsorted |= key < builder->last_key;
    builder->may_repeat |= at && key <= builder->last_key;
    builder->last_key = key;
    builder->count++;
    return 0;
}

/* A stable counting sort of the positions in `order` (NULL: all, ascending), which it frees. */
static uint32_t *sort_by(const struct graph_builder *builder, const int32_t *keys, uint32_t *order)
{
    uint32_t *next = xcalloc((size_t)builder->ranks + 1, sizeof *next);
    uint32_t *sorted = xcalloc(builder->count, sizeof *sorted);
    for (size_t i = 0; i < builder->count; i++)
        next[keys[i] + 1]++;
    for (int32_t rank = 0; rank < builder->ranks; rank++)
        next[rank + 1] += next[rank];
    for (uint32_t i = 0; i < builder->count; i++) {
        uint32_t position = order ? order[i] : i;
        sorted[next[keys[position]]++] = position;
    }
    free(next);
    free(order);
    return sorted;
}

/* One column at a time, so that only one is ever held twice. */
static inline void *reorder(void *column, size_t size, const uint32_t *order, size_t count)
{
    char *sorted = xcalloc(count, size);
    for (size_t i = 0; i < count; i++)
        __builtin_memcpy(sorted + i * size, (char *)column + order[i] * size, size);
    free(column);
    return sorted;
}

static void sort_pairs(struct graph_builder *builder)
{
    size_t count = builder->count;
    uint32_t *order = sort_by(builder, builder->from, sort_by(builder, builder->to, NULL));
    builder->from = reorder(builder->from, sizeof *builder->from, order, count);
    builder->to = reorder(builder->to, sizeof *builder->to, order, count);
    builder->bytes = reorder(builder->bytes, sizeof *builder->bytes, order, count);
    if (builder->has_messages)
        builder->messages = reorder(builder->messages, sizeof *builder->messages, order, count);
    free(order);
}

static void merge_repeats(struct graph_builder *builder)
{
    size_t kept = 0;
    for (size_t i = 0; i < builder->count; i++) {
        bool repeats = kept && builder->from[kept - 1] == builder->from[i] &&
                       builder->to[kept - 1] == builder->to[i];
        size_t at = repeats ? kept - 1 : kept++;
        builder->from[at] = builder->from[i];
        builder->to[at] = builder->to[i];
        builder->bytes[at] = builder->bytes[i] + (repeats ? builder->bytes[at] : 0);
        if (builder->has_messages &&
            __builtin_add_overflow(builder->messages[i], repeats ? builder->messages[at] : 0,
                                   &builder->messages[at]))
            builder->messages[at] = UINT64_MAX;
    }
    builder->count = kept;
}

struct comm_graph *graph_builder_finish(struct graph_builder *builder)
{
    if (builder->unsorted)
        sort_pairs(builder);
    if (builder->may_repeat)
        merge_repeats(builder);
    resize(builder, builder->count + 1);

    struct comm_graph *graph = xcalloc(1, sizeof *graph);
    *graph = (struct comm_graph){
        .ranks = builder->ranks,
        .pairs = builder->count,
        .first = xcalloc((size_t)builder->ranks + 1, sizeof *graph->first),
        .peer = builder->to,
        .bytes = builder->bytes,
        .messages = builder->messages,
    };
    for (size_t i = 0; i < builder->count; i++)
        graph->first[builder->from[i] + 1]++;
    for (int32_t rank = 0; rank < graph->ranks; rank++)
        graph->first[rank + 1] += graph->first[rank];
    free(builder->from);
    *builder = (struct graph_builder){0};
    return graph;
}

void graph_builder_clear(struct graph_builder *builder)
{
    free(builder->from);
    free(builder->to);
    free(builder->bytes);
    free(builder->messages);
    *builder = (struct graph_builder){0};
}

void comm_graph_destroy(struct comm_graph *graph)
{
    if (!graph)
        return;
    VEC_FOR (group, &graph->groups)
        free(group->members);
    VEC_FOR (collective, &graph->collectives)
        free(collective->operation);
    free(graph->groups.items);
    free(graph->collectives.items);
    free(graph->first);
    free(graph->peer);
    free(graph->bytes);
    free(graph->messages);
    free(graph);
}

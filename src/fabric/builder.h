/* Makes a `struct fabric` from nodes and links in any order. For readers, discovery and tests. */
#ifndef SONDE_FABRIC_BUILDER_H
#define SONDE_FABRIC_BUILDER_H

#include "fabric/fabric.h"

/* What one source says of a port and its node. Zero and NULL mean that it does not say. */
struct fabric_end {
    uint64_t guid;
    enum fabric_kind kind; /* aggregators are given as adapters, and told apart later */
    const char *description;
    uint8_t port_count;
    uint8_t port; /* 0: the node alone */
    uint16_t lid;
    uint8_t lmc;
    bool silent;
    uint64_t port_guid;
    struct fabric_rate rate, best;
};

struct fabric_builder;

struct fabric_builder *fabric_builder_create(void);
void fabric_builder_destroy(struct fabric_builder *builder);

/* A node, port or link may be given many times. Each fails if it contradicts what came before. */
int fabric_builder_add(struct fabric_builder *builder, const struct fabric_end *end,
                       struct error *err);
int fabric_builder_link(struct fabric_builder *builder, const struct fabric_end *a,
                        const struct fabric_end *b, struct error *err);

/* Destroys the builder. Never NULL. */
struct fabric *fabric_builder_finish(struct fabric_builder *builder);

/* Gives a switch a copy of `size` out ports, by LID from 0. */
void fabric_set_table(struct fabric_node *node, const uint8_t *table, uint32_t size);

#endif

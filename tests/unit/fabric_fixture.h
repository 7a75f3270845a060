/* A small fat tree with forwarding tables. Host N has GUID and LID 1 + N; leaves start at 100 and
 * spines at 200. Traffic to host N crosses spine N % spines. */
#ifndef SONDE_TESTS_FABRIC_FIXTURE_H
#define SONDE_TESTS_FABRIC_FIXTURE_H

#include "base/buffer.h"
#include "fabric/builder.h"
#include "scratch.h"

#include <math.h>

#define EDR ((struct fabric_rate){4, SPEED_EDR})
#define assert_close(value, expected)                                                              \
    do {                                                                                           \
        if (!(fabs((double)(value) - (expected)) <= 1e-9 * fabs((double)(expected))))              \
            fail_msg("%s is %.12g, not %.12g", #value, (double)(value), (double)(expected));       \
    } while (0)

enum {
    LEAF = 100,
    SPINE = 200,
};

struct tree {
    int leaves, per_leaf, spines;
    int rails;                /* above 1: adapters N and N + hosts / rails are of one host */
    struct fabric_rate first; /* of leaf 0's first uplink, if not EDR */
    struct fabric_rate best;  /* of every port */
    bool cut, silent;         /* that uplink is missing; and its leaf's port is up */
};

static inline void tree_add_tables(struct fabric *fabric, struct tree tree)
{
    uint8_t table[LEAF];
    VEC_FOR (node, &fabric->nodes) {
        memset(table, FABRIC_NO_ROUTE, sizeof table);
        for (int host = 0; host < tree.leaves * tree.per_leaf; host++) {
            int leaf = host / tree.per_leaf;
            int up = tree.per_leaf + 1 + host % tree.spines, down = host % tree.per_leaf + 1;
            bool below = (int)node->guid == LEAF + leaf;
            table[1 + host] = (uint8_t)(node->guid >= SPINE ? leaf + 1 : below ? down : up);
        }
        if (node->kind == FABRIC_SWITCH)
            fabric_set_table(node, table, sizeof table);
    }
}

static inline struct fabric_end tree_switch(struct tree tree, int guid, int port, char name[32])
{
    snprintf(name, 32, "%s%d", guid < SPINE ? "leaf" : "spine", guid % LEAF);
    return (struct fabric_end){(uint64_t)guid, FABRIC_SWITCH,  name,        36,
                               (uint8_t)port,  (uint16_t)guid, .rate = EDR, .best = tree.best};
}

static inline struct fabric *tree_create(struct tree tree)
{
    struct fabric_builder *builder = fabric_builder_create();
    char name[32], other[32];
    int adapters = tree.leaves * tree.per_leaf, hosts = adapters / (tree.rails ? tree.rails : 1);
    for (int at = 0; at < adapters; at++) {
        snprintf(name, sizeof name, "n%d mlx5_%d", at % hosts, at / hosts);
        struct fabric_end a = {1U + at, FABRIC_ADAPTER,     name,        1,
                               1,       (uint16_t)(1 + at), .rate = EDR, .best = tree.best};
        struct fabric_end b =
            tree_switch(tree, LEAF + at / tree.per_leaf, at % tree.per_leaf + 1, other);
        assert_int_equal(fabric_builder_link(builder, &a, &b, NULL), 0);
    }
    for (int at = 0; at < tree.leaves * tree.spines; at++) {
        int leaf = at / tree.spines, spine = at % tree.spines;
        struct fabric_end a = tree_switch(tree, LEAF + leaf, tree.per_leaf + 1 + spine, name);
        struct fabric_end b = tree_switch(tree, SPINE + spine, leaf + 1, other);
        a.rate = !at && tree.first.width ? tree.first : EDR;
        a.silent = !at && tree.silent;
        if (!at && tree.cut)
            assert_int_equal(fabric_builder_add(builder, &a, NULL), 0);
        else
            assert_int_equal(fabric_builder_link(builder, &a, &b, NULL), 0);
    }
    struct fabric *fabric = fabric_builder_finish(builder);
    tree_add_tables(fabric, tree);
    return fabric;
}

#endif

/* What differs between two discoveries of one fabric. */
#ifndef SONDE_FABRIC_CHANGES_H
#define SONDE_FABRIC_CHANGES_H

#include "fabric/fabric.h"

enum fabric_change_kind {
    CHANGE_NODE_ADDED,
    CHANGE_NODE_REMOVED,
    CHANGE_NODE_RENAMED, /* its description */
    CHANGE_LID,
    CHANGE_LINK_UP,
    CHANGE_LINK_DOWN,
    CHANGE_LINK_RATE,
    CHANGE_ROUTES, /* one for all the tables that both know */
};

struct fabric_change {
    enum fabric_change_kind kind;
    uint64_t guid[2]; /* a node, or a link's two; else 0 */
    uint8_t port[2];
    char *text; /* a sentence, which names both ends of a link */
};

typedef VEC(struct fabric_change) fabric_changes;

/* Appends to `changes`. */
void fabric_compare(const struct fabric *before, const struct fabric *after,
                    fabric_changes *changes);
void fabric_changes_clear(fabric_changes *changes);

/* As in "link-down". */
const char *fabric_change_code(enum fabric_change_kind kind);

#endif

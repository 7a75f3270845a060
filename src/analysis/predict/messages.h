/* What a rank sends over a whole run, in a form that can be grown to another number of ranks. */
#ifndef SONDE_ANALYSIS_PREDICT_MESSAGES_H
#define SONDE_ANALYSIS_PREDICT_MESSAGES_H

#include "analysis/pattern/pattern.h"
#include "analysis/predict/layout.h"
#include "analysis/predict/network/collectives.h"

/* To the cell at `offset`. `bytes` are those of one message. */
struct lattice_direction {
    int32_t offset[GRID_MAX_AXES];
    double messages, bytes;
};

/* A stencil, sweep, ring or shift. An axis may have a length of 1. As recorded, an axis of 2 is
 * taken as open even when it is periodic: its one direction then holds both faces. */
struct lattice {
    int axes;
    int32_t dims[GRID_MAX_AXES];
    bool periodic[GRID_MAX_AXES];
    bool declared; /* by a Cartesian communicator */
    bool sweep;
    const struct pattern_grid *numbering; /* NULL: cell i is rank i */
    VEC(struct lattice_direction) directions;
};

/* Messages to ranks in no order, for the mean rank. */
struct scatter {
    double messages, bytes, peers;
    double remote;          /* the share that would leave the node if nodes were many */
    double strong_exponent; /* of `bytes` with the ranks */
};

/* A collective, or sends that do the work of one. */
struct operation {
    enum collective_kind kind;
    const struct algorithm *by_hand; /* NULL for the library's own */
    double calls, bytes;
    int32_t size, stride; /* of the group */
    bool per_node;        /* the group is a node's ranks */
    double exponent;      /* of `bytes` with the ranks, as several runs show it; else NaN */
};

struct messages {
    int32_t ranks;
    VEC(struct lattice) lattices; /* the main one first */
    struct scatter transposed, irregular;
    VEC(struct operation) operations;
    double serial;        /* from 0, if an exchange posts all its messages at once, to 1 */
    bool may_overlap;     /* with computation, since some calls do not block */
    double pair_bytes;    /* sent point to point by the mean rank */
    double unknown_share; /* of those, in `irregular` */
};

/* The result refers to the context's pattern. */
struct messages messages_recorded(struct analysis_context *context, const struct layout *layout);
void messages_clear(struct messages *messages);

/* The cell at `offset` from `cell`, or -1. */
int32_t lattice_neighbour(const struct lattice *lattice, int32_t cell, const int32_t *offset);

/* The smallest message across a face of the main lattice, or NaN. */
double messages_face_bytes(const struct messages *messages);

#endif

/* The time that a job's messages take on a network, for the rank that sets the pace. */
#ifndef SONDE_ANALYSIS_PREDICT_PRICING_H
#define SONDE_ANALYSIS_PREDICT_PRICING_H

#include "analysis/predict/messages.h"

/* Over the whole run. */
struct price {
    double halo, collectives;
    double all_to_all;      /* of `collectives` */
    double messages, bytes; /* that the busiest rank sends to its neighbours */

    /* For each kind, that of its costliest calls; NULL for a kind that is not called. */
    const struct algorithm *algorithms[COLLECTIVE_KINDS];
};

/* `algorithms` has one for each kind, or NULL to choose. A large job's nodes are sampled, so
 * neither time nor memory grows with it. */
struct price messages_price(const struct messages *messages, const struct layout *layout,
                            const struct network *network,
                            const struct algorithm *const *algorithms);

#endif

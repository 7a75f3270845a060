/* Names a collective's algorithm from the shape of its messages. */
#ifndef SONDE_ANALYSIS_INTERNALS_ALGORITHM_H
#define SONDE_ANALYSIS_INTERNALS_ALGORITHM_H

#include "profile/internals.h"

/* NULL unless every pair fits one shape over all `ranks`. Calls with several algorithms, roots or
 * communicators do not, and two ranks cannot tell any from another. */
const char *algorithm_of(const struct inner_call *call, int32_t ranks);

#endif

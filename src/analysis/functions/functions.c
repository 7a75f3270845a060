/* Self time in the program's own functions, from samples. */
#include "analysis/functions/functions.h"

#include <math.h>

const struct functions *functions_of(struct analysis_context *context)
{
    (void)context;
    return NULL;
}

double functions_rank_seconds(const struct functions *functions, int32_t rank, uint32_t function)
{
    if (rank < 0 || rank >= functions->rank_count || !functions->ranks[rank].sampled)
        return NAN;
    VEC_FOR (own, &functions->ranks[rank].list) {
        if (own->function == function)
            return own->seconds;
    }
    return 0;
}

const struct function_time *functions_behind_rank(const struct functions *functions, int32_t rank,
                                                  double *excess)
{
    const struct function_time *worst = NULL;
    double most = 0;
    VEC_FOR (own, &functions->ranks[rank].list) {
        const struct function_time *function = &functions->list.items[own->function];
        double over = own->seconds - function->seconds.mean;
        if (over > most && over > 2 * sqrt(function->seconds.mean * functions->period)) {
            worst = function;
            most = over;
        }
    }
    if (excess)
        *excess = most;
    return worst;
}

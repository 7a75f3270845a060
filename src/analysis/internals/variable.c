/* What an MPI_T variable's readings come to. */
#include "analysis/internals/variable.h"

#include <string.h>

/* Open MPI's monitoring gives its running totals the class "size". */
bool variable_accumulates(const struct profile_variable *variable)
{
    return strcmp(variable->kind, "counter") == 0 || strcmp(variable->kind, "aggregate") == 0 ||
           strcmp(variable->kind, "timer") == 0 || strstr(variable->name, "_monitoring_messages_");
}

double variable_value(const struct profile_variable *variable, const struct variable_track *track)
{
    return variable_accumulates(variable) ? track->latest - track->before : track->peak;
}

struct spread variable_spread(const struct profile_variable *variable)
{
    struct spread spread = {0};
    VEC_FOR (track, &variable->tracks) {
        if (track->peer == PEER_NONE)
            spread_add(&spread, track->rank, variable_value(variable, track));
    }
    return spread;
}

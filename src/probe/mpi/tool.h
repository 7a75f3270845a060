/* Performance variables through MPI_T, in any of the three ABIs. For one thread at a time. */
#ifndef SONDE_PROBE_MPI_TOOL_H
#define SONDE_PROBE_MPI_TOOL_H

#include "probe/mpi/library.h"

struct tool_variable {
    char name[128], description[256];
    const char *kind; /* its class, as in "counter" */
    int count;        /* of values, once it is open */

    /* Private. */
    int index;
    bool on_world, continuous, is_real, is_signed;
    uint32_t value_bytes;
    word handle;
    void *values;
};

/* Call it after MPI_Init. If it fails, there are no variables. */
void tool_start(void);
int tool_count(void);

/* False unless the variable is a number, of the process or of a communicator, and safe to read. */
bool tool_describe(int index, struct tool_variable *variable);
bool tool_open(struct tool_variable *variable);

bool tool_read(struct tool_variable *variable);
double tool_value(const struct tool_variable *variable, int element);

#endif

/* Noticing that a call has failed although it returns success, as it does in newer MPICHs once a
 * program's own error handler has returned. Asking about its arguments would fail again. */
#ifndef SONDE_PROBE_MPI_ERRORS_H
#define SONDE_PROBE_MPI_ERRORS_H

#include "probe/mpi/library.h"

/* Puts a function in the handler's place that marks the call in progress, and then calls it. */
void errors_watch(word *handler);

#endif

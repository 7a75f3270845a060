/* Looks inside the MPI library, when the user asks: its performance variables, and the messages
 * within its collectives.
 *
 * The library is asked only by a thread that is about to call MPI anyway, so the program's thread
 * level covers it. To get that chance, wrappers are kept on the slow path that finds their real
 * function, and the usual path needs no test for it. */
#ifndef SONDE_PROBE_MPI_VARIABLES_H
#define SONDE_PROBE_MPI_VARIABLES_H

#include "probe/mpi/call.h"

/* After MPI_Init. Returns whether anything was asked for. */
bool variables_start(void);

/* Before MPI_Finalize. */
void variables_stop(void);

/* Whether calls of this function must be announced with variables_before. */
bool variables_watch(enum function_id function);
void variables_before(enum function_id function);

#endif

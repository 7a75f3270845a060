/* One-sided communication: the classes of the wrapper table. */
#ifndef SONDE_PROBE_MPI_RMA_H
#define SONDE_PROBE_MPI_RMA_H

#include "probe/mpi/call.h"

void window_before(struct call *call, word window);
void target_before(struct call *call, word window, int target);

/* A count of -1 means that nothing moves in that direction. */
void rma_after(struct call *call, int64_t put_count, word put_type, int64_t got_count,
               word got_type);

/* The count of an origin buffer, which MPI_NO_OP leaves unused. */
int64_t rma_origin_count(int64_t count, word op);

#endif

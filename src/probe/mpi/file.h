/* MPI-IO: the classes of the wrapper table. Bytes written count as sent, and read as received. */
#ifndef SONDE_PROBE_MPI_FILE_H
#define SONDE_PROBE_MPI_FILE_H

#include "probe/mpi/call.h"

void file_written(struct call *call, int64_t count, word type);
void file_read(struct call *call);
void file_read_started(struct call *call);

#endif

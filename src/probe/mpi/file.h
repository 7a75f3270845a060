/* MPI-IO: the classes of the wrapper table. Each call also makes an event of the I/O layer. For
 * the MPI profile, bytes written count as sent, and read as received. */
#ifndef SONDE_PROBE_MPI_FILE_H
#define SONDE_PROBE_MPI_FILE_H

#include "probe/mpi/call.h"

/* Every call starts with one of these three, and ends with one of those after them. */
void file_before(word file);
void file_before_close(word file_inout);
void file_before_path(word path);

void file_failed(struct call *call);
void file_done(struct call *call);
void file_opened(struct call *call, word path, word mode, word made);
void file_deleted(struct call *call, word path);
void file_closed(struct call *call);
void file_viewed(struct call *call, word displacement, word etype, word filetype);
void file_sought(struct call *call);

/* `offset` counts only in the functions that have one. */
void file_written(struct call *call, word offset, int64_t count, word type);
void file_read(struct call *call, word offset);
void file_read_started(struct call *call, word offset, int64_t count, word type);

#endif

/* MPI-IO. */
#include "probe/mpi/file.h"

#include "probe/mpi/datatype.h"

void file_written(struct call *call, int64_t count, word type)
{
    site_sent(call->site->live, datatype_bytes(call, count, type));
}

void file_read(struct call *call)
{
    int64_t bytes = status_bytes(call->statuses);
    if (bytes >= 0)
        site_received(call->site->live, (uint64_t)bytes);
}

void file_read_started(struct call *call)
{
    call->pending.kind = PENDING_FILE_READ;
}

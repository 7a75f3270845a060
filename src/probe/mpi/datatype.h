/* The sizes of datatypes. */
#ifndef SONDE_PROBE_MPI_DATATYPE_H
#define SONDE_PROBE_MPI_DATATYPE_H

#include "probe/mpi/call.h"

extern PROBE_LOCAL uint64_t datatype_epoch;

uint64_t datatype_learn(struct handle_note *note, word type);

/* Called for every MPI_Type_free, the library's own too, since the handle may be used again. */
void datatype_freeing(void);

/* With a count of 0, the type need not be valid. */
PROBE_INLINE uint64_t datatype_bytes(struct call *call, int64_t count, word type)
{
    if (count <= 0)
        return 0;
    type = library_handle(type);
    struct handle_note *note = handle_note(call->caller->types, type);
    if (LIKELY(note->handle == type && note->epoch == datatype_epoch))
        return (uint64_t)count * note->size;
    return (uint64_t)count * datatype_learn(note, type);
}

#endif

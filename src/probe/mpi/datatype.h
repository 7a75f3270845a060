/* The sizes of datatypes. */
#ifndef SONDE_PROBE_MPI_DATATYPE_H
#define SONDE_PROBE_MPI_DATATYPE_H

#include "probe/mpi/call.h"

extern PROBE_LOCAL uint64_t datatype_epoch;

/* Leaves what it finds in the site's note. */
uint64_t datatype_look_up(struct site *site, word type);

/* Called for every MPI_Type_free, the library's own too, since the handle may be used again. */
void datatype_freeing(void);

/* With a count of 0, the type need not be valid. */
PROBE_INLINE uint64_t datatype_bytes(struct call *call, int64_t count, word type)
{
    if (call->quick)
        return (uint64_t)count * call->site->type.size;
    if (UNLIKELY(count <= 0))
        return 0;
    type = library_handle(type);
    const struct handle_note *note = &call->site->type;
    if (handle_note_holds(note, type, datatype_epoch))
        return (uint64_t)count * note->size;
    return (uint64_t)count * datatype_look_up(call->site, type);
}

#endif

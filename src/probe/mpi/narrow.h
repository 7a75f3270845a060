/* Making a large-count call through its int form, for a library that has only that. */
#ifndef SONDE_PROBE_MPI_NARROW_H
#define SONDE_PROBE_MPI_NARROW_H

#include "probe/mpi/library.h"

#include <limits.h>

/* How many entries a collective's arrays have at this rank. */
enum narrow_length {
    LENGTH_PEERS,
    LENGTH_PEERS_AT_ROOT,
    LENGTH_PEERS_UNLESS_IN_PLACE,
    LENGTH_MEMBERS,
    LENGTH_SOURCES,
    LENGTH_DESTINATIONS,
};

struct narrowing {
    word comm, sendbuf;
    int root;
    int error;                   /* an MPI error class, once something does not fit */
    struct narrow_array *arrays; /* the copies made so far */
};

PROBE_INLINE word narrow_count(struct narrowing *narrowing, word count)
{
    if ((int64_t)count > INT_MAX || (int64_t)count < INT_MIN)
        narrowing->error = ABI_ERR_COUNT;
    return count;
}

/* A copy of an array of MPI_Count or MPI_Aint as int. */
word narrow_array(struct narrowing *narrowing, word array, enum narrow_length length);

/* Frees the copies and returns `result`. With a `request`, they are kept as long as it may live. */
int narrow_finish(struct narrowing *narrowing, int result, word request);

#endif

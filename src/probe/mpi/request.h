/* Requests in flight, from the call that makes one to the call that completes it. */
#ifndef SONDE_PROBE_MPI_REQUEST_H
#define SONDE_PROBE_MPI_REQUEST_H

#include "probe/mpi/call.h"

/* Keeps the call's `pending` under the handle at `pointer`. */
void request_made(struct call *call, word pointer);
void request_made_persistent(struct call *call, word pointer);

/* Removes the handle at `pointer`, which may be NULL, before the library frees it. */
bool request_take(word pointer, struct pending *pending);
void request_freeing(word pointer);

void requests_started(struct call *call, int count, word requests);

/* Before a wait or test: copies the handles, which the library will overwrite, and makes sure of
 * room for `status_count` statuses. A wait also shows whom it may be waiting for. */
void test_before(struct call *call, int count, word requests, word *statuses, int status_count);
void wait_before(struct call *call, int count, word requests, word *statuses, int status_count);

/* After it. `flag` is a test's, or 0. */
void completed_all(struct call *call, int count, word flag);
void completed_any(struct call *call, int count, word index, word flag);
void completed_some(struct call *call, int count, word outcount, word indices);

/* After one that failed: forgets the requests that the library has freed all the same. */
void completion_failed(struct call *call, int count, word requests);

#endif

/* Reads a job's frames back from the store. */
#ifndef SONDE_SERVER_JOBS_FRAMES_H
#define SONDE_SERVER_JOBS_FRAMES_H

#include "profile/source.h"
#include "server/jobs/job.h"

/* Visits the stored frames from sequence number `from` on, each stream's in order, a bounded
 * number of bytes at a time. */
int frames_select(struct store *store, const struct job *job, int64_t from, store_visitor *visit,
                  void *state, struct error *err);

/* Checks and unpacks the frame that starts at `bytes`. */
int frames_unpack(struct frame_decoder *decoder, const void *bytes, size_t length,
                  struct frame *frame, struct error *err);

/* The job's recording, or without one what the nodes' service saw. A profile makes several passes,
 * so the frames are fetched once: into memory, or if they are many, into a nameless file in
 * `folder`. The job must outlive the source. */
struct frame_source *frames_source(struct store *store, const struct job *job, const char *folder,
                                   struct error *err);

#endif

/* Making the live segment and adding records to it. Lock-free, and safe in a signal handler. */
#ifndef SONDE_PROBE_CORE_SEGMENT_H
#define SONDE_PROBE_CORE_SEGMENT_H

#include "probe/core/probe.h"

/* Maps a segment of at most `bytes` that starts with `header`, or returns NULL. `*descriptor` is
 * the caller's to close, or -1 if the memory cannot be shared. */
struct live_header *segment_create(const struct live_header *header, size_t bytes, int *descriptor);

/* In a fork's child: puts private memory in place of the parent's segment. */
void segment_disown(struct live_header *segment);

/* A zeroed record of at least `bytes`, to fill and then publish; NULL when there is no room. The
 * end of the segment is kept for the essential ones, into which the others are folded. */
void *segment_add(size_t bytes);
void *segment_add_essential(size_t bytes);
void segment_publish(struct live_record *record, unsigned kind);

/* Says what is not measured, or is folded, and why. Repeats cost nothing once `*said` is set. */
void segment_gap(bool *said, const char *what, const char *why);

/* A record's reference: 0 for NULL. */
PROBE_INLINE uint32_t segment_offset(const void *record)
{
    return record ? (uint32_t)((const char *)record - (const char *)probe_process->segment) : 0;
}

/* Copies text into a field of a record, cut to fit. */
void segment_copy_text(char *field, size_t room, const char *text);

#endif

/* A frame's header as it is stored, for the writer and the reader alone. */
#ifndef SONDE_RECORD_FRAME_LAYOUT_H
#define SONDE_RECORD_FRAME_LAYOUT_H

#include "base/hash.h"
#include "record/frame.h"

#include <endian.h>

/* Every number is little-endian. */
struct stored_header {
    char magic[4];
    uint16_t version, flags;
    uint64_t stream, sequence, time;
    uint32_t stored_bytes, content_bytes;
    uint64_t checksum;
};

_Static_assert(sizeof(struct stored_header) == FRAME_HEADER_BYTES, "the header has no padding");

static inline uint64_t stored_header_checksum(const struct stored_header *header)
{
    return hash_bytes(header, offsetof(struct stored_header, checksum));
}

#endif

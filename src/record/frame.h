/* Frames: the one format, on disk and on the wire. docs/format.md is the specification. */
#ifndef SONDE_RECORD_FRAME_H
#define SONDE_RECORD_FRAME_H

#include "record/table.h"

enum {
    FRAME_VERSION = 1,
    FRAME_HEADER_BYTES = 48,
};

#define FRAME_MAGIC "SNDF"

struct frame_header {
    uint64_t stream;   /* random; one life of one writer. Ids in tables belong to their stream */
    uint64_t sequence; /* from 0 within the stream, so that a gap or a repeat shows */
    int64_t time;      /* the node's clock at the end of the interval, in ns since the epoch */
    uint32_t stored_bytes; /* after the header */
    uint32_t content_bytes;
};

/* Collects rows and turns them into frames. */
struct frame_writer;

struct frame_writer *frame_writer_create(uint64_t stream);
void frame_writer_destroy(struct frame_writer *writer);

/* Copies the row and its text; NULL text is stored as "". */
void frame_writer_add(struct frame_writer *writer, const struct table_kind *kind, const void *row);

/* The memory that the collected rows take, for a caller that wants to write them early. */
size_t frame_writer_pending(const struct frame_writer *writer);

/* Appends the collected rows to `out` as one frame, or as several if they are many. Tables that
 * define ids come before those that use them, provided that kinds are first added in that order
 * or named here beforehand with frame_writer_order. With no rows, the frame is empty. */
int frame_writer_finish(struct frame_writer *writer, int64_t time, struct buffer *out,
                        struct error *err);
void frame_writer_order(struct frame_writer *writer, const struct table_kind *kind);

/* Checks FRAME_HEADER_BYTES bytes: magic, checksum, version and limits. */
int frame_header_parse(const uint8_t *bytes, struct frame_header *header, struct error *err);

/* An unpacked frame. Take its tables with table_split(&frame.at, frame.end, ...). */
struct frame {
    struct frame_header header;
    const uint8_t *at, *end;
};

/* Starts fetching a frame that is not in this CPU's cache. Hopping from table to table and from
 * column to column would wait for one line at a time. */
static inline void frame_prefetch(const struct frame *frame)
{
    const ptrdiff_t line = 64, most = 128 << 10;
    for (ptrdiff_t at = 0; at < frame->end - frame->at && at < most; at += line)
        __builtin_prefetch(frame->at + at, 0, 2);
}

struct frame_decoder;

struct frame_decoder *frame_decoder_create(void);
void frame_decoder_destroy(struct frame_decoder *decoder);

/* Decompresses and checks the `header->stored_bytes` bytes at `stored`. The frame is valid until
 * the decoder's next use. */
int frame_decode(struct frame_decoder *decoder, const struct frame_header *header,
                 const uint8_t *stored, struct frame *frame, struct error *err);

/* From now on, contents go into the room past the end of `out`, whose length stays as it is. */
void frame_decoder_aim(struct frame_decoder *decoder, struct buffer *out);

#endif

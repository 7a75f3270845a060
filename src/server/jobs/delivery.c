/* Checks and unpacks a delivery's frames, so that the keeper need not. */
#include "server/jobs/delivery.h"

#include "server/jobs/frames.h"

#include <stdlib.h>

enum {
    MOST_CONTENT = 128 << 20,
    SMALL_BYTES = 32 << 10, /* stored or unpacked */
};

static int take_frame(struct delivery *delivery, const struct frame *frame, const uint8_t *stored)
{
    struct error *err = &delivery->problem;
    if (frame->header.sequence >= UINT32_MAX)
        return error_set(err, "a frame's sequence number is too high");
    if (frame->header.time <= 0 || frame->header.time > LATEST_TIME)
        return error_set(err, "a frame's time is impossible");
    size_t from = delivery->tables.length, content = frame->header.content_bytes;
    buffer_reserve(&delivery->tables, content < SMALL_BYTES ? content : SMALL_BYTES);
    struct table table;
    int got;
    for (const uint8_t *at = frame->at, *start = at;
         (got = table_split(&at, frame->end, &table, err)) > 0; start = at)
        if (digest_reads(&table))
            buffer_append(&delivery->tables, start, (size_t)(at - start));
    VEC_PUSH(&delivery->frames,
             (struct delivered_frame){frame->header, stored, from, delivery->tables.length});
    return got;
}

static enum delivery_result unpack(struct delivery *delivery, struct frame_decoder *decoder)
{
    struct error *err = &delivery->problem;
    size_t content = 0;
    for (size_t at = 0; at < delivery->length;) {
        struct frame frame = {0};
        if (frames_unpack(decoder, delivery->bytes + at, delivery->length - at, &frame, err) != 0 ||
            take_frame(delivery, &frame, delivery->bytes + at) != 0) {
            error_prefix(err, "at byte %zu", at);
            return DELIVERY_MALFORMED;
        }
        if ((content += frame.header.content_bytes) > MOST_CONTENT) {
            error_set(err, "the frames hold over %d MiB", MOST_CONTENT >> 20);
            return DELIVERY_TOO_LARGE;
        }
        at += FRAME_HEADER_BYTES + frame.header.stored_bytes;
    }
    return DELIVERED;
}

bool delivery_is_small(const struct delivery *delivery)
{
    struct frame_header header;
    return delivery->length >= FRAME_HEADER_BYTES && delivery->length <= SMALL_BYTES &&
           frame_header_parse(delivery->bytes, &header, NULL) == 0 &&
           FRAME_HEADER_BYTES + header.stored_bytes == delivery->length &&
           header.content_bytes <= SMALL_BYTES;
}

int delivery_unpack(struct delivery *delivery, struct frame_decoder *decoder)
{
    delivery->result = unpack(delivery, decoder);
    return delivery->result == DELIVERED ? 0 : -1;
}

void delivery_clear(struct delivery *delivery)
{
    free(delivery->records.items);
    free(delivery->frames.items);
    free(delivery->tables.data);
}

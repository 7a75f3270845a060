/* Checking and unpacking frames. */
#include "record/frame.h"

#include "base/limits.h"
#include "base/memory.h"
#include "record/frame_layout.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

struct frame_decoder {
    ZSTD_DCtx *context;
    struct buffer content, *out;
};

int frame_header_parse(const uint8_t *bytes, struct frame_header *header, struct error *err)
{
    struct stored_header stored;
    memcpy(&stored, bytes, sizeof stored);
    if (memcmp(stored.magic, FRAME_MAGIC, sizeof stored.magic) != 0)
        return error_set(err, "not the start of a Sonde frame");
    if (le64toh(stored.checksum) != stored_header_checksum(&stored))
        return error_set(err, "a frame's header fails its checksum");

    unsigned version = le16toh(stored.version), flags = le16toh(stored.flags);
    if (version > FRAME_VERSION || flags)
        return error_set(err,
                         "written by a newer Sonde (format %u, flags %#x; this one reads format "
                         "%d): upgrade Sonde to read it",
                         version, flags, FRAME_VERSION);
    if (version == 0)
        return error_set(err, "a frame has no format version");

    *header = (struct frame_header){
        .stream = le64toh(stored.stream),
        .sequence = le64toh(stored.sequence),
        .time = (int64_t)le64toh(stored.time),
        .stored_bytes = le32toh(stored.stored_bytes),
        .content_bytes = le32toh(stored.content_bytes),
    };
    if (header->stored_bytes > LIMIT_FRAME_BYTES || header->content_bytes > LIMIT_FRAME_BYTES)
        return error_set(err, "a frame is larger than the limit of %d MiB",
                         LIMIT_FRAME_BYTES >> 20);
    return 0;
}

struct frame_decoder *frame_decoder_create(void)
{
    struct frame_decoder *decoder = xcalloc(1, sizeof *decoder);
    decoder->out = &decoder->content;
    return decoder;
}

void frame_decoder_aim(struct frame_decoder *decoder, struct buffer *out)
{
    decoder->out = out;
}

void frame_decoder_destroy(struct frame_decoder *decoder)
{
    if (!decoder)
        return;
    ZSTD_freeDCtx(decoder->context);
    free(decoder->content.data);
    free(decoder);
}

/* zstd verifies a checksum only where there is one, and offers no stable call that asks. */
static bool is_checksummed_zstd(const uint8_t *stored, size_t length)
{
    static const uint8_t magic[] = {0x28, 0xb5, 0x2f, 0xfd};
    const uint8_t checksum_flag = 0x04;
    return length > sizeof magic && memcmp(stored, magic, sizeof magic) == 0 &&
           (stored[sizeof magic] & checksum_flag);
}

int frame_decode(struct frame_decoder *decoder, const struct frame_header *header,
                 const uint8_t *stored, struct frame *frame, struct error *err)
{
    if (!is_checksummed_zstd(stored, header->stored_bytes) ||
        ZSTD_findFrameCompressedSize(stored, header->stored_bytes) != header->stored_bytes)
        return error_set(err, "a frame's contents are not one whole, checksummed zstd frame");
    if (!decoder->context)
        decoder->context = ZSTD_createDCtx();
    if (!decoder->context)
        return error_set(err, "out of memory for unpacking a frame");

    uint8_t *content = (uint8_t *)buffer_reserve(decoder->out, header->content_bytes);
    size_t length = ZSTD_decompressDCtx(decoder->context, content, header->content_bytes, stored,
                                        header->stored_bytes);
    if (ZSTD_isError(length))
        return error_set(err, "a frame's contents are corrupt (%s)", ZSTD_getErrorName(length));
    if (length != header->content_bytes)
        return error_set(err, "a frame's contents are shorter than its header says");
    *frame = (struct frame){*header, content, content + length};
    return 0;
}

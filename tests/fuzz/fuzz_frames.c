/* Any bytes as a node's file, and as the tables within a frame whose checksums are right. */
#include "harness.h"

#include "fabric/wire.h"
#include "profile/profile.h"
#include "record/frame_layout.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

static void wrap(const char *content, size_t length, struct buffer *out)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t room = ZSTD_compressBound(length);
    char *start = buffer_reserve(out, FRAME_HEADER_BYTES + room);
    size_t stored = ZSTD_compress2(context, start + FRAME_HEADER_BYTES, room, content, length);
    ZSTD_freeCCtx(context);
    struct stored_header header = {
        .magic = FRAME_MAGIC,
        .version = htole16(FRAME_VERSION),
        .time = htole64(UINT64_C(1800000000000000000)),
        .stored_bytes = htole32((uint32_t)stored),
        .content_bytes = htole32((uint32_t)length),
    };
    header.checksum = htole64(stored_header_checksum(&header));
    memcpy(start, &header, sizeof header);
    out->length += FRAME_HEADER_BYTES + stored;
}

static bool load(const char *bytes, size_t length)
{
    fuzz_write("run/node.sonde", bytes, length);
    struct profile *profile = profile_load_folder("run", NULL, NULL);
    struct fabric *fabric = fabric_decode(bytes, length, NULL);
    bool taken = fabric || (profile && profile->rank_count > 0);
    profile_destroy(profile);
    fabric_destroy(fabric);
    return taken;
}

static bool run(char *text, size_t length)
{
    struct buffer frame = {0};
    wrap(text, length, &frame);
    bool as_file = load(text, length), as_tables = load(frame.data, frame.length);
    free(frame.data);
    return as_file || as_tables;
}

const struct fuzz_target fuzz_frames = {"frames", run};

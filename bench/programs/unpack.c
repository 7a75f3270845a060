/* Reads and decompresses every frame of the given node files, once, on one thread, and does nothing
 * else: the least that reading a run can cost. Prints the bytes of content. */
#include "record/frame_layout.h"

#include "base/limits.h"

#include <stdio.h>
#include <zstd.h>

static char stored[LIMIT_FRAME_BYTES], content[LIMIT_FRAME_BYTES], ahead[1 << 16];

/* Returns the bytes of content, or -1. */
static long long unpack(ZSTD_DCtx *context, FILE *file)
{
    long long total = 0;
    setvbuf(file, ahead, _IOFBF, sizeof ahead);
    for (struct stored_header header; fread(&header, sizeof header, 1, file) == 1;) {
        size_t length = le32toh(header.stored_bytes);
        if (length > sizeof stored || fread(stored, 1, length, file) != length)
            return -1;
        length = ZSTD_decompressDCtx(context, content, sizeof content, stored, length);
        if (ZSTD_isError(length))
            return -1;
        total += (long long)length;
    }
    return total;
}

int main(int argc, char **argv)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    long long total = 0;
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        long long bytes = file && context ? unpack(context, file) : -1;
        if (bytes < 0) {
            fprintf(stderr, "cannot unpack %s\n", argv[i]);
            return 1;
        }
        total += bytes;
        fclose(file);
    }
    printf("%lld\n", total);
    return 0;
}

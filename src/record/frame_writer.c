/* Collecting rows and packing them into frames. */
#include "record/frame.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/vec.h"
#include "record/frame_layout.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    COMPRESSION_LEVEL = 1,
    BATCH_BYTES = 256 << 10,     /* rows are encoded while they are still in the cache */
    FRAME_TARGET_BYTES = 4 << 20 /* bounds a reader's memory, and what one bad byte costs */
};

/* The rows of one kind. */
struct shelf {
    const struct table_kind *kind;
    VEC(size_t) text_offsets; /* of the row's text fields */
    struct buffer rows;       /* not yet encoded; their text fields are stale */
    struct buffer texts;      /* those rows' texts, in order */
    struct buffer tables;     /* encoded */
};

struct frame_writer {
    uint64_t stream, sequence;
    VEC(struct shelf) shelves;
    struct shelf *recent;
    struct buffer content;
    ZSTD_CCtx *context;
};

struct frame_writer *frame_writer_create(uint64_t stream)
{
    struct frame_writer *writer = xcalloc(1, sizeof *writer);
    writer->stream = stream;
    return writer;
}

void frame_writer_destroy(struct frame_writer *writer)
{
    if (!writer)
        return;
    VEC_FOR (shelf, &writer->shelves) {
        free(shelf->text_offsets.items);
        free(shelf->rows.data);
        free(shelf->texts.data);
        free(shelf->tables.data);
    }
    free(writer->shelves.items);
    free(writer->content.data);
    ZSTD_freeCCtx(writer->context);
    free(writer);
}

static struct shelf *find_shelf(struct frame_writer *writer, const struct table_kind *kind)
{
    VEC_FOR (shelf, &writer->shelves)
        if (shelf->kind == kind)
            return shelf;
    struct shelf added = {.kind = kind};
    for (size_t i = 0; i < kind->column_count; i++)
        if (kind->columns[i].type == COLUMN_TEXT)
            VEC_PUSH(&added.text_offsets, kind->columns[i].offset);
    VEC_PUSH(&writer->shelves, added);
    return &writer->shelves.items[writer->shelves.count - 1];
}

void frame_writer_order(struct frame_writer *writer, const struct table_kind *kind)
{
    writer->recent = find_shelf(writer, kind);
}

static void encode_batch(struct shelf *shelf)
{
    size_t stride = shelf->kind->row_size, count = shelf->rows.length / stride;
    if (!count)
        return;
    const char *text = shelf->texts.data;
    for (size_t i = 0; i < count && text; i++) {
        VEC_FOR (offset, &shelf->text_offsets) {
            *(const char **)(shelf->rows.data + i * stride + *offset) = text;
            text += strlen(text) + 1;
        }
    }
    table_encode(&shelf->tables, shelf->kind, shelf->rows.data, count);
    shelf->rows.length = shelf->texts.length = 0;
}

void frame_writer_add(struct frame_writer *writer, const struct table_kind *kind, const void *row)
{
    if (!writer->recent || writer->recent->kind != kind)
        writer->recent = find_shelf(writer, kind);
    struct shelf *shelf = writer->recent;
    buffer_append(&shelf->rows, row, kind->row_size);
    VEC_FOR (offset, &shelf->text_offsets) {
        const char *text = *(const char *const *)((const char *)row + *offset);
        buffer_append(&shelf->texts, text ? text : "", text ? strlen(text) + 1 : 1);
    }
    if (shelf->rows.length + shelf->texts.length >= BATCH_BYTES)
        encode_batch(shelf);
}

size_t frame_writer_pending(const struct frame_writer *writer)
{
    size_t bytes = 0;
    VEC_FOR (shelf, &writer->shelves)
        bytes += shelf->rows.length + shelf->texts.length + shelf->tables.length;
    return bytes;
}

static ZSTD_CCtx *create_context(void)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (context) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    }
    return context;
}

/* Appends the gathered content to `out` as one frame, and empties it. */
static int emit_frame(struct frame_writer *writer, int64_t time, struct buffer *out,
                      struct error *err)
{
    size_t content_bytes = writer->content.length, room = ZSTD_compressBound(content_bytes);
    writer->content.length = 0;
    if (!writer->context)
        writer->context = create_context();
    if (!writer->context)
        return error_set(err, "out of memory for packing a frame");
    char *start = buffer_reserve(out, FRAME_HEADER_BYTES + room);
    size_t stored_bytes = ZSTD_compress2(writer->context, start + FRAME_HEADER_BYTES, room,
                                         writer->content.data, content_bytes);
    if (ZSTD_isError(stored_bytes))
        return error_set(err, "cannot pack a frame: %s", ZSTD_getErrorName(stored_bytes));

    struct stored_header header = {
        .magic = FRAME_MAGIC,
        .version = htole16(FRAME_VERSION),
        .stream = htole64(writer->stream),
        .sequence = htole64(writer->sequence++),
        .time = htole64((uint64_t)time),
        .stored_bytes = htole32((uint32_t)stored_bytes),
        .content_bytes = htole32((uint32_t)content_bytes),
    };
    header.checksum = htole64(stored_header_checksum(&header));
    memcpy(start, &header, sizeof header);
    out->length += FRAME_HEADER_BYTES + stored_bytes;
    return 0;
}

/* Moves a shelf's tables to the content, emitting each frame that fills. A table that no frame can
 * hold is a failure, but costs no other table. */
static int gather_tables(struct frame_writer *writer, struct shelf *shelf, int64_t time,
                         struct buffer *out, struct error *err)
{
    int status = 0;
    const uint8_t *at = (const uint8_t *)buffer_text(&shelf->tables);
    const uint8_t *end = at + shelf->tables.length;
    struct table table;
    for (const uint8_t *start = at; table_split(&at, end, &table, NULL) > 0; start = at) {
        size_t length = (size_t)(at - start);
        if (ZSTD_compressBound(length) > LIMIT_FRAME_BYTES) {
            status = error_set(err, "a row of the table \"%s\" exceeds a frame's %d MiB",
                               table.name, LIMIT_FRAME_BYTES >> 20);
            continue;
        }
        if (writer->content.length && writer->content.length + length > FRAME_TARGET_BYTES)
            status |= emit_frame(writer, time, out, err);
        buffer_append(&writer->content, start, length);
    }
    shelf->tables.length = 0;
    return status;
}

int frame_writer_finish(struct frame_writer *writer, int64_t time, struct buffer *out,
                        struct error *err)
{
    int status = 0;
    VEC_FOR (shelf, &writer->shelves) {
        encode_batch(shelf);
        status |= gather_tables(writer, shelf, time, out, err);
    }
    return status | emit_frame(writer, time, out, err);
}

/* Turning rows into stored tables. */
#include "record/table_layout.h"

#include <endian.h>
#include <string.h>

enum {
    VARINT_MAX_BYTES = 10
};

static uint64_t zigzag(uint64_t value)
{
    return value << 1 ^ (0 - (value >> 63));
}

static char *put_varint(char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    return at;
}

/* A block is a 32-bit length and that many bytes. */
static size_t block_begin(struct buffer *out)
{
    buffer_append(out, "\0\0\0", 4);
    return out->length;
}

static void block_end(struct buffer *out, size_t start)
{
    uint32_t length = htole32((uint32_t)(out->length - start));
    memcpy(out->data + start - 4, &length, 4);
}

static uint64_t load_number(const char *field, enum column_type type)
{
    if (type == COLUMN_U32)
        return *(const uint32_t *)field;
    if (type == COLUMN_I32)
        return (uint64_t)(int64_t) * (const int32_t *)field;
    uint64_t value;
    memcpy(&value, field, sizeof value);
    return value;
}

static void encode_numbers(struct buffer *out, const struct column *column, const char *field,
                           size_t stride, size_t count)
{
    enum encoding encoding = encoding_of(column);
    char *at = buffer_reserve(out, count * VARINT_MAX_BYTES);
    uint64_t previous = 0;
    for (size_t i = 0; i < count; i++, field += stride) {
        uint64_t value = load_number(field, column->type);
        if (encoding == ENCODING_DOUBLE) {
            value = htole64(value);
            at = mempcpy(at, &value, sizeof value);
        } else {
            at = put_varint(at, encoding == ENCODING_UNSIGNED ? value : zigzag(value - previous));
            previous = encoding == ENCODING_STEPS ? value : 0;
        }
    }
    out->length = (size_t)(at - out->data);
}

static void encode_texts(struct buffer *out, const char *field, size_t stride, size_t count)
{
    for (size_t i = 0; i < count; i++, field += stride) {
        const char *text = *(const char *const *)field;
        buffer_append(out, text ? text : "", text ? strlen(text) + 1 : 1);
    }
}

void table_encode(struct buffer *out, const struct table_kind *kind, const void *rows, size_t count)
{
    char number[VARINT_MAX_BYTES];
    buffer_append(out, kind->name, strlen(kind->name) + 1);
    buffer_append(out, number, (size_t)(put_varint(number, count) - number));
    size_t table_start = block_begin(out);
    for (size_t i = 0; i < kind->column_count; i++) {
        const struct column *column = &kind->columns[i];
        const char *first = (const char *)rows + column->offset;
        uint8_t encoding = (uint8_t)encoding_of(column);
        buffer_append(out, column->name, strlen(column->name) + 1);
        buffer_append(out, &encoding, 1);
        size_t column_start = block_begin(out);
        if (encoding == ENCODING_TEXT)
            encode_texts(out, first, kind->row_size, count);
        else
            encode_numbers(out, column, first, kind->row_size, count);
        block_end(out, column_start);
    }
    block_end(out, table_start);
}

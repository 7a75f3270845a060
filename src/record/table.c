/* Turning rows into stored tables, and back. */
#include "record/table.h"

#include <endian.h>
#include <math.h>
#include <string.h>

enum encoding {
    ENCODING_UNSIGNED = 1,
    ENCODING_SIGNED = 2,
    ENCODING_STEPS = 3,
    ENCODING_DOUBLE = 4,
    ENCODING_TEXT = 5,
};

enum {
    VARINT_MAX_BYTES = 10,
    WINDOW_BYTES = 64,
};

static uint64_t zigzag(uint64_t value)
{
    return value << 1 ^ (0 - (value >> 63));
}

static uint64_t unzigzag(uint64_t value)
{
    return value >> 1 ^ (0 - (value & 1));
}

static char *put_varint(char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    return at;
}

static inline bool get_varint(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    uint64_t result = 0;
    for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
        uint8_t byte = *(*at)++;
        result |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = result;
            return true;
        }
    }
    return false;
}

static bool get_text(const uint8_t **at, const uint8_t *end, const char **text)
{
    const uint8_t *stop = memchr(*at, 0, (size_t)(end - *at));
    if (!stop)
        return false;
    *text = (const char *)*at;
    *at = stop + 1;
    return true;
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

static bool get_block(const uint8_t **at, const uint8_t *end, const uint8_t **block)
{
    uint32_t length;
    if (end - *at < 4)
        return false;
    memcpy(&length, *at, 4);
    length = le32toh(length);
    if (length > (size_t)(end - *at) - 4)
        return false;
    *block = *at + 4;
    *at = *block + length;
    return true;
}

static enum encoding encoding_of(const struct column *column)
{
    if (column->type == COLUMN_TEXT)
        return ENCODING_TEXT;
    if (column->type == COLUMN_DOUBLE)
        return ENCODING_DOUBLE;
    if (column->steps)
        return ENCODING_STEPS;
    bool is_signed = column->type == COLUMN_I32 || column->type == COLUMN_I64;
    return is_signed ? ENCODING_SIGNED : ENCODING_UNSIGNED;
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

static inline void store_number(char *field, enum column_type type, uint64_t value)
{
    if (type == COLUMN_U32 || type == COLUMN_I32)
        *(uint32_t *)field = (uint32_t)value;
    else
        memcpy(field, &value, sizeof value);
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

int table_split(const uint8_t **at, const uint8_t *end, struct table *table, struct error *err)
{
    uint64_t rows;
    if (*at == end)
        return 0;
    if (!get_text(at, end, &table->name) || !get_varint(at, end, &rows) ||
        !get_block(at, end, &table->columns))
        return error_set(err, "a table runs past the end of its frame");
    table->length = (size_t)(*at - table->columns);
    if (rows > table->length)
        return error_set(err, "a table claims more rows than it has bytes");
    table->rows = rows;
    return 1;
}

static bool can_read(const struct column *column, unsigned encoding)
{
    enum encoding own = encoding_of(column);
    return own <= ENCODING_STEPS ? encoding >= ENCODING_UNSIGNED && encoding <= ENCODING_STEPS
                                 : encoding == own;
}

void table_open(struct table_cursor *cursor, const struct table *table,
                const struct table_kind *kind)
{
    cursor->kind = kind;
    cursor->rows_left = table->rows;
    cursor->next = cursor->batch_end = cursor->batch;
    cursor->damaged = false;
    memset(cursor->readers, 0, kind->column_count * sizeof cursor->readers[0]);

    const uint8_t *at = table->columns, *end = at + table->length;
    for (size_t position = 0; at < end; position++) {
        const char *name;
        const uint8_t *values;
        uint8_t encoding = get_text(&at, end, &name) && at < end ? *at++ : 0;
        if (!encoding || !get_block(&at, end, &values)) {
            cursor->damaged = true;
            return;
        }
        /* Starting at the stored position finds a column of the same version at once. */
        for (size_t tried = 0; tried < kind->column_count; tried++) {
            size_t i = position + tried;
            i = i < kind->column_count ? i : i % kind->column_count;
            if (strcmp(kind->columns[i].name, name) == 0) {
                if (can_read(&kind->columns[i], encoding))
                    cursor->readers[i] = (struct column_reader){values, at, 0, encoding};
                break;
            }
        }
    }
}

static void fill_absent(enum column_type type, char *field, size_t stride, size_t count)
{
    for (size_t i = 0; i < count; i++, field += stride) {
        if (type == COLUMN_TEXT)
            *(const char **)field = "";
        else if (type == COLUMN_DOUBLE)
            *(double *)field = NAN;
        else
            store_number(field, type, type == COLUMN_I32 || type == COLUMN_I64 ? UINT64_MAX : 0);
    }
}

#define TOP_BITS 0x8080808080808080

static inline uint64_t load_word(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

/* A bit for each byte that is the last of a number. `length` is whole words, 8 at most. */
static inline uint64_t find_stops(const uint8_t *at, size_t length)
{
    uint64_t stops = 0;
    for (size_t i = 0; i < length; i += 8)
        stops |= ((~load_word(at + i) & TOP_BITS) * 0x0002040810204081 >> 56) << i;
    return stops;
}

/* The number in the lowest `bytes` bytes, eight at most. */
static inline uint64_t join_bits(uint64_t word, size_t bytes)
{
    static const uint64_t masks[] = {0,
                                     0x7f,
                                     0x7f7f,
                                     0x7f7f7f,
                                     0x7f7f7f7f,
                                     0x7f7f7f7f7f,
                                     0x7f7f7f7f7f7f,
                                     0x7f7f7f7f7f7f7f,
                                     0x7f7f7f7f7f7f7f7f};
    word &= masks[bytes];
    word -= (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return (uint32_t)word | (word >> 32) << 28;
}

static inline __attribute__((always_inline)) uint64_t
undo_encoding(enum encoding encoding, uint64_t value, uint64_t *previous)
{
    if (encoding == ENCODING_STEPS)
        return *previous += unzigzag(value);
    return encoding == ENCODING_SIGNED ? unzigzag(value) : value;
}

/* Inlined for each encoding and width, so that the loops test neither. Most columns are of one-byte
 * numbers, which go eight at a time. The others' lengths are found for a window at once, since they
 * are hard to predict, and each would otherwise wait for the one before. */
static inline __attribute__((always_inline)) bool decode_run(struct column_reader *reader,
                                                             enum encoding encoding,
                                                             enum column_type type, char *field,
                                                             size_t stride, size_t count)
{
    const uint8_t *at = reader->at, *end = reader->end;
    uint64_t previous = reader->previous, value;
    while (count) {
        for (; count >= 8 && end - at >= 8 && !(load_word(at) & TOP_BITS); at += 8, count -= 8) {
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++, field += stride)
                store_number(field, type, undo_encoding(encoding, at[i], &previous));
        }
        size_t window =
            (size_t)(end - at) < WINDOW_BYTES + 8 ? ((size_t)(end - at) & ~7UL) : WINDOW_BYTES + 8;
        uint64_t stops = count >= 4 && window > 8 ? find_stops(at, window - 8) : 0;
        size_t from = 0;
        for (; stops && count; stops &= stops - 1, count--, field += stride) {
            size_t to = (size_t)__builtin_ctzll(stops) + 1;
            if (to - from > 8)
                break;
            value = join_bits(load_word(at + from), to - from);
            store_number(field, type, undo_encoding(encoding, value, &previous));
            from = to;
        }
        at += from;
        if (from || !count)
            continue;
        if (!get_varint(&at, end, &value))
            return false;
        store_number(field, type, undo_encoding(encoding, value, &previous));
        field += stride;
        count--;
    }
    reader->at = at;
    reader->previous = previous;
    return true;
}

static inline __attribute__((always_inline)) bool decode_width(struct column_reader *reader,
                                                               enum column_type type, char *field,
                                                               size_t stride, size_t count)
{
    if (reader->encoding == ENCODING_STEPS)
        return decode_run(reader, ENCODING_STEPS, type, field, stride, count);
    if (reader->encoding == ENCODING_SIGNED)
        return decode_run(reader, ENCODING_SIGNED, type, field, stride, count);
    return decode_run(reader, ENCODING_UNSIGNED, type, field, stride, count);
}

static bool decode_integers(struct column_reader *reader, enum column_type type, char *field,
                            size_t stride, size_t count)
{
    if (type == COLUMN_U32 || type == COLUMN_I32)
        return decode_width(reader, COLUMN_U32, field, stride, count);
    return decode_width(reader, COLUMN_U64, field, stride, count);
}

static bool decode_doubles(struct column_reader *reader, char *field, size_t stride, size_t count)
{
    uint64_t bits;
    if ((size_t)(reader->end - reader->at) < count * sizeof bits)
        return false;
    for (size_t i = 0; i < count; i++, field += stride, reader->at += sizeof bits) {
        memcpy(&bits, reader->at, sizeof bits);
        store_number(field, COLUMN_DOUBLE, le64toh(bits));
    }
    return true;
}

static bool decode_texts(struct column_reader *reader, char *field, size_t stride, size_t count)
{
    for (size_t i = 0; i < count; i++, field += stride)
        if (!get_text(&reader->at, reader->end, (const char **)field))
            return false;
    return true;
}

bool table_refill(struct table_cursor *cursor)
{
    const struct table_kind *kind = cursor->kind;
    size_t stride = kind->row_size, count = TABLE_BATCH_BYTES / stride;
    if (count > cursor->rows_left)
        count = cursor->rows_left;
    for (size_t i = 0; i < kind->column_count && count && !cursor->damaged; i++) {
        struct column_reader *reader = &cursor->readers[i];
        enum column_type type = kind->columns[i].type;
        char *field = cursor->batch + kind->columns[i].offset;
        if (!reader->at)
            fill_absent(type, field, stride, count);
        else if (type == COLUMN_TEXT)
            cursor->damaged = !decode_texts(reader, field, stride, count);
        else if (type == COLUMN_DOUBLE)
            cursor->damaged = !decode_doubles(reader, field, stride, count);
        else
            cursor->damaged = !decode_integers(reader, type, field, stride, count);
    }
    if (!count || cursor->damaged)
        return false;
    cursor->rows_left -= count;
    cursor->next = cursor->batch;
    cursor->batch_end = cursor->batch + count * stride;
    return true;
}

/* Turning stored tables back into rows. */
#include "record/table_layout.h"

#include "base/inline.h"

#include <endian.h>
#include <math.h>
#include <string.h>

enum {
    WINDOW_BYTES = 64
};

static uint64_t unzigzag(uint64_t value)
{
    return value >> 1 ^ (0 - (value & 1));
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

static inline void store_number(char *field, enum column_type type, uint64_t value)
{
    if (type == COLUMN_U32 || type == COLUMN_I32)
        *(uint32_t *)field = (uint32_t)value;
    else
        memcpy(field, &value, sizeof value);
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

/* The stops that come before any number of more than `bytes` bytes, which is 4 or 8. */
static inline uint64_t stops_within(uint64_t stops, int bytes)
{
    uint64_t runs = ~stops;
    for (int length = 1; length < bytes; length *= 2)
        runs &= runs >> length;
    return stops & ((runs & (0 - runs)) - 1);
}

/* The number in the lowest `bytes` bytes, of which there are `most` at most. */
static inline uint64_t join_bits(uint64_t word, size_t bytes, int most)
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
    if (most == 4) {
        uint32_t half = (uint32_t)word - (((uint32_t)word & 0x7f007f00) >> 1);
        return (uint16_t)half | (half >> 16) << 14;
    }
    word -= (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return (uint32_t)word | (word >> 32) << 28;
}

/* Where a column's numbers go. Its users are inlined for each encoding and width, so that their
 * loops test neither. */
struct sink {
    enum encoding encoding;
    enum column_type type;
    char *field; /* the next, of which there are `left` */
    size_t stride, left;
    uint64_t previous;
};

ALWAYS_INLINE void sink_put(struct sink *sink, uint64_t value)
{
    if (sink->encoding == ENCODING_STEPS)
        value = sink->previous += unzigzag(value);
    else if (sink->encoding == ENCODING_SIGNED)
        value = unzigzag(value);
    store_number(sink->field, sink->type, value);
    sink->field += sink->stride;
    sink->left--;
}

/* Most numbers are of one byte, and most of those are 0. Takes eight at a time while that holds. */
ALWAYS_INLINE const uint8_t *decode_bytes(struct sink *sink, const uint8_t *at, const uint8_t *end)
{
    for (; end - at >= 8 && sink->left >= 8; at += 8) {
        uint64_t word = load_word(at);
        if (word & TOP_BITS)
            break;
        if (word) {
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++)
                sink_put(sink, at[i]);
        } else {
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++)
                sink_put(sink, 0);
        }
    }
    return at;
}

ALWAYS_INLINE const uint8_t *decode_stops(struct sink *sink, const uint8_t *at, uint64_t stops,
                                          int most)
{
    size_t from = 0;
    for (; stops && sink->left; stops &= stops - 1) {
        size_t to = (unsigned)__builtin_ctzll(stops) + 1UL;
        sink_put(sink, join_bits(load_word(at + from), to - from, most));
        from = to;
    }
    return at + from;
}

/* The lengths of longer numbers are found for a window at once, since they are hard to predict, and
 * each would otherwise wait for the one before. May take none. */
ALWAYS_INLINE const uint8_t *decode_window(struct sink *sink, const uint8_t *at, const uint8_t *end)
{
    size_t left = (size_t)(end - at);
    if (left < 16 || !(load_word(at + 8) & TOP_BITS))
        return at;
    uint64_t stops =
        left >= WINDOW_BYTES + 8 ? find_stops(at, WINDOW_BYTES) : find_stops(at, (left & ~7UL) - 8);
    return stops_within(stops, 4) == stops ? decode_stops(sink, at, stops, 4)
                                           : decode_stops(sink, at, stops_within(stops, 8), 8);
}

ALWAYS_INLINE bool decode_run(struct column_reader *reader, enum encoding encoding,
                              enum column_type type, char *field, size_t stride, size_t count)
{
    const uint8_t *at = reader->at, *end = reader->end;
    struct sink sink = {encoding, type, field, stride, count, reader->previous};
    while (sink.left) {
        const uint8_t *start = decode_bytes(&sink, at, end);
        if ((at = decode_window(&sink, start, end)) != start)
            continue;
        for (uint64_t value; at - start < 8 && sink.left; sink_put(&sink, value)) {
            if (at < end && *at < 0x80)
                value = *at++;
            else if (!get_varint(&at, end, &value))
                return false;
        }
    }
    reader->at = at;
    reader->previous = sink.previous;
    return true;
}

ALWAYS_INLINE bool decode_width(struct column_reader *reader, enum column_type type, char *field,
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

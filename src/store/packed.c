/* Records as bytes. */
#include "store/engine.h"

#include <endian.h>
#include <string.h>

static void append_string(struct buffer *rows, const void *bytes, size_t length)
{
    size_t rest = length;
    do {
        uint8_t byte = (uint8_t)((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0));
        buffer_append(rows, &byte, 1);
    } while (rest >>= 7);
    if (length)
        buffer_append(rows, bytes, length);
}

void packed_append(struct buffer *rows, const struct store_record *record, int64_t written)
{
    uint64_t numbers[] = {htole64(record->at), htole64(record->id), htole64(record->version),
                          htole64(written)};
    append_string(rows, record->name, strlen(record->name));
    buffer_append(rows, numbers, sizeof numbers);
    append_string(rows, record->value, record->length);
}

static const char *take_string(const char **at, const char *end, size_t *length)
{
    *length = 0;
    for (unsigned shift = 0; *at < end && shift < 35; shift += 7) {
        uint8_t byte = (uint8_t) * (*at)++;
        *length |= (size_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (*length > (size_t)(end - *at))
            return NULL;
        *at += *length;
        return *at - *length;
    }
    return NULL;
}

bool packed_next(struct packed_reader *reader)
{
    const char *at = reader->at;
    size_t name_length, length;
    uint64_t numbers[4];
    const char *name = take_string(&at, reader->end, &name_length);
    if (!name || (size_t)(reader->end - at) < sizeof numbers)
        return false;
    memcpy(numbers, at, sizeof numbers);
    at += sizeof numbers;
    const char *value = take_string(&at, reader->end, &length);
    if (!value)
        return false;

    reader->name.length = 0;
    buffer_append(&reader->name, name, name_length);
    reader->record = (struct store_record){.name = buffer_text(&reader->name),
                                           .at = (int64_t)le64toh(numbers[0]),
                                           .id = (int64_t)le64toh(numbers[1]),
                                           .version = (int64_t)le64toh(numbers[2]),
                                           .value = value,
                                           .length = length};
    reader->written = (int64_t)le64toh(numbers[3]);
    reader->at = at;
    return true;
}

/* Decoding text files. Written out, since compute nodes often lack iconv's modules. */
#include "base/encoding.h"

#include "base/memory.h"

#include <stdint.h>
#include <string.h>

enum {
    BYTE_ORDER_MARK = 0xfeff,
    DOS_END_OF_FILE = 0x1a,
    REPLACEMENT = 0xfffd,
    LONGEST_CHARACTER = 4,
    MOST_GROWTH = 3, /* bytes of UTF-8 for one byte read */
};

static const struct {
    const char *magic;
    size_t length;
    const char *advice;
} unreadable[] = {
    {"\x1f\x8b", 2, "is compressed with gzip: unpack it, or pipe it through zcat"},
    {"\x28\xb5\x2f\xfd", 4, "is compressed with zstd: unpack it, or pipe it through zstdcat"},
    {"\xfd\x37zXZ", 5, "is compressed with xz: unpack it, or pipe it through xzcat"},
    {"PK\3\4", 4, "is a zip archive or a workbook: unpack it, or save the sheet as CSV"},
    {"\xd0\xcf\x11\xe0", 4, "is an Excel workbook: save the sheet as CSV"},
    {"\xff\xfe\0\0", 4, "is in UTF-32: save it as UTF-8"},
    {"\0\0\xfe\xff", 4, "is in UTF-32: save it as UTF-8"},
};

/* Where Windows-1252 differs from Latin-1: 0x80 to 0x9f. */
static const uint16_t windows_1252[] = {
    0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
    0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
    0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178,
};

static bool starts_with(const char *bytes, size_t length, const char *magic, size_t magic_length)
{
    return length >= magic_length && memcmp(bytes, magic, magic_length) == 0;
}

int text_decoder_start(struct text_decoder *decoder, const char *bytes, size_t length,
                       struct error *err)
{
    *decoder = (struct text_decoder){TEXT_BYTES};
    for (size_t i = 0; i < COUNT_OF(unreadable); i++)
        if (starts_with(bytes, length, unreadable[i].magic, unreadable[i].length))
            return error_set(err, "the file %s", unreadable[i].advice);
    bool little = length >= 4 && bytes[0] && !bytes[1] && bytes[2] && !bytes[3];
    bool big = length >= 4 && !bytes[0] && bytes[1] && !bytes[2] && bytes[3];
    if (little || starts_with(bytes, length, "\xff\xfe", 2))
        decoder->form = TEXT_UTF16_LITTLE;
    else if (big || starts_with(bytes, length, "\xfe\xff", 2))
        decoder->form = TEXT_UTF16_BIG;
    return 0;
}

/* Each reader returns the length of the character at `at`. */
static size_t read_utf8(const uint8_t *at, size_t length, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = at[0] >= 0x80 && at[0] < 0xa0 ? windows_1252[at[0] - 0x80] : at[0];
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return 1;
    size_t size = 2U + (at[0] >= 0xe0) + (at[0] >= 0xf0);
    uint32_t value = at[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if (i == length || (at[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | (at[i] & 0x3fU);
    }
    if (value < smallest[size] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 1;
    *code = value;
    return size;
}

static size_t read_utf16(const uint8_t *at, size_t length, bool big, uint32_t *code)
{
    *code = REPLACEMENT;
    if (length < 2)
        return length;
    uint32_t first = (uint32_t)at[!big] << 8 | at[big];
    uint32_t second = length < 4 ? 0 : (uint32_t)at[2 + !big] << 8 | at[2 + big];
    if ((first & 0xfc00) == 0xd800 && (second & 0xfc00) == 0xdc00) {
        *code = 0x10000 + ((first & 0x3ff) << 10 | (second & 0x3ff));
        return 4;
    }
    if ((first & 0xf800) != 0xd800)
        *code = first;
    return 2;
}

static char *write_character(struct text_decoder *decoder, uint32_t code, char *out)
{
    bool ends_same_line = decoder->after_return && code == '\n';
    decoder->after_return = code == '\r';
    decoder->saw_nul |= code == 0;
    if (ends_same_line || code == BYTE_ORDER_MARK || code == DOS_END_OF_FILE)
        return out;
    if (code < 0x80) {
        *out = (char)(code == '\r' ? '\n' : code);
        return out + 1;
    }
    unsigned following = 1U + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(0xff80U >> following | code >> 6 * following);
    while (following--)
        *out++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return out;
}

/* How many of the first bytes need no change, in whole words. */
static size_t plain_prefix(const uint8_t *at, size_t length)
{
    const uint64_t ones = 0x0101010101010101ULL;
    size_t plain = 0;
    for (uint64_t word; plain + sizeof word <= length; plain += sizeof word) {
        memcpy(&word, at + plain, sizeof word);
        /* Subtracting 1 sets the top bit of a zero byte. */
        uint64_t odd = word | (word - ones) | ((word ^ '\r' * ones) - ones) |
                       ((word ^ DOS_END_OF_FILE * ones) - ones);
        if (odd & 0x80 * ones)
            break;
    }
    return plain;
}

size_t text_decoder_convert(struct text_decoder *decoder, const char *bytes, size_t length,
                            bool last, struct buffer *out)
{
    const uint8_t *at = (const uint8_t *)bytes, *end = at + length;
    char *to = buffer_reserve(out, length * MOST_GROWTH);
    while (at < end) {
        size_t left = (size_t)(end - at);
        bool narrow = decoder->form == TEXT_BYTES;
        size_t plain = narrow && !decoder->after_return ? plain_prefix(at, left) : 0;
        if (plain) {
            to = mempcpy(to, at, plain);
            at += plain;
            continue;
        }
        if (!last && left < LONGEST_CHARACTER && !(narrow && *at < 0x80))
            break;
        uint32_t code;
        at += narrow ? read_utf8(at, left, &code)
                     : read_utf16(at, left, decoder->form == TEXT_UTF16_BIG, &code);
        to = write_character(decoder, code, to);
    }
    out->length = (size_t)(to - out->data);
    return length - (size_t)(end - at);
}

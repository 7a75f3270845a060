/* Numbers as people and spreadsheets write them. */
#include "base/number.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define UNICODE_MINUS "\xe2\x88\x92"

enum {
    LONGEST_NUMBER = 400
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool number_take_digits(const char **at, uint64_t most, uint64_t *value)
{
    const char *next = *at;
    uint64_t sum = 0;
    for (; is_digit(*next); next++)
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *next - '0', &sum))
            return false;
    if (next == *at || sum > most)
        return false;
    *at = next;
    *value = sum;
    return true;
}

/* The length of the mark at `at` if it may stand between groups of digits, or 0. */
static size_t group_mark(const char *at, char decimal)
{
    /* The last four: no-break, narrow no-break and thin spaces, and a curly apostrophe. */
    static const char *const marks[] = {
        ",", ".", " ", "'", "_", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99",
    };
    for (size_t i = 0; i < COUNT_OF(marks) && *at && *at != decimal; i++)
        if (strncmp(at, marks[i], strlen(marks[i])) == 0)
            return strlen(marks[i]);
    return 0;
}

/* Copies the digits before the decimal mark. Groups have three digits, or in the Indian way two
 * before the last. Returns what follows, or NULL. */
static const char *copy_whole_part(const char *at, char decimal, char **out)
{
    size_t digits = strspn(at, DIGITS);
    const char *first_mark = at + digits;
    size_t mark_length = group_mark(first_mark, decimal);
    *out = mempcpy(*out, at, digits);
    if (!mark_length)
        return first_mark;
    if (digits < 1 || digits > 3 || *at == '0')
        return NULL;
    for (at = first_mark; strncmp(at, first_mark, mark_length) == 0; at += digits) {
        at += mark_length;
        digits = strspn(at, DIGITS);
        if (digits < 2 || digits > 3)
            return NULL;
        *out = mempcpy(*out, at, digits);
    }
    return digits == 3 ? at : NULL;
}

/* Reads an unsigned number whose decimal mark is known. */
static bool read_with(const char *text, char decimal, struct number *number)
{
    char plain[LONGEST_NUMBER + 1], *out = plain, *end;
    const char *rest = copy_whole_part(text, decimal, &out);
    if (!rest)
        return false;
    if (*rest == decimal) {
        *out++ = '.';
        rest++;
    }
    if (rest[strspn(rest, DIGITS "eE+-")] || (out == plain))
        return false;
    memcpy(out, rest, strlen(rest) + 1);
    number->value = strtod(plain, &end);
    if (*end || !isfinite(number->value))
        return false;

    const char *at = plain;
    number->whole =
        number_take_digits(&at, UINT64_MAX, &number->magnitude) && !at[strspn(at, ".0")];
    if (!number->whole && number->value < 0x1p64 && number->value == floor(number->value)) {
        number->whole = true;
        number->magnitude = (uint64_t)number->value;
    }
    return true;
}

enum number_result number_parse(const char *text, enum decimal_mark mark, struct number *number)
{
    bool unicode_minus = strncmp(text, UNICODE_MINUS, strlen(UNICODE_MINUS)) == 0;
    bool negative = unicode_minus || *text == '-';
    text += unicode_minus ? strlen(UNICODE_MINUS) : (size_t)(*text == '-' || *text == '+');
    if (strlen(text) > LONGEST_NUMBER)
        return NUMBER_INVALID;

    struct number point = {0}, comma = {0};
    bool marked = strpbrk(text, ".,") != NULL;
    bool as_point = read_with(text, '.', &point), as_comma = marked && read_with(text, ',', &comma);
    if (!as_point && !as_comma)
        return NUMBER_INVALID;
    if (as_point && as_comma) {
        if (mark != DECIMAL_POINT && mark != DECIMAL_COMMA)
            return NUMBER_AMBIGUOUS;
        *number = mark == DECIMAL_POINT ? point : comma;
    } else {
        *number = as_point ? point : comma;
        if (marked)
            number->shows = as_point ? DECIMAL_POINT : DECIMAL_COMMA;
    }
    number->negative = negative && number->value != 0;
    if (number->negative)
        number->value = -number->value;
    return NUMBER_VALID;
}

/* JSON as the content of a page's script element. Jansson's own writer calls printf for every
 * number and container, which takes longer than working out all that a large page shows. */
#include "report/page/script_data.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    DIGITS = 15,
    MOST_DECIMALS = DIGITS + 3, /* below 0.0001, a number takes an exponent */
};

static void put_text(const char *text, FILE *out)
{
    putc_unlocked('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at == '<') {
            fprintf(out, "\\u%04x", *at);
            continue;
        }
        if (*at == '"' || *at == '\\')
            putc_unlocked('\\', out);
        putc_unlocked(*at, out);
    }
    putc_unlocked('"', out);
}

/* `digits` over ten to the power of `decimals`. */
static void put_decimal(bool negative, uint64_t digits, int decimals, FILE *out)
{
    char text[MOST_DECIMALS + sizeof "-18446744073709551615."], *end = text + sizeof text,
                                                                *at = end;
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    for (int place = 0; digits || place <= decimals; place++, digits /= 10) {
        if (place && place == decimals)
            *--at = '.';
        *--at = (char)('0' + digits % 10);
    }
    if (negative)
        *--at = '-';
    while (at < end)
        putc_unlocked(*at++, out);
}

static void put_real(double number, FILE *out)
{
    double size = fabs(number);
    if (size == 0) {
        putc_unlocked('0', out);
    } else if (size < 1e-4 || size >= 1e15) {
        fprintf(out, "%.*g", DIGITS, number);
    } else {
        int decimals = 0;
        double scale = 1; /* exact, up to 1e22 */
        for (; size * scale < 1e14 && decimals < MOST_DECIMALS; decimals++)
            scale *= 10;
        put_decimal(number < 0, (uint64_t)((long double)size * scale + 0.5L), decimals, out);
    }
}

static void put_integer(json_int_t integer, FILE *out)
{
    put_decimal(integer < 0, integer < 0 ? -(uint64_t)integer : (uint64_t)integer, 0, out);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the report's own keys */
static void put_value(json_t *value, FILE *out)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        putc_unlocked('{', out);
        for (void *item = json_object_iter(value); item;) {
            put_text(json_object_iter_key(item), out);
            putc_unlocked(':', out);
            put_value(json_object_iter_value(item), out);
            item = json_object_iter_next(value, item);
            if (item)
                putc_unlocked(',', out);
        }
        putc_unlocked('}', out);
        break;
    case JSON_ARRAY:
        putc_unlocked('[', out);
        for (size_t i = 0, count = json_array_size(value); i < count; i++) {
            if (i)
                putc_unlocked(',', out);
            put_value(json_array_get(value, i), out);
        }
        putc_unlocked(']', out);
        break;
    case JSON_STRING:
        put_text(json_string_value(value), out);
        break;
    case JSON_INTEGER:
        put_integer(json_integer_value(value), out);
        break;
    case JSON_REAL:
        put_real(json_real_value(value), out);
        break;
    default:
        fputs(json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false", out);
    }
}

void script_data_write(const json_t *value, FILE *out)
{
    flockfile(out);
    put_value((json_t *)value, out); /* Jansson's iterators take no const object */
    funlockfile(out);
}

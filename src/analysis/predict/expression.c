/* Evaluates a formula by recursive descent. */
#include "analysis/predict/expression.h"

#include "base/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DEPTH = 64
};

/* After a fault, `at` stays where it was and nothing more is taken. */
struct parser {
    const char *at, *expected;
    struct job_size size;
    int depth;
};

static const struct function {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
} functions[] = {
    {"log2", log2}, {"sqrt", sqrt}, {"ceil", ceil}, {"min", NULL, fmin}, {"max", NULL, fmax},
};

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static bool take(struct parser *parser, const char *token)
{
    size_t length = strlen(token);
    if (parser->expected)
        return false;
    parser->at += strspn(parser->at, " \t");
    if (strncmp(parser->at, token, length) != 0 ||
        (is_word_character(token[length - 1]) && is_word_character(parser->at[length])))
        return false;
    parser->at += length;
    return true;
}

static double fail(struct parser *parser, const char *expected)
{
    parser->expected = parser->expected ? parser->expected : expected;
    return NAN;
}

static double read_number(struct parser *parser)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"\u00b5s", 1e-6}, {"ns", 1e-9}};
    char *end;
    double value = strtod(parser->at, &end);
    if (parser->expected || end == parser->at || isalpha((unsigned char)*parser->at))
        return fail(parser, "a number, ranks, nodes, per_node, log2, sqrt, ceil, min or max");
    parser->at = end;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (take(parser, units[i].name))
            return value * units[i].seconds;
    return value;
}

/* NOLINTBEGIN(misc-no-recursion): MOST_DEPTH bounds it */
static double read_sum(struct parser *parser);

static double read_until(struct parser *parser, const char *end)
{
    double value = read_sum(parser);
    return take(parser, end) ? value : fail(parser, *end == ',' ? "\",\"" : "\")\"");
}

static double read_atom(struct parser *parser)
{
    if (take(parser, "("))
        return read_until(parser, ")");
    if (take(parser, "ranks"))
        return parser->size.ranks;
    if (take(parser, "nodes"))
        return parser->size.nodes;
    if (take(parser, "per_node"))
        return parser->size.per_node;
    for (const struct function *each = functions; each < functions + COUNT_OF(functions); each++) {
        if (!take(parser, each->name))
            continue;
        if (!take(parser, "("))
            return fail(parser, "\"(\"");
        double first = read_until(parser, each->of_one ? ")" : ",");
        return each->of_one ? each->of_one(first) : each->of_two(first, read_until(parser, ")"));
    }
    return read_number(parser);
}

static double read_power(struct parser *parser)
{
    if (++parser->depth > MOST_DEPTH)
        return fail(parser, "fewer brackets within brackets");
    double value = take(parser, "-") ? -read_power(parser) : read_atom(parser);
    if (take(parser, "^"))
        value = pow(value, read_power(parser));
    parser->depth--;
    return value;
}

static double read_product(struct parser *parser)
{
    double value = read_power(parser);
    for (bool times; (times = take(parser, "*")) || take(parser, "/");)
        value = times ? value * read_power(parser) : value / read_power(parser);
    return value;
}

static double read_sum(struct parser *parser)
{
    double value = read_product(parser);
    for (bool plus; (plus = take(parser, "+")) || take(parser, "-");)
        value += (plus ? 1 : -1) * read_product(parser);
    return value;
}
/* NOLINTEND(misc-no-recursion) */

int expression_evaluate(const char *text, struct job_size size, double *seconds, struct error *err)
{
    struct parser parser = {.at = text, .size = size};
    *seconds = read_sum(&parser);
    if (*parser.at)
        return error_set(err, "expected %s at '%s'",
                         parser.expected ? parser.expected : "an operator", parser.at);
    return parser.expected ? error_set(err, "expected %s at the end", parser.expected) : 0;
}

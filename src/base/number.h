/* Numbers as people and spreadsheets write them: 1234.5, 1.234,5, 1 234,5, 1'234.5, 1.2e3. */
#ifndef SONDE_BASE_NUMBER_H
#define SONDE_BASE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* What a spelling shows of its writer's decimal mark. As flags, they add up over a file. */
enum decimal_mark {
    DECIMAL_UNKNOWN = 0,
    DECIMAL_POINT = 1,
    DECIMAL_COMMA = 2,
};

struct number {
    double value;
    bool negative;
    bool whole; /* and below 2^64, so that `magnitude` holds it */
    uint64_t magnitude;
    enum decimal_mark shows;
};

enum number_result {
    NUMBER_VALID,
    NUMBER_INVALID,   /* infinity and NaN too */
    NUMBER_AMBIGUOUS, /* such as 1,234 */
};

/* `mark` settles what would be ambiguous, and affects nothing else. */
enum number_result number_parse(const char *text, enum decimal_mark mark, struct number *number);

/* Reads the digits at `*at` and moves past them. False with none, or beyond `most`. */
bool number_take_digits(const char **at, uint64_t most, uint64_t *value);

#endif

/* Checking one value of one setting, wherever it came from. */
#ifndef SONDE_BASE_SETTING_VALUE_H
#define SONDE_BASE_SETTING_VALUE_H

#include "base/settings.h"

struct setting_value {
    char *text;      /* the caller frees it; a choice is spelled as in its table */
    double number;   /* in seconds or bytes, where there is a unit */
    int64_t integer; /* exact for integers and bytes; 1 or 0 for a switch */
};

int setting_value_parse(const struct setting *setting, const char *text,
                        struct setting_value *value, struct error *err);

#endif

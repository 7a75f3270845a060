/* Checking one value of one setting. */
#include "base/setting_value.h"

#include "base/memory.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct unit {
    const char *spellings;
    double factor;
};

static const struct unit no_units[] = {{NULL}};
static const struct unit time_units[] = {
    {"ns", 1e-9},  {"us", 1e-6}, {"ms", 1e-3}, {"s|sec", 1},
    {"m|min", 60}, {"h", 3600},  {"d", 86400}, {NULL},
};
static const struct unit byte_units[] = {
    {"b", 1},    {"k|kib", 0x1p10}, {"m|mib", 0x1p20}, {"g|gib", 0x1p30}, {"t|tib", 0x1p40},
    {"kb", 1e3}, {"mb", 1e6},       {"gb", 1e9},       {"tb", 1e12},      {NULL},
};

/* Where `text` stands in a list such as "text|json", in any letter case, or NULL. */
static const char *find_choice(const char *choices, const char *text)
{
    for (const char *at = choices; *at; at += *at == '|') {
        size_t length = strcspn(at, "|");
        if (length == strlen(text) && strncasecmp(at, text, length) == 0)
            return at;
        at += length;
    }
    return NULL;
}

static bool parse_quantity(const char *text, const struct unit *units, double *number)
{
    char *end;
    *number = strtod(text, &end);
    if (end == text)
        return false;
    end += strspn(end, " ");
    if (*end) {
        while (units->spellings && !find_choice(units->spellings, end))
            units++;
        if (!units->spellings)
            return false;
        *number *= units->factor;
    }
    return isfinite(*number);
}

static bool parse_integer(const char *text, struct setting_value *value)
{
    char *end;
    errno = 0;
    value->integer = strtoll(text, &end, 10);
    value->number = (double)value->integer;
    return end != text && !*end && errno == 0;
}

static bool parse_bytes(const char *text, struct setting_value *value)
{
    if (!parse_quantity(text, byte_units, &value->number) || value->number < 0 ||
        value->number >= 0x1p63)
        return false;
    value->integer = llround(value->number);
    return true;
}

/* What the text should have been, or NULL if it is that. */
static const char *convert(enum setting_type type, const char *text, struct setting_value *value)
{
    switch (type) {
    case SETTING_SWITCH:
        value->integer = find_choice("1|yes|true|on", text) != NULL;
        return value->integer || find_choice("0|no|false|off", text) ? NULL : "yes or no";
    case SETTING_INTEGER:
        return parse_integer(text, value) ? NULL : "a whole number";
    case SETTING_NUMBER:
        return parse_quantity(text, no_units, &value->number) ? NULL : "a number such as 2.5";
    case SETTING_SECONDS:
        return parse_quantity(text, time_units, &value->number) && value->number >= 0
                   ? NULL
                   : "a time such as 0.5, 200ms, 10s, 5m, 2h or 7d";
    case SETTING_BYTES:
        return parse_bytes(text, value) ? NULL : "a size such as 4096, 64k or 16MiB";
    default:
        return NULL;
    }
}

static int check_range(const struct setting *setting, const char *text, double number,
                       struct error *err)
{
    if ((setting->min == 0 && setting->max == 0) ||
        (number >= setting->min && number <= setting->max))
        return 0;
    const char *unit = setting->type == SETTING_SECONDS ? " seconds" : "";
    return error_set(err, "%s is not between %.15g and %.15g%s", text, setting->min, setting->max,
                     setting->type == SETTING_BYTES ? " bytes" : unit);
}

int setting_value_parse(const struct setting *setting, const char *text,
                        struct setting_value *value, struct error *err)
{
    *value = (struct setting_value){0};
    if (setting->type == SETTING_CHOICE) {
        const char *choice = find_choice(setting->argument, text);
        if (!choice)
            return error_set(err, "\"%s\" is not one of %s", text, setting->argument);
        value->text = xstrndup(choice, strlen(text));
        return 0;
    }
    const char *expected = convert(setting->type, text, value);
    if (expected)
        return error_set(err, "\"%s\" is not %s", text, expected);
    if (check_range(setting, text, value->number, err) < 0)
        return -1;
    value->text = xstrdup(text);
    return 0;
}

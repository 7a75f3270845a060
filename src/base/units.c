/* Quantities for people: three significant digits and a unit. */
#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const struct quantity unknown = {"-"};

__attribute__((format(printf, 1, 2))) static struct quantity spell(const char *format, ...)
{
    struct quantity quantity;
    va_list args;
    va_start(args, format);
    vsnprintf(quantity.text, sizeof quantity.text, format, args);
    va_end(args);
    return quantity;
}

/* The thresholds are where rounding would add a digit. */
static int decimals_for(double value)
{
    return (fabs(value) < 99.95) + (fabs(value) < 9.995);
}

/* Divides by `step` until the value has three digits or the units, which end with NULL, run out. */
static const char *const *scale(double *value, double step, const char *const *units)
{
    for (; fabs(*value) >= step - 0.5 && units[1]; units++)
        *value /= step;
    return units;
}

/* A whole number of the first unit needs no decimals. */
static struct quantity scaled(double value, double step, const char *const *units)
{
    if (!isfinite(value))
        return unknown;
    const char *const *unit = scale(&value, step, units);
    int decimals = unit == units && value == floor(value) ? 0 : decimals_for(value);
    return spell("%.*f%s", decimals, value, *unit);
}

struct quantity units_seconds(double seconds)
{
    static const char *const units[] = {" ns", " us", " ms", " s", NULL};
    return seconds == 0 ? spell("0 s") : scaled(round(seconds * 1e9), 1000, units);
}

struct quantity units_duration(double seconds)
{
    if (!isfinite(seconds) || seconds < 120)
        return units_seconds(seconds);
    double whole = round(seconds);
    if (whole < 3600)
        return spell("%.0f min %02.0f s", floor(whole / 60), fmod(whole, 60));
    double minutes = round(seconds / 60);
    return spell("%.0f h %02.0f min", floor(minutes / 60), fmod(minutes, 60));
}

struct quantity units_bytes(double bytes)
{
    static const char *const units[] = {" B", " kB", " MB", " GB", " TB", " PB", " EB", NULL};
    return scaled(round(bytes), 1000, units);
}

struct quantity units_binary_bytes(double bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB", NULL};
    if (!isfinite(bytes))
        return unknown;
    bytes = round(bytes);
    const char *unit = *scale(&bytes, 1024, units);
    return spell("%.*f%s", bytes == floor(bytes) ? 0 : decimals_for(bytes), bytes, unit);
}

struct quantity units_byte_rate(double bytes_a_second)
{
    return isfinite(bytes_a_second) ? spell("%s/s", units_bytes(bytes_a_second).text) : unknown;
}

struct quantity units_count(double count)
{
    static const char *const units[] = {"", " k", " M", " G", " T", " P", " E", NULL};
    if (count >= 0 && count < 1e6 && (count >= 100 || count == floor(count)))
        return units_exact((uint64_t)round(count));
    return scaled(count, 1000, units);
}

struct quantity units_exact(uint64_t count)
{
    struct quantity digits = spell("%" PRIu64, count);
    struct quantity grouped = {{0}};
    char *next = grouped.text;
    size_t length = strlen(digits.text);
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits.text[i];
    }
    return grouped;
}

struct quantity units_rate(double count_a_second)
{
    static const char *const units[] = {"/s", " k/s", " M/s", " G/s", " T/s", NULL};
    return scaled(count_a_second, 1000, units);
}

struct quantity units_percent(double fraction)
{
    if (!isfinite(fraction))
        return unknown;
    if (fraction > 0 && fraction < 0.0005)
        return spell("<0.1%%");
    return spell("%.1f%%", fraction * 100);
}

struct quantity units_date(int64_t epoch_ns)
{
    time_t seconds = (time_t)(epoch_ns / 1000000000);
    struct tm parts;
    struct quantity date;
    if (!gmtime_r(&seconds, &parts) ||
        !strftime(date.text, sizeof date.text, "%Y-%m-%d %H:%M:%S UTC", &parts))
        return unknown;
    return date;
}

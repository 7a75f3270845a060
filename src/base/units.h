/* Quantities for people: three significant digits and a unit. NaN reads "-". */
#ifndef SONDE_BASE_UNITS_H
#define SONDE_BASE_UNITS_H

#include <stdint.h>

/* Returned by value, so `units_bytes(n).text` lasts until the end of the statement that uses it. */
struct quantity {
    char text[40];
};

struct quantity units_seconds(double seconds);          /* 12.3 us, 1.50 s, 4321 s */
struct quantity units_duration(double seconds);         /* the same, but 1 h 12 min, 3 min 05 s */
struct quantity units_bytes(double bytes);              /* 512 B, 13.1 kB: powers of 1000 */
struct quantity units_binary_bytes(double bytes);       /* 512 B, 4 KiB, 1.50 GiB: powers of 1024 */
struct quantity units_byte_rate(double bytes_a_second); /* 1.25 GB/s */
struct quantity units_count(double count);              /* 12,345 up to a million; then 1.23 M */
struct quantity units_exact(uint64_t count);            /* 1,234,567 */
struct quantity units_rate(double count_a_second);      /* 12.3 k/s */
struct quantity units_percent(double fraction);         /* 0.125 is 12.5%; 0.0001 is <0.1% */
struct quantity units_date(int64_t epoch_ns);           /* 2025-01-31 12:00:00 UTC */

#endif

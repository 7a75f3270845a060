/* A link's width and speed, and the data that it can carry. */
#ifndef SONDE_FABRIC_SPEED_H
#define SONDE_FABRIC_SPEED_H

#include <stdbool.h>
#include <stdint.h>

/* Slowest first. The values are sent and stored. */
enum fabric_speed {
    SPEED_UNKNOWN,
    SPEED_SDR,
    SPEED_DDR,
    SPEED_QDR,
    SPEED_FDR10,
    SPEED_FDR,
    SPEED_EDR,
    SPEED_HDR,
    SPEED_NDR,
    SPEED_XDR,
    FABRIC_SPEEDS,
};

struct fabric_rate {
    uint8_t width; /* lanes; 0 when not known */
    uint8_t speed; /* enum fabric_speed */
};

/* "EDR", or NULL for SPEED_UNKNOWN; and the reverse. */
const char *fabric_speed_name(enum fabric_speed speed);
enum fabric_speed fabric_speed_parse(const char *name);

/* Data bytes a second in one direction, after the line's coding. NaN when not known. */
double fabric_rate_bytes(struct fabric_rate rate);

/* The lesser width and the lesser speed, of those that are known. */
struct fabric_rate fabric_rate_common(struct fabric_rate a, struct fabric_rate b);

static inline bool fabric_rate_equal(struct fabric_rate a, struct fabric_rate b)
{
    return a.width == b.width && a.speed == b.speed;
}

/* "4x EDR", with "?" for a part that is not known. */
struct fabric_rate_text {
    char text[16];
};
struct fabric_rate_text fabric_rate_text(struct fabric_rate rate);

#endif

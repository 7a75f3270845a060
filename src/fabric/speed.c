/* The InfiniBand generations' names and data rates. */
#include "fabric/speed.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    double lane_bits; /* of data, a second */
} speeds[FABRIC_SPEEDS] = {
    [SPEED_SDR] = {"SDR", 2e9},
    [SPEED_DDR] = {"DDR", 4e9},
    [SPEED_QDR] = {"QDR", 8e9},
    [SPEED_FDR10] = {"FDR10", 10e9},
    [SPEED_FDR] = {"FDR", 14.0625e9 * 64 / 66},
    [SPEED_EDR] = {"EDR", 25e9},
    [SPEED_HDR] = {"HDR", 50e9},
    [SPEED_NDR] = {"NDR", 100e9},
    [SPEED_XDR] = {"XDR", 200e9},
};

const char *fabric_speed_name(enum fabric_speed speed)
{
    return speed < FABRIC_SPEEDS ? speeds[speed].name : NULL;
}

enum fabric_speed fabric_speed_parse(const char *name)
{
    for (int speed = SPEED_SDR; speed < FABRIC_SPEEDS; speed++)
        if (strcmp(name, speeds[speed].name) == 0)
            return speed;
    return SPEED_UNKNOWN;
}

double fabric_rate_bytes(struct fabric_rate rate)
{
    if (!rate.width || !fabric_speed_name(rate.speed))
        return NAN;
    return rate.width * speeds[rate.speed].lane_bits / 8;
}

struct fabric_rate_text fabric_rate_text(struct fabric_rate rate)
{
    struct fabric_rate_text result;
    const char *speed = fabric_speed_name(rate.speed);
    if (rate.width)
        snprintf(result.text, sizeof result.text, "%dx %s", rate.width, speed ? speed : "?");
    else
        snprintf(result.text, sizeof result.text, "?x %s", speed ? speed : "?");
    return result;
}

static uint8_t lesser_known(uint8_t a, uint8_t b)
{
    return !a || (b && b < a) ? b : a;
}

struct fabric_rate fabric_rate_common(struct fabric_rate a, struct fabric_rate b)
{
    return (struct fabric_rate){lesser_known(a.width, b.width), lesser_known(a.speed, b.speed)};
}

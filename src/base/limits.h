/* The sizes past which input is refused. */
#ifndef SONDE_BASE_LIMITS_H
#define SONDE_BASE_LIMITS_H

enum {
    LIMIT_RANKS = 1 << 22,
    LIMIT_MATRIX_ENTRIES = 1 << 28,
    LIMIT_FRAME_BYTES = 64 << 20,
    LIMIT_LINE_BYTES = 1 << 20,
    LIMIT_JSON_DEPTH = 64,
    LIMIT_JSON_BYTES = 1 << 30,
    LIMIT_HOSTS = 1 << 20,
    LIMIT_HOST_NAME_BYTES = 255,
    LIMIT_SUBNET_LIDS = 49151,
};

#endif

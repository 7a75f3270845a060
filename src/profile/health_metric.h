/* The figures that a sample of node health comes to. They need no profile, only the rows. */
#ifndef SONDE_PROFILE_HEALTH_METRIC_H
#define SONDE_PROFILE_HEALTH_METRIC_H

#include "base/units.h"
#include "record/rows_health.h"

enum health_metric {
    HEALTH_CPU_BUSY,
    HEALTH_IOWAIT,
    HEALTH_STEAL,
    HEALTH_BLOCKED,
    HEALTH_CPU_PRESSURE,
    HEALTH_MEMORY_PRESSURE,
    HEALTH_IO_PRESSURE,
    HEALTH_MEMORY_USED,
    HEALTH_DIRTY,
    HEALTH_WRITEBACK,
    HEALTH_SWAPPED,
    HEALTH_DISK_READ,
    HEALTH_DISK_WRITTEN,
    HEALTH_DISK_BUSY,
    HEALTH_DISK_LATENCY,
    HEALTH_NETWORK_RECEIVED,
    HEALTH_NETWORK_SENT,
    HEALTH_NETWORK_ERRORS,
    HEALTH_NFS_READ,
    HEALTH_NFS_WRITTEN,
    HEALTH_NFS_LATENCY,
    HEALTH_NFS_RETRANSMISSIONS,
    HEALTH_LUSTRE_READ,
    HEALTH_LUSTRE_WRITTEN,
    HEALTH_LUSTRE_LATENCY,
    HEALTH_METRICS,
};

enum health_unit {
    HEALTH_FRACTION,
    HEALTH_COUNT,
    HEALTH_RATE, /* a second */
    HEALTH_BYTES,
    HEALTH_BYTE_RATE,
    HEALTH_SECONDS,
};

struct health_metric_info {
    const char *name;  /* in JSON and CSV */
    const char *title; /* within a sentence */
    enum health_unit unit;
    double noticeable; /* the least rise that could explain anything */
};

extern const struct health_metric_info health_metrics[HEALTH_METRICS];

const char *health_unit_name(enum health_unit unit);
struct quantity health_quantity(enum health_metric metric, double value);

/* Adds a device to the sum of its kind, which starts with -1 in every count. `busy_ns` is that of
 * the busiest. */
void health_device_add(struct health_device_row *sum, const struct health_device_row *row);

#define HEALTH_NO_DEVICE ((struct health_device_row){0, 0, "", -1, -1, -1, -1, -1, -1})

/* `devices` has the sum of each kind. What was not measured is NaN. */
void health_values(const struct health_row *row,
                   const struct health_device_row devices[HEALTH_DEVICE_KINDS],
                   float values[HEALTH_METRICS]);

#endif

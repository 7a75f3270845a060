/* Turns successive sweeps into what each port did between them. */
#ifndef SONDE_FABRIC_USAGE_H
#define SONDE_FABRIC_USAGE_H

#include "fabric/counters.h"

struct fabric_port_usage {
    uint8_t states[FABRIC_COUNTERS]; /* enum fabric_state */
    double rises[FABRIC_COUNTERS];   /* bytes, packets or events; see fabric_counter_rise */
    double seconds[FABRIC_COUNTERS]; /* since that counter was last read */
};

/* free() releases it. */
struct fabric_usage {
    int64_t time_ns;
    size_t count;
    struct fabric_port_usage ports[]; /* numbered as the fabric's */
};

/* Remembers each counter's last reading, across changes of topology and missed answers. */
struct fabric_meter;

struct fabric_meter *fabric_meter_create(void);
void fabric_meter_destroy(struct fabric_meter *meter);

/* Never NULL. After the first sweep everything is not measured, or saturated. */
struct fabric_usage *fabric_meter_update(struct fabric_meter *meter, const struct fabric *fabric,
                                         const struct fabric_sweep *sweep);

/* A counter's rise a second. NaN unless it was counted or wrapped. */
double fabric_usage_rate(const struct fabric_port_usage *usage, enum fabric_counter counter);

/* Bytes a second that `port` sent: by its own counter, else by what its peer received, else NaN. */
double fabric_usage_sent(const struct fabric *fabric, const struct fabric_usage *usage,
                         uint32_t port);

/* The same as a share of the link's rate. */
double fabric_usage_load(const struct fabric *fabric, const struct fabric_usage *usage,
                         uint32_t port);

/* The least rise of all the counters that mean a fault. NaN if none was measured. */
double fabric_usage_faults(const struct fabric_port_usage *usage);

#endif

/* Turns the ports' readings into rows of node health. */
#include "agent/health/infiniband.h"

enum {
    TRAFFIC_COUNTERS = (1 << COUNTER_WAIT) - 1
};

static uint32_t fault_counters(void)
{
    uint32_t counters = 0;
    for (int counter = 0; counter < FABRIC_COUNTERS; counter++)
        counters |= (uint32_t)fabric_counters[counter].fault << counter;
    return counters;
}

/* -1 if none of the counters was read, or if one is saturated: it would pass for idle. */
static int64_t sum_of(struct device_reader *reader, const struct fabric_reading *reading,
                      uint32_t counters)
{
    int64_t sum = -1;
    for (int counter = 0; counter < FABRIC_COUNTERS; counter++) {
        if (!((counters & reading->present) >> counter & 1))
            continue;
        if (fabric_reading_saturated(reading, counter)) {
            reader->saturated = true;
            return -1;
        }
        sum = health_add(sum, health_scale((int64_t)(reading->values[counter] & INT64_MAX),
                                           fabric_counters[counter].scale));
    }
    return sum;
}

bool infiniband_read(struct device_reader *reader, bool thorough)
{
    if (thorough) {
        local_ports_clear(&reader->ports);
        reader->ports = local_ports_find(reader->root);
    }
    bool has_infiniband = false;
    VEC_FOR (port, &reader->ports) {
        const struct fabric_reading *reading = &port->reading;
        if (port->active)
            local_port_read(port, TRAFFIC_COUNTERS | (thorough ? fault_counters() : 0));
        if (!reading->present)
            continue;
        struct health_device_row *row = device_reader_add(reader, HEALTH_NETWORK, port->name);
        row->read_bytes = sum_of(reader, reading, 1 << COUNTER_DATA_RECEIVED);
        row->written_bytes = sum_of(reader, reading, 1 << COUNTER_DATA_SENT);
        row->operations =
            sum_of(reader, reading, 1 << COUNTER_PACKETS_SENT | 1 << COUNTER_PACKETS_RECEIVED);
        row->errors = sum_of(reader, reading, fault_counters());
        has_infiniband |= !port->roce && row->written_bytes >= 0;
    }
    return has_infiniband;
}

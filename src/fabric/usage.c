/* Differences between sweeps. */
#include "fabric/usage.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* A data counter that rose by this many times what its link can carry did not count traffic. */
enum {
    IMPOSSIBLE_WRAP_LOAD = 2
};

struct last_reading {
    uint32_t present, wide;
    uint64_t values[FABRIC_COUNTERS];
    int64_t times[FABRIC_COUNTERS];
};

struct fabric_meter {
    struct index index; /* by GUID and port */
    VEC(struct last_reading) ports;
};

struct fabric_meter *fabric_meter_create(void)
{
    return xcalloc(1, sizeof(struct fabric_meter));
}

void fabric_meter_destroy(struct fabric_meter *meter)
{
    if (!meter)
        return;
    index_clear(&meter->index);
    free(meter->ports.items);
    free(meter);
}

static void measure(const struct last_reading *last, const struct fabric_reading *reading,
                    enum fabric_counter counter, double capacity, struct fabric_port_usage *usage)
{
    bool comparable = (last->present & ~(last->wide ^ reading->wide)) >> counter & 1 &&
                      reading->time_ns > last->times[counter];
    if (!comparable) {
        if (fabric_reading_saturated(reading, counter))
            usage->states[counter] = STATE_SATURATED;
        return;
    }
    uint64_t rise, value = reading->values[counter];
    int scale = fabric_counters[counter].scale;
    double seconds = (double)((uint64_t)reading->time_ns - (uint64_t)last->times[counter]) / 1e9;
    enum fabric_state state = fabric_counter_rise(last->values[counter], value,
                                                  fabric_reading_bits(reading, counter), &rise);
    if (state == STATE_WRAPPED &&
        (double)rise * scale > IMPOSSIBLE_WRAP_LOAD * capacity * seconds) {
        state = STATE_RESET;
        rise = value;
    }
    usage->states[counter] = (uint8_t)state;
    usage->rises[counter] = (double)rise * scale;
    usage->seconds[counter] = seconds;
}

struct fabric_usage *fabric_meter_update(struct fabric_meter *meter, const struct fabric *fabric,
                                         const struct fabric_sweep *sweep)
{
    struct fabric_usage *usage =
        xcalloc(1, sizeof *usage + fabric->ports.count * sizeof *usage->ports);
    usage->time_ns = sweep->time_ns;
    usage->count = fabric->ports.count;
    VEC_FOR (reading, &sweep->readings) {
        uint32_t port = fabric_port_by_guid(fabric, reading->guid, reading->port);
        if (port == INDEX_NONE)
            continue;
        uint32_t at = index_add(&meter->index, reading->guid, reading->port, NULL);
        VEC_EXTEND(&meter->ports, at + 1);
        struct last_reading *last = &meter->ports.items[at];
        double capacity = fabric_rate_bytes(fabric->ports.items[port].rate);
        for (int counter = 0; counter < FABRIC_COUNTERS; counter++) {
            if (!(reading->present >> counter & 1))
                continue;
            measure(last, reading, counter, capacity, &usage->ports[port]);
            last->values[counter] = reading->values[counter];
            last->times[counter] = reading->time_ns;
        }
        last->wide = (last->wide & ~reading->present) | (reading->wide & reading->present);
        last->present |= reading->present;
    }
    return usage;
}

double fabric_usage_rate(const struct fabric_port_usage *usage, enum fabric_counter counter)
{
    if (usage->states[counter] != STATE_COUNTED && usage->states[counter] != STATE_WRAPPED)
        return NAN;
    return usage->rises[counter] / usage->seconds[counter];
}

double fabric_usage_sent(const struct fabric *fabric, const struct fabric_usage *usage,
                         uint32_t port)
{
    double rate = fabric_usage_rate(&usage->ports[port], COUNTER_DATA_SENT);
    uint32_t peer = fabric->ports.items[port].peer;
    if (isnan(rate) && peer != INDEX_NONE)
        return fabric_usage_rate(&usage->ports[peer], COUNTER_DATA_RECEIVED);
    return rate;
}

double fabric_usage_load(const struct fabric *fabric, const struct fabric_usage *usage,
                         uint32_t port)
{
    uint32_t link = fabric->ports.items[port].link;
    if (link == INDEX_NONE)
        return NAN;
    return fabric_usage_sent(fabric, usage, port) /
           fabric_rate_bytes(fabric->links.items[link].rate);
}

double fabric_usage_faults(const struct fabric_port_usage *usage)
{
    double sum = NAN;
    for (int counter = 0; counter < FABRIC_COUNTERS; counter++)
        if (fabric_counters[counter].fault && usage->seconds[counter] > 0)
            sum = (isnan(sum) ? 0 : sum) + usage->rises[counter];
    return sum;
}

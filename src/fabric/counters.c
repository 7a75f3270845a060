/* The counters of a port, and the arithmetic on them. */
#include "fabric/counters.h"

enum {
    WRAP_MARGIN_BITS = 4 /* a wrap goes from the top sixteenth of the range to the bottom one */
};

const struct fabric_counter_info fabric_counters[FABRIC_COUNTERS] = {
    {"bytes_sent", "bytes sent", "port_xmit_data", 32, 4},
    {"bytes_received", "bytes received", "port_rcv_data", 32, 4},
    {"packets_sent", "packets sent", "port_xmit_packets", 32, 1},
    {"packets_received", "packets received", "port_rcv_packets", 32, 1},
    {"wait_ticks", "wait ticks", "port_xmit_wait", 32, 1},
    {"symbol_errors", "symbol errors", "symbol_error", 16, 1, true},
    {"link_recoveries", "link recoveries", "link_error_recovery", 8, 1, true},
    {"link_downed", "times down", "link_downed", 8, 1},
    {"receive_errors", "receive errors", "port_rcv_errors", 16, 1, true},
    {"remote_errors", "packets marked bad", "port_rcv_remote_physical_errors", 16, 1},
    {"relay_errors", "relay errors", "port_rcv_switch_relay_errors", 16, 1},
    {"send_discards", "discarded packets", "port_xmit_discards", 16, 1, true},
    {"send_constraint_errors", "send constraint errors", "port_xmit_constraint_errors", 8, 1},
    {"receive_constraint_errors", "receive constraint errors", "port_rcv_constraint_errors", 8, 1},
    {"integrity_errors", "link integrity errors", "local_link_integrity_errors", 4, 1, true},
    {"buffer_overruns", "buffer overruns", "excessive_buffer_overrun_errors", 4, 1, true},
    {"vl15_dropped", "dropped management packets", "VL15_dropped", 16, 1},
};

const char *fabric_state_name(enum fabric_state state)
{
    static const char *const names[] = {"not measured", "counted", "wrapped", "saturated", "reset"};
    return names[state];
}

static uint64_t highest(int bits)
{
    return UINT64_MAX >> (64 - bits);
}

int fabric_reading_bits(const struct fabric_reading *reading, enum fabric_counter counter)
{
    return reading->wide >> counter & 1 ? 64 : fabric_counters[counter].bits;
}

bool fabric_reading_saturated(const struct fabric_reading *reading, enum fabric_counter counter)
{
    return reading->present >> counter & 1 &&
           reading->values[counter] == highest(fabric_reading_bits(reading, counter));
}

/* The standard has counters stop at their maximum, but some of the wider ones go round. */
enum fabric_state fabric_counter_rise(uint64_t before, uint64_t after, int bits, uint64_t *rise)
{
    uint64_t most = highest(bits), margin = most >> WRAP_MARGIN_BITS;
    *rise = (after - before) & most;
    if (after == most)
        return STATE_SATURATED;
    if (after >= before)
        return STATE_COUNTED;
    if (bits >= 32 && before < most && before >= most - margin && after <= margin)
        return STATE_WRAPPED;
    *rise = after;
    return STATE_RESET;
}

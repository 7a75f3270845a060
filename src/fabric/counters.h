/* Ports' counters as they stand, and what two readings of one say. */
#ifndef SONDE_FABRIC_COUNTERS_H
#define SONDE_FABRIC_COUNTERS_H

#include "fabric/fabric.h"

/* The values are sent and stored: add at the end. */
enum fabric_counter {
    COUNTER_DATA_SENT, /* the two data counters count words of 4 bytes */
    COUNTER_DATA_RECEIVED,
    COUNTER_PACKETS_SENT,
    COUNTER_PACKETS_RECEIVED,
    COUNTER_WAIT, /* ticks in which the port had data to send and could not */
    COUNTER_SYMBOL_ERRORS,
    COUNTER_LINK_RECOVERIES,
    COUNTER_LINK_DOWNED,
    COUNTER_RECEIVE_ERRORS,
    COUNTER_REMOTE_ERRORS,
    COUNTER_RELAY_ERRORS,
    COUNTER_SEND_DISCARDS,
    COUNTER_SEND_CONSTRAINT_ERRORS,
    COUNTER_RECEIVE_CONSTRAINT_ERRORS,
    COUNTER_INTEGRITY_ERRORS,
    COUNTER_BUFFER_OVERRUNS,
    COUNTER_VL15_DROPPED,
    FABRIC_COUNTERS,
};

struct fabric_counter_info {
    const char *key;   /* in JSON: "bytes_sent", "symbol_errors" */
    const char *words; /* for people: "symbol errors" */
    const char *file;  /* in a port's counters/ folder in sysfs */
    int bits;          /* in PortCounters; all have 64 in PortCountersExtended */
    int scale;         /* what one step is in the unit of `key`: 4 for data, else 1 */
    bool fault;        /* a rise means that the link damages or loses packets */
};

extern const struct fabric_counter_info fabric_counters[FABRIC_COUNTERS];

struct fabric_reading {
    uint64_t guid; /* the node's */
    uint8_t port;
    uint32_t present;                 /* bit N: counter N was read. 0: the port did not answer */
    uint32_t wide;                    /* bit N: it has 64 bits */
    int64_t time_ns;                  /* since the epoch */
    uint64_t values[FABRIC_COUNTERS]; /* as the hardware counts */
};

/* One reading of every linked port. A zeroed sweep is empty; free() `readings.items`. */
struct fabric_sweep {
    uint64_t topology;                   /* the fabric_digest of what was swept */
    int64_t time_ns;                     /* its start */
    double seconds;                      /* how long it took */
    VEC(struct fabric_reading) readings; /* by GUID and port */
};

enum fabric_state {
    STATE_NOT_MEASURED, /* no answer, or no earlier reading */
    STATE_COUNTED,
    STATE_WRAPPED,   /* passed its maximum and went on; the rise allows for that */
    STATE_SATURATED, /* stuck at its maximum: the rise is not known */
    STATE_RESET,     /* fell, so somebody cleared it: the rise is not known */
};

/* "not measured", "counted", "wrapped", "saturated", "reset". */
const char *fabric_state_name(enum fabric_state state);

int fabric_reading_bits(const struct fabric_reading *reading, enum fabric_counter counter);
bool fabric_reading_saturated(const struct fabric_reading *reading, enum fabric_counter counter);

/* What a counter of `bits` did between two readings. `rise` gets the steps when it was counted or
 * wrapped, and otherwise the least that they can have been. */
enum fabric_state fabric_counter_rise(uint64_t before, uint64_t after, int bits, uint64_t *rise);

#endif

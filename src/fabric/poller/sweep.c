/* Asks each node what it can count, once, and then each port with as few queries as that allows. */
#include "fabric/poller/sweep.h"

#include "base/memory.h"
#include "base/nanoseconds.h"
#include "record/ticks.h"

#include <stdlib.h>

enum {
    /* In ClassPortInfo's CapabilityMask, and in its CapabilityMask2. */
    HAS_EXTENDED = 1 << 9 | 1 << 10,
    HAS_WAIT = 1 << 12,
    HAS_EXTENDED_ERRORS = 1 << 1,

    DATA_COUNTERS = (1 << COUNTER_WAIT) - 1,
    ALL_COUNTERS = (1 << FABRIC_COUNTERS) - 1,
};

static const struct {
    enum MAD_FIELDS plain, extended;
} fields[FABRIC_COUNTERS] = {
    [COUNTER_DATA_SENT] = {IB_PC_XMT_BYTES_F, IB_PC_EXT_XMT_BYTES_F},
    [COUNTER_DATA_RECEIVED] = {IB_PC_RCV_BYTES_F, IB_PC_EXT_RCV_BYTES_F},
    [COUNTER_PACKETS_SENT] = {IB_PC_XMT_PKTS_F, IB_PC_EXT_XMT_PKTS_F},
    [COUNTER_PACKETS_RECEIVED] = {IB_PC_RCV_PKTS_F, IB_PC_EXT_RCV_PKTS_F},
    [COUNTER_WAIT] = {IB_PC_XMT_WAIT_F, IB_PC_EXT_XMT_WAIT_F},
    [COUNTER_SYMBOL_ERRORS] = {IB_PC_ERR_SYM_F, IB_PC_EXT_ERR_SYM_F},
    [COUNTER_LINK_RECOVERIES] = {IB_PC_LINK_RECOVERS_F, IB_PC_EXT_LINK_RECOVERS_F},
    [COUNTER_LINK_DOWNED] = {IB_PC_LINK_DOWNED_F, IB_PC_EXT_LINK_DOWNED_F},
    [COUNTER_RECEIVE_ERRORS] = {IB_PC_ERR_RCV_F, IB_PC_EXT_ERR_RCV_F},
    [COUNTER_REMOTE_ERRORS] = {IB_PC_ERR_PHYSRCV_F, IB_PC_EXT_ERR_PHYSRCV_F},
    [COUNTER_RELAY_ERRORS] = {IB_PC_ERR_SWITCH_REL_F, IB_PC_EXT_ERR_SWITCH_REL_F},
    [COUNTER_SEND_DISCARDS] = {IB_PC_XMT_DISCARDS_F, IB_PC_EXT_XMT_DISCARDS_F},
    [COUNTER_SEND_CONSTRAINT_ERRORS] = {IB_PC_ERR_XMTCONSTR_F, IB_PC_EXT_ERR_XMTCONSTR_F},
    [COUNTER_RECEIVE_CONSTRAINT_ERRORS] = {IB_PC_ERR_RCVCONSTR_F, IB_PC_EXT_ERR_RCVCONSTR_F},
    [COUNTER_INTEGRITY_ERRORS] = {IB_PC_ERR_LOCALINTEG_F, IB_PC_EXT_ERR_LOCALINTEG_F},
    [COUNTER_BUFFER_OVERRUNS] = {IB_PC_ERR_EXCESS_OVR_F, IB_PC_EXT_ERR_EXCESS_OVR_F},
    [COUNTER_VL15_DROPPED] = {IB_PC_VL15_DROPPED_F, IB_PC_EXT_VL15_DROPPED_F},
};

/* The counters to take from each of the two attributes. None in both: not known. */
struct abilities {
    uint32_t plain, extended;
    bool answered; /* in this sweep */
};

/* A port to read. Its reading has the same number. */
struct target {
    uint32_t node;
    uint16_t lid;
    uint8_t port;
};

struct sweeper {
    struct mad_port *port;
    bool data_only;
    VEC(struct abilities) nodes;
    VEC(struct target) targets;
    VEC(uint32_t) order; /* of targets: by port number, so that no switch gets a burst */
    query_list queries;
    struct fabric_sweep sweep;
};

struct sweeper *sweeper_create(struct mad_port *port, const struct fabric *fabric,
                               const struct live_options *options)
{
    struct sweeper *sweeper = xcalloc(1, sizeof *sweeper);
    *sweeper = (struct sweeper){port, options->data_only};
    VEC_EXTEND(&sweeper->nodes, fabric->nodes.count);
    size_t starts[FABRIC_MOST_PORTS + 2] = {0};
    VEC_FOR (own, &fabric->ports) {
        bool of_switch = fabric->nodes.items[own->node].kind == FABRIC_SWITCH;
        if (own->peer == INDEX_NONE && !own->silent && !(options->unlinked && of_switch))
            continue;
        VEC_PUSH(&sweeper->targets, (struct target){own->node, own->lid, own->number});
        VEC_PUSH(&sweeper->sweep.readings,
                 (struct fabric_reading){fabric->nodes.items[own->node].guid, own->number});
        starts[own->number + 1]++;
    }
    for (size_t number = 1; number < COUNT_OF(starts); number++)
        starts[number] += starts[number - 1];
    VEC_EXTEND(&sweeper->order, sweeper->targets.count);
    for (uint32_t at = 0; at < sweeper->targets.count; at++)
        sweeper->order.items[starts[sweeper->targets.items[at].port]++] = at;
    return sweeper;
}

void sweeper_destroy(struct sweeper *sweeper)
{
    if (!sweeper)
        return;
    free(sweeper->nodes.items);
    free(sweeper->targets.items);
    free(sweeper->order.items);
    free(sweeper->queries.items);
    free(sweeper->sweep.readings.items);
    free(sweeper);
}

static void take_abilities(void *state, const struct query *query, uint8_t *data)
{
    struct sweeper *sweeper = state;
    uint32_t mask = mad_get_field(data, 0, IB_CPI_CAPMASK_F);
    uint32_t extended = mask & HAS_EXTENDED ? DATA_COUNTERS : 0;
    if (extended && mad_get_field(data, 0, IB_CPI_CAPMASK2_F) & HAS_EXTENDED_ERRORS)
        extended = ALL_COUNTERS;
    uint32_t plain = ALL_COUNTERS & ~extended & ~(mask & HAS_WAIT ? 0 : 1U << COUNTER_WAIT);
    sweeper->nodes.items[query->about] =
        (struct abilities){extended && sweeper->data_only ? 0 : plain, extended};
}

static int ask_abilities(struct sweeper *sweeper, struct error *err)
{
    uint32_t last = INDEX_NONE;
    VEC_FOR (target, &sweeper->targets) {
        const struct abilities *node = &sweeper->nodes.items[target->node];
        if (!target->lid || target->node == last || node->plain || node->extended)
            continue;
        last = target->node;
        VEC_PUSH(&sweeper->queries,
                 (struct query){.lid = target->lid, .attribute = CLASS_PORT_INFO, .about = last});
    }
    return mad_port_ask(sweeper->port, &sweeper->queries, take_abilities, sweeper, err);
}

static void take_counters(void *state, const struct query *query, uint8_t *data)
{
    struct sweeper *sweeper = state;
    struct abilities *node = &sweeper->nodes.items[sweeper->targets.items[query->about].node];
    struct fabric_reading *reading = &sweeper->sweep.readings.items[query->about];
    bool extended = query->attribute == IB_GSI_PORT_COUNTERS_EXT;
    uint32_t counters = extended ? node->extended : node->plain;
    for (int counter = 0; counter < FABRIC_COUNTERS; counter++)
        if (counters >> counter & 1)
            reading->values[counter] = extended ? mad_get_field64(data, 0, fields[counter].extended)
                                                : mad_get_field(data, 0, fields[counter].plain);
    if (counters & DATA_COUNTERS || !reading->present)
        reading->time_ns = nanoseconds_on(CLOCK_REALTIME);
    reading->present |= counters;
    reading->wide |= extended ? counters : 0;
    node->answered = true;
}

static int ask_counters(struct sweeper *sweeper, struct error *err)
{
    VEC_FOR (at, &sweeper->order) {
        const struct target *target = &sweeper->targets.items[*at];
        const struct abilities *node = &sweeper->nodes.items[target->node];
        struct query query = {.lid = target->lid, .port = target->port, .about = *at};
        query.attribute = IB_GSI_PORT_COUNTERS_EXT;
        if (target->lid && node->extended)
            VEC_PUSH(&sweeper->queries, query);
        query.attribute = IB_GSI_PORT_COUNTERS;
        if (target->lid && node->plain)
            VEC_PUSH(&sweeper->queries, query);
    }
    return mad_port_ask(sweeper->port, &sweeper->queries, take_counters, sweeper, err);
}

const struct fabric_sweep *sweeper_sweep(struct sweeper *sweeper, struct error *err)
{
    uint64_t started = ticks_monotonic();
    sweeper->sweep.time_ns = nanoseconds_on(CLOCK_REALTIME);
    VEC_FOR (reading, &sweeper->sweep.readings)
        *reading = (struct fabric_reading){reading->guid, reading->port};
    if (ask_abilities(sweeper, err) < 0 || ask_counters(sweeper, err) < 0)
        return NULL;
    /* From now on a dead switch costs one query a sweep, not one or two for each port. */
    VEC_FOR (node, &sweeper->nodes)
        *node = node->answered ? (struct abilities){node->plain, node->extended}
                               : (struct abilities){0};
    sweeper->sweep.seconds = (double)(ticks_monotonic() - started) / 1e9;
    return &sweeper->sweep;
}

/* Reads a machine file's network, and prices one message on it. */
#include "analysis/predict/network/network.h"

#include "analysis/predict/network/collectives.h"
#include "base/json_file.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

static const struct curve_step USUAL_MEMORY = {0, 0.5e-6, 1 / 10e9};
static const struct curve_step USUAL_NETWORK = {0, 1.5e-6, 1 / 12.5e9};

/* Beyond these, a measurement says more about noise than about an algorithm. */
static const double LEAST_FACTOR = 0.5, MOST_FACTOR = 4;

/* From these shares, a calibration has measured something other than the link. */
static const double SPOILING_WAIT = 0.15, SPOILING_ERROR = 0.5;

const char *const side_keys[SIDES] = {"on_node", "off_node"};

const char *link_curve_key(enum side side, enum link_curve curve)
{
    static const char *const keys[] = {"one_way", "exchange", "further_message", "all_ranks"};
    return side == OFF_NODE && curve == CURVE_SHARED ? "injection" : keys[curve];
}

struct message_cost network_cost(const struct network *network, enum side side, double bytes,
                                 double per_node)
{
    const struct network_link *link = &network->links[side];
    double whole = curve_at(&link->curves[CURVE_EXCHANGE], bytes);
    double own = curve_at(&link->curves[CURVE_FURTHER], bytes);
    double shared = curve_at(&link->curves[CURVE_SHARED], bytes);
    /* More cores bring more caches and memory channels, but no more adapters. */
    if (side == ON_NODE && per_node > link->senders)
        shared *= link->senders / per_node;
    return (struct message_cost){whole - own, own, shared};
}

double cost_seconds(struct message_cost cost, double messages, double senders)
{
    return messages > 0 ? cost.start + messages * fmax(cost.own, senders * cost.shared) : 0;
}

char *link_spoilt(const struct network_link *link, enum side side)
{
    const char *where = side == ON_NODE ? "within a node" : "between nodes";
    if (link->cpu_wait > SPOILING_WAIT)
        return xformat("The calibration %s is spoilt: its ranks waited for a CPU for %s of the "
                       "time. Calibrate again on idle nodes, with a core for each rank.",
                       where, units_percent(link->cpu_wait).text);
    if (fit_mean(link->halo) > SPOILING_ERROR)
        return xformat("The calibration %s is spoilt: it misses its own timings by %s on average. "
                       "Calibrate again on idle nodes, without --quick.",
                       where, units_percent(fit_mean(link->halo)).text);
    return NULL;
}

/* With nothing else known, one rank's bytes fill the adapter. */
static void complete_link(struct network_link *link, enum side side)
{
    struct curve *curves = link->curves;
    if (!curves[CURVE_EXCHANGE].count)
        curves[CURVE_EXCHANGE] = curves[CURVE_ONE_WAY];
    if (!curves[CURVE_FURTHER].count) {
        curves[CURVE_FURTHER] = curves[CURVE_EXCHANGE];
        for (size_t i = 0; i < curves[CURVE_FURTHER].count; i++)
            curves[CURVE_FURTHER].steps[i].latency = 0;
    }
    if (!curves[CURVE_SHARED].count && side == OFF_NODE)
        curves[CURVE_SHARED] = curves[CURVE_FURTHER];
}

static int read_link(struct network_link *link, enum side side, const json_t *object,
                     struct error *err)
{
    link->measured = object && !json_is_null(object);
    double senders = json_number_value(json_object_get(object, "senders"));
    link->senders = senders >= 1 && senders < LIMIT_RANKS ? (int32_t)senders : LIMIT_RANKS;
    link->halo = fit_from_json(json_object_get(object, "halo_fit"));
    link->cpu_wait = fmin(fmax(json_number_value(json_object_get(object, "cpu_wait")), 0), 1);
    for (enum link_curve i = 0; link->measured && i < LINK_CURVES; i++) {
        const json_t *curve = json_object_get(object, link_curve_key(side, i));
        if ((i == CURVE_ONE_WAY || (curve && !json_is_null(curve))) &&
            curve_from_json(&link->curves[i], curve, err) != 0)
            return error_prefix(err, "network.%s.%s", side_keys[side], link_curve_key(side, i));
    }
    return 0;
}

static void add_stand_ins(struct network *network)
{
    struct curve *on = &network->links[ON_NODE].curves[CURVE_ONE_WAY];
    struct curve *off = &network->links[OFF_NODE].curves[CURVE_ONE_WAY];
    if (!network->links[ON_NODE].measured)
        *on = (struct curve){1, {USUAL_MEMORY}};
    if (network->links[OFF_NODE].measured)
        return;
    *off = *on;
    for (size_t i = 0; i < off->count; i++) {
        off->steps[i].latency += USUAL_NETWORK.latency;
        off->steps[i].per_byte = fmax(off->steps[i].per_byte, USUAL_NETWORK.per_byte);
    }
}

/* Calls that a later release added are passed over. */
static int read_corrections(struct network *network, const json_t *calls, struct error *err)
{
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KINDS; kind++) {
        const json_t *sizes =
            json_object_get(json_object_get(calls, collective_name(kind)), "sizes");
        for (size_t i = 0; i < json_array_size(sizes); i++) {
            const json_t *row = json_array_get(sizes, i);
            double bytes = json_number_value(json_object_get(row, "bytes"));
            double seconds = json_number_value(json_object_get(row, "seconds"));
            double model = json_number_value(json_object_get(row, "model_seconds"));
            if (!(bytes > 0 && seconds > 0 && model > 0))
                return error_set(err,
                                 "network.collectives.%s: size %zu needs bytes, seconds and "
                                 "model_seconds above 0",
                                 collective_name(kind), i + 1);
            double factor = fmin(fmax(seconds / model, LEAST_FACTOR), MOST_FACTOR);
            VEC_PUSH(&network->corrections, (struct correction){kind, bytes, factor});
        }
    }
    return 0;
}

int network_from_json(struct network *network, const json_t *object, struct error *err)
{
    *network = (struct network){0};
    for (enum side side = 0; side < SIDES; side++)
        if (read_link(&network->links[side], side, json_object_get(object, side_keys[side]), err))
            return -1;
    if (!network->links[ON_NODE].measured && !network->links[OFF_NODE].measured)
        return error_set(err, "it describes no network: run \"sonde calibrate network\"");
    add_stand_ins(network);
    for (enum side side = 0; side < SIDES; side++)
        complete_link(&network->links[side], side);
    return read_corrections(network, json_object_get(object, "collectives"), err);
}

void network_clear(struct network *network)
{
    free(network->corrections.items);
    *network = (struct network){0};
}

struct network network_changed(const struct network *network, enum side side, double latency,
                               double bandwidth)
{
    struct network copy = *network;
    for (enum link_curve i = 0; i < LINK_CURVES; i++) {
        struct curve *curve = &copy.links[side].curves[i];
        for (struct curve_step *step = curve->steps; step < curve->steps + curve->count; step++) {
            step->latency *= latency;
            step->per_byte /= bandwidth;
        }
    }
    return copy;
}

json_t *machine_load(const char *path, struct error *err)
{
    json_t *machine = json_file_load(path, err);
    const json_t *schema = json_object_get(machine, "schema");
    if (!machine)
        return NULL;
    if (!json_object_get(machine, "network") && !json_object_get(machine, "gpu"))
        error_set(err, "%s is no machine file: \"sonde calibrate\" writes one", path);
    else if (schema && json_number_value(schema) != 1)
        error_set(err, "%s: this release reads machine files whose \"schema\" is 1", path);
    else
        return machine;
    json_decref(machine);
    return NULL;
}

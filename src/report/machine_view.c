/* The parts of a machine file, in brief. */
#include "report/machine_view.h"

#include "analysis/predict/network/collectives.h"
#include "report/render.h"

#include <stdlib.h>
#include <string.h>

static void end_with_fit(struct text_table *table, struct fit_quality fit)
{
    text_table_text(table, units_percent(fit_mean(fit)).text);
    text_table_text(table, units_percent(fit.worst).text);
}

static void start_row(struct text_table *table, const char *group, const char *what, int blanks)
{
    text_table_text(table, group);
    text_table_text(table, what);
    while (blanks--)
        text_table_text(table, "");
}

static void add_link(struct text_table *table, const struct network_link *link, enum side side,
                     const json_t *object)
{
    for (enum link_curve i = 0; i < LINK_CURVES; i++) {
        const struct curve *curve = &link->curves[i];
        if (!json_is_object(json_object_get(object, link_curve_key(side, i))))
            continue;
        double per_byte = curve->steps[curve->count - 1].per_byte;
        start_row(table, side_keys[side], link_curve_key(side, i), 0);
        text_table_text(table, units_seconds(curve->steps[0].latency).text);
        text_table_text(table, per_byte > 0 ? units_byte_rate(1 / per_byte).text : "no limit");
        text_table_cell(table, "%zu", curve->count);
        end_with_fit(table, curve->fit);
    }
    start_row(table, side_keys[side], "halo, 1 to 26 neighbours", 3);
    end_with_fit(table, link->halo);
}

static void explain_link(const struct network_link *link, enum side side, FILE *out)
{
    if (!link->measured && side == OFF_NODE)
        render_note(out,
                    "Between nodes: not measured. Give a launcher for two nodes after \"--\".");
    else if (!link->measured)
        render_note(out, "Within a node: not measured. That needs two ranks on one.");
    else if (side == OFF_NODE && link->senders == 1)
        render_note(out, "Injection limit: not measured. That needs two ranks or more a node.");
}

void machine_view_network(const json_t *object, FILE *out)
{
    struct network network;
    network_from_json(&network, object, NULL);
    for (enum side side = 0; side < SIDES; side++) {
        char *spoilt = link_spoilt(&network.links[side], side);
        if (spoilt)
            text_paragraph(out, "", "%s", spoilt);
        free(spoilt);
    }
    struct text_table *table =
        text_table_create("<Part|<Timing|Latency|Bandwidth|Steps|Mean error|Worst");
    for (enum side side = 0; side < SIDES; side++)
        if (network.links[side].measured)
            add_link(table, &network.links[side], side, json_object_get(object, side_keys[side]));
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KINDS; kind++) {
        const json_t *call =
            json_object_get(json_object_get(object, "collectives"), collective_name(kind));
        if (!call)
            continue;
        start_row(table, "collectives", collective_name(kind), 3);
        end_with_fit(table, fit_from_json(json_object_get(call, "fit")));
    }
    text_table_finish(table, out);
    render_note(out, "A collective's error is that of its algorithm's formula, which predictions "
                     "correct by the time measured.");
    for (enum side side = 0; side < SIDES; side++)
        explain_link(&network.links[side], side, out);
    network_clear(&network);
}

void machine_view_gpu(const json_t *object, FILE *out)
{
    struct text_table *table = text_table_create("<Speed|Best|Median trial slower by");
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value)
    {
        const json_t *spread = json_object_get(json_object_get(object, "spread"), key);
        if (!json_is_number(value))
            continue;
        struct quantity (*units)(double) = strstr(key, "bytes_per")    ? units_byte_rate
                                           : strstr(key, "per_second") ? units_rate
                                                                       : units_seconds;
        text_table_text(table, key);
        text_table_text(table, units(json_number_value(value)).text);
        text_table_text(table, spread ? units_percent(json_number_value(spread)).text : "-");
    }
    text_table_finish(table, out);
}

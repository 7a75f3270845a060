/* The latest sweep of each fabric, for Prometheus. */
#include "server/api/prometheus.h"
#include "server/fabric/service.h"

#include <stdlib.h>
#include <string.h>

/* A port's labels, made once, and its value in each family. */
struct port_line {
    struct buffer labels;
    double values[4];
};

typedef VEC(struct port_line) port_lines;

static void label_end(struct buffer *labels, const struct fabric *fabric, uint32_t port,
                      const char *node_key, const char *port_key)
{
    json_t *name = node_name_json(fabric, fabric->ports.items[port].node);
    char number[8];
    snprintf(number, sizeof number, "%u", fabric->ports.items[port].number);
    prometheus_label(labels, node_key, json_string_value(name));
    prometheus_label(labels, port_key, number);
    json_decref(name);
}

static void add_ports(const struct live_fabric *live, port_lines *lines)
{
    const struct fabric *fabric = live->snapshot->fabric;
    for (uint32_t port = 0; port < fabric->ports.count; port++) {
        const struct fabric_port *end = &fabric->ports.items[port];
        if (end->link == INDEX_NONE)
            continue;
        struct port_traffic sent = traffic_sent(live->traffic, port, 0);
        struct port_line line = {
            .values = {sent.figures[LINK_RATE], traffic_load(fabric, port, sent.figures[LINK_RATE]),
                       sent.figures[LINK_WAIT],
                       sent.figures[LINK_ERRORS] / span_seconds(live->head.latest)},
        };
        prometheus_label(&line.labels, "fabric", live->head.name);
        prometheus_label(&line.labels, "guid",
                         fabric_guid_text(port_id_of(fabric, port).guid).text);
        label_end(&line.labels, fabric, port, "node", "port");
        label_end(&line.labels, fabric, end->peer, "peer", "peer_port");
        VEC_PUSH(lines, line);
    }
}

static void write_ports(const port_lines *lines, struct buffer *out)
{
    static const char *const families[][2] = {
        {"sonde_fabric_port_sent_bytes_per_second", "What a port sent in the latest sweep"},
        {"sonde_fabric_port_load_ratio", "The same as a share of what its link can carry"},
        {"sonde_fabric_port_waits_per_second", "Ticks in which it had data and could not send"},
        {"sonde_fabric_port_errors_per_second", "The rise of its error counters"},
    };
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        prometheus_family(out, families[i][0], "gauge", families[i][1]);
        VEC_FOR (line, lines)
            prometheus_sample(out, families[i][0], &line->labels, line->values[i]);
    }
}

static void write_sample(struct buffer *out, const char *family, const struct live_fabric *live,
                         const char *code, double value)
{
    struct buffer labels = {0};
    prometheus_label(&labels, "fabric", live->head.name);
    if (code)
        prometheus_label(&labels, "code", code);
    prometheus_sample(out, family, &labels, value);
    free(labels.data);
}

static double count_findings(const json_t *findings, const char *code)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(findings); i++)
        count += strcmp(member_text(json_array_get(findings, i), "code"), code) == 0;
    return (double)count;
}

static void write_fabrics(const struct fabric_service *service, struct buffer *out)
{
    const char *family = "sonde_fabric_seen_timestamp_seconds";
    prometheus_family(out, family, "gauge", "When the fabric was last swept");
    VEC_FOR (live, &service->live)
        write_sample(out, family, live, NULL, (double)fabric_head_seen(&live->head) / 1e9);
    prometheus_family(out, family = "sonde_fabric_links", "gauge", "Links that are up");
    VEC_FOR (live, &service->live)
        write_sample(out, family, live, NULL, (double)live->snapshot->fabric->links.count);
    prometheus_family(out, family = "sonde_fabric_findings", "gauge", "What is wrong with links");
    VEC_FOR (live, &service->live)
        for (enum fabric_finding_kind kind = 0; kind <= FINDING_LINK_SLOW; kind++)
            write_sample(out, family, live, fabric_finding_code(kind),
                         count_findings(live->head.findings, fabric_finding_code(kind)));
}

void fabric_metrics(struct fabric_service *service, struct buffer *out)
{
    port_lines lines = {0};
    pthread_mutex_lock(&service->refreshing);
    if (service->live.count)
        write_fabrics(service, out);
    VEC_FOR (live, &service->live)
        if (!fabric_is_silent(&live->head))
            add_ports(live, &lines);
    pthread_mutex_unlock(&service->refreshing);
    if (lines.count)
        write_ports(&lines, out);
    VEC_FOR (line, &lines)
        free(line->labels.data);
    free(lines.items);
}

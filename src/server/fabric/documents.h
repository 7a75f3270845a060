/* The map's two documents, and how every answer names ports and links. */
#ifndef SONDE_SERVER_FABRIC_DOCUMENTS_H
#define SONDE_SERVER_FABRIC_DOCUMENTS_H

#include "server/fabric/snapshots.h"
#include "server/fabric/traffic.h"
#include "server/stored_json.h"

/* Each appends JSON. */
void topology_document(const struct snapshot *snapshot, struct buffer *out);
void load_document(const struct snapshot *snapshot, const struct traffic *traffic,
                   struct span range, struct buffer *out);

/* A port that may have left the fabric. */
struct port_id {
    uint64_t guid;
    unsigned number;
};

struct port_id port_id_of(const struct fabric *fabric, uint32_t port);

/* INDEX_NONE unless the port is there and has a link. */
uint32_t linked_port(const struct fabric *fabric, struct port_id id);

/* "0x" and up to 16 hexadecimal digits. Returns where they end, or NULL. */
const char *guid_parse(const char *text, uint64_t *guid);

/* "GUID:PORT". */
bool port_id_parse(const char *text, struct port_id *id);

static inline bool port_id_before(struct port_id a, struct port_id b)
{
    return a.guid != b.guid ? a.guid < b.guid : a.number < b.number;
}

/* A link is named by the lesser of its ends. */
struct link_id {
    char text[24];
};

struct link_id port_id_text(struct port_id id);
struct link_id link_id_between(struct port_id a, struct port_id b);
struct link_id link_id_at(const struct fabric *fabric, uint32_t port);

/* A host's name for its only adapter, and the GUID for a node that has no name. */
json_t *node_name_json(const struct fabric *fabric, uint32_t node);

/* {"guid", "name", "port"}. The first takes `name`. */
json_t *end_json(struct port_id id, json_t *name);
json_t *port_json(const struct fabric *fabric, uint32_t port);

/* {"link", "from", "to"} for what a linked port sends. */
json_t *direction_json(const struct fabric *fabric, uint32_t port);

#endif

/* The fabric's results as JSON, the same for the command and the server. Each returns a new value;
 * docs/fabric.md lists the keys. */
#ifndef SONDE_FABRIC_JSON_H
#define SONDE_FABRIC_JSON_H

#include "base/json_out.h"
#include "fabric/changes.h"
#include "fabric/route.h"
#include "fabric/rules.h"

/* Documents, with "schema". */
json_t *fabric_json(const struct fabric *fabric);
json_t *fabric_route_json(const struct fabric *fabric, const struct fabric_route *route);

/* Adds each counter to `object`, or null, and "saturated", a list of their keys. */
void fabric_put_reading(json_t *object, const struct fabric_reading *reading);

/* {"guid", "node", "port"} */
json_t *fabric_port_json(const struct fabric *fabric, uint32_t port);

/* Arrays of {"code", "text", ...}. */
json_t *fabric_changes_json(const fabric_changes *changes);
json_t *fabric_findings_json(const fabric_findings *findings);
json_t *fabric_caveats_json(unsigned caveats);

#endif

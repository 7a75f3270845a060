/* Reads what the standard InfiniBand tools print. "-" is standard input. A file that is cut or
 * contradicts itself is refused, with its line. */
#ifndef SONDE_FABRIC_READ_H
#define SONDE_FABRIC_READ_H

#include "fabric/fabric.h"

/* The output of `ibnetdiscover`, plain or with -p. The latter may be an excerpt: see `half_links`.
 */
struct fabric *fabric_read(const char *path, struct error *err);

/* Adds forwarding tables: the output of `ibroute` or `dump_fts`, or a folder of such files. */
int fabric_read_tables(struct fabric *fabric, const char *path, struct error *err);

/* Adds labels from a node-name map, whose lines are `0xGUID "name"`. */
int fabric_read_labels(struct fabric *fabric, const char *path, struct error *err);

#endif

/* Reads the running counters of a node's disks, interfaces, RDMA ports, and NFS and Lustre clients.
 */
#ifndef SONDE_AGENT_HEALTH_DEVICES_H
#define SONDE_AGENT_HEALTH_DEVICES_H

#include "base/buffer.h"
#include "base/names.h"
#include "fabric/local.h"
#include "record/rows_health.h"

enum interface_kind {
    INTERFACE_UNKNOWN = 0,
    INTERFACE_PLAIN,
    INTERFACE_STACKED,
    INTERFACE_OVER_INFINIBAND, /* its port's counters include its traffic */
};

/* Start with the root alone set. */
struct device_reader {
    const char *root;
    bool lacks_lustre;
    bool saturated; /* a counter of an RDMA port has been stuck at its maximum */

    /* The counters as they stand, not their increases. Names last as long as the reader. */
    VEC(struct health_device_row) rows;

    /* Private. */
    struct buffer text;
    struct names names;
    VEC(enum interface_kind) interfaces; /* by name */
    local_ports ports;
    unsigned readings;
    bool has_nfs, has_lustre;
};

void device_reader_read(struct device_reader *reader);
void device_reader_clear(struct device_reader *reader);

/* For the readers of each kind: a new row, with -1 in every count. */
struct health_device_row *device_reader_add(struct device_reader *reader, uint32_t kind,
                                            const char *name);

/* All of the file at `root`/`path`, valid until `text` changes; "" if it cannot be read. */
char *health_read_file(struct buffer *text, const char *root, const char *path);

/* Reads up to `most` numbers that are separated by blanks, and returns how many there were. The
 * rest are set to -1. `text` may be NULL. */
size_t health_read_numbers(const char *text, int64_t *numbers, size_t most);

/* A count in other units. Both keep -1, and neither overflows. */
int64_t health_scale(int64_t count, int64_t unit);
int64_t health_add(int64_t sum, int64_t more);

#endif

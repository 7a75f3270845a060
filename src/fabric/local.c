/* Reads /sys/class/infiniband, as the kernel's ABI/stable/sysfs-class-infiniband describes it. */
#include "fabric/local.h"

#include "base/memory.h"
#include "base/number.h"

#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct text {
    char text[64];
};

/* Empty if it cannot be read. */
static struct text read_text(const char *folder, const char *group, const char *name)
{
    struct text result = {""};
    char *path = xformat("%s/%s/%s", folder, group, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && read(fd, result.text, sizeof result.text - 1) > 0)
        result.text[strcspn(result.text, "\n")] = '\0';
    if (fd >= 0)
        close(fd);
    free(path);
    return result;
}

static bool read_number(const char *folder, const char *group, const char *name, uint64_t *value)
{
    struct text text = read_text(folder, group, name);
    const char *at = text.text;
    return number_take_digits(&at, UINT64_MAX, value) && !*at;
}

/* `folder` ends in DEVICE/ports/NUMBER. */
static void add_port(local_ports *ports, const char *folder)
{
    const char *number = strrchr(folder, '/') + 1, *end = number - strlen("/ports/"), *device = end;
    while (device[-1] != '/')
        device--;
    double gigabits = strtod(read_text(folder, ".", "rate").text, NULL);
    struct local_port port = {
        .name = xformat("%.*s:%s", (int)(end - device), device, number),
        .folder = xstrdup(folder),
        .roce = strcmp(read_text(folder, ".", "link_layer").text, "Ethernet") == 0,
        .active = strstr(read_text(folder, ".", "state").text, "ACTIVE") != NULL,
        .rate = gigabits > 0 ? gigabits * 1e9 : NAN,
        .reading.port = (uint8_t)strtoul(number, NULL, 10),
    };
    struct text guid = read_text(folder, "../..", "node_guid");
    for (char *at = guid.text; *at; at += *at == ':') {
        char *start = at;
        port.reading.guid = port.reading.guid << 16 | strtoul(start, &at, 16);
        if (at == start)
            break;
    }
    VEC_PUSH(ports, port);
}

local_ports local_ports_find(const char *root)
{
    local_ports ports = {0};
    char *pattern = xformat("%s/sys/class/infiniband/*/ports/[0-9]*", root);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_port(&ports, found.gl_pathv[i]);
    globfree(&found);
    free(pattern);
    return ports;
}

void local_ports_clear(local_ports *ports)
{
    VEC_FOR (port, ports) {
        free(port->name);
        free(port->folder);
    }
    free(ports->items);
    *ports = (local_ports){0};
}

void local_port_read(struct local_port *port, uint32_t wanted)
{
    /* Some RoCE drivers have only counters of their own, whose data is in bytes. */
    static const char *const drivers[] = {"tx_bytes", "rx_bytes", "tx_pkts", "rx_pkts"};
    struct fabric_reading *reading = &port->reading;
    reading->present &= ~wanted;
    reading->wide &= ~wanted;
    for (size_t counter = 0; counter < FABRIC_COUNTERS; counter++) {
        const struct fabric_counter_info *info = &fabric_counters[counter];
        uint64_t *value = &reading->values[counter];
        if (!(wanted >> counter & 1))
            continue;
        if (!read_number(port->folder, "counters", info->file, value)) {
            if (counter >= COUNT_OF(drivers) ||
                !read_number(port->folder, "hw_counters", drivers[counter], value))
                continue;
            *value /= info->scale;
        }
        /* sysfs does not say how wide a counter is, so only a larger value shows it. */
        reading->present |= 1U << counter;
        reading->wide |= (uint32_t)(*value >> info->bits != 0) << counter;
    }
}

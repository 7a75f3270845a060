/* The node's own row, written first and again whenever the interval changes. */
#include "agent/procfs.h"
#include "agent/source.h"
#include "base/memory.h"
#include "version.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

struct node {
    struct recording *recording;
    struct node_row row;
    struct utsname system;
    char boot_id[64];
};

static void sample(void *state, bool last)
{
    (void)last;
    struct node *node = state;
    if (node->row.interval_ns == (uint64_t)node->recording->interval)
        return;
    node->row.interval_ns = (uint64_t)node->recording->interval;
    recording_add(node->recording, &node_table, &node->row);
}

static void *create(struct recording *recording)
{
    struct node *node = xcalloc(1, sizeof *node);
    node->recording = recording;
    uname(&node->system);
    procfs_read(node->boot_id, sizeof node->boot_id, recording->root,
                "proc/sys/kernel/random/boot_id");
    node->boot_id[strcspn(node->boot_id, "\n")] = '\0';
    char memory[256];
    procfs_read(memory, sizeof memory, recording->root, "proc/meminfo");

    node->row = (struct node_row){
        .host = recording->host,
        .boot_id = node->boot_id,
        .kernel = node->system.release,
        .version = SONDE_VERSION,
        .started = clock_now(&recording->clock),
        .cpus = (int32_t)sysconf(_SC_NPROCESSORS_ONLN),
        .memory_bytes = procfs_number(memory, "MemTotal:"),
    };
    recording->node = &node->row;
    sample(node, false);
    return node;
}

const struct source source_node = {.create = create, .sample = sample, .destroy = free};

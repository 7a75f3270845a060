/* The table of counters. */
#include "server/jobs/counters.h"

#include "base/json_out.h"

#include <string.h>

const struct counter counters[] = {
    {"cpu", "CPU", "cores", Q_CPU, PER_SECOND},
    {"memory", "Resident memory", "bytes", Q_MEMORY, PER_SECOND},
    {"virtual_memory", "Virtual memory", "bytes", Q_VIRTUAL_MEMORY, PER_SECOND},
    {"bytes", "Sent by MPI", "bytes", Q_BYTES, AS_TOTAL},
    {"on_node_bytes", "Sent on the node", "bytes", Q_ON_NODE, AS_TOTAL},
    {"off_node_bytes", "Sent off the node", "bytes", Q_OFF_NODE, AS_TOTAL},
    {"collective_bytes", "Sent in collectives", "bytes", Q_COLLECTIVE, AS_TOTAL},
    {"rma_bytes", "Moved by RMA", "bytes", Q_RMA, AS_TOTAL},
    {"messages", "Messages", "count", Q_MESSAGES, AS_TOTAL},
    {"io_bytes", "File I/O", "bytes", Q_IO, AS_TOTAL},
    {"read_bytes", "Read from files", "bytes", Q_READ, AS_TOTAL},
    {"written_bytes", "Written to files", "bytes", Q_WRITTEN, AS_TOTAL},
    {"kernel_read_bytes", "Read, with pipes and sockets", "bytes", Q_KERNEL_READ, AS_TOTAL},
    {"kernel_written_bytes", "Written, with pipes and sockets", "bytes", Q_KERNEL_WRITTEN,
     AS_TOTAL},
    {"gpu", "GPU use", "share", Q_GPU_BUSY, Q_GPU_SECONDS},
    {"gpu_memory", "GPU memory", "bytes", Q_GPU_MEMORY, PER_SECOND},
    {"efficiency", "Parallel efficiency", "share", Q_COMPUTING, Q_RANK_SECONDS},
    {"node_cpu", "Node CPU", "share", Q_NODE_BUSY, Q_NODE_CORE_SECONDS},
    {"node_iowait", "Node I/O wait", "share", Q_NODE_IOWAIT, Q_NODE_CORE_SECONDS},
    {"node_memory", "Node memory in use", "bytes", Q_NODE_MEMORY, Q_NODE_SECONDS},
    {"network_received", "Network received", "bytes/s", Q_NETWORK_RECEIVED, Q_NODE_SECONDS},
    {"network_sent", "Network sent", "bytes/s", Q_NETWORK_SENT, Q_NODE_SECONDS},
    {"disk_read", "Disk read", "bytes/s", Q_DISK_READ, Q_NODE_SECONDS},
    {"disk_written", "Disk written", "bytes/s", Q_DISK_WRITTEN, Q_NODE_SECONDS},
    {"shared_read", "Lustre and NFS read", "bytes/s", Q_SHARED_READ, Q_NODE_SECONDS},
    {"shared_written", "Lustre and NFS written", "bytes/s", Q_SHARED_WRITTEN, Q_NODE_SECONDS},
    {0},
};

const struct counter *counter_find(const char *name)
{
    for (const struct counter *counter = counters; counter->name; counter++)
        if (strcmp(counter->name, name) == 0)
            return counter;
    return NULL;
}

enum counter_scope counter_scope(const struct counter *counter)
{
    bool of_node = counter->quantity >= Q_NODE_SECONDS && counter->quantity <= Q_SHARED_WRITTEN;
    return of_node ? SCOPE_NODE : SCOPE_JOB;
}

double counter_value(const struct counter *counter, const struct sample *sample, bool rate)
{
    double value = sample_value(sample, counter->quantity);
    if (counter->divisor == AS_TOTAL && !rate)
        return value;
    double divisor =
        counter->divisor < 0 ? span_seconds(sample->span) : sample_value(sample, counter->divisor);
    if (!(divisor > 0))
        return NAN;
    /* A call's time can be counted a moment before or after the interval that it belongs to. */
    return counter->quantity == Q_COMPUTING ? fmax(0, fmin(1, value / divisor)) : value / divisor;
}

json_t *counters_json(json_t *object, enum counter_scope scope, const struct sample *sample,
                      bool rate)
{
    for (const struct counter *counter = counters; counter->name; counter++) {
        if (counter_scope(counter) != scope)
            continue;
        double value = counter_value(counter, sample, rate);
        if (value >= 0 && value < 0x1p63 && value == floor(value))
            json_put_count(object, counter->name, (uint64_t)value);
        else
            json_put_number(object, counter->name, value);
    }
    return object;
}

/* Management datagrams through libibumad, built and read with libibmad. */
#include "fabric/poller/port.h"

#include "base/memory.h"
#include "fabric/pipeline.h"

#include <errno.h>
#include <infiniband/umad.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SUBNET_WINDOW_DIVISOR = 8,
    PHYSICAL_LINK_UP = 5,
    STATUS_BUSY = 1,
    STATUS_MASK = 0x7fff, /* the top bit is a directed packet's direction */
};

struct mad_port {
    int fd, subnet_agent, performance_agent;
    struct live_options options;
    struct pipeline pipeline;
    void *sent, *received; /* a umad header and a datagram each */

    const struct query *queries;
    query_handler *handler;
    void *state;
};

int mad_port_subnet_window(const struct live_options *options)
{
    return (options->window + SUBNET_WINDOW_DIVISOR - 1) / SUBNET_WINDOW_DIVISOR;
}

static int send_query(void *state, size_t number, uint32_t id, struct error *err)
{
    struct mad_port *port = state;
    const struct query *query = &port->queries[number];
    ib_rpc_t rpc = {.mgtclass = query->path ? IB_SMI_DIRECT_CLASS : IB_PERFORMANCE_CLASS,
                    .method = IB_MAD_METHOD_GET,
                    .attr = {query->attribute, query->modifier},
                    .trid = id};
    ib_portid_t target = {.lid = query->lid, .qp = 1, .qkey = IB_DEFAULT_QP1_QKEY};
    if (query->path)
        target = (ib_portid_t){.drpath = *query->path};
    memset(port->sent, 0, umad_size() + IB_MAD_SIZE);
    int length = mad_build_pkt(port->sent, &rpc, &target, NULL, NULL);
    if (query->port)
        mad_set_field(umad_get_mad(port->sent), IB_PC_DATA_OFFS, IB_PC_PORT_SELECT_F, query->port);
    int agent = query->path ? port->subnet_agent : port->performance_agent;
    if (length < 0 ||
        umad_send(port->fd, agent, port->sent, length, port->options.timeout_ms, 0) < 0)
        return error_system(err, errno, "cannot send to the fabric");
    return 0;
}

static unsigned status_of(const struct mad_port *port)
{
    return mad_get_field(umad_get_mad(port->received), 0, IB_MAD_STATUS_F) & STATUS_MASK;
}

static enum pipeline_event receive(void *state, int wait_ms, uint32_t *id, struct error *err)
{
    struct mad_port *port = state;
    int length = IB_MAD_SIZE;
    /* With no wait at all, libibumad would read without polling. */
    int result = umad_recv(port->fd, port->received, &length, wait_ms ? wait_ms : 1);
    if (result == -ETIMEDOUT || (result < 0 && (errno == EAGAIN || errno == EINTR)))
        return PIPELINE_NOTHING;
    if (result < 0)
        return error_system(err, -result, "cannot receive from the fabric");
    /* The kernel owns the upper half. */
    *id = (uint32_t)mad_get_field64(umad_get_mad(port->received), 0, IB_MAD_TRID_F);
    bool lost = umad_status(port->received) || status_of(port) & STATUS_BUSY;
    return lost ? PIPELINE_LOST : PIPELINE_REPLY;
}

static void take(void *state, size_t number)
{
    struct mad_port *port = state;
    _Static_assert(IB_PC_DATA_OFFS == IB_SMP_DATA_OFFS, "both classes keep their data alike");
    if (!status_of(port))
        port->handler(port->state, &port->queries[number],
                      (uint8_t *)umad_get_mad(port->received) + IB_PC_DATA_OFFS);
}

int mad_port_ask(struct mad_port *port, query_list *queries, query_handler *handler, void *state,
                 struct error *err)
{
    size_t count = queries->count;
    queries->count = 0;
    port->queries = queries->items;
    port->handler = handler;
    port->state = state;
    port->pipeline.window = count && queries->items->path ? mad_port_subnet_window(&port->options)
                                                          : port->options.window;
    return pipeline_run(&port->pipeline, count, port, err);
}

static int check_adapter(const char *device, int number, struct error *err)
{
    static const char instead[] = "or give --from a file of ibnetdiscover's output";
    char names[1][UMAD_CA_NAME_LEN];
    umad_ca_t adapter;
    umad_port_t port;
    /* Without any adapter, the library makes a name up. */
    if (umad_get_cas_names(names, 1) < 1 || umad_get_ca(names[0], &adapter) < 0)
        return error_set(err, "this node has no InfiniBand adapter: run this on one that has, %s",
                         instead);
    umad_release_ca(&adapter);
    if (umad_get_port(device, number, &port) < 0)
        return error_set(err,
                         "%s%s has no %sInfiniBand port that is enabled; RoCE has no fabric to "
                         "query. See ibstat, and choose with --device NAME:PORT, %s",
                         device ? "the adapter " : "this node", device ? device : "",
                         number ? "such " : "", instead);
    int status = 0;
    if (strcmp(port.link_layer, "Ethernet") == 0)
        status = error_set(err,
                           "%s is a RoCE adapter, which has no fabric to query; 'sonde fabric "
                           "counters --local' reads its own ports",
                           port.ca_name);
    else if (port.phys_state != PHYSICAL_LINK_UP)
        status = error_set(err,
                           "port %d of %s has no link: check its cable with ibstat, or choose "
                           "another with --device NAME:PORT",
                           port.portnum, port.ca_name);
    umad_release_port(&port);
    return status;
}

static int open_agents(struct mad_port *port, const char *device, struct error *err)
{
    errno = 0;
    port->fd = umad_open_port(device, port->options.port);
    if (port->fd < 0 && (errno == EACCES || errno == EPERM))
        return error_set(err, "no permission to query the fabric: this user cannot open "
                              "/dev/infiniband/umad*. Run as root, ask staff for access, or give "
                              "--from a file of ibnetdiscover's output");
    if (port->fd < 0)
        return error_set(err, "the adapter has no usable /dev/infiniband/umad*: load the module "
                              "ib_umad, and in a container pass that device in");
    port->subnet_agent = umad_register(port->fd, IB_SMI_DIRECT_CLASS, 1, 0, NULL);
    port->performance_agent = umad_register(port->fd, IB_PERFORMANCE_CLASS, 1, 0, NULL);
    if (port->subnet_agent < 0 || port->performance_agent < 0)
        return error_set(err, "no permission to query the fabric: the adapter refuses management "
                              "packets, as a virtual function does. Use a physical one, or give "
                              "--from a file of ibnetdiscover's output");
    return 0;
}

struct mad_port *mad_port_open(const struct live_options *options, struct error *err)
{
    const char *device = *options->device ? options->device : NULL;
    umad_init();
    if (check_adapter(device, options->port, err) < 0)
        return NULL;
    struct mad_port *port = xcalloc(1, sizeof *port);
    port->options = *options;
    port->pipeline = (struct pipeline){.timeout_ms = options->timeout_ms,
                                       .retries = options->retries,
                                       .send = send_query,
                                       .receive = receive,
                                       .take = take};
    if (open_agents(port, device, err) < 0) {
        mad_port_close(port);
        return NULL;
    }
    /* The header's size is known only once a port is open. */
    port->sent = xcalloc(1, umad_size() + IB_MAD_SIZE);
    port->received = xcalloc(1, umad_size() + IB_MAD_SIZE);
    return port;
}

void mad_port_close(struct mad_port *port)
{
    if (!port)
        return;
    if (port->fd >= 0)
        umad_close_port(port->fd);
    free(port->sent);
    free(port->received);
    free(port);
}

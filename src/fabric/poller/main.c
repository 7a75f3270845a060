/* sonde-fabric: discovers the fabric once, and then sweeps it on request. See fabric/live.h. */
#include "fabric/poller/discover.h"
#include "fabric/poller/sweep.h"
#include "fabric/talk.h"
#include "fabric/wire.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool send_result(const struct buffer *message)
{
    return talk_send(TALK_POLLER_FD, TALK_RESULT, message->data, message->length);
}

static int serve(struct mad_port *port, const struct fabric *fabric,
                 const struct live_options *options, struct buffer *message, struct error *err)
{
    struct sweeper *sweeper = sweeper_create(port, fabric, options);
    int status = 0;
    message->length = 0;
    fabric_encode(fabric, message);
    while (send_result(message) && talk_receive(TALK_POLLER_FD, message) == TALK_SWEEP) {
        const struct fabric_sweep *sweep = sweeper_sweep(sweeper, err);
        if (!sweep) {
            status = -1;
            break;
        }
        fabric_sweep_encode(sweep, message);
    }
    sweeper_destroy(sweeper);
    return status;
}

int main(void)
{
    /* The command decides when to stop, and then closes the socket. */
    signal(SIGINT, SIG_IGN);
    struct buffer message = {0};
    struct live_options options;
    if (talk_receive(TALK_POLLER_FD, &message) != TALK_DISCOVER ||
        message.length != sizeof options) {
        fputs("sonde-fabric is started by 'sonde fabric', of the same version\n", stderr);
        free(message.data);
        return 2;
    }
    memcpy(&options, message.data, sizeof options);
    struct error err;
    struct mad_port *port;
    struct fabric *fabric = poller_discover(&options, &port, &err);
    int status = fabric ? serve(port, fabric, &options, &message, &err) : -1;
    if (status < 0)
        talk_send(TALK_POLLER_FD, TALK_FAILURE, err.text, strlen(err.text));
    mad_port_close(port);
    fabric_destroy(fabric);
    free(message.data);
    return status < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

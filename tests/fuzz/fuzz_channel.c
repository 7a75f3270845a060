/* Messages to an agent, over its real socket. Once all have hung up, it must leave a whole run.
 *
 * A line is a connection from 0 to 3, a request's number, and a body in which $ stands for NUL. The
 * body "file" or "socket" goes with such a descriptor. In place of a request, "close" hangs up,
 * "serve" gives the agent a turn, and other text is sent bare. */
#include "harness.h"

#include "agent/service.h"
#include "record/channel.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    CONNECTIONS = 4,
    MOST_TURNS = 1000,
};

struct bench {
    struct loop *loop;
    struct service *service;
    struct sockaddr_un address;
    socklen_t address_length;
    int connections[CONNECTIONS];
    bool stays;
};

/* The kernel picks an abstract name that is not in use. */
static int listen_anywhere(struct bench *bench)
{
    int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    struct sockaddr *address = (struct sockaddr *)&bench->address;
    bench->address.sun_family = AF_UNIX;
    bench->address_length = sizeof bench->address;
    REQUIRE(bind(listener, address, sizeof(sa_family_t)) == 0 && listen(listener, SOMAXCONN) == 0);
    REQUIRE(getsockname(listener, address, &bench->address_length) == 0);
    return listener;
}

static int dial(const struct bench *bench)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0);
    REQUIRE(connect(fd, (const struct sockaddr *)&bench->address, bench->address_length) == 0);
    return fd;
}

static void serve(struct bench *bench)
{
    int64_t deadline;
    for (int events = 1, turns = 0; bench->stays && events > 0; turns++) {
        REQUIRE(turns < MOST_TURNS);
        events = loop_wait(bench->loop, 0);
        bench->stays = service_advance(bench->service, &deadline);
    }
}

static int descriptor_for(const char *body)
{
    if (strcmp(body, "socket") == 0)
        return socket(AF_UNIX, SOCK_STREAM, 0);
    if (strcmp(body, "file") != 0)
        return -1;
    int fd = memfd_create("segment", MFD_ALLOW_SEALING);
    REQUIRE(ftruncate(fd, 1 << 20) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    return fd;
}

static void send_line(int connection, char *line)
{
    char *body;
    unsigned long request = strtoul(line, &body, 10);
    if (body == line) {
        send(connection, line, strlen(line), MSG_NOSIGNAL);
        return;
    }
    body += *body == ' ';
    int descriptor = descriptor_for(body);
    channel_send(connection, (enum channel_request)request, body, fuzz_put_nuls(body), descriptor);
    if (descriptor >= 0)
        close(descriptor);
}

static void hang_up(int *connection)
{
    if (*connection >= 0)
        close(*connection);
    *connection = -1;
}

static void take_line(struct bench *bench, char *line)
{
    int *connection = &bench->connections[strtoul(line, &line, 10) % CONNECTIONS];
    line += *line == ' ';
    if (strcmp(line, "close") == 0) {
        hang_up(connection);
    } else if (strcmp(line, "serve") == 0) {
        serve(bench);
    } else if (*line) {
        *connection = *connection < 0 ? dial(bench) : *connection;
        send_line(*connection, line);
    }
}

static bool run(char *text, size_t length)
{
    (void)length;
    char *flags[] = {(char *)"--interval=3600", (char *)"--system-root=.", NULL};
    struct settings *settings = settings_parse("agent", NULL, 2, flags, false, NULL);
    struct bench bench = {loop_create(NULL), .connections = {-1, -1, -1, -1}, .stays = true};
    struct recording *recording = recording_create(bench.loop, ".", settings);
    REQUIRE((bench.service = service_create(recording, listen_anywhere(&bench), NULL)));
    int holder = dial(&bench);
    channel_send(holder, CHANNEL_HOLD, NULL, 0, -1);

    /* The agent reads often enough that no sender waits. */
    size_t lines = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        take_line(&bench, line);
        if (++lines % 8 == 0)
            serve(&bench);
    }
    for (int i = 0; i < CONNECTIONS; i++)
        hang_up(&bench.connections[i]);
    serve(&bench);
    channel_send(holder, CHANNEL_RELEASE, NULL, 0, -1);
    serve(&bench);
    struct channel_answer answer;
    REQUIRE(!bench.stays && channel_await(holder, &answer, 0) == 0 && answer.error == 0);

    close(holder);
    service_destroy(bench.service);
    recording_destroy(recording);
    loop_destroy(bench.loop);
    settings_destroy(settings);
    return true;
}

const struct fuzz_target fuzz_channel = {"channel", run};

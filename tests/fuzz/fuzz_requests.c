/* Requests to a server in this process, which listens on loopback and holds a run and a fabric.
 *
 * An input is "METHOD PATH", headers, an empty line and a body. JOB in the path is that run's job.
 * A body of frames is written as in row_text.h. */
#include "harness.h"

#if SONDE_HAVE_SERVER
#include "row_text.h"

#include "base/hash.h"
#include "base/memory.h"
#include "fabric/read.h"
#include "fabric/wire.h"
#include "server/server.h"

#include <arpa/inet.h>
#include <event2/event.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TOKEN "the-fuzz-targets-own-administrator"
#define JOB_KEY "\"job\":\""

static struct settings *settings;
static struct server *server;
static pthread_t thread;
static char fixture_job[32];

static int connect_to_server(void)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtoul(strrchr(server->url, ':') + 1, NULL, 10)),
        .sin_addr = {htonl(INADDR_LOOPBACK)},
    };
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    REQUIRE(fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    /* Closing then leaves no port waiting. */
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    return fd;
}

/* Our headers come first, so they are the ones that count. Returns the status, or 0 with none.
 * `job` gets the id that the answer names. */
static long ask(const char *line, const char *headers, const char *body, size_t length, char *job)
{
    struct buffer text = {0};
    buffer_printf(&text,
                  "%s HTTP/1.1\r\nAuthorization: Bearer " TOKEN "\r\nConnection: close\r\n"
                  "Content-Length: %zu\r\n%s%s\r\n",
                  line, length, headers, *headers ? "\r\n" : "");
    buffer_append(&text, body, length);
    int fd = connect_to_server();
    send(fd, text.data, text.length, MSG_NOSIGNAL);
    text.length = 0;
    /* A stream may never end. */
    for (ssize_t got = 1; got > 0 && !strstr(buffer_text(&text), "chunked");) {
        got = read(fd, buffer_reserve(&text, BUFSIZ), BUFSIZ);
        text.length += got > 0 ? (size_t)got : 0;
    }
    close(fd);
    const char *code = strchr(buffer_text(&text), ' '), *id = strstr(text.data, JOB_KEY);
    long status = code ? strtol(code, NULL, 10) : 0;
    if (id && job)
        sscanf(id, JOB_KEY "%31[0-9a-f]", job);
    fprintf(stderr, "%.600s\n", status == 200 ? line : text.data);
    free(text.data);
    REQUIRE(status != 500 && status != 503);
    return status;
}

static void say(const char *text)
{
    fprintf(stderr, "%s\n", text);
}

static void *serve(void *loop)
{
    event_base_dispatch(loop);
    return NULL;
}

static void send_fabric(void)
{
    struct fabric *fabric = fabric_read(SEED("topology", "records"), NULL);
    REQUIRE(fabric && fabric_read_tables(fabric, SEED("routes", "tables"), NULL) == 0);
    fabric->time_ns = store_clock();
    struct buffer message = {0};
    fabric_encode(fabric, &message);
    REQUIRE(ask("POST /api/v1/fabric", "", message.data, message.length, NULL) == 200);
    free(message.data);
    fabric_destroy(fabric);
}

static void start(void)
{
    static char *flags[] = {(char *)"--listen=127.0.0.1:0", (char *)"--data=../server",
                            (char *)"--request-timeout=1", NULL};
    setenv("SONDE_ADMIN_TOKEN", TOKEN, 1);
    REQUIRE((settings = settings_parse("serve", NULL, 3, flags, false, NULL)));
    REQUIRE((server = server_create(settings, say, NULL)));
    REQUIRE(pthread_create(&thread, NULL, serve, server->loop) == 0);
    size_t length;
    char *frames = fuzz_read(FIXTURE_RUN "/node1.sonde", &length);
    REQUIRE(ask("POST /api/v1/frames", "Sonde-Run: a", frames, length, fixture_job) == 200);
    REQUIRE(*fixture_job);
    free(frames);
    send_fabric();
}

static void finish(void)
{
    if (!server)
        return;
    event_base_loopexit(server->loop, NULL);
    pthread_join(thread, NULL);
    server_destroy(server);
    settings_destroy(settings);
}

static void look_at(const char *job)
{
    static const char *const views[] = {"", "/series?counters=cpu", "/report", "/fabric"};
    for (size_t i = 0; *job && i < COUNT_OF(views); i++) {
        char *line = xformat("GET /api/v1/jobs/%s%s", job, views[i]);
        ask(line, "", "", 0, NULL);
        free(line);
    }
}

static bool run(char *text, size_t length)
{
    if (!server)
        start();
    uint64_t stream = hash_bytes(text, length);
    char *body = strstr(text, "\n\n");
    if (body)
        *body = '\0';
    body = body ? body + 2 : text + length;
    const char *first = strsep(&text, "\n"), *mark = strstr(first, "JOB");
    char *line = mark ? xformat("%.*s%s%s", (int)(mark - first), first, fixture_job, mark + 3)
                      : xstrdup(first);
    char *headers =
        xformat("Sonde-Run: %" PRIu64 "%s%s", stream, text ? "\n" : "", text ? text : "");
    struct buffer bytes = {0};
    if (strncmp(body, "stream\n", strlen("stream\n")) == 0)
        row_text_to_frames(body, stream, &bytes);
    else
        buffer_append(&bytes, body, strlen(body));
    char job[sizeof fixture_job] = "";
    long status = ask(line, headers, buffer_text(&bytes), bytes.length, job);
    look_at(job);
    free(bytes.data);
    free(headers);
    free(line);
    return status == 200;
}

const struct fuzz_target fuzz_requests = {"requests", run, finish};
#else
const struct fuzz_target fuzz_requests = {"requests"};
#endif

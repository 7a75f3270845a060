/* Runs the server in a thread, and sends it requests as bytes. */
#include "server_fixture.h"

#if SONDE_HAVE_SERVER
#include "harness.h"

#include "base/memory.h"
#include "server/server.h"

#include <arpa/inet.h>
#include <event2/event.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TOKEN "the-fuzz-targets-own-administrator"
#define JOB_KEY "\"job\":\""

struct test_server {
    struct settings *settings;
    struct server *server;
    pthread_t thread;
    char job[32];
};

static void say(const char *text)
{
    fprintf(stderr, "%s\n", text);
}

static void *serve(void *loop)
{
    event_base_dispatch(loop);
    return NULL;
}

struct test_server *test_server_start(const char *folder)
{
    struct test_server *self = xcalloc(1, sizeof *self);
    char *flags[] = {(char *)"--listen=127.0.0.1:0", (char *)"--request-timeout=1",
                     (char *)"--data", (char *)folder, NULL};
    setenv("SONDE_ADMIN_TOKEN", TOKEN, 1);
    REQUIRE((self->settings = settings_parse("serve", NULL, 4, flags, false, NULL)));
    REQUIRE((self->server = server_create(self->settings, say, NULL)));
    REQUIRE(pthread_create(&self->thread, NULL, serve, self->server->loop) == 0);
    return self;
}

void test_server_stop(struct test_server *server)
{
    if (!server)
        return;
    event_base_loopexit(server->server->loop, NULL);
    pthread_join(server->thread, NULL);
    server_destroy(server->server);
    settings_destroy(server->settings);
    free(server);
}

static int connect_to(const struct server *server)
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

/* Replaces the request in `text` with its answer. */
static void exchange(const struct server *server, struct buffer *text)
{
    int fd = connect_to(server);
    send(fd, text->data, text->length, MSG_NOSIGNAL);
    text->length = 0;
    /* A stream may never end. */
    for (ssize_t got = 1; got > 0 && !strstr(buffer_text(text), "chunked");) {
        got = read(fd, buffer_reserve(text, BUFSIZ), BUFSIZ);
        text->length += got > 0 ? (size_t)got : 0;
    }
    close(fd);
}

/* The length comes before the caller's headers, and the token after: the first of two counts. */
long test_server_ask(struct test_server *server, const char *line, const char *headers,
                     const struct buffer *body)
{
    struct buffer text = {0};
    const char *mark = strstr(line, "JOB");
    if (mark)
        buffer_printf(&text, "%.*s%s", (int)(mark - line), line, server->job);
    buffer_printf(&text,
                  "%s HTTP/1.1\r\nConnection: close\r\nContent-Length: %zu\r\n%s%s"
                  "Authorization: Bearer " TOKEN "\r\n\r\n",
                  mark ? mark + strlen("JOB") : line, body ? body->length : 0, headers,
                  *headers ? "\r\n" : "");
    if (body && body->length)
        buffer_append(&text, body->data, body->length);
    exchange(server->server, &text);

    const char *code = strchr(buffer_text(&text), ' '), *id = strstr(text.data, JOB_KEY);
    long status = code ? strtol(code, NULL, 10) : 0;
    if (id && strcmp(line, "POST /api/v1/frames") == 0)
        sscanf(id, JOB_KEY "%31[0-9a-f]", server->job);
    fprintf(stderr, "%.600s\n", status == 200 ? line : text.data);
    free(text.data);
    REQUIRE(status != 500 && status != 503);
    return status;
}
#endif

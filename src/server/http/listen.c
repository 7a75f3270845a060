/* Turns HOST:PORT into a socket and a URL. */
#include "server/http/listen.h"

#include "base/memory.h"
#include "base/number.h"

#include <errno.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int listen_check_settings(const struct settings *settings, struct error *err)
{
    const char *text = settings_text(settings, "listen");
    const char *colon = strrchr(text, ':'), *digits = colon ? colon + 1 : "";
    uint64_t port;
    if (!colon || colon == text || !number_take_digits(&digits, UINT16_MAX, &port) || *digits)
        return error_set(err, "--listen takes HOST:PORT, as in 127.0.0.1:8740, not \"%s\"", text);
    if (settings_text(settings, "tls-key") && !settings_text(settings, "tls-certificate"))
        return error_set(err, "--tls-key needs --tls-certificate");
    return 0;
}

static int resolve(const char *text, struct addrinfo **found, struct error *err)
{
    const char *colon = strrchr(text, ':');
    size_t brackets = text[0] == '[' && colon[-1] == ']';
    char *host = xstrndup(text + brackets, (size_t)(colon - text) - 2 * brackets);
    int code = getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, found);
    free(host);
    return code ? error_set(err, "cannot listen on %s: %s", text, gai_strerror(code)) : 0;
}

static void describe(struct server *server, const char *text, int fd)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    char number[NI_MAXHOST] = "", port[NI_MAXSERV] = "", name[NI_MAXHOST] = "";
    getsockname(fd, (struct sockaddr *)&address, &length);
    getnameinfo((struct sockaddr *)&address, length, number, sizeof number, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    if (strcmp(number, "0.0.0.0") == 0 || strcmp(number, "::") == 0)
        gethostname(name, sizeof name - 1);
    else
        snprintf(name, sizeof name, "%.*s", (int)(strrchr(text, ':') - text), text);
    bool tls = settings_text(server->settings, "tls-certificate");
    server->url = xformat("%s://%s:%s", tls ? "https" : "http", name, port);
    if (!tls && strncmp(number, "127.", 4) != 0 && strcmp(number, "::1") != 0)
        server_say(server, "warning: without --tls-certificate, passwords and tokens cross the "
                           "network as they are");
}

int listen_as_set(struct server *server, struct evhttp *http, struct error *err)
{
    const char *text = settings_text(server->settings, "listen");
    struct addrinfo *found = NULL;
    if (resolve(text, &found, err) != 0 || !found)
        return -1;
    struct evconnlistener *listener = evconnlistener_new_bind(
        server->loop, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
        SOMAXCONN, found->ai_addr, (int)found->ai_addrlen);
    int number = errno;
    freeaddrinfo(found);
    if (!listener)
        return error_system(err, number, "cannot listen on %s", text);
    int fd = evconnlistener_get_fd(listener);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    evhttp_bind_listener(http, listener);
    describe(server, text, fd);
    return 0;
}

/* libevent's own time-out starts again with every byte, and it reads a whole body before anybody
 * sees the credential. So the bytes of each connection are counted here as they come. */
#include "server/http/connections.h"

#include "base/memory.h"
#include "server/waiting.h"

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

enum {
    LEAST_BYTES_A_SECOND = 32 << 10,
    MOST_HELD_BYTES = 256 << 20, /* of requests that are not yet answered */
    MOST_CONNECTIONS = 60000,
    SPARE_FILES = 128,
    LIBEVENT_READ_BYTES = 4096,
    WRITE_BYTES = 1 << 20,
    SWEEP_US = 250000,
};

struct connection {
    struct connections *all;
    struct bufferevent *socket;
    struct evhttp_connection *link;
    int fd;
    int64_t began; /* the request that is arriving; 0 if none is */
    int64_t idle_since;
    size_t bytes;
    bool busy, proven;
};

struct connections {
    SSL_CTX *tls;
    int64_t patience;
    size_t count, most, held_bytes;
    VEC(struct connection *) by_fd;
    VEC(struct connection *) fresh; /* accepted, and not yet met again */
    struct event *sweep, *tidy;
};

static void drop_bytes(struct connection *connection)
{
    connection->all->held_bytes -= connection->bytes;
    connection->bytes = 0;
}

/* libevent 2.1 reads LIBEVENT_READ_BYTES each time round the loop, whatever has come. */
static void read_on(struct connection *connection, struct evbuffer *input)
{
    int fd = bufferevent_getfd(connection->socket), waiting = 0;
    struct evbuffer_iovec space;
    if (ioctl(fd, FIONREAD, &waiting) != 0 || waiting <= LIBEVENT_READ_BYTES ||
        evbuffer_reserve_space(input, waiting, &space, 1) != 1)
        return;
    ssize_t got = recv(fd, space.iov_base, (size_t)waiting, MSG_DONTWAIT);
    space.iov_len = got > 0 ? (size_t)got : 0;
    evbuffer_commit_space(input, &space, 1);
}

static void count_bytes(struct evbuffer *input, const struct evbuffer_cb_info *change,
                        void *argument)
{
    struct connection *connection = argument;
    struct connections *all = connection->all;
    if (!change->n_added)
        return;
    if (!connection->began)
        connection->began = monitor_clock();
    connection->bytes += change->n_added;
    all->held_bytes += change->n_added;
    if (all->held_bytes > MOST_HELD_BYTES)
        event_active(all->tidy, 0, 0);
    else if (change->n_added == LIBEVENT_READ_BYTES && !all->tls)
        read_on(connection, input);
}

static void forget(struct connection *connection)
{
    evbuffer_remove_cb(bufferevent_get_input(connection->socket), count_bytes, connection);
    drop_bytes(connection);
    connection->all->count--;
    free(connection);
}

static void closed(struct evhttp_connection *link, void *argument)
{
    (void)link;
    struct connection *connection = argument;
    connection->all->by_fd.items[connection->fd] = NULL;
    forget(connection);
}

/* libevent does not tell of a new connection, but it makes it the socket's callback argument. */
static void meet_fresh(struct connections *all)
{
    VEC_FOR (item, &all->fresh) {
        struct connection *connection = *item;
        struct bufferevent *socket = connection->socket;
        bufferevent_getcb(socket, NULL, NULL, NULL, (void **)&connection->link);
        connection->fd = connection->link ? bufferevent_getfd(socket) : -1;
        if (connection->fd >= 0) {
            VEC_EXTEND(&all->by_fd, (size_t)connection->fd + 1);
            all->by_fd.items[connection->fd] = connection;
            evhttp_connection_set_closecb(connection->link, closed, connection);
        } else {
            forget(connection);
        }
        bufferevent_decref(socket);
    }
    all->fresh.count = 0;
}

static void refuse(struct connection *connection, const char *status)
{
    char *text = xformat("HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", status);
    SSL *tls = connection->all->tls ? bufferevent_openssl_get_ssl(connection->socket) : NULL;
    bool may_speak =
        connection->bytes && !evbuffer_get_length(bufferevent_get_output(connection->socket));
    if (may_speak && tls)
        SSL_write(tls, text, (int)strlen(text));
    else if (may_speak)
        send(connection->fd, text, strlen(text), MSG_DONTWAIT | MSG_NOSIGNAL);
    ERR_clear_error();
    free(text);
    evhttp_connection_free(connection->link);
}

/* Strangers first; then the largest if bytes are short, or else the longest idle. */
static struct connection *least_deserving(const struct connections *all, bool by_size)
{
    struct connection *worst = NULL;
    VEC_FOR (item, &all->by_fd) {
        struct connection *next = *item;
        if (!next || next->busy || (by_size && !next->bytes))
            continue;
        if (!worst || next->proven < worst->proven ||
            (next->proven == worst->proven &&
             (by_size ? next->bytes > worst->bytes : next->idle_since < worst->idle_since)))
            worst = next;
    }
    return worst;
}

static void tidy(evutil_socket_t none, short what, void *argument)
{
    (void)none;
    (void)what;
    struct connections *all = argument;
    meet_fresh(all);
    while (all->held_bytes > MOST_HELD_BYTES || all->count > all->most) {
        struct connection *worst = least_deserving(all, all->held_bytes > MOST_HELD_BYTES);
        if (!worst)
            return;
        refuse(worst, "503 Service Unavailable");
    }
}

static void sweep(evutil_socket_t none, short what, void *argument)
{
    (void)none;
    (void)what;
    struct connections *all = argument;
    int64_t now = monitor_clock();
    VEC_FOR (item, &all->by_fd) {
        struct connection *connection = *item;
        if (!connection || connection->busy || !connection->began)
            continue;
        int64_t earned = (int64_t)(connection->bytes / LEAST_BYTES_A_SECOND) * SECOND;
        if (now - connection->began > all->patience + earned)
            refuse(connection, "408 Request Timeout");
    }
}

static struct bufferevent *accept_socket(struct event_base *loop, void *argument)
{
    struct connections *all = argument;
    struct bufferevent *socket =
        all->tls ? bufferevent_openssl_socket_new(loop, -1, SSL_new(all->tls),
                                                  BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE)
                 : bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE);
    if (!socket)
        abort(); /* out of memory; given NULL, libevent would go on without TLS */
    if (all->tls)
        bufferevent_openssl_set_allow_dirty_shutdown(socket, 1);
    bufferevent_set_max_single_write(socket, WRITE_BYTES);
    /* Many can be accepted before the loop comes round, and descriptors must not run out. */
    if (all->count >= all->most)
        tidy(-1, 0, all);
    struct connection *connection = xcalloc(1, sizeof *connection);
    int64_t now = monitor_clock();
    *connection = (struct connection){all, socket, .began = now, .idle_since = now};
    evbuffer_add_cb(bufferevent_get_input(socket), count_bytes, connection);
    bufferevent_incref(socket);
    VEC_PUSH(&all->fresh, connection);
    all->count++;
    event_active(all->tidy, 0, 0);
    return socket;
}

static struct connection *find(struct connections *all, struct evhttp_connection *link)
{
    meet_fresh(all);
    size_t fd = (size_t)bufferevent_getfd(evhttp_connection_get_bufferevent(link));
    return fd < all->by_fd.count ? all->by_fd.items[fd] : NULL;
}

void connections_arrived(struct connections *all, struct evhttp_connection *link)
{
    struct connection *connection = find(all, link);
    if (connection)
        connection->busy = true;
}

void connections_answered(struct connections *all, struct evhttp_connection *link, bool proven)
{
    struct connection *connection = find(all, link);
    if (!connection)
        return;
    drop_bytes(connection);
    connection->busy = false;
    connection->began = 0;
    connection->idle_since = monitor_clock();
    connection->proven |= proven;
}

static int fail_tls(const char *what, const char *path, struct error *err)
{
    unsigned long code = ERR_get_error();
    if (ERR_GET_LIB(code) == ERR_LIB_SYS)
        return error_system(err, ERR_GET_REASON(code), "cannot use the %s %s", what, path);
    const char *why = ERR_reason_error_string(code);
    return error_set(err, "cannot use the %s %s: %s", what, path, why ? why : "OpenSSL refuses it");
}

static int load_tls(struct connections *all, const struct settings *settings, struct error *err)
{
    const char *chain = settings_text(settings, "tls-certificate");
    const char *key = settings_text(settings, "tls-key");
    if (!chain)
        return 0;
    key = key ? key : chain;
    if (!(all->tls = SSL_CTX_new(TLS_server_method())) ||
        SSL_CTX_use_certificate_chain_file(all->tls, chain) != 1)
        return fail_tls("certificate", chain, err);
    if (SSL_CTX_use_PrivateKey_file(all->tls, key, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(all->tls) != 1)
        return fail_tls("key in", key, err);
    SSL_CTX_set_min_proto_version(all->tls, TLS1_2_VERSION);
    SSL_CTX_set_options(all->tls, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(all->tls, SSL_MODE_RELEASE_BUFFERS);
    return 0;
}

static size_t most_connections(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    if (limit.rlim_cur > MOST_CONNECTIONS + SPARE_FILES)
        return MOST_CONNECTIONS;
    return limit.rlim_cur / 2 > SPARE_FILES ? limit.rlim_cur - SPARE_FILES : limit.rlim_cur / 2;
}

struct connections *connections_create(struct server *server, struct evhttp *http,
                                       struct error *err)
{
    struct connections *all = xcalloc(1, sizeof *all);
    all->patience = setting_ns(server->settings, "request-timeout");
    all->most = most_connections();
    all->tidy = event_new(server->loop, -1, 0, tidy, all);
    all->sweep = event_new(server->loop, -1, EV_PERSIST, sweep, all);
    event_add(all->sweep, &(struct timeval){0, SWEEP_US});
    if (load_tls(all, server->settings, err) != 0) {
        connections_destroy(all);
        return NULL;
    }
    evhttp_set_bevcb(http, accept_socket, all);
    return all;
}

void connections_destroy(struct connections *all)
{
    if (!all)
        return;
    meet_fresh(all);
    event_free(all->tidy);
    event_free(all->sweep);
    SSL_CTX_free(all->tls);
    free((void *)all->by_fd.items);
    free((void *)all->fresh.items);
    free(all);
}

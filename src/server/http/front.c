/* Takes each request through its steps, and sends the answer. */
#include "server/http/front.h"

#include "base/json_out.h"
#include "base/memory.h"
#include "server/access/credentials.h"
#include "server/http/connections.h"
#include "server/http/lanes.h"
#include "server/http/listen.h"
#include "server/http/routing.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADER_BYTES = 16 << 10,
    IDLE_SECONDS = 75,
    STREAM_PAUSE_US = 200000,
    STREAM_UNSENT_BYTES = 1 << 20,
    STREAMS_EACH = 16,
};

struct front {
    struct server *server;
    struct evhttp *http;
    struct connections *connections;
    struct request *newest; /* of those not yet answered */
    struct frame_decoder *decoder;

    /* Other threads give requests back through one queue, so that many need one wake-up. */
    struct event *bell;
    pthread_mutex_t lock;
    struct request *first_back, *last_back;
};

static void release(struct front *front, struct request *request)
{
    *(request->newer ? &request->newer->older : &front->newest) = request->older;
    if (request->older)
        request->older->newer = request->newer;
    if (request->release)
        request->release(request->state);
    if (request->wake)
        event_free(request->wake);
    evhttp_clear_headers(&request->query);
    free(request->operand);
    free(request->answer.data);
    free(request);
}

static void add_usual_headers(struct request *request)
{
    const char *const usual[][2] = {
        {"Content-Type", request->content_type},
        {"X-Content-Type-Options", "nosniff"},
        {"Cache-Control", "no-store"},
        {"Referrer-Policy", "no-referrer"},
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
         "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"},
    };
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request->http);
    for (size_t i = 0; i < (request->is_receipt ? 1 : COUNT_OF(usual)); i++)
        if (!evhttp_find_header(headers, usual[i][0]))
            evhttp_add_header(headers, usual[i][0], usual[i][1]);
}

static void describe_failure(struct request *request, int status)
{
    json_t *document = json_out_document();
    json_put_text(document, "error", request->problem.text);
    request->answer.length = 0;
    request->fixed = NULL;
    request->content_type = "application/json";
    request_answer(request, document);
    if (status == STATUS_UNAUTHORIZED)
        request_set_header(request, "WWW-Authenticate", "Bearer realm=\"sonde\"");
    if (status == STATUS_TOO_MANY || status == STATUS_UNAVAILABLE)
        request_set_header(request, "Retry-After", "10");
}

static void free_sent(const void *bytes, size_t length, void *block)
{
    (void)bytes;
    (void)length;
    free(block);
}

static void move_answer(struct request *request, struct evbuffer *out)
{
    struct buffer *answer = &request->answer;
    if (request->fixed) {
        evbuffer_add_reference(out, request->fixed, request->fixed_length, NULL, NULL);
    } else if (answer->length) {
        evbuffer_add_reference(out, answer->data, answer->length, free_sent, answer->data);
        *answer = (struct buffer){0};
    }
}

static bool wants_body(const struct request *request)
{
    return evhttp_request_get_command(request->http) != EVHTTP_REQ_HEAD;
}

static void send_piece(struct request *request)
{
    if (!request->began) {
        add_usual_headers(request);
        evhttp_send_reply_start(request->http, STATUS_OK, NULL);
        request->began = true;
    }
    struct evbuffer *piece = evbuffer_new();
    move_answer(request, piece);
    evhttp_send_reply_chunk(request->http, piece);
    evbuffer_free(piece);
}

static void finish(struct request *request, int status)
{
    struct front *front = request->server->front;
    struct evhttp_connection *link = evhttp_request_get_connection(request->http);
    if (link)
        connections_answered(front->connections, link, request->caller.role != ROLE_NONE);
    if (request->began && link && status != STATUS_OK) {
        evhttp_connection_free(link); /* so that the body does not look whole */
    } else if (request->began) {
        send_piece(request);
        evhttp_send_reply_end(request->http);
    } else {
        if (status >= STATUS_BAD_REQUEST)
            describe_failure(request, status);
        add_usual_headers(request);
        if (wants_body(request))
            move_answer(request, evhttp_request_get_output_buffer(request->http));
        evhttp_send_reply(request->http, status,
                          status == STATUS_TOO_MANY ? "Too Many Requests" : NULL, NULL);
    }
    release(front, request);
}

static size_t streams_of(const struct front *front, const char *user)
{
    size_t count = 0;
    for (const struct request *other = front->newest; other; other = other->older)
        count += other->began && strcmp(other->caller.user, user) == 0;
    return count;
}

static void wake(evutil_socket_t none, short what, void *argument);

/* Returns whether to ask the handler for more now. If not, the request is over or will wake. */
static bool pass_piece(struct request *request)
{
    struct evhttp_connection *link = evhttp_request_get_connection(request->http);
    struct bufferevent *socket = link ? evhttp_connection_get_bufferevent(link) : NULL;
    if (!socket || !wants_body(request) ||
        poll(&(struct pollfd){bufferevent_getfd(socket), POLLRDHUP}, 1, 0) > 0) {
        finish(request, request->began ? STATUS_GONE : STATUS_OK);
        return false;
    }
    if (!request->began &&
        streams_of(request->server->front, request->caller.user) >= STREAMS_EACH) {
        finish(request, request_refuse(request, STATUS_TOO_MANY, "a user may have %d streams open",
                                       STREAMS_EACH));
        return false;
    }
    bool pause = request->streams && !request->answer.length;
    if (request->streams)
        send_piece(request);
    request->streams = false;
    if (!pause && evbuffer_get_length(bufferevent_get_output(socket)) < STREAM_UNSENT_BYTES)
        return true;
    if (!request->wake)
        request->wake = event_new(request->server->loop, -1, 0, wake, request);
    event_add(request->wake, &(struct timeval){0, STREAM_PAUSE_US});
    return false;
}

static void advance(struct request *request, int status)
{
    request->decoder = request->server->front->decoder;
    while (status == STATUS_DEFERRED && request->lane == LANE_LOOP)
        status = request->next(request);
    if (status != STATUS_DEFERRED) {
        finish(request, status);
        return;
    }
    request->status = status;
    if ((request->streams || request->began) && !pass_piece(request))
        return;
    int refusal = lanes_submit(request->server->lanes, request);
    if (refusal)
        finish(request, refusal);
}

static void wake(evutil_socket_t none, short what, void *argument)
{
    (void)none;
    (void)what;
    struct request *request = argument;
    advance(request, request->status);
}

static void take_back(evutil_socket_t none, short what, void *argument)
{
    (void)none;
    (void)what;
    struct front *front = argument;
    pthread_mutex_lock(&front->lock);
    struct request *request = front->first_back;
    front->first_back = NULL;
    pthread_mutex_unlock(&front->lock);
    for (struct request *next; request; request = next) {
        next = request->queued;
        advance(request, request->status);
    }
}

void front_resume(struct request *const *requests, size_t count, int status)
{
    struct front *front = requests[0]->server->front;
    pthread_mutex_lock(&front->lock);
    bool was_empty = !front->first_back;
    for (size_t i = 0; i < count; i++) {
        requests[i]->status = status;
        requests[i]->queued = NULL;
        *(front->first_back ? &front->last_back->queued : &front->first_back) = requests[i];
        front->last_back = requests[i];
    }
    pthread_mutex_unlock(&front->lock);
    if (was_empty)
        event_active(front->bell, 0, 0);
}

static int admit(struct request *request)
{
    const struct route *route = request->route;
    size_t most = route->most_body ? route->most_body : ROUTE_USUAL_BODY;
    if (request->caller.role < route->role)
        return request_refuse(request, STATUS_FORBIDDEN, "this needs the role %s",
                              role_name(route->role));
    if (request->body_length > most)
        return request_refuse(request, STATUS_TOO_LARGE, "the body may have %zu bytes at most",
                              most);
    if (request->body_length)
        request->body = (char *)evbuffer_pullup(evhttp_request_get_input_buffer(request->http), -1);
    return request_defer(request, route->lane, route->handle);
}

static int begin(struct request *request)
{
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request->http);
    const char *query = uri ? evhttp_uri_get_query(uri) : NULL;
    request->path = uri ? evhttp_uri_get_path(uri) : NULL;
    if (evhttp_parse_query_str(query ? query : "", &request->query) != 0 || !request->path)
        return request_refuse(request, STATUS_BAD_REQUEST, "the path or its query is malformed");
    int status = routing_find(request);
    if (status != STATUS_OK)
        return status;
    return request->route->role == ROLE_NONE ? admit(request) : credentials_check(request, admit);
}

static void arrive(struct evhttp_request *http, void *argument)
{
    struct front *front = argument;
    struct request *request = xcalloc(1, sizeof *request);
    request->server = front->server;
    request->http = http;
    request->content_type = "application/json";
    request->body = "";
    request->body_length = evbuffer_get_length(evhttp_request_get_input_buffer(http));
    if ((request->older = front->newest))
        request->older->newer = request;
    front->newest = request;

    struct evhttp_connection *link = evhttp_request_get_connection(http);
    char *address;
    uint16_t port;
    evhttp_connection_get_peer(link, &address, &port);
    snprintf(request->peer, sizeof request->peer, "%s", address);
    connections_arrived(front->connections, link);
    advance(request, begin(request));
}

struct front *front_create(struct server *server, struct error *err)
{
    struct front *front = xcalloc(1, sizeof *front);
    front->server = server;
    front->decoder = frame_decoder_create();
    front->bell = event_new(server->loop, -1, 0, take_back, front);
    pthread_mutex_init(&front->lock, NULL);
    front->http = evhttp_new(server->loop);
    evhttp_set_max_headers_size(front->http, HEADER_BYTES);
    evhttp_set_max_body_size(front->http, ROUTE_LARGEST_BODY);
    evhttp_set_timeout(front->http, IDLE_SECONDS);
    evhttp_set_gencb(front->http, arrive, front);
    if ((front->connections = connections_create(server, front->http, err)) &&
        listen_as_set(server, front->http, err) == 0)
        return front;
    front_destroy(front);
    return NULL;
}

void front_destroy(struct front *front)
{
    if (!front)
        return;
    for (struct request *request = front->newest, *older; request; request = older) {
        older = request->older;
        /* libevent frees the others with their connections. */
        if (!evhttp_request_get_connection(request->http))
            evhttp_request_free(request->http);
        release(front, request);
    }
    evhttp_free(front->http);
    connections_destroy(front->connections);
    event_free(front->bell);
    pthread_mutex_destroy(&front->lock);
    frame_decoder_destroy(front->decoder);
    free(front);
}

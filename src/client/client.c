/* The protocol's side of a request: where it goes, and what the answer means. */
#include "client/client.h"

#include "base/hash.h"
#include "base/json_file.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "client/credential.h"
#include "client/http.h"
#include "record/ticks.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define FIRST_PAUSE_NS INT64_C(250000000)

enum {
    MOST_DOUBLINGS = 5,
    MOST_REASON_COLUMNS = 300,
};

struct client {
    char *url; /* without a final slash */
    char *authority;
    struct credential *credential;
    struct http *http; /* NULL until libcurl has been opened */
    bool cancelled;    /* atomic */
};

int client_check_url(const char *url, struct error *err)
{
    if (strpbrk(url, "@?#"))
        return error_set(err, "the server's URL may not hold @, ? or #; a credential goes in "
                              "SONDE_TOKEN");
    const char *host = strncasecmp(url, "http://", 7) == 0    ? url + 7
                       : strncasecmp(url, "https://", 8) == 0 ? url + 8
                                                              : NULL;
    bool valid = host && *host && *host != '/' && *host != ':';
    for (const unsigned char *at = (const unsigned char *)url; *at; at++)
        valid = valid && *at > ' ' && *at < 0x7f;
    return valid
               ? 0
               : error_set(err, "the server \"%s\" is not a URL such as https://monitor:8740", url);
}

struct client *client_create(const struct settings *settings, struct error *err)
{
    const char *url = settings_text(settings, "server");
    if (!url || !*url) {
        error_set(err, "name the server, with --server URL or SONDE_SERVER");
        return NULL;
    }
    if (client_check_url(url, err) != 0)
        return NULL;
    size_t length = strlen(url);
    while (url[length - 1] == '/')
        length--;
    const char *authority = settings_text(settings, "server-ca");
    struct client *client = xcalloc(1, sizeof *client);
    client->url = xstrndup(url, length);
    client->authority = authority ? xstrdup(authority) : NULL;
    client->credential = credential_create(settings);
    return client;
}

void client_destroy(struct client *client)
{
    if (!client)
        return;
    http_destroy(client->http);
    credential_destroy(client->credential);
    free(client->authority);
    free(client->url);
    free(client);
}

int client_check_library(struct error *err)
{
    static const bool cancelled = false;
    struct http *http = http_create(NULL, &cancelled, err);
    int result = http ? 0 : -1;
    http_destroy(http);
    return result;
}

static enum client_result result_of(long status)
{
    switch (status) {
    case 400:
        return CLIENT_REJECTED;
    case 413:
        return CLIENT_TOO_LARGE;
    case 401:
    case 403:
        return CLIENT_DENIED;
    default:
        return CLIENT_LATER;
    }
}

/* Only Sonde's own document counts as a receipt: a login page may come with status 200 too. */
static enum client_result judge(const struct client *client, long status, const json_t *document,
                                struct error *err)
{
    bool is_sonde = json_is_integer(json_object_get(document, "schema"));
    if (status == 200 && is_sonde)
        return CLIENT_DONE;
    enum client_result result = result_of(status);
    const char *reason = json_string_value(json_object_get(document, "error"));
    char *shown = text_fit(is_sonde && reason ? reason : "it does not look like a Sonde server",
                           MOST_REASON_COLUMNS);
    error_set(err, "%s %s status %ld: %s", client->url,
              result == CLIENT_DENIED ? "refused the credential with" : "answered with", status,
              shown);
    free(shown);
    return result;
}

static long exchange(struct client *client, const struct client_request *request,
                     const char *authorization, struct buffer *reply, struct error *err)
{
    char *url = xformat("%s%s", client->url, request->path);
    char *type =
        xformat("Content-Type: %s", request->type ? request->type : "application/octet-stream");
    VEC(const char *) headers = {0};
    VEC_PUSH(&headers, authorization);
    VEC_PUSH(&headers, type);
    for (const char *const *header = request->headers; header && *header; header++)
        VEC_PUSH(&headers, *header);
    VEC_PUSH(&headers, NULL);
    long status =
        http_post(client->http, url, headers.items, request->body, request->length, reply, err);
    if (status < 0)
        error_prefix(err, "no answer from %s", client->url);
    free((void *)headers.items);
    free(type);
    free(url);
    return status;
}

enum client_result client_post(struct client *client, const struct client_request *request,
                               json_t **answer, struct error *err)
{
    if (answer)
        *answer = NULL;
    if (!client->http && !(client->http = http_create(client->authority, &client->cancelled, err)))
        return CLIENT_LATER;
    char *authorization = credential_header(client->credential, err);
    if (!authorization)
        return CLIENT_DENIED;

    struct buffer reply = {0};
    long status = exchange(client, request, authorization, &reply, err);
    json_t *document = json_text_parse(buffer_text(&reply), reply.length, 0, NULL);
    enum client_result result = status < 0 ? CLIENT_LATER : judge(client, status, document, err);
    if (result == CLIENT_DONE && answer)
        *answer = json_incref(document);
    json_decref(document);
    free(reply.data);
    free(authorization);
    return result;
}

enum client_result client_post_json(struct client *client, const char *path, const json_t *document,
                                    json_t **answer, struct error *err)
{
    char *text = json_dumps(document, JSON_COMPACT);
    if (!text) {
        error_set(err, "cannot write the request as JSON");
        return CLIENT_REJECTED;
    }
    struct client_request request = {path, "application/json", NULL, text, strlen(text)};
    enum client_result result = client_post(client, &request, answer, err);
    free(text);
    return result;
}

void client_cancel(struct client *client)
{
    __atomic_store_n(&client->cancelled, true, __ATOMIC_RELAXED);
}

int64_t client_pause(unsigned failures)
{
    unsigned doublings = failures > MOST_DOUBLINGS ? MOST_DOUBLINGS : failures - (failures > 0);
    uint64_t half = (uint64_t)(FIRST_PAUSE_NS << doublings) / 2;
    return (int64_t)(half + hash_combine(ticks_monotonic(), (uint64_t)getpid()) % half);
}

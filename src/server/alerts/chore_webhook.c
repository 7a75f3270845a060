/* Posts each stored notice to the webhook, in order, until it has been taken. */
#include "base/json_out.h"
#include "base/memory.h"
#include "server/alerts/board.h"
#include "server/chore.h"
#include "server/stored_json.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

enum {
    POST_SECONDS = 10,
    AT_ONCE = 100,
};

struct notice {
    int64_t time;
    char *body;
};

struct webhook {
    CURL *curl; /* NULL without --webhook */
    struct curl_slist *headers;
    VEC(struct notice) notices;
};

static size_t discard(const char *bytes, size_t size, size_t count, void *state)
{
    (void)bytes;
    (void)state;
    return size * count;
}

static void destroy(void *state)
{
    struct webhook *webhook = state;
    curl_easy_cleanup(webhook->curl);
    curl_slist_free_all(webhook->headers);
    free(webhook->notices.items);
    free(webhook);
}

/* No message shows the URL, which often holds a secret. */
static void *create(struct server *server, struct store *store, struct error *err)
{
    (void)store;
    const char *url = settings_text(server->settings, "webhook");
    struct webhook *webhook = xcalloc(1, sizeof *webhook);
    if (!url)
        return webhook;
    if ((strncmp(url, "http://", 7) != 0 && strncmp(url, "https://", 8) != 0) ||
        !(webhook->curl = curl_easy_init())) {
        error_set(err, "--webhook takes a URL that starts with http:// or https://");
        destroy(webhook);
        return NULL;
    }
    webhook->headers = curl_slist_append(NULL, "Content-Type: application/json");
    curl_easy_setopt(webhook->curl, CURLOPT_URL, url);
    curl_easy_setopt(webhook->curl, CURLOPT_HTTPHEADER, webhook->headers);
    curl_easy_setopt(webhook->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(webhook->curl, CURLOPT_TIMEOUT, (long)POST_SECONDS);
    curl_easy_setopt(webhook->curl, CURLOPT_WRITEFUNCTION, discard);
    return webhook;
}

/* Chat services show `text`, and take <, > and & in it for markup, as in <!channel>. */
static void put_chat_text(json_t *document, const json_t *alert)
{
    const char *at = json_string_value(json_object_get(alert, "text"));
    struct buffer text = {0};
    buffer_printf(&text, "%s", json_is_null(json_object_get(alert, "until")) ? "" : "Resolved: ");
    for (; at && *at; at++) {
        const char *entity = *at == '<'   ? "&lt;"
                             : *at == '>' ? "&gt;"
                             : *at == '&' ? "&amp;"
                                          : NULL;
        buffer_append(&text, entity ? entity : at, entity ? strlen(entity) : 1);
    }
    json_put_text(document, "text", buffer_text(&text));
    free(text.data);
}

static void collect(void *state, const struct store_record *record)
{
    struct webhook *webhook = state;
    if (webhook->notices.count == AT_ONCE)
        return;
    json_t *document = json_out_document();
    json_t *alert = stored_json(record);
    put_chat_text(document, alert);
    json_object_set_new(document, "alert", alert);
    VEC_PUSH(&webhook->notices, (struct notice){record->at, json_dumps(document, JSON_COMPACT)});
    json_decref(document);
}

static int post(const struct server *server, struct webhook *webhook, const char *body,
                struct error *err)
{
    long status = 0;
    curl_easy_setopt(webhook->curl, CURLOPT_POSTFIELDS, body);
    CURLcode code = curl_easy_perform(webhook->curl);
    curl_easy_getinfo(webhook->curl, CURLINFO_RESPONSE_CODE, &status);
    if (code != CURLE_OK)
        return error_set(err, "%s", curl_easy_strerror(code));
    /* These are about this one notice, which must not hold up the rest. */
    if (status == 400 || status == 413 || status == 422)
        server_say(server, "the webhook refused an alert with the status %ld", status);
    else if (status / 100 != 2)
        return error_set(err, "it answered with the status %ld", status);
    return 0;
}

static int tend(struct server *server, void *state, struct store *store, struct error *err)
{
    struct webhook *webhook = state;
    if (!webhook->curl || !board_is_held(server))
        return 0;
    struct store_query query = {TABLE_NOTICES, &(const char *){""}, 1, 0, INT64_MAX};
    int result = stored_number(store, NUMBER_NEXT_NOTICE, &query.from, err) ||
                 store_select(store, &query, collect, webhook, err);
    VEC_FOR (notice, &webhook->notices) {
        if (result == 0 && !server->stopping)
            result = post(server, webhook, notice->body, err) ||
                     stored_number_set(store, NUMBER_NEXT_NOTICE, notice->time + 1, err);
        free(notice->body);
    }
    webhook->notices.count = 0;
    return -result;
}

const struct chore chore_webhook = {"posting to the webhook", create, destroy, tend, SECOND};

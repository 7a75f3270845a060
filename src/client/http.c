/* POST requests through libcurl, which is opened at run time. */
#include "client/http.h"

#if SONDE_HAVE_SENDING
#include "base/memory.h"
#include "client/library.h"
#include "version.h"

#include <curl/curl.h>
#include <stdlib.h>

enum {
    CONNECT_SECONDS = 10,
    REQUEST_SECONDS = 30,
    MOST_REPLY_BYTES = 1 << 20,
};

struct curl_functions {
    __typeof__(curl_easy_init) *easy_init;
    __typeof__(curl_easy_cleanup) *easy_cleanup;
    CURLcode (*easy_setopt)(CURL *, CURLoption, ...);
    CURLcode (*easy_getinfo)(CURL *, CURLINFO, ...);
    __typeof__(curl_easy_perform) *easy_perform;
    __typeof__(curl_easy_strerror) *easy_strerror;
    __typeof__(curl_slist_append) *slist_append;
    __typeof__(curl_slist_free_all) *slist_free_all;
};

#define FUNCTION(name) "curl_" #name, offsetof(struct curl_functions, name)

static const struct library_function functions[] = {
    {FUNCTION(easy_init)},    {FUNCTION(easy_cleanup)},   {FUNCTION(easy_setopt)},
    {FUNCTION(easy_getinfo)}, {FUNCTION(easy_perform)},   {FUNCTION(easy_strerror)},
    {FUNCTION(slist_append)}, {FUNCTION(slist_free_all)}, {0},
};

struct http {
    struct curl_functions curl;
    CURL *handle;
    const bool *cancelled;
    struct buffer *reply;
    size_t received; /* in this answer, headers included */
    char problem[CURL_ERROR_SIZE];
};

static size_t on_header(char *bytes, size_t size, size_t count, void *context)
{
    (void)bytes;
    struct http *http = context;
    http->received += size * count;
    return http->received > MOST_REPLY_BYTES ? 0 : size * count;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct http *http = context;
    size_t taken = on_header(bytes, size, count, http);
    if (taken)
        buffer_append(http->reply, bytes, taken);
    return taken;
}

static bool is_cancelled(const struct http *http)
{
    return __atomic_load_n(http->cancelled, __ATOMIC_RELAXED);
}

static int on_progress(void *http, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return is_cancelled(http);
}

/* Redirects stay off, and so does the proxy that a job's environment names for the Internet: the
 * credential goes to the server alone. */
static void configure(struct http *http, const char *authority)
{
    CURLcode (*set)(CURL *, CURLoption, ...) = http->curl.easy_setopt;
    CURL *handle = http->handle;
    set(handle, CURLOPT_PROXY, "");
    set(handle, CURLOPT_NOSIGNAL, 1L);
    set(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    set(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    set(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    set(handle, CURLOPT_TIMEOUT, (long)REQUEST_SECONDS);
    set(handle, CURLOPT_USERAGENT, "sonde/" SONDE_VERSION);
    set(handle, CURLOPT_ERRORBUFFER, http->problem);
    set(handle, CURLOPT_HEADERFUNCTION, on_header);
    set(handle, CURLOPT_HEADERDATA, http);
    set(handle, CURLOPT_WRITEFUNCTION, on_body);
    set(handle, CURLOPT_WRITEDATA, http);
    set(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    set(handle, CURLOPT_XFERINFODATA, http);
    set(handle, CURLOPT_NOPROGRESS, 0L);
    if (authority) {
        set(handle, CURLOPT_CAINFO, authority);
        set(handle, CURLOPT_CAPATH, NULL);
    }
}

struct http *http_create(const char *authority, const bool *cancelled, struct error *err)
{
    static const char *const files[] = {"libcurl.so.4", "libcurl-gnutls.so.4", NULL};
    struct http *http = xcalloc(1, sizeof *http);
    http->cancelled = cancelled;
    if (library_open(files, functions, &http->curl, err) != 0)
        error_prefix(err, "sending needs libcurl");
    else if (!(http->handle = http->curl.easy_init()))
        error_set(err, "libcurl did not start");
    if (!http->handle) {
        free(http);
        return NULL;
    }
    configure(http, authority);
    return http;
}

void http_destroy(struct http *http)
{
    if (http)
        http->curl.easy_cleanup(http->handle);
    free(http);
}

static int explain(const struct http *http, CURLcode code, struct error *err)
{
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return error_set(err, "the time ran out");
    if (http->received > MOST_REPLY_BYTES)
        return error_set(err, "its reply is over %d MiB", MOST_REPLY_BYTES >> 20);
    return error_set(err, "%s%s", *http->problem ? http->problem : http->curl.easy_strerror(code),
                     code == CURLE_PEER_FAILED_VERIFICATION
                         ? " (--server-ca names the certificate to trust)"
                         : "");
}

long http_post(struct http *http, const char *url, const char *const *headers, const void *body,
               size_t length, struct buffer *reply, struct error *err)
{
    const struct curl_functions *curl = &http->curl;
    struct curl_slist *list = curl->slist_append(NULL, "Expect:");
    bool listed = list != NULL;
    for (; listed && *headers; headers++)
        listed = curl->slist_append(list, *headers) != NULL;
    http->reply = reply;
    http->received = 0;
    http->problem[0] = '\0';
    curl->easy_setopt(http->handle, CURLOPT_URL, url);
    curl->easy_setopt(http->handle, CURLOPT_HTTPHEADER, list);
    curl->easy_setopt(http->handle, CURLOPT_POSTFIELDS, length ? body : "");
    curl->easy_setopt(http->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)length);
    CURLcode code = !listed              ? CURLE_OUT_OF_MEMORY
                    : is_cancelled(http) ? CURLE_ABORTED_BY_CALLBACK
                                         : curl->easy_perform(http->handle);
    curl->easy_setopt(http->handle, CURLOPT_HTTPHEADER, NULL);
    curl->slist_free_all(list);
    if (code != CURLE_OK)
        return explain(http, code, err);
    long status = 0;
    curl->easy_getinfo(http->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

#else
#define MISSING "this Sonde was built without libcurl (libcurl4-openssl-dev), so it cannot send"

struct http *http_create(const char *authority, const bool *cancelled, struct error *err)
{
    (void)authority, (void)cancelled;
    error_set(err, MISSING);
    return NULL;
}

void http_destroy(struct http *http)
{
    (void)http;
}

long http_post(struct http *http, const char *url, const char *const *headers, const void *body,
               size_t length, struct buffer *reply, struct error *err)
{
    (void)http, (void)url, (void)headers, (void)body, (void)length, (void)reply;
    return error_set(err, MISSING);
}
#endif

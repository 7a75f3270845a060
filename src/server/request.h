/* One request, as its handler sees it. Only one thread has it at a time. */
#ifndef SONDE_SERVER_REQUEST_H
#define SONDE_SERVER_REQUEST_H

#include "server/route.h"
#include "server/server.h"

#include <event2/keyvalq_struct.h>

enum status {
    STATUS_DEFERRED = 0,
    STATUS_OK = 200,
    STATUS_SEE_OTHER = 303,
    STATUS_NOT_MODIFIED = 304,
    STATUS_BAD_REQUEST = 400,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_WRONG_METHOD = 405,
    STATUS_GONE = 410,
    STATUS_TOO_LARGE = 413,
    STATUS_TOO_MANY = 429,
    STATUS_FAILED = 500,
    STATUS_UNAVAILABLE = 503, /* the store failed */
};

enum {
    PEER_BYTES = 48
};

struct request {
    struct server *server;
    struct caller caller;
    struct store *store;           /* the worker's; NULL in the loop */
    struct frame_decoder *decoder; /* the thread's */
    const char *path;              /* as it was sent */
    char *operand;                 /* decoded */
    const char *body;
    size_t body_length;
    char peer[PEER_BYTES];

    struct error problem;
    const char *content_type; /* JSON unless the handler says otherwise */
    struct buffer answer;
    bool is_receipt; /* for an agent, so it needs none of the headers that guard a browser */

    /* For a handler that defers. `release` is called, in the loop, when the request is over. */
    void *state;
    void (*release)(void *state);

    /* The rest belongs to http/. */
    struct evhttp_request *http;
    const struct route *route;
    struct evkeyvalq query;
    struct event *wake;
    enum lane lane;
    request_handler *next, *admitted;
    int status;
    bool streams, began;
    const char *fixed;
    size_t fixed_length;
    struct request *queued, *older, *newer;
};

/* NULL if it was not sent. An empty parameter counts as not sent. */
const char *request_header(const struct request *request, const char *name);
const char *request_parameter(const struct request *request, const char *name);

/* Each of these fails with `problem` set, for which the answer is STATUS_BAD_REQUEST. */

/* `*value` is left alone if the parameter was not sent. */
int request_number(struct request *request, const char *name, double least, double most,
                   double *value);
int request_integer(struct request *request, const char *name, int64_t least, int64_t most,
                    int64_t *value);

/* The parameter's place in `choices`, which end with NULL. */
int request_choice(struct request *request, const char *name, const char *const *choices,
                   int *value);

/* `from` and `to` in ns. Without `from`, the range is `usual` ns long. */
int request_range(struct request *request, int64_t usual, struct span *range);
bool request_has_range(const struct request *request);

struct page {
    size_t offset, limit;
};

int request_page(struct request *request, struct page *page);

/* The body's JSON object, which the caller releases; or NULL. */
json_t *request_json(struct request *request);

/* An optional string of such an object. `*text` is left alone if it is absent or null. */
int request_json_text(struct request *request, const json_t *object, const char *key,
                      const char **text);

/* Answers. Each returns the status for the handler to return. */

int request_refuse(struct request *request, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
int request_answer(struct request *request, json_t *document); /* takes the document */

/* Bytes that outlive the server, sent without a copy. */
int request_answer_fixed(struct request *request, const char *content_type, const void *bytes,
                         size_t length);

/* The page's part of `all`, which it takes, as a document with `key`, total and next. */
int request_answer_page(struct request *request, struct page page, const char *key, json_t *all);

/* Goes on with `handler` in another lane. */
int request_defer(struct request *request, enum lane lane, request_handler *handler);

/* Sends `answer` as one piece of the body, and calls `handler` for more: at once, or after a pause
 * if the piece was empty. The body ends when a handler returns anything else. */
int request_stream(struct request *request, enum lane lane, request_handler *handler);

/* Replaces the usual header of that name, such as Cache-Control or Content-Security-Policy. */
void request_set_header(struct request *request, const char *name, const char *value);

/* Sets `total` and `next`, and gives the end of the page's items. */
size_t page_describe(struct page page, size_t total, json_t *document);

/* Appends compact JSON. */
void json_append(struct buffer *out, const json_t *value);

#endif

/* Reads a request's parameters, and builds its answer. */
#include "server/request.h"

#include "base/json_file.h"
#include "base/json_out.h"
#include "base/nanoseconds.h"
#include "base/text.h"

#include <event2/http.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    USUAL_LIMIT = 50,
    MOST_LIMIT = 1000,
};

const char *request_header(const struct request *request, const char *name)
{
    /* Several times faster than evhttp_find_header, and ingest asks a dozen times a request. */
    const struct evkeyval *header = evhttp_request_get_input_headers(request->http)->tqh_first;
    while (header && strcasecmp(header->key, name) != 0)
        header = header->next.tqe_next;
    return header ? header->value : NULL;
}

const char *request_parameter(const struct request *request, const char *name)
{
    const char *value = evhttp_find_header(&request->query, name);
    return value && *value ? value : NULL;
}

int request_number(struct request *request, const char *name, double least, double most,
                   double *value)
{
    const char *text = request_parameter(request, name);
    if (!text)
        return 0;
    char *end;
    double number = strtod(text, &end);
    if (*end || !(number >= least && number <= most))
        return error_set(&request->problem, "%s must be a number from %.0f to %.0f, not \"%.100s\"",
                         name, least, most, text);
    *value = number;
    return 0;
}

int request_integer(struct request *request, const char *name, int64_t least, int64_t most,
                    int64_t *value)
{
    double number = (double)*value;
    if (request_number(request, name, (double)least, (double)most, &number) != 0)
        return -1;
    if (number != floor(number))
        return error_set(&request->problem, "%s must be a whole number", name);
    *value = (int64_t)number;
    return 0;
}

int request_choice(struct request *request, const char *name, const char *const *choices,
                   int *value)
{
    const char *text = request_parameter(request, name);
    if (!text)
        return 0;
    for (int i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0) {
            *value = i;
            return 0;
        }
    }
    struct buffer list = {0};
    for (int i = 0; choices[i]; i++)
        buffer_printf(&list, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    error_set(&request->problem, "%s must be %s, not \"%.100s\"", name, buffer_text(&list), text);
    free(list.data);
    return -1;
}

static int read_time(struct request *request, const char *name, int64_t now, int64_t *time)
{
    double seconds = NAN;
    if (request_number(request, name, -LATEST_SECONDS, LATEST_SECONDS, &seconds) != 0)
        return -1;
    if (!isnan(seconds))
        *time = (int64_t)(seconds * 1e9) + (seconds < 0 ? now : 0);
    if (*time < 0)
        *time = 0;
    return 0;
}

int request_range(struct request *request, int64_t usual, struct span *range)
{
    int64_t now = range->to = nanoseconds_on(CLOCK_REALTIME);
    if (read_time(request, "to", now, &range->to) != 0)
        return -1;
    range->from = range->to - usual;
    if (read_time(request, "from", now, &range->from) != 0)
        return -1;
    return range->from < range->to ? 0 : error_set(&request->problem, "to must be later than from");
}

bool request_has_range(const struct request *request)
{
    return request_parameter(request, "from") || request_parameter(request, "to");
}

int request_page(struct request *request, struct page *page)
{
    int64_t offset = 0, limit = USUAL_LIMIT;
    int result = request_integer(request, "offset", 0, INT32_MAX, &offset) ||
                 request_integer(request, "limit", 1, MOST_LIMIT, &limit);
    *page = (struct page){(size_t)offset, (size_t)limit};
    return -result;
}

size_t page_describe(struct page page, size_t total, json_t *document)
{
    size_t end = page.offset + page.limit;
    json_put_count(document, "total", total);
    json_put_natural(document, "next", end < total ? (int64_t)end : -1);
    return end < total ? end : total;
}

json_t *request_json(struct request *request)
{
    json_t *body = json_text_parse(request->body, request->body_length, JSON_REJECT_DUPLICATES,
                                   &request->problem);
    if (json_is_object(body))
        return body;
    if (body)
        error_set(&request->problem, "the body must be a JSON object");
    else
        error_prefix(&request->problem, "the body");
    json_decref(body);
    return NULL;
}

int request_json_text(struct request *request, const json_t *object, const char *key,
                      const char **text)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_string(value))
        *text = json_string_value(value);
    else if (value && !json_is_null(value))
        return error_set(&request->problem, "%s must be a string", key);
    return 0;
}

int request_refuse(struct request *request, int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    error_set(&request->problem, "%s", text);
    free(text);
    return status;
}

static int append_bytes(const char *bytes, size_t length, void *out)
{
    buffer_append(out, bytes, length);
    return 0;
}

void json_append(struct buffer *out, const json_t *value)
{
    json_dump_callback(value, append_bytes, out, JSON_COMPACT | JSON_ENCODE_ANY);
}

int request_answer(struct request *request, json_t *document)
{
    json_append(&request->answer, document);
    buffer_append(&request->answer, "\n", 1);
    json_decref(document);
    return STATUS_OK;
}

int request_answer_fixed(struct request *request, const char *content_type, const void *bytes,
                         size_t length)
{
    request->content_type = content_type;
    request->fixed = bytes;
    request->fixed_length = length;
    return STATUS_OK;
}

int request_answer_page(struct request *request, struct page page, const char *key, json_t *all)
{
    json_t *document = json_out_document(), *items = json_put_array(document, key);
    size_t end = page_describe(page, json_array_size(all), document);
    for (size_t i = page.offset; i < end; i++)
        json_array_append(items, json_array_get(all, i));
    json_decref(all);
    return request_answer(request, document);
}

int request_defer(struct request *request, enum lane lane, request_handler *handler)
{
    request->lane = lane;
    request->next = handler;
    return STATUS_DEFERRED;
}

int request_stream(struct request *request, enum lane lane, request_handler *handler)
{
    request->streams = true;
    return request_defer(request, lane, handler);
}

void request_set_header(struct request *request, const char *name, const char *value)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request->http);
    evhttp_remove_header(headers, name);
    evhttp_add_header(headers, name, value);
}

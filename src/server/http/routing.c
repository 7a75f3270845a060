/* Matches paths against the tables of routes. */
#include "server/http/routing.h"

#include "base/memory.h"

#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

extern const struct routes *const server_routes[];

struct piece {
    const char *text;
    size_t length;
};

static bool matches(const char *pattern, const char *path, struct piece *operand)
{
    *operand = (struct piece){0};
    while (*pattern && *path) {
        if (*pattern == '{' && *path != '/') {
            *operand = (struct piece){path, strcspn(path, "/")};
            path += operand->length;
            pattern += strcspn(pattern, "/");
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return !*pattern && !*path;
}

static const char *method_of(const struct request *request)
{
    switch (evhttp_request_get_command(request->http)) {
    case EVHTTP_REQ_GET:
    case EVHTTP_REQ_HEAD:
        return "GET";
    case EVHTTP_REQ_POST:
        return "POST";
    case EVHTTP_REQ_PUT:
        return "PUT";
    case EVHTTP_REQ_DELETE:
        return "DELETE";
    default:
        return "";
    }
}

static int choose(struct request *request, const struct route *route, struct piece operand)
{
    request->route = route;
    if (!operand.text)
        return STATUS_OK;
    char *encoded = xstrndup(operand.text, operand.length);
    size_t length;
    request->operand = evhttp_uridecode(encoded, 0, &length);
    free(encoded);
    if (!request->operand || strlen(request->operand) != length)
        return request_refuse(request, STATUS_BAD_REQUEST, "the path holds a zero byte");
    return STATUS_OK;
}

int routing_find(struct request *request)
{
    const char *method = method_of(request), *path = request->path;
    const struct route *fallback = NULL, *other = NULL;
    for (const struct routes *const *routes = server_routes; *routes; routes++) {
        for (const struct route *route = (*routes)->table; route->method; route++) {
            struct piece operand;
            if (route->path[0] == '*') {
                fallback = strcmp(route->method, method) == 0 ? route : fallback;
            } else if (matches(route->path, path, &operand)) {
                if (strcmp(route->method, method) == 0)
                    return choose(request, route, operand);
                other = route;
            }
        }
    }
    if (other) {
        request_set_header(request, "Allow", other->method);
        return request_refuse(request, STATUS_WRONG_METHOD, "this path does not take %s", method);
    }
    if (fallback && strcmp(path, "/api") != 0 && strncmp(path, "/api/", 5) != 0)
        return choose(request, fallback, (struct piece){0});
    return request_refuse(request, STATUS_NOT_FOUND,
                          "there is no such path; /api/v1/openapi.yaml lists them");
}

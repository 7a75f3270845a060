/* The pages: one document, its script and its style. They hold no data, so need no credential. */
#include "base/hash.h"
#include "base/memory.h"
#include "base/web_bundle.h"
#include "server/request.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

extern const struct web_bundle web_bundle_server;

/* Its policy adds to the one in every answer's headers. Addresses are relative, for a proxy that
 * puts the server under a prefix. */
static const char document[] =
    "<!doctype html>\n"
    "<html lang=\"en\">\n"
    "<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"require-trusted-types-for 'script'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>Sonde</title>\n"
    "<link rel=\"icon\" href=\"data:,\">\n"
    "<link rel=\"stylesheet\" href=\"app.css\">\n"
    "<script src=\"app.js\" defer></script>\n"
    "<body>\n"
    "<noscript>These pages draw with JavaScript. Their data is under api/v1.</noscript>\n"
    "</html>\n";

/* A browser keeps the file, and asks each time whether it is still the same. */
static int answer_file(struct request *request, const char *content_type, const char *text)
{
    char tag[20];
    snprintf(tag, sizeof tag, "\"%016" PRIx64 "\"", hash_text(text));
    request_set_header(request, "ETag", tag);
    request_set_header(request, "Cache-Control", "no-cache");
    const char *held = request_header(request, "If-None-Match");
    if (held && strstr(held, tag))
        return STATUS_NOT_MODIFIED;
    return request_answer_fixed(request, content_type, text, strlen(text));
}

static int get_file(struct request *request)
{
    const struct {
        const char *path, *content_type, *text;
    } files[] = {
        {"/", "text/html; charset=utf-8", document},
        {"/app.js", "text/javascript; charset=utf-8", web_bundle_server.script},
        {"/app.css", "text/css; charset=utf-8", web_bundle_server.style},
    };
    if (!web_bundle_server.script)
        return request_refuse(request, STATUS_NOT_FOUND, WEB_BUNDLE_MISSING);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(request->path, files[i].path) == 0)
            return answer_file(request, files[i].content_type, files[i].text);
    return request_refuse(request, STATUS_NOT_FOUND, "there is no such page; they all start at /");
}

static const struct route table[] = {
    {"GET", "*", ROLE_NONE, LANE_LOOP, get_file},
    {0},
};

const struct routes routes_pages = {table};

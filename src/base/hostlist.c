/* Expanding and compressing host lists. */
#include "base/hostlist.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"

enum {
    MOST_DIGITS = 18
};

/* Numbers written with at least `width` digits. */
struct span {
    uint64_t first, last;
    int width;
};

/* Literal text and the brackets after it, if any. */
struct part {
    const char *text;
    int length;
    VEC(struct span) spans;
    size_t span; /* with `value`, where the expansion stands */
    uint64_t value;
};

typedef VEC(struct part) part_list;

static bool take_span(const char **at, struct span *span)
{
    const char *start = *at += strspn(*at, " ");
    if (!number_take_digits(at, INT64_MAX, &span->first))
        return false;
    span->width = (int)(*at - start);
    span->last = span->first;
    if (**at == '-') {
        (*at)++;
        if (!number_take_digits(at, INT64_MAX, &span->last))
            return false;
    }
    *at += strspn(*at, " ");
    return span->first <= span->last;
}

/* Reads from '[' to past ']', multiplying `*hosts` by the numbers there. */
static int take_brackets(const char **at, struct part *part, double *hosts, struct error *err)
{
    double numbers = 0;
    do {
        struct span span;
        (*at)++;
        if (!take_span(at, &span))
            return error_set(err, "expected a number or a rising range in the brackets");
        VEC_PUSH(&part->spans, span);
        numbers += (double)(span.last - span.first) + 1;
    } while (**at == ',');
    if (**at != ']')
        return error_set(err, "a '[' has no ']'");
    (*at)++;
    part->value = part->spans.items[0].first;
    *hosts *= numbers;
    return 0;
}

static int take_pattern(const char **at, part_list *parts, double *hosts, struct error *err)
{
    while (**at && !strchr(SEPARATORS, **at)) {
        VEC_PUSH(parts, (struct part){.text = *at, .length = (int)strcspn(*at, SEPARATORS "[]")});
        struct part *part = &parts->items[parts->count - 1];
        *at += part->length;
        if (**at == ']')
            return error_set(err, "a ']' has no '['");
        if (**at == '[' && take_brackets(at, part, hosts, err) < 0)
            return -1;
    }
    return 0;
}

/* Steps like an odometer, the last brackets fastest. False once every name has been made. */
static bool step(part_list *parts)
{
    for (size_t i = parts->count; i-- > 0;) {
        struct part *part = &parts->items[i];
        if (!part->spans.count)
            continue;
        if (part->value++ < part->spans.items[part->span].last)
            return true;
        part->span = (part->span + 1) % part->spans.count;
        part->value = part->spans.items[part->span].first;
        if (part->span)
            return true;
    }
    return false;
}

static int make_names(part_list *parts, host_list *hosts, struct error *err)
{
    struct buffer name = {0};
    int status = 0;
    do {
        name.length = 0;
        VEC_FOR (part, parts) {
            buffer_append(&name, part->text, (size_t)part->length);
            if (part->spans.count)
                buffer_printf(&name, "%0*" PRIu64, part->spans.items[part->span].width,
                              part->value);
        }
        if (name.length > LIMIT_HOST_NAME_BYTES)
            status = error_set(err, "a name is longer than %d bytes", LIMIT_HOST_NAME_BYTES);
        else
            VEC_PUSH(hosts, xstrdup(buffer_text(&name)));
    } while (status == 0 && step(parts));
    free(name.data);
    return status;
}

static int expand_pattern(const char **at, host_list *hosts, struct error *err)
{
    part_list parts = {0};
    double count = 1;
    int status = take_pattern(at, &parts, &count, err);
    if (status == 0 && count + (double)hosts->count > LIMIT_HOSTS)
        status = error_set(err, "more than the limit of %d hosts", LIMIT_HOSTS);
    if (status == 0)
        status = make_names(&parts, hosts, err);
    VEC_FOR (part, &parts)
        free(part->spans.items);
    free(parts.items);
    return status;
}

static void shorten(host_list *hosts, size_t count)
{
    while (hosts->count > count)
        free(hosts->items[--hosts->count]);
}

int hostlist_expand(const char *text, host_list *hosts, struct error *err)
{
    size_t before = hosts->count;
    for (const char *at = text + strspn(text, SEPARATORS); *at; at += strspn(at, SEPARATORS)) {
        const char *start = at;
        if (expand_pattern(&at, hosts, err) < 0) {
            shorten(hosts, before);
            return error_prefix(err, "host list \"%.80s\"", start);
        }
    }
    return 0;
}

void hostlist_clear(host_list *hosts)
{
    shorten(hosts, 0);
    free((void *)hosts->items);
    *hosts = (host_list){0};
}

/* A name, cut around its last number. */
struct numbered {
    const char *name, *digits, *suffix;
    int width; /* 0 without a number that brackets can hold */
    uint64_t value;
};

static struct numbered cut_name(const char *name)
{
    struct numbered host = {.name = name, .suffix = name + strlen(name)};
    while (host.suffix > name && !isdigit((unsigned char)host.suffix[-1]))
        host.suffix--;
    for (host.digits = host.suffix; host.digits > name && isdigit((unsigned char)host.digits[-1]);)
        host.digits--;
    const char *at = host.digits;
    if (host.suffix - host.digits <= MOST_DIGITS && number_take_digits(&at, INT64_MAX, &host.value))
        host.width = (int)(host.suffix - host.digits);
    return host;
}

static bool share_brackets(const struct numbered *a, const struct numbered *b)
{
    return a->width && b->width && a->digits - a->name == b->digits - b->name &&
           memcmp(a->name, b->name, (size_t)(a->digits - a->name)) == 0 &&
           strcmp(a->suffix, b->suffix) == 0;
}

/* Writes the range that starts with hosts[0], and returns how many hosts it holds. */
static size_t write_span(const char *const *hosts, size_t count, struct buffer *out)
{
    struct numbered first = cut_name(hosts[0]), last = first;
    size_t taken = 1;
    for (; taken < count; taken++) {
        struct numbered next = cut_name(hosts[taken]);
        bool padded_alike =
            next.width == first.width || (next.width > first.width && next.digits[0] != '0');
        if (next.value != last.value + 1 || !padded_alike)
            break;
        last = next;
    }
    buffer_printf(out, "%.*s", first.width, first.digits);
    if (taken > 1)
        buffer_printf(out, "-%.*s", last.width, last.digits);
    return taken;
}

static size_t group_size(const char *const *hosts, size_t count)
{
    struct numbered first = cut_name(hosts[0]);
    size_t size = 1;
    for (; size < count; size++) {
        struct numbered next = cut_name(hosts[size]);
        if (!share_brackets(&first, &next))
            break;
    }
    return size;
}

static void write_group(const char *const *hosts, size_t count, struct buffer *out)
{
    struct numbered first = cut_name(hosts[0]);
    buffer_printf(out, "%.*s[", (int)(first.digits - first.name), first.name);
    for (size_t i = 0; i < count;) {
        buffer_printf(out, "%s", i ? "," : "");
        i += write_span(hosts + i, count - i, out);
    }
    buffer_printf(out, "]%s", first.suffix);
}

void hostlist_compress(const char *const *hosts, size_t count, struct buffer *out)
{
    for (size_t i = 0; i < count;) {
        size_t size = group_size(hosts + i, count - i);
        buffer_printf(out, "%s%s", i ? "," : "", size == 1 ? hosts[i] : "");
        if (size > 1)
            write_group(hosts + i, size, out);
        i += size;
    }
}

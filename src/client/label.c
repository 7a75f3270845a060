/* Builds labels, and turns them into headers. */
#include "client/label.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-"
#define PLAIN LETTERS "0123456789._"

enum {
    MOST_VALUE_BYTES = 255
};

static void start_part(struct buffer *label)
{
    if (label->length)
        buffer_append(label, "/", 1);
}

void label_add(struct buffer *label, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    start_part(label);
    buffer_printf(label, "%s:", name);
    char *valid = text_valid(value);
    size_t most = label->length + MOST_VALUE_BYTES, whole = label->length;
    for (const char *at = valid; *at && label->length <= most; at++) {
        if (strchr(PLAIN, *at))
            buffer_append(label, at, 1);
        else
            buffer_printf(label, "%%%02X", (unsigned char)*at);
        if ((at[1] & 0xc0) != 0x80 && label->length <= most)
            whole = label->length;
    }
    label->length = whole;
    free(valid);
}

struct part {
    const char *name, *value;
    int name_length, value_length;
};

/* Moves past the next well-formed part. False at the end. */
static bool next_part(const char **at, struct part *part)
{
    while (**at) {
        const char *name = *at;
        size_t length = strcspn(name, "/"), name_length = strspn(name, LETTERS);
        *at += length + (name[length] == '/');
        if (!name_length || name[name_length] != ':' || name_length > MOST_VALUE_BYTES)
            continue;
        const char *value = name + name_length + 1;
        size_t value_length = strspn(value, PLAIN "%");
        if (value_length && value_length <= MOST_VALUE_BYTES &&
            value + value_length == name + length) {
            *part = (struct part){name, value, (int)name_length, (int)value_length};
            return true;
        }
    }
    return false;
}

void label_add_run(struct buffer *label, const char *text)
{
    static const char *const names[] = {
        "Run:", "Name:", "Scheduler:", "Job:", "Cluster:", "Job-Attempt:"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct part part;
        for (const char *at = text; next_part(&at, &part);) {
            if (strncmp(part.name, names[i], strlen(names[i])) == 0) {
                start_part(label);
                buffer_printf(label, "%s%.*s", names[i], part.value_length, part.value);
                break;
            }
        }
    }
}

void label_headers(const char *label, header_list *headers)
{
    for (struct part part; next_part(&label, &part);)
        VEC_PUSH(headers, xformat("Sonde-%.*s: %.*s", part.name_length, part.name,
                                  part.value_length, part.value));
}

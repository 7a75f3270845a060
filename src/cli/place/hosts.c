/* Hosts and their room for ranks, as people and schedulers list them. */
#include "cli/place/hosts.h"

#include "base/hostlist.h"
#include "base/limits.h"
#include "base/line_reader.h"
#include "base/memory.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* The latest host of a line, which the words after it may give a count. */
struct mention {
    uint32_t host; /* INDEX_NONE before the first */
    int32_t slots; /* the room that it added */
    bool counted, numeric;
};

bool hosts_is_name(const char *name)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-" DIGITS;
    return *name && *name != '-' && !name[strspn(name, allowed)];
}

static bool is_numeric(const char *word)
{
    return !word[strspn(word, DIGITS)];
}

static bool has_key(const char *word, const char *key)
{
    return strncasecmp(word, key, strlen(key)) == 0;
}

static int set_slots(struct hosts *hosts, struct mention *last, const char *word,
                     const char *digits, struct error *err)
{
    uint64_t slots;
    if (!number_take_digits(&digits, LIMIT_RANKS, &slots) || !slots || *digits)
        return error_set(
            err, "\"%s\" does not end in a count of ranks, as in node1:16 or node1 slots=16", word);
    int32_t *total = &hosts->slots.items[last->host];
    *total += (int32_t)slots - last->slots;
    last->slots = (int32_t)slots;
    if (*total > LIMIT_RANKS)
        return error_set(err, "%s has more than %d ranks", hosts->names.texts.items[last->host],
                         LIMIT_RANKS);
    return 0;
}

/* HOST or HOST:COUNT. */
static int add_host(struct hosts *hosts, struct mention *last, const char *word, struct error *err)
{
    const char *colon = strchr(word, ':');
    char *name = xstrndup(word, strcspn(word, ":"));
    bool valid = hosts_is_name(name);
    if (valid)
        *last = (struct mention){names_add(&hosts->names, name), 0, colon, is_numeric(name)};
    free(name);
    if (!valid)
        return error_set(err, "\"%s\" is not a host name", word);
    hosts->counted |= colon || last->host < hosts->slots.count;
    VEC_EXTEND(&hosts->slots, (size_t)last->host + 1);
    return set_slots(hosts, last, word, colon ? colon + 1 : "1", err);
}

/* A bare number, or Open MPI's "slots=COUNT", is about the host before it. Its "max_slots=COUNT"
 * only limits oversubscription, unless there is no other count. */
static int add_word(struct hosts *hosts, struct mention *last, const char *word, struct error *err)
{
    bool is_limit = has_key(word, "max_slots=") || has_key(word, "max-slots=");
    bool is_keyed =
        is_limit || has_key(word, "slots=") || has_key(word, "cpu=") || has_key(word, "count=");
    if (last->host == INDEX_NONE || !(is_keyed || (is_numeric(word) && !last->numeric)))
        return add_host(hosts, last, word, err);
    if (last->counted && !is_keyed)
        return error_set(err, "%s has a second count, %s", hosts->names.texts.items[last->host],
                         word);
    if (last->counted && is_limit)
        return 0;
    hosts->counted = last->counted = true;
    return set_slots(hosts, last, word, is_keyed ? strchr(word, '=') + 1 : word, err);
}

int hosts_parse(struct hosts *hosts, const char *text, struct error *err)
{
    host_list words = {0};
    struct mention last = {INDEX_NONE};
    int status = hostlist_expand(text, &words, err);
    for (size_t i = 0; status == 0 && i < words.count; i++)
        status = add_word(hosts, &last, words.items[i], err);
    hostlist_clear(&words);
    return status;
}

int hosts_read(struct hosts *hosts, const char *path, struct error *err)
{
    struct line_reader *reader = line_reader_open(path, err);
    struct line line;
    int status = -1;
    while (reader && (status = line_reader_next(reader, &line, err)) > 0) {
        struct error cause;
        line.text[strcspn(line.text, "#")] = '\0';
        const char *text = line_trim(line.text);
        if (*text && hosts_parse(hosts, text, &cause) < 0) {
            status = line_reader_fail(reader, err, "%s", cause.text);
            break;
        }
    }
    line_reader_close(reader);
    return status;
}

void hosts_clear(struct hosts *hosts)
{
    names_clear(&hosts->names);
    free(hosts->slots.items);
    *hosts = (struct hosts){0};
}

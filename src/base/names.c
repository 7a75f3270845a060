/* A set of strings, numbered in the order first seen. */
#include "base/names.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* A string's key is its hash and its place among the strings that share that hash. */
static uint32_t search(const struct names *names, const char *text, struct index_key *key)
{
    for (*key = (struct index_key){hash_text(text), 0};; key->low++) {
        uint32_t number = index_find(&names->index, key->high, key->low);
        if (number == INDEX_NONE || strcmp(names->texts.items[number], text) == 0)
            return number;
    }
}

uint32_t names_find(const struct names *names, const char *text)
{
    struct index_key key;
    return search(names, text, &key);
}

uint32_t names_add(struct names *names, const char *text)
{
    struct index_key key;
    uint32_t number = search(names, text, &key);
    if (number != INDEX_NONE)
        return number;
    VEC_PUSH(&names->texts, xstrdup(text));
    return index_add(&names->index, key.high, key.low, NULL);
}

const char *names_keep(struct names *names, const char *text)
{
    uint32_t number = names_add(names, text);
    return names->texts.items[number];
}

void names_clear(struct names *names)
{
    VEC_FOR (text, &names->texts)
        free(*text);
    free(names->texts.items);
    index_clear(&names->index);
    *names = (struct names){0};
}

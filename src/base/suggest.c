/* The known word nearest to a mistyped one. */
#include "base/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum {
    LONGEST_WORD = 63,
    SHORTEST_ABBREVIATION = 3,
};

static bool alike(char a, char b)
{
    return tolower(a == '_' ? '-' : (unsigned char)a) == tolower(b == '_' ? '-' : (unsigned char)b);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j)
                best = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] + (alike(a[i - 1], b[j - 1]) ? 0U : 1U));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                best = least(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t typed_length = strlen(suggestion->typed), length = strlen(candidate);
    if (typed_length > LONGEST_WORD || length > LONGEST_WORD)
        return;
    size_t distance = edit_distance(suggestion->typed, typed_length, candidate, length);
    bool abbreviates = typed_length >= SHORTEST_ABBREVIATION &&
                       strncmp(suggestion->typed, candidate, typed_length) == 0;
    if (!abbreviates && distance > least((length + 1) / 3, 3))
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

int suggestion_explain(const struct suggestion *suggestion, const char *prefix, struct error *err)
{
    if (err && suggestion->best)
        error_set(err, "%s; did you mean %s%s?", err->text, prefix, suggestion->best);
    return -1;
}

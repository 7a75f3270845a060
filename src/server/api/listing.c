/* Reads a list's parameters, and applies its search. */
#include "server/api/listing.h"

#include <string.h>

/* The HTTP thread searches the jobs, at a cost of words times jobs. */
enum {
    SEARCH_BYTES = 256
};

static int read_order(struct request *request, const struct listing_kind *kind,
                      struct listing *listing)
{
    const char *key = request_parameter(request, "sort");
    key = key ? key : kind->usual_order;
    listing->descending = *key == '-';
    key += listing->descending;
    for (; kind->columns[listing->column]; listing->column++)
        if (strcmp(key, kind->columns[listing->column]) == 0)
            return 0;
    listing->by_rate = kind->has_rates && strncmp(key, "now.", 4) == 0;
    listing->counter = counter_find(listing->by_rate ? key + 4 : key);
    if (listing->counter && counter_scope(listing->counter) & kind->scopes)
        return 0;
    return error_set(&request->problem, "%s cannot be sorted by \"%.100s\"", kind->items, key);
}

int listing_read(struct request *request, const struct listing_kind *kind, struct listing *listing)
{
    *listing = (struct listing){&request->caller, request_parameter(request, "q"),
                                request_parameter(request, "host"), .state = -1};
    if (listing->words && strlen(listing->words) > SEARCH_BYTES)
        return error_set(&request->problem, "a search may have %d bytes at most", SEARCH_BYTES);
    if (request_choice(request, "state", kind->states, &listing->state) != 0 ||
        read_order(request, kind, listing) != 0)
        return -1;
    return request_page(request, &listing->page);
}

bool listing_finds(const struct listing *listing, const char *const *texts, size_t count)
{
    bool found = true;
    for (const char *at = listing->words; found && at && *(at += strspn(at, " "));) {
        char word[SEARCH_BYTES + 1];
        size_t length = strcspn(at, " ");
        *(char *)mempcpy(word, at, length) = '\0';
        at += length;
        found = false;
        for (size_t i = 0; !found && i < count; i++)
            found = texts[i] && strcasestr(texts[i], word);
    }
    return found;
}

int compare_measured(double left, double right, bool descending)
{
    if (isnan(left) || isnan(right))
        return !!isnan(left) - !!isnan(right);
    return descending ? COMPARE(right, left) : COMPARE(left, right);
}

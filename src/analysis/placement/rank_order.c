/* Reads and writes MPICH_RANK_ORDER files. */
#include "analysis/placement/rank_order.h"

#include "analysis/findings/describe.h"
#include "base/memory.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAMED_RANGES = 8
};

#define SEPARATORS ",; \t\""

struct listing {
    int32_t ranks, filled;
    int32_t *order;
    int64_t *steps; /* how much more often each rank is listed than the one before it */
    struct buffer beyond;
    size_t beyond_items;
};

static void note_beyond(struct listing *listing, uint64_t low, uint64_t high)
{
    if (listing->beyond_items++ >= NAMED_RANGES)
        return;
    buffer_printf(&listing->beyond, "%s%llu", listing->beyond.length ? "," : "",
                  (unsigned long long)low);
    if (high > low)
        buffer_printf(&listing->beyond, "-%llu", (unsigned long long)high);
}

static void add_range(struct listing *listing, uint64_t low, uint64_t high)
{
    uint64_t ranks = listing->ranks;
    if (high >= ranks)
        note_beyond(listing, low > ranks ? low : ranks, high);
    if (low >= ranks)
        return;
    high = high < ranks ? high : ranks - 1;
    listing->steps[low]++;
    listing->steps[high + 1]--;
    for (uint64_t rank = low; rank <= high && listing->filled < listing->ranks; rank++)
        listing->order[listing->filled++] = (int32_t)rank;
}

/* Reads the item at `*at`: a rank, or two with a dash between them. */
static bool take_item(const char **at, uint64_t *low, uint64_t *high)
{
    if (!number_take_digits(at, UINT64_MAX / 2, low))
        return false;
    *high = *low;
    const char *next = *at + strspn(*at, " \t");
    if (*next == '-' && (next == *at || next[1] == ' ')) {
        *at = next + 1 + strspn(next + 1, " \t");
        if (!number_take_digits(at, UINT64_MAX / 2, high))
            return false;
    }
    return !**at || strchr(SEPARATORS, **at);
}

static int read_line(struct listing *listing, const struct line_reader *reader, char *text,
                     struct error *err)
{
    text[strcspn(text, "#")] = '\0';
    for (const char *at = text; *(at += strspn(at, SEPARATORS));) {
        const char *item = at;
        uint64_t low, high;
        if (!take_item(&at, &low, &high)) {
            int length = (int)strcspn(item, SEPARATORS);
            return line_reader_fail(reader, err,
                                    "\"%.*s\" is neither a rank (0 to %d) nor a range such as 4-7",
                                    length < 40 ? length : 40, item, listing->ranks - 1);
        }
        if (high < low)
            return line_reader_fail(reader, err, "the range %llu-%llu falls; list its ranks singly",
                                    (unsigned long long)low, (unsigned long long)high);
        add_range(listing, low, high);
    }
    return 0;
}

static void name_faults(const struct listing *listing, bool repeated, struct buffer *faults)
{
    VEC(int32_t) found = {0};
    int64_t times = 0;
    for (int32_t rank = 0; rank < listing->ranks; rank++) {
        times += listing->steps[rank];
        if (repeated ? times > 1 : times == 0)
            VEC_PUSH(&found, rank);
    }
    if (found.count) {
        char *names = describe_ranks(found.items, found.count, NAMED_RANGES);
        buffer_printf(faults, "; %s: %s", repeated ? "repeated" : "missing", names);
        free(names);
    }
    free(found.items);
}

static int check(struct listing *listing, const char *name, struct error *err)
{
    struct buffer faults = {0};
    name_faults(listing, false, &faults);
    name_faults(listing, true, &faults);
    if (listing->beyond_items)
        buffer_printf(&faults, "; out of range: %s%s", buffer_text(&listing->beyond),
                      listing->beyond_items > NAMED_RANGES ? " and more" : "");
    int status = faults.length ? error_set(err, "%s must list each of the ranks 0 to %d once%s",
                                           name, listing->ranks - 1, buffer_text(&faults))
                               : 0;
    free(faults.data);
    return status;
}

int32_t *rank_order_read(struct line_reader *reader, int32_t ranks, struct error *err)
{
    struct listing listing = {
        .ranks = ranks,
        .order = xcalloc(ranks, sizeof *listing.order),
        .steps = xcalloc((size_t)ranks + 1, sizeof *listing.steps),
    };
    struct line line;
    int status;
    while ((status = line_reader_next(reader, &line, err)) > 0 &&
           (status = read_line(&listing, reader, line.text, err)) == 0)
        continue;
    if (status == 0)
        status = check(&listing, line_reader_name(reader), err);
    free(listing.steps);
    free(listing.beyond.data);
    if (status == 0)
        return listing.order;
    free(listing.order);
    return NULL;
}

void rank_order_line(const int32_t *ranks, int32_t count, struct buffer *out)
{
    for (int32_t i = 0; i < count; i++)
        buffer_printf(out, "%d%c", ranks[i], i + 1 < count ? ',' : '\n');
}

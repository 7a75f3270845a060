/* Sets of small numbers, written as in "0-3,8". */
#include "base/ranges.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

static int compare_firsts(const void *a, const void *b)
{
    return COMPARE(((const struct range *)a)->first, ((const struct range *)b)->first);
}

static void normalise(range_set *set)
{
    size_t kept = 0;
    vec_sort(set->items, set->count, sizeof *set->items, compare_firsts);
    VEC_FOR (range, set) {
        if (!kept || range->first > (uint64_t)set->items[kept - 1].last + 1)
            set->items[kept++] = *range;
        else if (range->last > set->items[kept - 1].last)
            set->items[kept - 1].last = range->last;
    }
    set->count = kept;
}

static bool take_number(const char **at, uint32_t most, uint32_t *number)
{
    uint64_t value;
    *at += strspn(*at, BLANKS);
    if (!number_take_digits(at, most, &value))
        return false;
    *at += strspn(*at, BLANKS);
    *number = (uint32_t)value;
    return true;
}

static bool take_range(const char **at, uint32_t most, struct range *range)
{
    if (!take_number(at, most, &range->first))
        return false;
    range->last = range->first;
    if (**at != '-')
        return true;
    (*at)++;
    return take_number(at, most, &range->last) && range->first <= range->last;
}

int ranges_parse(const char *text, uint32_t most, range_set *set, struct error *err)
{
    size_t before = set->count;
    for (const char *at = text + strspn(text, BLANKS); *at; at += *at == ',') {
        const char *start = at;
        struct range range;
        if (!take_range(&at, most, &range) || (*at && *at != ',')) {
            set->count = before;
            return error_set(err, "\"%.*s\" is not a number or a rising range within 0-%u",
                             (int)strcspn(start, ","), start, most);
        }
        VEC_PUSH(set, range);
    }
    normalise(set);
    return 0;
}

void ranges_add(range_set *set, uint32_t number)
{
    struct range *top = set->count ? &set->items[set->count - 1] : NULL;
    bool ascending = !top || number > top->last;
    if (top && ascending && number == top->last + 1) {
        top->last = number;
    } else if (ascending || !ranges_contain(set, number)) {
        VEC_PUSH(set, (struct range){number, number});
        if (!ascending)
            normalise(set);
    }
}

static int compare_to_range(const void *key, const void *item)
{
    uint32_t number = *(const uint32_t *)key;
    const struct range *range = item;
    return (number > range->last) - (number < range->first);
}

bool ranges_contain(const range_set *set, uint32_t number)
{
    return set->count &&
           bsearch(&number, set->items, set->count, sizeof *set->items, compare_to_range);
}

uint64_t ranges_size(const range_set *set)
{
    uint64_t size = 0;
    VEC_FOR (range, set)
        size += (uint64_t)range->last - range->first + 1;
    return size;
}

void ranges_format(const range_set *set, struct buffer *out)
{
    VEC_FOR (range, set) {
        buffer_printf(out, "%s%u", range == set->items ? "" : ",", range->first);
        if (range->last > range->first)
            buffer_printf(out, "-%u", range->last);
    }
}

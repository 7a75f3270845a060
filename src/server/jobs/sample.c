/* Adding samples up, and their stored form. */
#include "server/jobs/sample.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct mount_io *sample_mount(struct sample *sample, const char *mount)
{
    VEC_FOR (entry, &sample->mounts)
        if (strncmp(entry->mount, mount, MOUNT_NAME_BYTES - 1) == 0)
            return entry;
    if (sample->mounts.count > MOST_MOUNTS)
        return &sample->mounts.items[MOST_MOUNTS];
    VEC_EXTEND(&sample->mounts, sample->mounts.count + 1);
    struct mount_io *entry = &sample->mounts.items[sample->mounts.count - 1];
    snprintf(entry->mount, sizeof entry->mount, "%s",
             sample->mounts.count > MOST_MOUNTS ? "(others)" : mount);
    return entry;
}

static void add_scaled(struct sample *sum, const struct sample *more, double scale,
                       struct span span)
{
    sum->span = sum->span.to ? span_hull(sum->span, span) : span;
    sum->measured |= more->measured;
    for (int quantity = 0; quantity < QUANTITIES; quantity++)
        sum->values[quantity] += more->values[quantity] * scale;
    VEC_FOR (entry, &more->mounts) {
        struct mount_io *own = sample_mount(sum, entry->mount);
        own->read += entry->read * scale;
        own->written += entry->written * scale;
        own->seconds += entry->seconds * scale;
    }
}

void sample_add(struct sample *sum, const struct sample *more)
{
    if (more->span.to)
        add_scaled(sum, more, 1, more->span);
}

void sample_add_within(struct sample *sum, const struct sample *more, struct span range)
{
    struct span part = span_intersect(more->span, range);
    if (span_length(part))
        add_scaled(sum, more, span_seconds(part) / span_seconds(more->span), part);
    else if (!span_length(more->span) && more->span.to > range.from && more->span.to <= range.to)
        sample_add(sum, more);
}

void sample_add_rate(struct sample *sum, const struct sample *more)
{
    if (span_length(more->span))
        add_scaled(sum, more, 1 / span_seconds(more->span), (struct span){0, SECOND});
}

void sample_reset(struct sample *sample)
{
    *sample = (struct sample){.mounts = {sample->mounts.items, 0, sample->mounts.capacity}};
}

void sample_clear(struct sample *sample)
{
    free(sample->mounts.items);
    *sample = (struct sample){0};
}

/* The stored form is little-endian words: the span, the measured quantities, those that are not
 * zero, their values, and the count of file systems, each a name and three values. */
static void put_word(struct buffer *out, const void *word)
{
    uint64_t bits;
    memcpy(&bits, word, sizeof bits);
    bits = htole64(bits);
    buffer_append(out, &bits, sizeof bits);
}

static bool take_word(const uint8_t **at, const uint8_t *end, void *word)
{
    uint64_t bits;
    if ((size_t)(end - *at) < sizeof bits)
        return false;
    memcpy(&bits, *at, sizeof bits);
    bits = le64toh(bits);
    memcpy(word, &bits, sizeof bits);
    *at += sizeof bits;
    return true;
}

void sample_encode(const struct sample *sample, struct buffer *out)
{
    uint64_t present = 0;
    for (int quantity = 0; quantity < QUANTITIES; quantity++)
        present |= (uint64_t)(sample->values[quantity] != 0) << quantity;
    put_word(out, &sample->span.from);
    put_word(out, &sample->span.to);
    put_word(out, &sample->measured);
    put_word(out, &present);
    for (int quantity = 0; quantity < QUANTITIES; quantity++)
        if (present >> quantity & 1)
            put_word(out, &sample->values[quantity]);
    buffer_append(out, &(uint8_t){(uint8_t)sample->mounts.count}, 1);
    VEC_FOR (entry, &sample->mounts) {
        buffer_append(out, entry->mount, strlen(entry->mount) + 1);
        put_word(out, &entry->read);
        put_word(out, &entry->written);
        put_word(out, &entry->seconds);
    }
}

bool sample_decode(struct sample *sample, const uint8_t **at, const uint8_t *end)
{
    uint64_t present;
    sample_reset(sample);
    if (!take_word(at, end, &sample->span.from) || !take_word(at, end, &sample->span.to) ||
        !take_word(at, end, &sample->measured) || !take_word(at, end, &present))
        return false;
    for (int quantity = 0; present; quantity++, present >>= 1) {
        double unknown, *value = quantity < QUANTITIES ? &sample->values[quantity] : &unknown;
        if (present & 1 && !take_word(at, end, value))
            return false;
    }
    if (*at == end)
        return false;
    for (unsigned mounts = *(*at)++; mounts; mounts--) {
        const uint8_t *stop = memchr(*at, 0, (size_t)(end - *at));
        if (!stop)
            return false;
        struct mount_io *entry = sample_mount(sample, (const char *)*at);
        *at = stop + 1;
        if (!take_word(at, end, &entry->read) || !take_word(at, end, &entry->written) ||
            !take_word(at, end, &entry->seconds))
            return false;
    }
    return true;
}

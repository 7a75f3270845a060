/* Follows links through discoveries and sweeps. */
#include "fabric/past.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static struct link_past *find_link(struct fabric_past *past, const struct fabric *fabric,
                                   const struct fabric_link *link)
{
    struct link_past seen = {0};
    for (int end = 0; end < 2; end++) {
        seen.guid[end] = fabric_port_node(fabric, link->ends[end])->guid;
        seen.port[end] = fabric->ports.items[link->ends[end]].number;
    }
    bool added;
    uint32_t at = index_add(&past->index, hash_combine(seen.guid[0], seen.port[0]),
                            hash_combine(seen.guid[1], seen.port[1]), &added);
    if (added)
        VEC_PUSH(&past->links, seen);
    return &past->links.items[at];
}

static void note_name(char **known, const struct fabric_node *node)
{
    const char *name = fabric_node_name(node);
    if (*known && strcmp(*known, name) == 0)
        return;
    free(*known);
    *known = xstrdup(name);
}

static void note_usage(struct link_past *link, int end, const struct fabric_port_usage *usage,
                       int64_t time_ns)
{
    for (int counter = 0; counter < FABRIC_COUNTERS; counter++) {
        bool fault = fabric_counters[counter].fault;
        if (usage->states[counter] == STATE_NOT_MEASURED ||
            !(fault || counter == COUNTER_LINK_DOWNED))
            continue;
        link->saturated[end] &= ~(1U << counter);
        if (fault && usage->states[counter] == STATE_SATURATED)
            link->saturated[end] |= 1U << counter;
        if (usage->rises[counter] > 0)
            VEC_PUSH(&link->events, (struct past_event){time_ns, (uint8_t)end, (uint8_t)counter,
                                                        usage->rises[counter]});
    }
}

/* A link is down only if one of its ends can be seen, and neither has another cable now. */
static void note_missing(struct link_past *link, const struct fabric *fabric, int64_t time_ns)
{
    bool seen = false, recabled = false, silent = false;
    for (int end = 0; end < 2; end++) {
        uint32_t port = fabric_port_by_guid(fabric, link->guid[end], link->port[end]);
        if (port == INDEX_NONE)
            continue;
        seen = true;
        recabled |= fabric->ports.items[port].peer != INDEX_NONE;
        silent |= fabric->ports.items[port].silent;
    }
    bool down = seen && !recabled;
    if (down && !link->down) {
        link->down_since = time_ns;
        if (!silent)
            VEC_PUSH(&link->events, (struct past_event){time_ns, 0, PAST_SEEN_DOWN, 1});
    }
    link->down = down;
    link->silent = down && silent;
}

static void forget_events(struct link_past *link, int64_t since_ns)
{
    size_t old = 0;
    while (old < link->events.count && link->events.items[old].time_ns < since_ns)
        old++;
    if (!old)
        return;
    link->events.count -= old;
    memmove(link->events.items, link->events.items + old,
            link->events.count * sizeof *link->events.items);
}

void fabric_past_update(struct fabric_past *past, int64_t time_ns, int64_t since_ns,
                        const struct fabric *fabric, const struct fabric_usage *usage)
{
    VEC_FOR (known, &past->links)
        known->link = INDEX_NONE;
    for (uint32_t at = 0; at < fabric->links.count; at++) {
        const struct fabric_link *link = &fabric->links.items[at];
        struct link_past *known = find_link(past, fabric, link);
        known->link = at;
        known->down = known->silent = false;
        if (!(fabric_rate_bytes(known->fastest) >= fabric_rate_bytes(link->rate)) &&
            fabric_rate_bytes(link->rate) > 0)
            known->fastest = link->rate;
        for (int end = 0; end < 2; end++) {
            note_name(&known->names[end], fabric_port_node(fabric, link->ends[end]));
            if (usage)
                note_usage(known, end, &usage->ports[link->ends[end]], time_ns);
        }
    }
    VEC_FOR (known, &past->links) {
        if (known->link == INDEX_NONE)
            note_missing(known, fabric, time_ns);
        forget_events(known, since_ns);
    }
}

void fabric_past_clear(struct fabric_past *past)
{
    VEC_FOR (link, &past->links) {
        free(link->names[0]);
        free(link->names[1]);
        free(link->events.items);
    }
    free(past->links.items);
    index_clear(&past->index);
}

double link_past_sum(const struct link_past *link, int end, int counter)
{
    double sum = 0;
    VEC_FOR (event, &link->events)
        sum += event->end == end && event->counter == counter ? event->count : 0;
    return sum;
}

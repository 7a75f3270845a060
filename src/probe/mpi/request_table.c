/* Making room in the table of requests. */
#include "probe/mpi/request_table.h"

#include "probe/core/pool.h"

enum {
    FIRST_SLOTS = 256
};

static struct request first_slots[FIRST_SLOTS];
struct request_table request_table = {first_slots, FIRST_SLOTS - 1, FIRST_SLOTS / 2};

static struct request *empty_slot(struct request *slots, uint32_t mask, word handle)
{
    uint32_t at = request_home(handle);
    while (slots[at & mask].handle)
        at++;
    return &slots[at & mask];
}

static void erase(uint32_t hole)
{
    struct request *slots = request_table.slots;
    uint32_t mask = request_table.mask;
    for (uint32_t at = (hole + 1) & mask; slots[at].handle; at = (at + 1) & mask) {
        if (map_may_fill(hole, at, request_home(slots[at].handle), mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole] = (struct request){0};
    request_table.room++;
}

static void grow(void)
{
    uint32_t count = request_table.mask + 1, mask = 2 * count - 1;
    struct request *old = request_table.slots, *slots = pool_take(2 * (count * sizeof *slots));
    if (!slots)
        return;
    for (uint32_t i = 0; i < count; i++)
        if (old[i].handle)
            *empty_slot(slots, mask, old[i].handle) = old[i];
    if (old != first_slots)
        pool_give_back(old, count * sizeof *old);
    request_table.slots = slots;
    request_table.mask = mask;
    request_table.room += count / 2;
}

/* Frees at least a quarter of the slots, so that this is seldom needed. */
static void make_room(void)
{
    for (uint32_t i = 0; i <= request_table.mask; i++)
        while (request_table.slots[i].handle &&
               request_table.slots[i].pending.state == REQUEST_OVER)
            erase(i);
    if (request_table.room <= request_table.mask / 4)
        grow();
}

struct request *request_table_add(word handle)
{
    if (!handle)
        return NULL;
    if (!request_table.room)
        make_room();
    if (!request_table.room) {
        static bool said;
        segment_gap(&said, "some received bytes", "no memory to follow so many requests");
        return NULL;
    }
    request_table.room--;
    struct request *slot = empty_slot(request_table.slots, request_table.mask, handle);
    slot->handle = handle;
    return slot;
}

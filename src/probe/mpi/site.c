/* Finding the place in the user's program that made a call.
 *
 * Under Fortran the return address lies in the MPI library's binding. The stack is unwound once, to
 * learn how far above the wrapper's frame the next return address is kept. After that, each frame
 * of a binding costs one load and one lookup. */
#include "probe/core/module.h"
#include "probe/core/pool.h"
#include "probe/mpi/first_call.h"
#include "probe/mpi/startup.h"

#include <errno.h>
#include <unwind.h>

enum {
    MAX_FRAMES = 6,
    MAX_HOP_BYTES = 4096,
};

/* Second words of keys, beside a region and function, or the address of a binding's site. */
static const uint64_t folded_key = UINT64_MAX, borrowed_key = UINT64_MAX - 1;

struct stack {
    size_t depth;
    uintptr_t addresses[MAX_FRAMES];
    int32_t hops[MAX_FRAMES]; /* where each address is kept, from the wrapper's frame; or 0 */
    uintptr_t frame, last_top;
};

static bool is_binding(const struct module *module)
{
    static const char *const prefixes[] = {"libmpi.",   "libmpi_",   "libmpich", "libmpifort",
                                           "libmpicxx", "libfmpich", "libmpiP.", "libdarshan"};
    const char *slash = strrchr(module->path, '/');
    const char *name = slash ? slash + 1 : module->path;
    for (size_t i = 0; i < sizeof prefixes / sizeof prefixes[0]; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* Collects the return addresses above the first, which the wrapper already has. */
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *data)
{
    struct stack *stack = data;
    uintptr_t address = _Unwind_GetIP(context), top = _Unwind_GetCFA(context);
    if (stack->last_top) {
        uintptr_t slot = top - sizeof address;
        bool near = top > stack->frame && top - stack->frame <= MAX_HOP_BYTES;
        while (near && slot >= stack->last_top && *(const uintptr_t *)slot != address)
            slot -= sizeof address;
        stack->addresses[stack->depth] = address;
        stack->hops[stack->depth++] =
            near && slot >= stack->last_top ? (int32_t)(slot - stack->frame) : 0;
    }
    if (stack->last_top || address == stack->addresses[0])
        stack->last_top = top;
    return stack->depth < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static struct site *add_site(struct caller *caller, uint64_t first, uint64_t second,
                             struct live_site *live)
{
    struct site *site = pool_take(sizeof *site);
    if (!site || !map_put(&caller->sites, first, second, site))
        return NULL;
    *site = (struct site){first, second, live, segment_offset(live), .owner = caller};
    if (live)
        segment_publish(&live->record, LIVE_SITE);
    return site;
}

static void describe(struct live_site *live, uint64_t key)
{
    const struct function *function = &functions[(uint32_t)key];
    live->region = (uint32_t)(key >> 32);
    live->family = function->family;
    segment_copy_text(live->call, sizeof live->call, function->name);
}

/* With no room for another site, its calls are still counted, under their function. */
static struct site *folded_site(struct caller *caller, uint64_t key)
{
    static bool said;
    segment_gap(&said, "some call sites", "folded together for lack of room: raise --live-bytes");
    uint32_t function = (uint32_t)key;
    struct site *site = map_find(&caller->sites, function, folded_key);
    struct live_site *live = site ? NULL : segment_add_essential(sizeof *live);
    if (!live)
        return site;
    describe(live, function);
    return add_site(caller, function, folded_key, live);
}

static struct site *program_site(struct caller *caller, uint64_t key, uintptr_t address,
                                 uint64_t within, const struct module *module)
{
    struct live_site *live = segment_add(sizeof *live);
    if (!live) {
        struct site *site = folded_site(caller, key);
        if (site)
            map_put(&caller->sites, address, within, site);
        return site;
    }
    describe(live, key);
    live->module = module ? module_record(module) : 0;
    live->address = live->module ? address - module->bias : 0;
    first_call_note(caller, live);
    return add_site(caller, address, within, live);
}

PROBE_SLOW static struct site *learn(struct caller *caller, uint64_t key, uintptr_t address,
                                     const void *frame)
{
    struct stack stack = {.depth = 1, .addresses = {address}, .frame = (uintptr_t)frame};
    uint64_t within = key;
    for (size_t i = 0;; i++) {
        struct module module;
        struct site *site = map_find(&caller->sites, stack.addresses[i], within);
        if (site && site->live)
            return site;
        bool found = module_at(stack.addresses[i], &module);
        bool binding = found && is_binding(&module);
        if (binding && i == 0)
            _Unwind_Backtrace(visit_frame, &stack);
        if (!binding || i + 1 == stack.depth)
            return program_site(caller, key, stack.addresses[i], within, found ? &module : NULL);

        if (site && site->hop != stack.hops[i + 1])
            site->hop = 0; /* the frame's size varies, so it is unwound every time */
        if (!site) {
            if (!(site = add_site(caller, stack.addresses[i], within, NULL)))
                return NULL;
            site->hop = stack.hops[i + 1];
        }
        within = site_key_above(site);
    }
}

static struct site *recall(struct caller *caller, uintptr_t address, uint64_t within)
{
    return *site_place(caller, address, within) = map_find(&caller->sites, address, within);
}

struct site *site_search(struct caller *caller, uint64_t key, uintptr_t address, const void *frame)
{
    struct site *site = recall(caller, address, key);
    while (site && !site->live && site->hop) {
        uintptr_t above = *(const uintptr_t *)((const char *)frame + site->hop);
        site = recall(caller, above, site_key_above(site));
    }
    if (LIKELY(site && site->live))
        return site;
    if (functions[(uint32_t)key].name[0] == 'M' && !startup_may_record()) /* MPI's, not NCCL's */
        return NULL;
    int saved = errno;
    site = learn(caller, key, address, frame);
    errno = saved;
    return site;
}

struct live_site *site_borrow(struct caller *caller, const struct site *site)
{
    struct site *own = map_find(&caller->sites, (uintptr_t)site, borrowed_key);
    struct live_site *live = own ? NULL : segment_add_essential(sizeof *live);
    if (live) {
        size_t place = offsetof(struct live_site, address);
        memcpy((char *)live + place, (const char *)site->live + place, sizeof *live - place);
        own = add_site(caller, (uintptr_t)site, borrowed_key, live);
    }
    return own ? own->live : NULL;
}

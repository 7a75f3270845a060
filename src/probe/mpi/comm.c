/* Communicators and windows.
 *
 * Members derive a communicator's id with no message: from its parent's id, how many the parent has
 * made before, and its first member, which tells apart the results of one split. Ranks are
 * translated one at a time, as they are used, because that costs some libraries a search each. */
#include "probe/mpi/comm.h"

#include "probe/core/pool.h"
#include "probe/mpi/startup.h"
#include "probe/mpi/topology.h"

enum {
    MAX_COMM_RECORDS = 16384,
    MEMBERS_IN_ID = 16,
};

uint64_t comm_epoch = 2; /* even: a note adds its handle_kind */

/* The lock is never held during a call into the library, which may have a lock of its own. */
static struct lock lock;
static struct map by_handle, gatherings;
static struct comm *in_use, *spare;
static uint32_t record_count;
static word world_group;
static int32_t world_rank;
static bool has_world;

static int32_t translate(word group, int rank)
{
    int translated = ABI_UNDEFINED;
    if (!has_world || library.Group_translate_ranks(group, 1, &rank, world_group, &translated) != 0)
        return PEER_OUTSIDE;
    return translated < 0 ? PEER_OUTSIDE : translated;
}

static void free_group(word group)
{
    library.Group_free(&group);
}

static bool fetch_group(struct comm *comm)
{
    if (__atomic_load_n(&comm->has_group, __ATOMIC_ACQUIRE))
        return true;
    handle_out group = 0;
    if (!has_world ||
        (comm->inter ? library.Comm_remote_group : library.Comm_group)(comm->handle, &group) != 0)
        return false;
    lock_acquire(&lock);
    bool first = !comm->has_group;
    if (first) {
        comm->group = group;
        __atomic_store_n(&comm->has_group, true, __ATOMIC_RELEASE);
    }
    lock_release(&lock);
    if (!first)
        free_group(group);
    return true;
}

static size_t world_ranks_bytes(const struct comm *comm)
{
    size_t bytes = (size_t)comm->peers * sizeof *comm->world_ranks;
    return bytes < POOL_LARGE ? POOL_LARGE : bytes;
}

int32_t comm_translate(struct comm *comm, int32_t rank)
{
    if (!fetch_group(comm))
        return PEER_OUTSIDE;
    int32_t translated = translate(comm->group, rank);
    lock_acquire(&lock);
    if (!comm->world_ranks)
        comm->world_ranks = pool_take(world_ranks_bytes(comm));
    if (comm->world_ranks)
        comm->world_ranks[rank] = translated - PEER_FOLDED;
    lock_release(&lock);
    return translated;
}

struct comm *comm_hold(struct comm *comm)
{
    if (!comm->world_order)
        fetch_group(comm);
    __atomic_fetch_add(&comm->holders, 1, __ATOMIC_RELAXED);
    return comm;
}

void comm_release(struct comm *comm)
{
    if (!comm || __atomic_sub_fetch(&comm->holders, 1, __ATOMIC_ACQ_REL))
        return;
    if (comm->has_group)
        free_group(comm->group);
    if (comm->world_ranks != comm->few_world_ranks)
        pool_give_back(comm->world_ranks, world_ranks_bytes(comm));
    neighbours_destroy(comm->neighbours);
    lock_acquire(&lock);
    *comm->link = comm->next;
    if (comm->next)
        comm->next->link = comm->link;
    comm->next = spare;
    spare = comm;
    lock_release(&lock);
}

struct comm *comm_look_up(struct site *site, word handle, enum handle_kind kind)
{
    struct handle_note *note = handle_note(site->owner->comms, handle);
    if (!handle_note_holds(note, handle, comm_epoch + kind)) {
        lock_acquire(&lock);
        struct comm *comm = map_find(&by_handle, handle, kind);
        uint64_t epoch = comm_epoch + kind;
        lock_release(&lock);
        if (!comm)
            return NULL;
        *note = (struct handle_note){.handle = handle, .epoch = epoch, .comm = comm};
    }
    site->comm = *note;
    return note->comm;
}

static void forget(word handle, enum handle_kind kind)
{
    lock_acquire(&lock);
    struct comm *comm = map_take(&by_handle, handle, kind);
    if (comm)
        __atomic_store_n(&comm_epoch, comm_epoch + 2, __ATOMIC_RELEASE);
    lock_release(&lock);
    comm_release(comm);
}

/* Passes the caller's hold on `comm` to the table. */
static struct comm *remember(word handle, enum handle_kind kind, struct comm *comm)
{
    forget(handle, kind);
    lock_acquire(&lock);
    bool added = map_put(&by_handle, handle, kind, comm);
    lock_release(&lock);
    if (!added)
        comm_release(comm);
    return added ? comm : NULL;
}

/* A fork's child leaves the table alone: its lock may have been held, and MPI is not its to call.
 */
void handle_freeing(word pointer, enum handle_kind kind)
{
    if (pointer && has_world && probe_thread() && startup_may_record())
        forget(library_handle_at(pointer, 0), kind);
}

static struct comm *allocate(word handle, const struct comm *shape)
{
    lock_acquire(&lock);
    struct comm *comm = spare ? spare : pool_take(sizeof *comm);
    if (comm) {
        spare = comm->next;
        *comm = (struct comm){.handle = handle,
                              .rank = shape->rank,
                              .size = shape->size,
                              .peers = shape->peers,
                              .inter = shape->inter,
                              .world_order = shape->world_order,
                              .holders = 1,
                              .next = in_use,
                              .link = &in_use};
        if (comm->peers <= COMM_INLINE_RANKS)
            comm->world_ranks = comm->few_world_ranks;
        if (in_use)
            in_use->link = &comm->next;
        in_use = comm;
    }
    lock_release(&lock);
    return comm;
}

static struct comm *inspect(word handle)
{
    struct comm shape = {0};
    int inter = 0;
    if (handle == library.abi.comm_null || library.Comm_test_inter(handle, &inter) != 0 ||
        library.Comm_rank(handle, &shape.rank) != 0 || library.Comm_size(handle, &shape.size) != 0)
        return NULL;
    shape.inter = inter;
    shape.peers = shape.size;
    if (inter && library.Comm_remote_size(handle, &shape.peers) != 0)
        return NULL;
    return allocate(handle, &shape);
}

/* `topology_from` is a usable handle with the same topology, which a new one may not yet be. */
static struct comm *publish(struct comm *comm, const struct comm *parent, const char *made_by,
                            word topology_from)
{
    struct live_comm *live = NULL;
    if (__atomic_load_n(&record_count, __ATOMIC_RELAXED) < MAX_COMM_RECORDS)
        live = segment_add(sizeof *live);
    if (live) {
        __atomic_fetch_add(&record_count, 1, __ATOMIC_RELAXED);
        live->id = comm->id;
        live->parent = parent ? parent->id : 0;
        live->rank = comm->rank;
        live->size = comm->size;
        live->remote_size = comm->inter ? comm->peers : 0;
        segment_copy_text(live->made_by, sizeof live->made_by, made_by);
        if (!comm->inter)
            topology_describe(topology_from, live);
        segment_publish(&live->record, LIVE_COMM);
        comm->record = segment_offset(live);
    } else {
        static bool said;
        segment_gap(&said, "some communicators",
                    "there were too many, so the later ones are folded and have no sync time");
    }
    return remember(comm->handle, HANDLE_COMM, comm);
}

static uint64_t child_id(struct comm *parent, uint64_t which)
{
    return hash_combine(hash_combine(parent->id, parent->children++), which);
}

void comm_copied(struct call *call, word parent, word made)
{
    struct comm *from = comm_after(call, parent);
    struct comm *comm = from ? allocate(library_handle_at(made, 0), from) : NULL;
    if (!comm)
        return;
    comm->id = child_id(from, 0);
    comm->agreed = from->agreed;
    publish(comm, from, functions[call->function].name, from->handle);
}

static uint64_t hash_members(word group, int32_t size)
{
    uint64_t hash = (uint64_t)size;
    int64_t steps = size < MEMBERS_IN_ID ? size : MEMBERS_IN_ID;
    for (int64_t i = 0; i < steps; i++)
        hash = hash_combine(hash, (uint64_t)translate(group, (int)(i * size / steps)));
    return hash;
}

/* Large groups are hashed by some of their members only. The two sides of an intercommunicator get
 * the same sum. */
static uint64_t members_id(struct comm *comm)
{
    uint64_t hash = fetch_group(comm) ? hash_members(comm->group, comm->peers) : 0;
    handle_out local = 0;
    if (comm->inter && library.Comm_group(comm->handle, &local) == 0) {
        hash += hash_members(local, comm->size);
        free_group(local);
    }
    return hash;
}

void comm_derived(struct call *call, word parent, word made)
{
    struct comm *from = comm_after(call, parent);
    if (!from)
        return;
    struct comm *comm = inspect(library_handle_at(made, 0));
    if (!comm) {
        from->children++; /* the other members count it */
        return;
    }
    int32_t first = comm_world_rank(comm, 0);
    bool spans_worlds = first == PEER_OUTSIDE;
    comm->id = child_id(from, comm->inter || spans_worlds ? members_id(comm) : (uint64_t)first);
    comm->agreed = from->agreed && !spans_worlds;
    publish(comm, from, functions[call->function].name, comm->handle);
}

/* How many communicators with these members came before. */
static uint64_t count_gathering(uint64_t members, uint64_t manner)
{
    lock_acquire(&lock);
    uintptr_t count = (uintptr_t)map_find(&gatherings, members, manner);
    map_put(&gatherings, members, manner, (void *)(count + 1));
    lock_release(&lock);
    return hash_combine(hash_combine(members, manner), count);
}

/* Only the members take part in these creations, so no parent can count them. */
void comm_gathered(struct call *call, word made)
{
    struct comm *comm = inspect(library_handle_at(made, 0));
    if (!comm)
        return;
    comm->id = count_gathering(members_id(comm), 1);
    comm->agreed = true;
    publish(comm, comm->inter ? NULL : call->comm, functions[call->function].name, comm->handle);
}

/* Members may first use such communicators in different orders, so their ids may disagree. */
struct comm *comm_adopt(word handle)
{
    struct comm *comm = inspect(library_handle(handle));
    if (!comm)
        return NULL;
    comm->id = count_gathering(members_id(comm), 2);
    return publish(comm, NULL, "", comm->handle);
}

void comm_named(struct call *call, word handle, word name)
{
    const struct comm *comm = comm_after(call, handle);
    if (comm && comm->record) {
        struct live_comm *live = (struct live_comm *)((char *)call->thread->segment + comm->record);
        segment_copy_text(live->name, sizeof live->name, (const char *)name);
    }
}

void window_made(struct call *call, word parent, word made)
{
    if (comm_after(call, parent))
        remember(library_handle_at(made, 0), HANDLE_WINDOW, comm_hold(call->comm));
}

void comms_start(word group, int32_t rank)
{
    if (has_world)
        free_group(world_group);
    world_group = group;
    world_rank = rank;
    has_world = true;
}

static void add_predefined(word handle, uint64_t id, const char *name)
{
    struct comm *comm = inspect(handle);
    if (!comm)
        return;
    comm->id = id;
    comm->agreed = true;
    comm->world_order = id == COMM_WORLD;
    if (publish(comm, NULL, "", handle) && comm->record) {
        struct live_comm *live =
            (struct live_comm *)((char *)probe_process->segment + comm->record);
        segment_copy_text(live->name, sizeof live->name, name);
    }
}

void comms_add_predefined(void)
{
    add_predefined(library.abi.comm_world, COMM_WORLD, "MPI_COMM_WORLD");
    add_predefined(library.abi.comm_self, hash_combine(0, (uint64_t)world_rank), "MPI_COMM_SELF");
}

void comms_stop(void)
{
    for (struct comm *comm = in_use; comm; comm = comm->next) {
        if (comm->has_group)
            free_group(comm->group);
        comm->has_group = false;
    }
    if (has_world)
        free_group(world_group);
    has_world = false;
}

/* Making a large-count call through its int form. This works whether or not the process is being
 * recorded, and stands in for the library, so it allocates as the library would. */
#include "probe/mpi/narrow.h"

#include "probe/core/map.h"
#include "probe/mpi/topology.h"

#include <stdlib.h>

struct narrow_array {
    struct narrow_array *next;
    int values[];
};

static int neighbour_count(word comm, bool sources)
{
    struct neighbours *neighbours = neighbours_create(comm);
    int count = 0;
    if (neighbours)
        count = sources ? neighbours->source_count : neighbours->destination_count;
    neighbours_destroy(neighbours);
    return count;
}

static int length_of(const struct narrowing *narrowing, enum narrow_length length)
{
    word comm = library_handle(narrowing->comm);
    int inter = 0, rank = 0, size = 0;
    if (comm == library.abi.comm_null || library.Comm_test_inter(comm, &inter) != 0)
        return 0;
    if (length == LENGTH_SOURCES || length == LENGTH_DESTINATIONS)
        return neighbour_count(comm, length == LENGTH_SOURCES);
    library.Comm_rank(comm, &rank);
    if (length == LENGTH_PEERS_AT_ROOT && narrowing->root != (inter ? library.abi.root : rank))
        return 0;
    if (length == LENGTH_PEERS_UNLESS_IN_PLACE && narrowing->sendbuf == library.abi.in_place)
        return 0;
    (inter && length != LENGTH_MEMBERS ? library.Comm_remote_size : library.Comm_size)(comm, &size);
    return size;
}

word narrow_array(struct narrowing *narrowing, word array, enum narrow_length length)
{
    int count = array ? length_of(narrowing, length) : 0;
    if (count <= 0)
        return array;
    struct narrow_array *copy = malloc(sizeof *copy + (size_t)count * sizeof(int));
    if (!copy) {
        narrowing->error = library.abi.err_no_memory;
        return array;
    }
    copy->next = narrowing->arrays;
    narrowing->arrays = copy;
    for (int i = 0; i < count; i++)
        copy->values[i] = (int)narrow_count(narrowing, ((const word *)array)[i]);
    return (word)copy->values;
}

/* When the library gives out a handle again, the request that had it is over. */
static struct narrow_array *exchange_kept(word handle, struct narrow_array *arrays)
{
    static struct map kept;
    static struct lock lock;
    lock_acquire(&lock);
    struct narrow_array *earlier = map_take(&kept, handle, 0);
    map_put(&kept, handle, 0, arrays);
    lock_release(&lock);
    return earlier;
}

int narrow_finish(struct narrowing *narrowing, int result, word request)
{
    struct narrow_array *unused = narrowing->arrays;
    if (unused && request && result == 0)
        unused = exchange_kept(library_handle_at(request, 0), unused);
    while (unused) {
        struct narrow_array *next = unused->next;
        free(unused);
        unused = next;
    }
    return result;
}

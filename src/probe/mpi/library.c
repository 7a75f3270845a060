/* Finding out which MPI library this process has loaded. */
#include "probe/mpi/library.h"

#include "probe/core/module.h"

#include <dlfcn.h>
#include <errno.h>

struct library library = {.abi.err_unsupported = 1};

#define QUERY(name)                                                                                \
    {                                                                                              \
        "PMPI_" #name, offsetof(struct library, name)                                              \
    }

static const struct {
    const char *symbol;
    size_t offset;
} queries[] = {
    QUERY(Barrier),
    QUERY(Cart_get),
    QUERY(Cart_shift),
    QUERY(Cartdim_get),
    QUERY(Comm_group),
    QUERY(Comm_rank),
    QUERY(Comm_remote_group),
    QUERY(Comm_remote_size),
    QUERY(Comm_size),
    QUERY(Comm_test_inter),
    QUERY(Dist_graph_neighbors),
    QUERY(Dist_graph_neighbors_count),
    QUERY(Get_elements_x),
    QUERY(Get_library_version),
    QUERY(Graph_neighbors),
    QUERY(Graph_neighbors_count),
    QUERY(Group_free),
    QUERY(Group_rank),
    QUERY(Group_size),
    QUERY(Group_translate_ranks),
    QUERY(Query_thread),
    QUERY(Test_cancelled),
    QUERY(Topo_test),
    QUERY(Type_size_x),
};

static void *library_itself;

/* One of the library's variables, or NULL. A copy relocation moves a variable into the executable,
 * so the global scope comes first. */
static void *library_variable(const char *name)
{
    void *variable = dlsym(RTLD_DEFAULT, name);
    return variable ? variable : dlsym(library_itself, name);
}

static bool find_queries(void)
{
    for (size_t i = 0; i < sizeof queries / sizeof queries[0]; i++) {
        void *function = module_next_symbol(queries[i].symbol);
        if (!function)
            return false;
        memcpy((char *)&library + queries[i].offset, &function, sizeof function);
    }
    struct module module;
    if (module_at((uintptr_t)library.Comm_rank, &module))
        library_itself = dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD);
    return library_itself != NULL;
}

/* Native libraries have this call too, and answer -1. */
static bool is_standard_abi(void)
{
    int (*version)(int *, int *) =
        (int (*)(int *, int *))dlsym(library_itself, "PMPI_Abi_get_version");
    int major = 0, minor = 0;
    return version && version(&major, &minor) == 0 && major == 1;
}

static bool find_open_mpi_globals(struct abi *abi)
{
    abi->comm_world = (word)library_variable("ompi_mpi_comm_world");
    abi->comm_self = (word)library_variable("ompi_mpi_comm_self");
    abi->comm_null = (word)library_variable("ompi_mpi_comm_null");
    abi->request_null = (word)library_variable("ompi_request_null");
    abi->byte = (word)library_variable("ompi_mpi_byte");
    abi->no_op = (word)library_variable("ompi_mpi_op_no_op");
    return abi->comm_world && abi->comm_self && abi->comm_null && abi->request_null;
}

/* Every library of MPICH's ABI defines this function, because its mpi.h refers to it. */
static bool is_mpich(void)
{
    return dlsym(library_itself, "MPIR_Dup_fn") != NULL;
}

static bool identify(void)
{
    if (!find_queries())
        return false;
    struct abi open_mpi = abi_table[ABI_OPEN_MPI];
    if (is_standard_abi())
        library.abi = abi_table[ABI_STANDARD];
    else if (dlsym(library_itself, "ompi_mpi_comm_world") && find_open_mpi_globals(&open_mpi))
        library.abi = open_mpi;
    else if (is_mpich())
        library.abi = abi_table[ABI_MPICH];
    else
        return false;
    library.handle_mask = library.abi.handle_bytes == 4 ? UINT32_MAX : UINTPTR_MAX;
    return true;
}

bool library_known(void)
{
    static enum {
        UNASKED,
        UNKNOWN,
        KNOWN
    } state;
    static struct lock lock;
    if (__atomic_load_n(&state, __ATOMIC_ACQUIRE) == UNASKED) {
        int saved = errno;
        lock_acquire(&lock);
        if (state == UNASKED)
            __atomic_store_n(&state, identify() ? KNOWN : UNKNOWN, __ATOMIC_RELEASE);
        lock_release(&lock);
        dlerror();
        errno = saved;
    }
    return state == KNOWN;
}

int64_t status_file_bytes(const void *status)
{
    int64_t bytes = 0;
    if (library.Get_elements_x(status, library.abi.byte, &bytes) != 0)
        return -1;
    return bytes < 0 ? 0 : bytes;
}

int64_t status_bytes_by_call(const void *status)
{
    int cancelled = 0;
    if (library.Test_cancelled(status, &cancelled) != 0 || cancelled)
        return -1;
    return status_file_bytes(status);
}

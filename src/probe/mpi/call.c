/* The slow paths of a wrapper: finding the real function, and setting a thread up. */
#include "probe/mpi/call.h"

#include "probe/core/module.h"
#include "probe/core/pool.h"
#include "probe/mpi/variables.h"

#include <errno.h>

void *next_functions[FUNCTION_COUNT][2];

/* In place of those, for functions whose every call must come here: see variables.h. */
static void *watched_functions[FUNCTION_COUNT][2];

static int unsupported(void)
{
    library_known();
    return library.abi.err_unsupported;
}

/* Exporting a name makes a program that tests for it believe that the library has it, so a call
 * that the library lacks must still work where it can. */
void *call_resolve(enum function_id function, enum entry entry)
{
    void *watched = __atomic_load_n(&watched_functions[function][entry], __ATOMIC_RELAXED);
    if (watched) {
        variables_before(function);
        return watched;
    }
    int saved = errno;
    probe_start(); /* a library's constructor may call MPI before the probe's has run */
    char name[64] = "P";
    segment_copy_text(name + 1, sizeof name - 1, functions[function].name);
    void *next = module_next_symbol(entry == ENTRY_PMPI ? name : name + 1);
    if (!next && library_known())
        next = functions[function].fallback;
    if (next && variables_watch(function)) {
        __atomic_store_n(&watched_functions[function][entry], next, __ATOMIC_RELAXED);
        variables_before(function);
    } else if (next)
        __atomic_store_n(&next_functions[function][entry], next, __ATOMIC_RELAXED);
    errno = saved;
    return next ? next : (void *)unsupported;
}

struct caller *caller_create(struct probe_thread *thread)
{
    struct live_caller *live = segment_add_essential(sizeof *live);
    struct caller *caller = live ? pool_take(sizeof *caller) : NULL;
    if (!caller) {
        static bool said;
        segment_gap(&said, "some threads", "no room for their counters: raise --live-bytes");
        return NULL;
    }
    segment_publish(&live->record, LIVE_CALLER);
    caller->live = live;
    thread->layers[LAYER_MPI] = caller;
    return caller;
}

void *caller_grow_scratch(struct caller *caller, size_t bytes)
{
    pool_give_back(caller->scratch, caller->scratch_bytes);
    caller->scratch = pool_take(2 * bytes);
    caller->scratch_bytes = caller->scratch ? 2 * bytes : 0;
    return caller->scratch;
}

/* Notices a CUDA profiler of the program's own. CUPTI gives its records to whoever asked last and
 * tells nobody, so Sonde must leave before that one starts, and say what it then missed. */
#include "probe/gpu/profiler.h"

#include "probe/core/module.h"
#include "probe/core/probe.h"

enum {
    CUPTI_NOT_INITIALISED = 15
};

static bool taken;
static void (*leave_cupti)(void);

bool profiler_watch(void (*leave)(void))
{
    __atomic_store_n(&leave_cupti, leave, __ATOMIC_SEQ_CST);
    return !__atomic_load_n(&taken, __ATOMIC_SEQ_CST);
}

/* The CUDA module calls the library directly, and so never comes here. */
PROBE_EXPORT int cuptiActivityRegisterCallbacks(void *request, void *complete);
int cuptiActivityRegisterCallbacks(void *request, void *complete)
{
    probe_start();
    __atomic_store_n(&taken, true, __ATOMIC_SEQ_CST);
    void (*leave)(void) = __atomic_exchange_n(&leave_cupti, NULL, __ATOMIC_SEQ_CST);
    if (leave)
        leave();
    int (*next)(void *, void *) = (int (*)(void *, void *))module_next_symbol(__func__);
    return next ? next(request, complete) : CUPTI_NOT_INITIALISED;
}

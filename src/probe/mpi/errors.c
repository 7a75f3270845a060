/* Noticing that a call has failed although it returns success. */
#include "probe/mpi/errors.h"

#include "probe/mpi/startup.h"

/* A handler gets the object, the code, and one or two more words that depend on the library. */
typedef void handler_fn(word object, word code, word third, word fourth);

enum {
    MOST_HANDLERS = 4
};

static handler_fn *handlers[MOST_HANDLERS];

static handler_fn *mark(size_t slot)
{
    struct probe_thread *thread = probe_thread();
    struct caller *caller = thread ? thread->layers[LAYER_MPI] : NULL;
    if (caller)
        caller->failed = true;
    return handlers[slot];
}

#define STAND_IN(slot)                                                                             \
    static void stand_in_##slot(word object, word code, word third, word fourth)                   \
    {                                                                                              \
        mark(slot)(object, code, third, fourth);                                                   \
    }

STAND_IN(0)
STAND_IN(1)
STAND_IN(2)
STAND_IN(3)

void errors_watch(word *handler)
{
    static handler_fn *const stand_ins[MOST_HANDLERS] = {stand_in_0, stand_in_1, stand_in_2,
                                                         stand_in_3};
    const struct probe_thread *thread = probe_thread();
    if (!*handler || !thread || !startup_may_record() || library.abi.name == ABI_OPEN_MPI)
        return;
    for (size_t slot = 0; slot < MOST_HANDLERS; slot++) {
        handler_fn *known = NULL;
        if (*handler == (word)stand_ins[slot]) /* the wrapper's other name has been here */
            return;
        if (__atomic_compare_exchange_n(&handlers[slot], &known, (handler_fn *)*handler, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ||
            (word)known == *handler) {
            *handler = (word)stand_ins[slot];
            return;
        }
    }
}

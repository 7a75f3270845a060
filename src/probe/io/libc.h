/* Defining a wrapper of a C library function, and finding the definition that it hides. */
#ifndef SONDE_PROBE_IO_LIBC_H
#define SONDE_PROBE_IO_LIBC_H

#include "probe/core/probe.h"

#include <stdarg.h>

struct libc_slot {
    const char *name;
    void *next;
};

/* The linker gathers the slots into one array, so no list of names is kept by hand. */
#define LIBC_FUNCTION(type, name, parameters)                                                      \
    typedef type name##_function parameters;                                                       \
    static struct libc_slot slot_##name                                                            \
        __attribute__((section("sonde_libc"), used, aligned(16))) = {#name}

/* The exported name is given to the assembler alone. So the system's headers, which rename and
 * inline these functions differently in each version of glibc, have no say. */
#define EXPORTED(type, name, parameters)                                                           \
    PROBE_EXPORT type wrap_##name parameters __asm__(#name);                                       \
    type wrap_##name parameters

#define WRAPPER(type, name, parameters)                                                            \
    LIBC_FUNCTION(type, name, parameters);                                                         \
    EXPORTED(type, name, parameters)

/* A function like printf: `call` passes `values` on to the wrapper of its form with a va_list. */
#define VARIADIC(name, parameters, call)                                                           \
    EXPORTED(int, name, parameters)                                                                \
    {                                                                                              \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        int result = call;                                                                         \
        va_end(values);                                                                            \
        return result;                                                                             \
    }

/* The next definition: another preloaded tool's, or the C library's. Where there is none, a
 * function that fails with ENOSYS. */
#define NEXT(name) ((name##_function *)libc_next(&slot_##name))

/* Fills every slot. It neither allocates nor touches errno or dlerror, so an allocator may reach
 * it while holding its lock, before any constructor has run. */
PROBE_SLOW void libc_resolve(void);

PROBE_INLINE void *libc_next(struct libc_slot *slot)
{
    void *next = __atomic_load_n(&slot->next, __ATOMIC_RELAXED);
    if (LIKELY(next))
        return next;
    libc_resolve();
    return __atomic_load_n(&slot->next, __ATOMIC_RELAXED);
}

/* A system call that keeps errno, is no cancellation point, and returns -errno on failure. */
long libc_raw(long number, long first, long second, long third, long fourth);

#endif

/* cmocka, a scratch folder and seeded random numbers, for unit tests. */
#ifndef SONDE_TESTS_SCRATCH_H
#define SONDE_TESTS_SCRATCH_H

#include "base/hash.h"
#include "base/memory.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* A group's setup and teardown: its tests run in a new, empty folder. */
static inline int scratch_enter(void **state)
{
    const char *parent = getenv("TMPDIR");
    char *folder = xformat("%s/sonde-test-XXXXXX", parent ? parent : "/tmp");
    *state = folder;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static inline int scratch_remove(const char *path, const struct stat *status, int kind,
                                 struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static inline int scratch_leave(void **state)
{
    int status = nftw(*state, scratch_remove, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return status;
}

static inline void scratch_write(const char *path, const void *bytes, size_t length)
{
    unlink(path);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
}

static inline void scratch_write_text(const char *path, const char *text)
{
    scratch_write(path, text, strlen(text));
}

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text, part);
}

static inline uint64_t next_random(uint64_t *seed)
{
    return hash_mix(++*seed);
}

#endif

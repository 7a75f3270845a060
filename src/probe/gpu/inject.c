/* Has the CUDA driver load Sonde's module, should this process ever start CUDA. */
#include "probe/core/module.h"
#include "probe/core/pool.h"
#include "probe/core/probe.h"
#include "record/gpu_hooks.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define VARIABLE "CUDA_INJECTION64_PATH="

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Another profiler's module, or Sonde's from a parent, stays. */
static bool wanted(size_t *count)
{
    for (*count = 0; environ[*count]; ++*count) {
        const char *entry = environ[*count];
        if (starts_with(entry, VARIABLE) ||
            (starts_with(entry, "SONDE_GPU=") && strcmp(entry, "SONDE_GPU=all") != 0))
            return false;
    }
    return true;
}

/* setenv would call the program's allocator, or a shell's own setenv, before either is ready. */
__attribute__((constructor(210))) static void inject(void)
{
    static char entry[PATH_MAX + sizeof VARIABLE + sizeof GPU_MODULE_FILE];
    size_t count;
    struct module probe;
    if (!probe_process->segment || !environ || !wanted(&count) ||
        !module_at((uintptr_t)entry, &probe))
        return;
    int saved = errno;
    const char *slash = strrchr(probe.path, '/');
    char **longer = pool_take((count + 2) * sizeof *longer);
    if (longer) {
        snprintf(entry, sizeof entry, VARIABLE "%.*s" GPU_MODULE_FILE,
                 slash ? (int)(slash + 1 - probe.path) : 0, probe.path);
        memcpy(longer, environ, count * sizeof *longer);
        longer[count] = entry;
        environ = longer;
    }
    errno = saved;
}

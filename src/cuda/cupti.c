/* Finding and opening NVIDIA's libcupti. */
#include "cuda/cupti_api.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const names[] = {"libcupti.so.13", "libcupti.so.12", "libcupti.so.11.8",
                                    "libcupti.so"};

/* `folder` is "" for the loader's own path. */
static void *open_in(const char *folder, const char *below, int flags)
{
    void *library = NULL;
    for (size_t i = 0; !library && i < sizeof names / sizeof names[0]; i++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s%s%s", folder, below, names[i]) < (int)sizeof path)
            library = dlopen(path, RTLD_LAZY | flags);
    }
    return library;
}

static int find_runtime(struct dl_phdr_info *object, size_t size, void *folder)
{
    (void)size;
    const char *name = strstr(object->dlpi_name, "/libcudart");
    if (name)
        snprintf(folder, PATH_MAX, "%.*s", (int)(name - object->dlpi_name), object->dlpi_name);
    return name != NULL;
}

/* A toolkit, a conda environment and Python's wheels each put it elsewhere. */
static void *open_beside_runtime(void)
{
    static const char *const places[] = {"/", "/../extras/CUPTI/lib64/",
                                         "/../../../extras/CUPTI/lib64/", "/../../cuda_cupti/lib/"};
    char folder[PATH_MAX];
    void *library = NULL;
    if (dl_iterate_phdr(find_runtime, folder))
        for (size_t i = 0; !library && i < sizeof places / sizeof places[0]; i++)
            library = open_in(folder, places[i], 0);
    return library;
}

static void *open_in_toolkit(const char *home)
{
    void *library = home ? open_in(home, "/extras/CUPTI/lib64/", 0) : NULL;
    return library || !home ? library : open_in(home, "/lib64/", 0);
}

/* One that the program has loaded comes first, since two copies cannot both work. */
static void *open_library(void)
{
    const char *chosen = getenv("SONDE_CUPTI");
    if (chosen && *chosen)
        return dlopen(chosen, RTLD_LAZY);
    void *library = open_in("", "", RTLD_NOLOAD);
    if (!library)
        library = open_beside_runtime();
    if (!library)
        library = open_in("", "", 0);
    if (!library)
        library = open_in_toolkit(getenv("CUDA_HOME"));
    return library ? library : open_in_toolkit("/usr/local/cuda");
}

#define FIND(name) (cupti->name = (__typeof__(cupti->name))dlsym(library, #name))

const char *cupti_open(struct cupti *cupti)
{
    void *library = open_library();
    if (!library)
        return "NVIDIA's libcupti was not found: name it with --cupti";
    FIND(cuptiActivityEnableRuntimeApi);
    bool whole = FIND(cuptiActivityRegisterCallbacks) && FIND(cuptiActivityEnable) &&
                 FIND(cuptiActivityFlushAll) && FIND(cuptiActivityGetNextRecord) &&
                 FIND(cuptiActivityGetNumDroppedRecords) && FIND(cuptiGetResultString);
    return whole ? NULL : "this libcupti lacks the activity interface";
}

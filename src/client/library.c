/* Opens a shared library that a node may lack. */
#include "client/library.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

static bool find_all(void *library, const struct library_function *function, void *pointers)
{
    for (; function->name; function++) {
        void *address = dlsym(library, function->name);
        if (!address)
            return false;
        memcpy((char *)pointers + function->offset, (const void *)&address, sizeof address);
    }
    return true;
}

int library_open(const char *const *files, const struct library_function *functions, void *pointers,
                 struct error *err)
{
    for (const char *const *file = files; *file; file++) {
        void *library = dlopen(*file, RTLD_LAZY | RTLD_LOCAL);
        if (library && find_all(library, functions, pointers))
            return 0;
        if (file == files)
            error_set(err, "%s", dlerror());
        if (library)
            dlclose(library);
    }
    return -1;
}

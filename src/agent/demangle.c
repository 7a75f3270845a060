/* C++ names through the C++ runtime, and Fortran names by their compilers' rules. */
#include "agent/demangle.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define LOWER_CASE_NAME "abcdefghijklmnopqrstuvwxyz0123456789_"

typedef char *demangler(const char *name, char *buffer, size_t *length, int *status);

/* Opened at the first C++ name, so that other programs do not pay for it. */
static demangler *find_demangler(void)
{
    static const char *const runtimes[] = {"libstdc++.so.6", "libc++abi.so.1"};
    static demangler *found;
    static size_t tried;
    while (!found && tried < COUNT_OF(runtimes)) {
        void *library = dlopen(runtimes[tried++], RTLD_LAZY | RTLD_LOCAL);
        if (library)
            found = (demangler *)dlsym(library, "__cxa_demangle");
    }
    return found;
}

static char *demangle_cxx(const char *name)
{
    demangler *function = strncmp(name, "_Z", 2) == 0 ? find_demangler() : NULL;
    int status;
    return function ? function(name, NULL, NULL, &status) : NULL;
}

static char *demangle_fortran(const char *name)
{
    static const struct {
        const char *prefix, *separator, *suffix;
    } schemes[] = {
        {"__", "_MOD_", ""}, /* GNU */
        {"_QM", "P", ""},    /* LLVM */
        {"", "_mp_", "_"},   /* Intel */
    };
    if (strcmp(name, "MAIN__") == 0 || strcmp(name, "_QQmain") == 0)
        return xstrdup("main program");
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (strncmp(name, schemes[i].prefix, strlen(schemes[i].prefix)) != 0)
            continue;
        const char *module = name + strlen(schemes[i].prefix);
        const char *separator = strstr(module, schemes[i].separator);
        if (!separator || separator == module)
            continue;
        const char *procedure = separator + strlen(schemes[i].separator);
        int length = (int)strlen(procedure) - (int)strlen(schemes[i].suffix);
        if (length > 0 && strcmp(procedure + length, schemes[i].suffix) == 0 &&
            procedure[strspn(procedure, LOWER_CASE_NAME)] == '\0')
            return xformat("%.*s::%.*s", (int)(separator - module), module, length, procedure);
    }
    return NULL;
}

/* Optimisers name their copies and pieces of a function after it. Versions follow an @. */
static void cut_suffixes(char *name)
{
    static const char *const suffixes[] = {"@",         ".constprop.",  ".isra.",      ".part.",
                                           ".cold",     ".lto_priv.",   ".localalias", ".llvm.",
                                           "._omp_fn.", ".omp_outlined"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *at = strstr(name, suffixes[i]);
        if (at && at != name)
            *at = '\0';
    }
}

char *demangle(const char *name)
{
    char *plain = xstrdup(name);
    cut_suffixes(plain);
    char *readable = demangle_cxx(plain);
    if (!readable)
        readable = demangle_fortran(plain);
    if (!readable)
        return plain;
    free(plain);
    return readable;
}

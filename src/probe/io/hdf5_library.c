/* Finding the HDF5 that a caller is linked with. Python loads it with local scope, and a process
 * may hold a serial and a parallel copy, whose handles mean nothing to each other. */
#include "probe/io/hdf5_library.h"

#include "probe/core/module.h"
#include "probe/core/pool.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

enum {
    CALLER_NOTES = 256
};

/* The probe does not export this name, so looking it up always leads to a library. */
static const char landmark[] = "H5open";

struct caller_note {
    const void *caller;
    struct hdf5 *hdf5;
    struct caller_note *next;
};

/* A fork's child may go on using these: they describe the address space. */
static struct hdf5 *copies;
static struct caller_note *notes[CALLER_NOTES];

static void *open_library_at(const void *address)
{
    struct module module;
    if (!module_at((uintptr_t)address, &module) || !*module.path)
        return NULL;
    return dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD);
}

/* The oldest symbol version that the library defines, which is the landmark's; or NULL. */
static const char *first_version(void *library)
{
    struct link_map *map;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        return NULL;
    const char *names = NULL, *definitions = NULL;
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
        uintptr_t value = entry->d_un.d_ptr;
        const char *at = (const char *)(value < map->l_addr ? value + map->l_addr : value);
        names = entry->d_tag == DT_STRTAB ? at : names;
        definitions = entry->d_tag == DT_VERDEF ? at : definitions;
    }
    if (!names || !definitions || !((const ElfW(Verdef) *)definitions)->vd_next)
        return NULL;
    definitions += ((const ElfW(Verdef) *)definitions)->vd_next; /* past the library's own name */
    const char *name = definitions + ((const ElfW(Verdef) *)definitions)->vd_aux;
    return names + ((const ElfW(Verdaux) *)name)->vda_name;
}

/* As the loader binds: a global copy wins, unless the caller's own has other symbol versions. */
static const void *landmark_for(const void *caller)
{
    void *library = open_library_at(caller);
    void *own = library ? dlsym(library, landmark) : NULL;
    if (library)
        dlclose(library);
    void *global = dlsym(RTLD_NEXT, landmark);
    if (!own || !global || own == global)
        return own ? own : global ? global : module_next_symbol(landmark);
    const char *version = first_version(open_library_at(own));
    void *matching = version ? dlvsym(RTLD_NEXT, landmark, version) : global;
    return matching ? matching : own;
}

#define FIND(hdf5, name) ((hdf5)->name = (__typeof__((hdf5)->name))dlsym((hdf5)->library, #name))

/* H5Sis_regular_hyperslab came with 1.10. Asking for the version would start the library. */
static bool find_queries(struct hdf5 *hdf5)
{
    FIND(hdf5, H5Pget_dxpl_mpio);
    return FIND(hdf5, H5Iget_type) && FIND(hdf5, H5Iget_name) && FIND(hdf5, H5Fget_name) &&
           FIND(hdf5, H5Dget_space) && FIND(hdf5, H5Dget_type) && FIND(hdf5, H5Tget_size) &&
           FIND(hdf5, H5Tclose) && FIND(hdf5, H5Sclose) && FIND(hdf5, H5Sget_simple_extent_dims) &&
           FIND(hdf5, H5Sget_simple_extent_npoints) && FIND(hdf5, H5Sget_select_npoints) &&
           FIND(hdf5, H5Sget_select_type) && FIND(hdf5, H5Sget_select_bounds) &&
           FIND(hdf5, H5Sis_regular_hyperslab);
}

/* A copy stays open, which keeps its functions' addresses valid. */
static struct hdf5 *copy_with(const void *identity)
{
    struct hdf5 *hdf5 = __atomic_load_n(&copies, __ATOMIC_ACQUIRE);
    while (hdf5 && hdf5->identity != identity)
        hdf5 = hdf5->next;
    if (hdf5 || !identity)
        return hdf5;
    void *library = open_library_at(identity);
    if (!library || !(hdf5 = pool_take(sizeof *hdf5)))
        return NULL;
    *hdf5 = (struct hdf5){copies, library, identity};
    hdf5->readable = find_queries(hdf5);
    __atomic_store_n(&copies, hdf5, __ATOMIC_RELEASE); /* losing a race costs a second entry */
    return hdf5;
}

struct hdf5 *hdf5_for(const void *caller)
{
    struct caller_note **bucket = &notes[(uintptr_t)caller % CALLER_NOTES];
    struct caller_note *first = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    for (const struct caller_note *note = first; note; note = note->next)
        if (note->caller == caller)
            return note->hdf5;

    int saved = errno;
    struct hdf5 *hdf5 = copy_with(landmark_for(caller));
    dlerror(); /* the program must not find the probe's failures there */
    struct caller_note *note = hdf5 ? pool_take(sizeof *note) : NULL;
    if (note) {
        *note = (struct caller_note){caller, hdf5, first};
        __atomic_store_n(bucket, note, __ATOMIC_RELEASE);
    }
    errno = saved;
    return hdf5;
}

/* For the global copy, the next definition may be another preloaded tool's. */
static void *find_function(const struct hdf5 *hdf5, const char *name)
{
    return dlsym(dlsym(RTLD_NEXT, landmark) == hdf5->identity ? RTLD_NEXT : hdf5->library, name);
}

void *hdf5_function(struct hdf5 *hdf5, unsigned slot, const char *name)
{
    if (hdf5 && !hdf5->wrapped[slot]) {
        int saved = errno;
        hdf5->wrapped[slot] = find_function(hdf5, name);
        dlerror();
        errno = saved;
    }
    return hdf5 ? hdf5->wrapped[slot] : NULL;
}

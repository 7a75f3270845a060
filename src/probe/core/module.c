/* The loaded executable and libraries. */
#include "probe/core/module.h"

#include "probe/core/pool.h"
#include "probe/core/segment.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct known_module {
    struct known_module *next;
    uintptr_t bias;
    const struct live_module *live;
};

struct address_search {
    uintptr_t address;
    struct module *module;
};

static void find_build_id(const uint8_t *at, size_t length, size_t align, struct module *module)
{
    for (const uint8_t *end = at + length; at + sizeof(ElfW(Nhdr)) <= end;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
        const uint8_t *body = at + (sizeof *note + note->n_namesz + align - 1) / align * align;
        if (body + note->n_descsz > end)
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            memcmp(note + 1, "GNU", 4) == 0) {
            module->build_id = body;
            module->build_id_length = note->n_descsz;
            return;
        }
        at = body + (note->n_descsz + align - 1) / align * align;
    }
}

static int holds_address(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    const struct address_search *search = data;
    const ElfW(Phdr) *first = object->dlpi_phdr, *end = first + object->dlpi_phnum;
    bool holds = false;
    for (const ElfW(Phdr) *part = first; part < end; part++)
        holds |= part->p_type == PT_LOAD &&
                 search->address - object->dlpi_addr - part->p_vaddr < part->p_memsz;
    if (!holds)
        return 0;
    *search->module = (struct module){.path = object->dlpi_name, .bias = object->dlpi_addr};
    for (const ElfW(Phdr) *part = first; part < end; part++)
        if (part->p_type == PT_NOTE)
            find_build_id((const uint8_t *)(object->dlpi_addr + part->p_vaddr), part->p_memsz,
                          part->p_align == 8 ? 8 : 4, search->module);
    return 1;
}

bool module_at(uintptr_t address, struct module *module)
{
    struct address_search search = {address, module};
    return dl_iterate_phdr(holds_address, &search) != 0;
}

static struct live_module *add_record(const struct module *module, size_t build_id_length)
{
    const char *path = *module->path ? module->path : probe_process->segment->executable;
    char folder[PATH_MAX] = "";
    if (*path != '/' && syscall(SYS_getcwd, folder, sizeof folder) < 0)
        *folder = '\0';
    size_t room = strlen(folder) + strlen(path) + 2;
    struct live_module *live = segment_add(sizeof *live + room);
    if (!live)
        return NULL;
    snprintf(live->path, room, "%s%s%s", folder, *folder ? "/" : "", path);
    if (build_id_length)
        memcpy(live->build_id, module->build_id, build_id_length);
    live->build_id_length = (uint32_t)build_id_length;
    segment_publish(&live->record, LIVE_MODULE);
    return live;
}

uint32_t module_record(const struct module *module)
{
    size_t length = module->build_id_length;
    if (length > sizeof((struct live_module *)0)->build_id)
        length = 0;
    struct known_module *known = __atomic_load_n(&probe_process->modules, __ATOMIC_ACQUIRE);
    for (; known; known = known->next)
        if (known->bias == module->bias && known->live->build_id_length == length &&
            (!length || memcmp(known->live->build_id, module->build_id, length) == 0))
            return segment_offset(known->live);

    struct live_module *live = add_record(module, length);
    known = live ? pool_take(sizeof *known) : NULL;
    if (known) {
        /* Losing a race here only costs a second record for the other thread's module. */
        *known = (struct known_module){probe_process->modules, module->bias, live};
        __atomic_store_n(&probe_process->modules, known, __ATOMIC_RELEASE);
    }
    return segment_offset(live);
}

struct position_search {
    size_t left;
    char path[PATH_MAX];
};

static int at_position(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct position_search *search = data;
    if (search->left--)
        return 0;
    segment_copy_text(search->path, sizeof search->path, object->dlpi_name);
    return 1;
}

static bool is_in(const void *symbol, const char *path)
{
    struct module module;
    return module_at((uintptr_t)symbol, &module) && strcmp(module.path, path) == 0;
}

/* Looks at the libraries loaded after the probe, one at a time, since opening one from within the
 * loader's own walk could deadlock. The one that answers stays open, which keeps the answer valid.
 */
static void *search_local_libraries(const char *name, void **library)
{
    struct position_search search;
    bool past_probe = false;
    for (size_t position = 0; search.left = position, dl_iterate_phdr(at_position, &search);
         position++) {
        void *handle = past_probe ? dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        past_probe = past_probe || is_in(&probe_process, search.path);
        if (!handle)
            continue;
        void *symbol = dlsym(handle, name);
        if (symbol && is_in(symbol, search.path)) {
            *library = handle;
            return symbol;
        }
        dlclose(handle);
    }
    return NULL;
}

void *module_next_symbol(const char *name)
{
    static void *last_library;
    void *symbol = dlsym(RTLD_NEXT, name);
    if (!symbol && last_library)
        symbol = dlsym(last_library, name);
    if (!symbol)
        symbol = search_local_libraries(name, &last_library);
    dlerror(); /* the program must not find the probe's failures there */
    return symbol;
}

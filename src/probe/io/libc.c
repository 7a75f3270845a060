/* Looks functions up in the libraries loaded after the probe. dlsym would do, but it may allocate.
 */
#include "probe/io/libc.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    VERSION_HIDDEN = 0x8000
};

extern PROBE_LOCAL struct libc_slot __start_sonde_libc[], __stop_sonde_libc[];

struct symbol_table {
    uintptr_t bias;
    const ElfW(Sym) * symbols;
    const char *names;
    const uint32_t *gnu_hash, *old_hash;
    const ElfW(Half) * versions;
};

struct walk {
    bool past_probe;
};

long libc_raw(long number, long first, long second, long third, long fourth)
{
    int saved = errno;
    long result = syscall(number, first, second, third, fourth);
    if (result == -1)
        result = -errno;
    errno = saved;
    return result;
}

static const ElfW(Dyn) * dynamic_section(const struct dl_phdr_info *object)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return (const ElfW(Dyn) *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    return NULL;
}

static struct symbol_table read_table(const ElfW(Dyn) * entry, uintptr_t bias)
{
    struct symbol_table table = {bias};
    for (; entry->d_tag != DT_NULL; entry++) {
        uintptr_t value = entry->d_un.d_ptr; /* the loader has added the bias, where it can write */
        const void *at = (const void *)(value < bias ? value + bias : value);
        if (entry->d_tag == DT_SYMTAB)
            table.symbols = at;
        else if (entry->d_tag == DT_STRTAB)
            table.names = at;
        else if (entry->d_tag == DT_GNU_HASH)
            table.gnu_hash = at;
        else if (entry->d_tag == DT_HASH)
            table.old_hash = at;
        else if (entry->d_tag == DT_VERSYM)
            table.versions = at;
    }
    return table;
}

/* Symbols from `*first` up to the result may have this name. */
static uint32_t candidates(const struct symbol_table *table, const char *name, uint32_t *first)
{
    *first = 0;
    if (!table->gnu_hash)
        return table->old_hash ? table->old_hash[1] : 0;
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (uint8_t)*name;
    uint32_t bucket_count = table->gnu_hash[0], first_hashed = table->gnu_hash[1];
    const uint32_t *buckets = table->gnu_hash + 4 + table->gnu_hash[2] * (sizeof(ElfW(Addr)) / 4);
    uint32_t at = bucket_count ? buckets[hash % bucket_count] : 0;
    if (!at || at < first_hashed)
        return 0;
    *first = at;
    while (!(buckets[bucket_count + at - first_hashed] & 1))
        at++;
    return at + 1;
}

/* The default version, or else one that is kept for old programs, as __xstat is. */
static void *look_up(const struct symbol_table *table, const char *name)
{
    void *found = NULL;
    for (uint32_t at, end = candidates(table, name, &at); at < end; at++) {
        const ElfW(Sym) *symbol = &table->symbols[at];
        if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
            strcmp(table->names + symbol->st_name, name) != 0)
            continue;
        found = (void *)(table->bias + symbol->st_value);
        if (!table->versions || !(table->versions[at] & VERSION_HIDDEN))
            break;
    }
    return found;
}

static int search_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct walk *walk = data;
    const ElfW(Dyn) *dynamic = dynamic_section(object);
    if (!walk->past_probe || !dynamic) {
        walk->past_probe |= dynamic == _DYNAMIC;
        return 0;
    }
    struct symbol_table table = read_table(dynamic, object->dlpi_addr);
    if (!table.symbols || !table.names)
        return 0;
    for (struct libc_slot *slot = __start_sonde_libc; slot < __stop_sonde_libc; slot++) {
        void *found = slot->next ? NULL : look_up(&table, slot->name);
        if (found)
            __atomic_store_n(&slot->next, found, __ATOMIC_RELAXED);
    }
    return look_up(&table, "gnu_get_libc_version") != NULL; /* nothing later can be reached */
}

static long unsupported(void)
{
    errno = ENOSYS;
    return -1;
}

/* Before glibc 2.33, stat is no symbol of the library, and the probe itself calls it. */
static int stat_by_kernel(const char *path, void *status)
{
    return (int)syscall(SYS_newfstatat, AT_FDCWD, path, status, 0);
}

/* A program may find closefrom by a weak reference, and it has no way to fail. */
static void close_one_by_one(int first)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        for (rlim_t fd = first > 0 ? (rlim_t)first : 0; fd < limit.rlim_cur; fd++)
            libc_raw(SYS_close, (long)fd, 0, 0, 0);
}

static void *stand_in(const char *name)
{
    if (strcmp(name, "stat") == 0)
        return (void *)stat_by_kernel;
    return strcmp(name, "closefrom") == 0 ? (void *)close_one_by_one : (void *)unsupported;
}

void libc_resolve(void)
{
    struct walk walk = {false};
    dl_iterate_phdr(search_object, &walk);
    for (struct libc_slot *slot = __start_sonde_libc; slot < __stop_sonde_libc; slot++)
        if (!slot->next)
            __atomic_store_n(&slot->next, stand_in(slot->name), __ATOMIC_RELAXED);
}

/* ELF files and their symbol tables. libdwfl is avoided, because it may ask a debuginfod server. */
#include "agent/binary.h"

#if SONDE_HAVE_DW
#include "agent/debug_info.h"
#include "agent/spans.h"
#include "base/buffer.h"
#include "base/memory.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"
#define NO_SYMBOL "no symbol covers this address; the file may be stripped"

enum {
    LONGEST_BUILD_ID = 32 /* the probe keeps no more */
};

struct elf_file {
    int fd;
    Elf *elf; /* NULL if the file is not open */
    struct stat opened;
};

struct binary {
    struct elf_file main, separate;
    struct debug_info *debug;
    bool tried_separate; /* for `debug` */
    VEC(const char *) names;
    struct spans functions; /* values index `names` */
};

static void close_file(struct elf_file *file)
{
    if (!file->elf)
        return;
    elf_end(file->elf);
    close(file->fd);
    file->elf = NULL;
}

static bool has_build_id(Elf *elf, const void *expected, size_t length)
{
    const void *id;
    ssize_t found = dwelf_elf_gnu_build_id(elf, &id);
    bool same_length =
        found == (ssize_t)length || (length == LONGEST_BUILD_ID && found > LONGEST_BUILD_ID);
    return same_length && memcmp(id, expected, length) == 0;
}

static int open_file(struct elf_file *file, const char *path, const void *build_id, size_t length,
                     struct error *err)
{
    /* Checked first, because merely opening a device can do something. */
    if (stat(path, &file->opened) == 0 && !S_ISREG(file->opened.st_mode))
        return error_set(err, "the file is not a program or a library");
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file->fd < 0)
        return error_system(err, errno, "the file cannot be read");
    if (fstat(file->fd, &file->opened) == 0)
        file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
    if (!file->elf)
        close(file->fd);
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF) {
        close_file(file);
        return error_set(err, "the file is not a program or a library");
    }
    if (length > 0 && !has_build_id(file->elf, build_id, length)) {
        close_file(file);
        return error_set(err, BINARY_CHANGED);
    }
    return 0;
}

/* A file that was overwritten in place has changed under our mapping. */
static bool overwritten(const struct elf_file *file)
{
    struct stat now;
    return file->elf && (fstat(file->fd, &now) != 0 || now.st_size != file->opened.st_size ||
                         now.st_mtim.tv_sec != file->opened.st_mtim.tv_sec ||
                         now.st_mtim.tv_nsec != file->opened.st_mtim.tv_nsec);
}

/* Looks where gdb does, and takes only a file with the same build id. */
static void open_separate(struct binary *binary, const char *path)
{
    const void *id;
    ssize_t length = dwelf_elf_gnu_build_id(binary->main.elf, &id);
    if (length < 2)
        return;
    struct buffer by_id = {0};
    buffer_printf(&by_id, DEBUG_FOLDER "/.build-id/");
    for (ssize_t i = 0; i < length; i++)
        buffer_printf(&by_id, "%02x%s", ((const uint8_t *)id)[i], i == 0 ? "/" : "");
    buffer_printf(&by_id, ".debug");
    char *candidates[4] = {buffer_take(&by_id)};

    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(binary->main.elf, &checksum);
    const char *slash = strrchr(path, '/');
    if (link && slash) {
        int folder = (int)(slash - path);
        candidates[1] = xformat("%.*s/%s", folder, path, link);
        candidates[2] = xformat("%.*s/.debug/%s", folder, path, link);
        candidates[3] = xformat(DEBUG_FOLDER "%.*s/%s", folder, path, link);
    }
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (candidates[i] && !binary->separate.elf)
            open_file(&binary->separate, candidates[i], id, (size_t)length, NULL);
        free(candidates[i]);
    }
}

static void read_symbol_table(struct binary *binary, Elf *elf, Elf_Scn *section, size_t strings)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(elf, strings, symbol.st_name);
        if (!name || !*name)
            continue;
        spans_put(&binary->functions, symbol.st_value, symbol.st_value + symbol.st_size,
                  binary->names.count);
        VEC_PUSH(&binary->names, name);
    }
}

static void read_symbols(struct binary *binary, Elf *elf)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            read_symbol_table(binary, elf, section, header.sh_link);
    }
}

struct binary *binary_open(const char *path, const uint8_t *build_id, size_t build_id_length,
                           struct error *err)
{
    elf_version(EV_CURRENT);
    struct binary *binary = xcalloc(1, sizeof *binary);
    if (open_file(&binary->main, path, build_id, build_id_length, err) != 0) {
        free(binary);
        return NULL;
    }
    binary->debug = debug_info_open(binary->main.elf);
    if (!binary->debug)
        open_separate(binary, path);
    read_symbols(binary, binary->separate.elf);
    read_symbols(binary, binary->main.elf);
    spans_sort(&binary->functions);
    return binary;
}

void binary_close(struct binary *binary)
{
    if (!binary)
        return;
    debug_info_close(binary->debug);
    close_file(&binary->main);
    close_file(&binary->separate);
    free(binary->names.items);
    free(binary->functions.all.items);
    free(binary);
}

/* With the debugging information that is open already. */
static struct place look_up(struct binary *binary, uint64_t address)
{
    if (overwritten(&binary->main) || overwritten(&binary->separate))
        return (struct place){.note = BINARY_CHANGED};
    struct place place = {0};
    if (binary->debug)
        place = debug_info_find(binary->debug, address);
    const struct span *symbol = place.function ? NULL : spans_find(&binary->functions, address);
    if (symbol)
        place.function = binary->names.items[symbol->value];
    if (!place.function)
        place.note = NO_SYMBOL;
    return place;
}

/* A separate file is usually compressed: libc's takes 20 MB, which only a call site is worth. */
struct place binary_find(struct binary *binary, uint64_t address)
{
    if (binary->separate.elf && !binary->tried_separate && !overwritten(&binary->separate))
        binary->debug = debug_info_open(binary->separate.elf);
    binary->tried_separate = true;
    return look_up(binary, address);
}

struct place binary_function(struct binary *binary, uint64_t address, uint64_t *start)
{
    const struct span *symbol = spans_find(&binary->functions, address);
    if (!symbol)
        return (struct place){.note = NO_SYMBOL};
    *start = symbol->low;
    struct place place = look_up(binary, symbol->low);
    if (!place.function)
        return place;
    /* The source's name is kept where the linker's only adds Fortran's underscore. */
    const char *name = binary->names.items[symbol->value];
    size_t length = strlen(place.function);
    if (strncmp(name, place.function, length) != 0 || strcmp(name + length, "_") != 0)
        place.function = name;
    return place;
}
#else
struct binary *binary_open(const char *path, const uint8_t *build_id, size_t build_id_length,
                           struct error *err)
{
    (void)path;
    (void)build_id;
    (void)build_id_length;
    error_set(err, "Sonde was built without libdw (libdw-dev)");
    return NULL;
}

void binary_close(struct binary *binary)
{
    (void)binary;
}

struct place binary_find(struct binary *binary, uint64_t address)
{
    (void)binary;
    (void)address;
    return (struct place){0};
}

struct place binary_function(struct binary *binary, uint64_t address, uint64_t *start)
{
    *start = address;
    return binary_find(binary, address);
}
#endif

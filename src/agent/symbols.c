/* The stream's modules and symbols. */
#include "agent/symbols.h"

#include "agent/binary.h"
#include "agent/clock.h"
#include "agent/demangle.h"
#include "base/hash.h"
#include "base/index.h"
#include "base/memory.h"
#include "record/rows.h"

#include <stdlib.h>
#include <sys/stat.h>

#define WHOLE_FUNCTION (UINT64_C(1) << 32) /* marks a key */

struct module {
    char *path;
    struct binary *binary;
    char *note; /* why there is no binary */
};

struct symbols {
    struct frame_writer *writer;
    VEC(struct module) modules;
    struct index module_numbers;
    struct index ids; /* by module and address */
};

struct symbols *symbols_create(struct frame_writer *writer)
{
    struct symbols *symbols = xcalloc(1, sizeof *symbols);
    symbols->writer = writer;
    return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
    if (!symbols)
        return;
    VEC_FOR (module, &symbols->modules) {
        binary_close(module->binary);
        free(module->path);
        free(module->note);
    }
    free(symbols->modules.items);
    index_clear(&symbols->module_numbers);
    index_clear(&symbols->ids);
    free(symbols);
}

static int64_t modified(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || status.st_mtim.tv_sec < 0)
        return 0;
    return status.st_mtim.tv_sec < INT64_MAX / SECOND
               ? status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec
               : INT64_MAX;
}

uint32_t symbols_module(struct symbols *symbols, const char *path, const uint8_t *build_id,
                        size_t build_id_length, int64_t loaded)
{
    int64_t written = build_id_length ? 0 : modified(path);
    bool stale = written > loaded;
    uint64_t version = hash_combine(hash_bytes(build_id, build_id_length), (uint64_t)written);
    bool added;
    uint32_t number = index_add(&symbols->module_numbers, hash_text(path), version + stale, &added);
    if (!added)
        return number + 1;

    struct module module = {.path = xstrdup(path)};
    struct error err = {BINARY_CHANGED};
    if (!stale)
        module.binary = binary_open(path, build_id, build_id_length, &err);
    if (!module.binary)
        module.note = xstrdup(err.text);
    VEC_PUSH(&symbols->modules, module);
    return number + 1;
}

static void define(struct symbols *symbols, uint32_t id, const char *path, uint64_t address,
                   struct place place)
{
    char *function = place.function ? demangle(place.function) : NULL;
    struct symbol_row row = {
        .symbol = id,
        .module = path,
        .address = address,
        .function = function,
        .file = place.file,
        .line = place.line,
        .note = place.note,
    };
    frame_writer_add(symbols->writer, &symbol_table, &row);
    free(function);
}

uint32_t symbols_resolve(struct symbols *symbols, uint32_t module, uint64_t address)
{
    if (module == 0 || module > symbols->modules.count)
        return 0;
    bool added;
    uint32_t id = index_add(&symbols->ids, module, address, &added) + 1;
    const struct module *entry = &symbols->modules.items[module - 1];
    if (added)
        define(symbols, id, entry->path, address,
               entry->binary ? binary_find(entry->binary, address)
                             : (struct place){.note = entry->note});
    return id;
}

uint32_t symbols_function(struct symbols *symbols, uint32_t module, uint64_t address,
                          uint64_t start, const char *name)
{
    if (module == 0 || module > symbols->modules.count)
        return 0;
    const struct module *entry = &symbols->modules.items[module - 1];
    struct place place = {.note = entry->note};
    if (entry->binary)
        place = binary_function(entry->binary, address, &start);
    if (name)
        place = (struct place){.function = name};
    bool added;
    uint32_t id = index_add(&symbols->ids, WHOLE_FUNCTION | module, start, &added) + 1;
    if (added)
        define(symbols, id, entry->path, start, place);
    return id;
}

uint32_t symbols_describe(struct symbols *symbols, const char *path, uint64_t address,
                          const char *name, const char *note)
{
    bool added;
    uint32_t id = index_add(&symbols->ids, hash_text(path), address, &added) + 1;
    if (added)
        define(symbols, id, path, address, (struct place){.function = name, .note = note});
    return id;
}

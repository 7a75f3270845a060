/* Gives the symbols, calls, sites and regions of all streams one numbering. */
#include "base/memory.h"
#include "profile/loader.h"
#include "record/rows_mpi.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_REGION_DEPTH = 128, /* deeper regions count as their ancestor at this depth */
    REGIONS_SUGGESTED = 12,
};

/* Kept text has one address, so addresses serve as keys. */
static uint64_t text_pair(const char *a, const char *b)
{
    return hash_combine((uintptr_t)a, (uintptr_t)b);
}

static void read_symbol(struct profile_loader *loader, struct stream *stream, const void *data)
{
    const struct symbol_row *row = data;
    struct profile_symbol symbol = {
        .module = loader_keep(loader, row->module),
        .function = loader_keep(loader, row->function),
        .file = loader_keep(loader, row->file),
        .note = loader_keep(loader, row->note),
        .address = row->address,
        .line = row->line,
    };
    /* A compiler may copy one source line to several addresses. */
    uint64_t place = row->line ? hash_combine((uintptr_t)symbol.file, row->line) : row->address;
    bool added;
    uint32_t id =
        index_add(&loader->symbol_index, text_pair(symbol.module, symbol.function), place, &added);
    if (added)
        VEC_PUSH(&loader->profile->symbols, symbol);
    if (row->symbol)
        id_map_set(&stream->symbols, row->symbol, id);
}

static void read_site(struct profile_loader *loader, struct stream *stream, const void *data)
{
    const struct site_row *row = data;
    struct profile *profile = loader->profile;
    uint32_t call = names_add(&loader->call_names, row->call);
    if (call == profile->calls.count) {
        VEC_PUSH(&profile->calls, (struct profile_call){
                                      .name = loader->call_names.texts.items[call],
                                      .family = row->family,
                                  });
    }
    uint32_t symbol = id_map_get(&stream->symbols, row->symbol);
    bool added;
    uint32_t id = index_add(&loader->site_index, call, symbol, &added);
    if (added)
        VEC_PUSH(&profile->sites, (struct profile_site){.call = call, .symbol = symbol});
    if (row->site)
        id_map_set(&stream->sites, row->site, id);
}

static uint32_t add_region(struct profile_loader *loader, uint32_t parent_id, const char *name)
{
    struct profile *profile = loader->profile;
    struct profile_region region = {.name = name, .path = name, .parent = parent_id};
    if (parent_id != INDEX_NONE) {
        const struct profile_region *parent = &profile->regions.items[parent_id];
        if (parent->depth == MAX_REGION_DEPTH)
            return parent_id;
        char *path = xformat("%s/%s", parent->path, name);
        region.path = loader_keep(loader, path);
        region.depth = parent->depth + 1;
        free(path);
    }
    bool added;
    uint32_t id = index_add(&loader->region_index, parent_id, (uintptr_t)name, &added);
    if (added)
        VEC_PUSH(&profile->regions, region);
    return id;
}

static void read_region(struct profile_loader *loader, struct stream *stream, const void *data)
{
    const struct region_row *row = data;
    uint32_t parent = id_map_get(&stream->regions, row->parent);
    if (row->region)
        id_map_set(&stream->regions, row->region,
                   add_region(loader, parent, loader_keep(loader, row->name)));
}

void catalog_read(struct profile_loader *loader, struct stream *stream, const struct table *table)
{
    survey_rows(loader, stream, table, &symbol_table, read_symbol);
    survey_rows(loader, stream, table, &site_table, read_site);
    survey_rows(loader, stream, table, &region_table, read_region);
}

static int refuse_region(const struct profile *profile, struct error *err)
{
    struct buffer known = {0};
    for (size_t i = 0; i < profile->regions.count && i < REGIONS_SUGGESTED; i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", profile->regions.items[i].path);
    error_set(err, "%s has no region '%s'; it has %s%s", profile->name, profile->options.region,
              known.length ? buffer_text(&known) : "none",
              profile->regions.count > REGIONS_SUGGESTED ? " and more" : "");
    free(known.data);
    return -1;
}

int catalog_select_region(struct profile_loader *loader, struct error *err)
{
    struct profile *profile = loader->profile;
    const char *wanted = profile->options.region;
    bool found = !wanted;
    VEC_FOR (region, &profile->regions) {
        bool within =
            region->parent != INDEX_NONE && profile->regions.items[region->parent].selected;
        region->selected = !wanted || within || strcmp(region->name, wanted) == 0 ||
                           strcmp(region->path, wanted) == 0;
        VEC_PUSH(&loader->region_outermost, region->selected && !within);
        found |= region->selected;
    }
    return found ? 0 : refuse_region(profile, err);
}

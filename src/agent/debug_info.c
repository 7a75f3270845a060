/* Indexes DWARF by address, one compilation unit at a time.
 *
 * libdw's own searches need .debug_aranges, which Clang omits, and miss functions that are nested
 * in Fortran modules, in namespaces or in other functions. */
#include "agent/debug_info.h"

#if SONDE_HAVE_DW
#include "agent/spans.h"
#include "base/memory.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_NESTING = 256
};

struct unit {
    Dwarf_Die die;
    bool indexed;
    VEC(Dwarf_Die) functions; /* outer before inner */
    struct spans spans;       /* values index `functions` */
};

struct debug_info {
    Dwarf *dwarf;
    VEC(struct unit) units;
    struct spans spans; /* values index `units` */
};

/* Returns whether the entry has any code. */
static bool add_ranges(struct spans *spans, Dwarf_Die *die, size_t value)
{
    size_t before = spans->all.count;
    Dwarf_Addr base;
    Dwarf_Addr low;
    Dwarf_Addr high;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;)
        spans_put(spans, low, high, value);
    return spans->all.count > before;
}

struct debug_info *debug_info_open(struct Elf *elf)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf)
        return NULL;
    struct debug_info *debug = xcalloc(1, sizeof *debug);
    debug->dwarf = dwarf;
    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;)
        if (die.addr && add_ranges(&debug->spans, &die, debug->units.count))
            VEC_PUSH(&debug->units, (struct unit){.die = die});
    spans_sort(&debug->spans);
    if (debug->units.count > 0)
        return debug;
    debug_info_close(debug);
    return NULL;
}

void debug_info_close(struct debug_info *debug)
{
    if (!debug)
        return;
    VEC_FOR (unit, &debug->units) {
        free(unit->functions.items);
        free(unit->spans.all.items);
    }
    free(debug->units.items);
    free(debug->spans.all.items);
    dwarf_end(debug->dwarf);
    free(debug);
}

static void index_entry(struct unit *unit, Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
        return;
    if (add_ranges(&unit->spans, die, unit->functions.count))
        VEC_PUSH(&unit->functions, *die);
}

/* What was inlined into discarded code has addresses just above 0, which may be other code's. */
static bool discarded(Dwarf_Die *die)
{
    Dwarf_Addr low;
    return dwarf_tag(die) == DW_TAG_subprogram && dwarf_lowpc(die, &low) == 0 && low == 0;
}

static void index_unit(struct unit *unit)
{
    Dwarf_Die path[DEEPEST_NESTING];
    int depth = dwarf_child(&unit->die, &path[0]) == 0 ? 0 : -1;
    while (depth >= 0) {
        index_entry(unit, &path[depth]);
        if (depth + 1 < DEEPEST_NESTING && !discarded(&path[depth]) &&
            dwarf_child(&path[depth], &path[depth + 1]) == 0) {
            depth++;
            continue;
        }
        while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]) != 0)
            depth--;
    }
    spans_sort(&unit->spans);
    unit->indexed = true;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* The linker's name where it holds the class, namespace or module; else the source's. */
static const char *function_name(Dwarf_Die *die)
{
    const char *linkage = text_attribute(die, DW_AT_linkage_name);
    if (!linkage)
        linkage = text_attribute(die, DW_AT_MIPS_linkage_name);
    const char *name = text_attribute(die, DW_AT_name);
    bool qualified =
        linkage && (strncmp(linkage, "_Z", 2) == 0 || strncmp(linkage, "_QM", 3) == 0 ||
                    strstr(linkage, "_MOD_") || strstr(linkage, "_mp_"));
    return qualified || !name ? linkage : name;
}

struct place debug_info_find(struct debug_info *debug, uint64_t address)
{
    struct place place = {0};
    const struct span *span = spans_find(&debug->spans, address);
    if (!span)
        return place;
    struct unit *unit = &debug->units.items[span->value];
    if (!unit->indexed)
        index_unit(unit);
    span = spans_find(&unit->spans, address);
    if (span)
        place.function = function_name(&unit->functions.items[span->value]);

    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    int number;
    if (line && dwarf_lineno(line, &number) == 0 && number > 0) {
        place.file = dwarf_linesrc(line, NULL, NULL);
        place.line = (uint32_t)number;
    }
    return place;
}
#endif

/* Names for the parts of a profile. */
#include "analysis/findings/describe.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/ranges.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *describe_symbol(const struct profile *profile, uint32_t symbol)
{
    if (symbol == INDEX_NONE)
        return xstrdup("an unknown place");
    const struct profile_symbol *place = &profile->symbols.items[symbol];
    char *where = *place->file && place->line
                      ? xformat("%s:%" PRIu32, file_name(place->file), place->line)
                      : xformat("%s+0x%" PRIx64, file_name(place->module), place->address);
    if (!*place->function)
        return where;
    char *text = xformat("%s (%s)", place->function, where);
    free(where);
    return text;
}

char *describe_site(const struct profile *profile, uint32_t site)
{
    char *place = describe_symbol(profile, profile->sites.items[site].symbol);
    char *text = xformat("%s in %s", profile_site_call(profile, site)->name, place);
    free(place);
    return text;
}

char *describe_rank(const struct profile *profile, int32_t rank)
{
    if (profile->nodes.count < 2 || !profile_has_rank(profile, rank))
        return xformat("rank %d", rank);
    return xformat("rank %d on %s", rank, profile->nodes.items[profile->ranks[rank].node].host);
}

char *describe_comm(const struct profile *profile, uint32_t comm)
{
    if (comm == INDEX_NONE)
        return xstrdup("(several)");
    const struct profile_comm *described = &profile->comms.items[comm];
    if (*described->name)
        return xstrdup(described->name);
    if (described->id == COMM_WORLD)
        return xstrdup("MPI_COMM_WORLD");
    if (!*described->made_by)
        return xformat("#%" PRIu32, comm);
    return xformat("#%" PRIu32 " (%s)", comm, described->made_by);
}

char *describe_ranks(const int32_t *ranks, size_t count, size_t most)
{
    range_set set = {0};
    for (size_t i = 0; i < count; i++)
        ranges_add(&set, (uint32_t)ranks[i]);
    uint64_t all = ranges_size(&set);
    if (set.count > most)
        set.count = most;

    struct buffer text = {0};
    ranges_format(&set, &text);
    if (ranges_size(&set) < all)
        buffer_printf(&text, " and %" PRIu64 " more", all - ranges_size(&set));
    free(set.items);
    return buffer_take(&text);
}

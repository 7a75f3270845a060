/* Every process of the node, as /proc shows it now. */
#include "agent/node/census.h"

#include "base/memory.h"

#include <dirent.h>
#include <stdlib.h>

static int compare_ages(const void *left, const void *right)
{
    const struct resident *a = left, *b = right;
    return a->stat.start_stamp != b->stat.start_stamp
               ? COMPARE(a->stat.start_stamp, b->stat.start_stamp)
               : COMPARE(a->pid, b->pid);
}

void census_take(struct census *census, const char *root)
{
    char *path = xformat("%s/proc", root);
    DIR *listing = opendir(path);
    free(path);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct resident resident = {.pid = (int)strtol(entry->d_name, NULL, 10)};
        if (resident.pid > 0 && procfs_stat(root, resident.pid, &resident.stat))
            VEC_PUSH(&census->residents, resident);
    }
    if (listing)
        closedir(listing);
    vec_sort(census->residents.items, census->residents.count, sizeof(struct resident),
             compare_ages);
    size_t kept = 0;
    VEC_FOR (resident, &census->residents)
        if (index_add(&census->pids, 0, (uint64_t)resident->pid, NULL) == kept)
            census->residents.items[kept++] = *resident;
    census->residents.count = kept;
}

void census_clear(struct census *census)
{
    free(census->residents.items);
    index_clear(&census->pids);
    *census = (struct census){0};
}

void census_read_io(const char *root, struct resident *resident, const struct resident *earlier)
{
    char text[512];
    bool found = procfs_read(text, sizeof text, root, "proc/%d/io", resident->pid);
    int64_t read = found ? procfs_number(text, "rchar:") : -1;
    int64_t written = found ? procfs_number(text, "wchar:") : -1;
    if ((resident->io_known = read >= 0 && written >= 0)) {
        resident->read_bytes = read;
        resident->written_bytes = written;
    } else if (earlier) {
        resident->read_bytes = earlier->read_bytes;
        resident->written_bytes = earlier->written_bytes;
    }
}

struct resident *census_find(const struct census *census, int pid)
{
    uint32_t at = index_find(&census->pids, 0, (uint64_t)pid);
    return at == INDEX_NONE ? NULL : &census->residents.items[at];
}

struct resident *census_find_same(const struct census *census, const struct resident *resident)
{
    struct resident *other = census_find(census, resident->pid);
    return other && other->stat.start_stamp == resident->stat.start_stamp ? other : NULL;
}

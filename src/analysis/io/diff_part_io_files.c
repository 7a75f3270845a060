/* Compares the time that the program spent on each file. */
#include "analysis/diff/diff.h"
#include "profile/io.h"

static bool collect(struct analysis_context *run, struct diff_table *table)
{
    const struct io_profile *io = profile_io(run->profile);
    VEC_FOR (file, &io->files)
        if (file->counts.own_ns)
            diff_put(table, file->path, DIFF_SECONDS,
                     seconds_of(file->counts.own_ns) / run->profile->measured_ranks);
    return io->uses.count > 0;
}

const struct diff_part diff_part_io_files = {
    .name = "io_files",
    .title = "Files",
    .order = 610,
    .ranked = true,
    .explains = true,
    .collect = collect,
};

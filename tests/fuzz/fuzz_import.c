/* The traces that `sonde import` reads, and the report on the run that it makes. */
#include "harness.h"

#include "profile/profile.h"

static bool run(char *text, size_t length)
{
    (void)text, (void)length;
    if (!fuzz_sonde("import input -o run --skip-bad-lines"))
        return false;
    struct profile *profile = profile_load_folder("run", NULL, NULL);
    REQUIRE(profile && profile->problems.count == 0);
    bool small = profile->rank_count <= FUZZ_MOST_RANKS;
    profile_destroy(profile);
    return small && fuzz_sonde("report run") && fuzz_sonde("export run --format io-csv");
}

const struct fuzz_target fuzz_import = {"import", run};

/* What a new launch command must repeat of the recorded one. */
#include "cli/place/recorded_launch.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

program_list recorded_programs(const struct profile *profile, int32_t ranks)
{
    program_list programs = {0};
    int32_t counted = 0;
    for (int32_t rank = 0; profile && rank < profile->rank_count; rank++) {
        /* A rank that was not recorded is taken to run what its neighbour does. */
        const char *command = profile->ranks[rank].command;
        if (!command || !*command ||
            (programs.count && strcmp(command, programs.items[programs.count - 1].command) == 0))
            continue;
        if (programs.count) {
            programs.items[programs.count - 1].ranks = rank - counted;
            counted = rank;
        }
        VEC_PUSH(&programs, (struct launch_program){command});
    }
    if (!programs.count)
        VEC_PUSH(&programs, (struct launch_program){"./program"});
    programs.items[programs.count - 1].ranks = ranks - counted;
    return programs;
}

char *recorded_srun_mpi(const struct profile *profile)
{
    const char *command = profile ? profile_fact(profile, "command") : NULL;
    char plugin[24];
    for (const char *at = command ? strstr(command, "srun ") : NULL;
         at && (at = strstr(at + 1, " --mpi"));)
        if (sscanf(at, " --mpi%*1[= ]%23[a-z0-9_]", plugin) == 1)
            return xformat("--mpi=%s", plugin);
    return xstrdup("");
}

/* What the probe reads inside a job: launchers' options, variables, Open MPI's parameters and
 * paths.
 *
 * The parts "== variables", "== arguments" and "== paths" have one on each line, and
 * "== parameters" is the user's mca-params.conf. */
#include "harness.h"

#include "base/launch.h"
#include "base/memory.h"
#include "base/vec.h"
#include "probe/io/libc.h"
#include "probe/io/paths.h"
#include "probe/launcher/forwarding.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef VEC(char *) word_list;

/* In place of the probe's own, whose file needs the rest of the probe. */
long libc_raw(long number, long first, long second, long third, long fourth)
{
    return syscall(number, first, second, third, fourth);
}

static void add_lines(word_list *words, char *lines)
{
    for (char *line; (line = strsep(&lines, "\n"));)
        VEC_PUSH(words, line);
}

/* No word may be lost. The launcher keeps the new ones for life, so here they are freed. */
static bool amend(enum launcher launcher, const word_list *words, const char *text, size_t length)
{
    char **amended = options_amend(launcher, (int)words->count - 1, words->items);
    size_t count = 0;
    for (; amended && amended[count]; count++) {
        bool given = (uintptr_t)amended[count] - (uintptr_t)text <= length;
        bool constant = !strcmp(amended[count], "-genvlist") || !strcmp(amended[count], "-envlist");
        if (!given && !constant)
            free(amended[count]);
    }
    REQUIRE(!amended || count >= words->count - 1);
    free((void *)amended);
    return count > 0;
}

static void judge_paths(const word_list *paths)
{
    char absolute[PATH_MAX], again[PATH_MAX];
    paths_configure();
    VEC_FOR (path, paths) {
        if (!path_absolute(absolute, AT_FDCWD, *path))
            continue;
        REQUIRE(path_absolute(again, AT_FDCWD, absolute) && strcmp(again, absolute) == 0);
        path_judge(absolute);
        path_name_hash(*path);
    }
}

static void read_variables(void)
{
    struct launch launch;
    if (launch_identify(&launch))
        REQUIRE(launch.world && launch.rank >= 0 && (!launch.ranks || launch.rank < launch.ranks));
    const char *preloads = launch_variable("LD_PRELOAD");
    char *others = xcalloc(preloads ? strlen(preloads) + 1 : 1, 1);
    launch_other_preloads(preloads, others);
    free(others);
    orte_receive_token();
    orte_send_settings("bin/mpirun");
    orte_receive_settings();
}

static bool run(char *text, size_t length)
{
    word_list variables = {0}, arguments = {0}, paths = {0};
    char *rest = text;
    for (struct fuzz_part part; fuzz_next_part(&rest, &part);) {
        if (strcmp(part.heading, "parameters") == 0)
            fuzz_write(".openmpi/mca-params.conf", part.body, strlen(part.body));
        else
            add_lines(*part.heading == 'v'   ? &variables
                      : *part.heading == 'p' ? &paths
                                             : &arguments,
                      part.body);
    }
    /* These would name files outside the scratch folder. */
    VEC_FOR (entry, &variables)
        if (strchr(*entry, '/') && (strstr(*entry, "HOME=") || strstr(*entry, "param_files=")))
            **entry = '\0';
    VEC_PUSH(&variables, NULL);
    VEC_PUSH(&arguments, NULL);

    environ = variables.items;
    bool changed = false;
    for (enum launcher launcher = LAUNCHER_ORTE; launcher <= LAUNCHER_SRUN; launcher++)
        changed |= amend(launcher, &arguments, text, length);
    judge_paths(&paths);
    read_variables();
    clearenv();
    free((void *)variables.items);
    free((void *)arguments.items);
    free((void *)paths.items);
    return changed;
}

const struct fuzz_target fuzz_launch = {"launch", run};

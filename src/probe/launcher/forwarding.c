/* Recognises a launcher as it starts, and has it take the probe to every rank. */
#include "probe/launcher/forwarding.h"

#include "base/hash.h"
#include "base/launch.h"
#include "record/channel.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Before the probe's own constructor, which reads the variables. */
#define EARLIEST_PRIORITY 101

/* Set while a launcher starts again with amended options. */
#define RESTARTED_VARIABLE "SONDE_INTERNAL_RESTARTED"

#define PMIX_PATTERNS_VARIABLE "PMIX_MCA_pmdl_ompi_include_envars"
#define PMIX_USUAL_PATTERNS "OMPI_*,OPAL_*"
#define PMIX_OUR_PATTERNS "LD_PRELOAD," SETTING_PREFIX "*"

static enum launcher launcher_named(const char *file)
{
    if (strcmp(file, "orterun") == 0)
        return LAUNCHER_ORTE;
    if (strcmp(file, "prte") == 0 || strcmp(file, "prterun") == 0 || strcmp(file, "prun") == 0)
        return LAUNCHER_PRTE;
    if (strcmp(file, "mpiexec.hydra") == 0)
        return LAUNCHER_HYDRA;
    return strcmp(file, "srun") == 0 ? LAUNCHER_SRUN : LAUNCHER_OTHER;
}

/* Open MPI 5 forwards the variables that match these patterns, beside -x and its own lists. */
static void prepare_prte(void)
{
    const char *patterns = launch_variable(PMIX_PATTERNS_VARIABLE);
    if (patterns && strstr(patterns, PMIX_OUR_PATTERNS))
        return;
    char *longer = amend_join(patterns ? patterns : PMIX_USUAL_PATTERNS, ",", PMIX_OUR_PATTERNS);
    if (longer)
        setenv(PMIX_PATTERNS_VARIABLE, longer, 1);
    free(longer);
}

static void prepare_hydra(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t id = hash_combine(hash_bytes(&now, sizeof(now)), (uint64_t)getpid());
    char text[sizeof(id) * 2 + 1];
    snprintf(text, sizeof(text), "%016" PRIx64, id);
    setenv(LAUNCH_ID_VARIABLE, text, 1);
}

/* `sbatch --export=NONE` leaves such a variable for each srun in the job. */
static void prepare_srun(void)
{
    static const char *const variables[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV", NULL};
    for (const char *const *name = variables; *name; name++) {
        const char *list = launch_variable(*name);
        char *amended = list && *list ? amend_slurm_export(list) : NULL;
        if (amended)
            setenv(*name, amended, 1);
        free(amended);
    }
}

static bool submits_jobs(const char *file)
{
    return strcmp(file, "sbatch") == 0 || strcmp(file, "qsub") == 0 || strcmp(file, "bsub") == 0;
}

/* A job submitted from this recording is another run, and must not write into this one. */
static void leave_recording(void)
{
    const char *preloads = launch_variable("LD_PRELOAD");
    char *others = preloads ? strdup(preloads) : NULL;
    if (others) {
        launch_other_preloads(preloads, others);
        if (*others)
            setenv("LD_PRELOAD", others, 1);
        else
            unsetenv("LD_PRELOAD");
    }
    free(others);
    unsetenv(CHANNEL_RUN_VARIABLE);
    unsetenv(CHANNEL_AGENT_VARIABLE);
}

static void prepare_launcher(int count, char **arguments)
{
    if (launch_variable(RESTARTED_VARIABLE)) {
        unsetenv(RESTARTED_VARIABLE);
        return;
    }
    /* mpirun and mpiexec are links, and only the file behind them says whose they are. */
    char path[PATH_MAX] = "";
    if (readlink("/proc/self/exe", path, sizeof(path) - 1) <= 0 || !strchr(path, '/'))
        return;
    const char *file = strrchr(path, '/') + 1;
    if (strcmp(file, "orted") == 0)
        orte_receive_settings();
    if (submits_jobs(file) && launch_variable(CHANNEL_RUN_VARIABLE))
        leave_recording();
    enum launcher launcher = launcher_named(file);
    if (launcher == LAUNCHER_OTHER || !launch_variable(CHANNEL_RUN_VARIABLE))
        return;

    if (launcher == LAUNCHER_ORTE)
        orte_send_settings(path);
    else if (launcher == LAUNCHER_PRTE)
        prepare_prte();
    else if (launcher == LAUNCHER_HYDRA)
        prepare_hydra();
    else
        prepare_srun();

    char **amended = options_amend(launcher, count, arguments);
    if (amended && setenv(RESTARTED_VARIABLE, "1", 1) == 0) {
        execv(path, amended);
        unsetenv(RESTARTED_VARIABLE);
    }
    free(amended);
}

/* glibc gives a constructor the arguments of main. */
__attribute__((constructor(EARLIEST_PRIORITY))) static void forward_to_ranks(int count,
                                                                             char **arguments)
{
    int saved = errno;
    orte_receive_token();
    if (count > 0 && launch_is_launcher(arguments[0]))
        prepare_launcher(count, arguments);
    errno = saved;
}

/* Recognising launches from launchers' variables. */
#include "base/launch.h"
#include "base/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define SLURM_STEP "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_NTASKS=2 "
#define TORCHRUN "TORCHELASTIC_RUN_ID=none WORLD_SIZE=4 LOCAL_WORLD_SIZE=4 MASTER_PORT=29500 "

/* `variables` is the whole environment, with blanks between assignments. */
static bool identify(const char *variables, struct launch *launch)
{
    clearenv();
    char *copy = xstrdup(variables);
    for (char *rest = copy; rest;) {
        char *value = strsep(&rest, " ");
        const char *name = strsep(&value, "=");
        if (value)
            setenv(name, value, 1);
    }
    free(copy);
    return launch_identify(launch);
}

static uint64_t world_of(const char *variables, const char *more)
{
    struct launch launch = {0};
    char *all = xformat("%s %s", variables, more);
    assert_true(identify(all, &launch));
    free(all);
    return launch.world;
}

static void each_launcher_gives_a_rank_and_a_world(void **state)
{
    (void)state;
    static const struct {
        const char *variables;
        int rank, ranks;
        const char *other_rank, *other_launch;
    } cases[] = {
        {SLURM_STEP "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 PMIX_NAMESPACE=prterun-a-9@1", 3,
         4, "OMPI_COMM_WORLD_RANK=0 SLURM_STEP_ID=", "PMIX_NAMESPACE=prterun-a-9@2"},
        {"OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 OMPI_MCA_ess_base_jobid=65537", 3, 4,
         "OMPI_COMM_WORLD_RANK=0", "OMPI_MCA_orte_precondition_transports=ab-cd"},
        {SLURM_STEP "MPI_LOCALRANKID=0 PMI_RANK=5 PMI_SIZE=8", 5, 8, "PMI_RANK=0",
         LAUNCH_ID_VARIABLE "=1"},
        {"MPI_LOCALRANKID=0 PMI_RANK=1 PMI_SIZE=2", 1, 2, "PMI_RANK=0", "PMI_SPAWNED=1"},
        {SLURM_STEP, 1, 2, "SLURM_PROCID=0", "SLURM_STEP_ID=1"},
        {SLURM_STEP "PMI_RANK=1 PMI_SIZE=2", 1, 2, "SLURM_PROCID=0", "SLURM_RESTART_COUNT=1"},
        {SLURM_STEP "PMIX_NAMESPACE=slurm.pmix.7.0 PMIX_RANK=1", 1, 2, "SLURM_PROCID=0",
         "SLURM_JOB_ID=8"},
        {"PMIX_NAMESPACE=a PMIX_RANK=6", 6, 0, "PMIX_RANK=0", "PMIX_NAMESPACE=b"},
        {"PALS_RANKID=2 PALS_APID=a", 2, 0, "PALS_RANKID=0", "PALS_APID=b"},
        {SLURM_STEP "FLUX_TASK_RANK=2 FLUX_JOB_SIZE=3 FLUX_JOB_ID=fA", 2, 3, "FLUX_TASK_RANK=0",
         "FLUX_JOB_ID=fB"},
        {SLURM_STEP TORCHRUN "RANK=3 TORCHELASTIC_ERROR_FILE=/t/a/attempt_0/3/e", 3, 4,
         "RANK=0 TORCHELASTIC_ERROR_FILE=/t/a/attempt_0/0/e",
         "TORCHELASTIC_ERROR_FILE=/t/b/attempt_0/3/e"},
        {"RANK=1 WORLD_SIZE=2 MASTER_PORT=1", 1, 2, "RANK=0", "MASTER_PORT=2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct launch launch = {0};
        assert_true(identify(cases[i].variables, &launch));
        assert_int_equal(launch.rank, cases[i].rank);
        assert_int_equal(launch.ranks, cases[i].ranks);
        assert_int_equal(launch.world, world_of(cases[i].variables, cases[i].other_rank));
        assert_int_not_equal(launch.world, world_of(cases[i].variables, cases[i].other_launch));
    }
}

static void scripts_shells_and_nonsense_are_no_ranks(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "",
        "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=4",
        SLURM_STEP "SLURM_STEP_ID=4294967290",
        SLURM_STEP "SLURM_STEP_ID=-5",
        SLURM_STEP "SLURM_PROCID=0 SLURM_NTASKS=1 SLURM_PTY_PORT=4000",
        "RANK=3",
        "RANK=captain WORLD_SIZE=2",
        "RANK=2 WORLD_SIZE=2",
        "OMPI_COMM_WORLD_RANK=99999999999999999999999",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct launch launch;
        assert_false(identify(cases[i], &launch));
    }
}

static void launchers_are_known_by_their_whole_name(void **state)
{
    (void)state;
    assert_true(launch_is_launcher("/usr/bin/mpiexec.hydra"));
    assert_true(launch_is_launcher("hydra_pmi_proxy"));
    assert_true(launch_is_launcher("/opt/libexec/sonde/sonde-agent"));
    assert_false(launch_is_launcher("/opt/srun/solver"));
    assert_false(launch_is_launcher("prune"));
    assert_false(launch_is_launcher("hydra_solver"));
    assert_false(launch_is_launcher(""));
}

static void only_the_probe_is_dropped_from_preloads(void **state)
{
    (void)state;
    char others[64];
    launch_other_preloads("a.so /x/libsonde.so::mylibsonde.so libsonde.so", others);
    assert_string_equal(others, "a.so:mylibsonde.so");
    launch_other_preloads(NULL, others);
    assert_string_equal(others, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_launcher_gives_a_rank_and_a_world),
        cmocka_unit_test(scripts_shells_and_nonsense_are_no_ranks),
        cmocka_unit_test(launchers_are_known_by_their_whole_name),
        cmocka_unit_test(only_the_probe_is_dropped_from_preloads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

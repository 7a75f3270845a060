/* Which launch a process belongs to, from what its launcher left for it. */
#include "base/launch.h"

#include "base/hash.h"
#include "base/memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_ANCESTORS = 64,
    COMMAND_BYTES = 2048,
};

/* Names that end in a dot are prefixes. */
static const char *const daemons[] = {
    "orted",     "prted",    "hydra_pmi_proxy", "hydra_bstrap_proxy",
    "pmi_proxy", "mpispawn", "palsd",           NULL};
static const char *const front_ends[] = {
    "mpirun",  "mpirun.",    "mpirun_rsh", "mpiexec", "mpiexec.", "orterun",    "oshrun",
    "prterun", "prte",       "prun",       "srun",    "salloc",   "sbatch",     "qsub",
    "bsub",    "slurmstepd", "aprun",      "jsrun",   "flux",     "flux-shell", NULL};
static const char *const own_programs[] = {"sonde", "sonde-agent", "sonde-server", "sonde-fabric",
                                           NULL};

static bool starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_one_of(const char *path, const char *const *names)
{
    const char *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    for (; *names; names++) {
        char last = (*names)[strlen(*names) - 1];
        if (last == '.' ? starts_with(file, *names) : strcmp(file, *names) == 0)
            return true;
    }
    return false;
}

bool launch_is_launcher(const char *path)
{
    return is_one_of(path, front_ends) || is_one_of(path, daemons) || is_one_of(path, own_programs);
}

const char *launch_variable(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

void launch_other_preloads(const char *preloads, char *others)
{
    static const char probe[] = "libsonde.so";
    char *end = others;
    while (preloads && *preloads) {
        size_t length = strcspn(preloads, ": ");
        const char *slash = memrchr(preloads, '/', length);
        const char *file = slash ? slash + 1 : preloads;
        bool is_probe = file + strlen(probe) == preloads + length && starts_with(file, probe);
        if (length > 0 && !is_probe) {
            if (end > others)
                *end++ = ':';
            end = mempcpy(end, preloads, length);
        }
        preloads += length + (preloads[length] != '\0');
    }
    *end = '\0';
}

/* The digits at the start of `text`, or -1 if there are none or they pass INT32_MAX. */
static int32_t leading_number(const char *text, const char **end)
{
    int64_t value = 0;
    for (*end = text; **end >= '0' && **end <= '9' && value <= INT32_MAX; (*end)++)
        value = value * 10 + (**end - '0');
    return *end == text || value > INT32_MAX ? -1 : (int32_t)value;
}

/* -1 unless the variable holds a whole number. */
static int32_t number(const char *name)
{
    const char *text = launch_variable(name);
    if (!text)
        return -1;
    int32_t value = leading_number(text, &text);
    return *text ? -1 : value;
}

static void add_to_world(struct launch *launch, const char *text)
{
    launch->world = hash_combine(launch->world, text ? hash_text(text) : 0);
}

static void add_variable(struct launch *launch, const char *name)
{
    add_to_world(launch, launch_variable(name));
}

/* `size` may be NULL. */
static bool take_rank(struct launch *launch, const char *rank, const char *size)
{
    int32_t ranks = size ? number(size) : 0;
    *launch = (struct launch){.rank = number(rank), .ranks = ranks > 0 ? ranks : 0};
    return launch->rank >= 0 && (launch->ranks == 0 || launch->rank < launch->ranks);
}

/* Reads the start of /proc/PID/FILE, and follows it with two NULs. Empty on failure. */
static void read_process_file(int32_t pid, const char *file, char *text, size_t size)
{
    char digits[12];
    size_t count = 0;
    for (; pid > 0; pid /= 10)
        digits[count++] = (char)('0' + pid % 10);
    char path[48] = "/proc/";
    char *end = path + strlen(path);
    while (count > 0)
        *end++ = digits[--count];
    *end++ = '/';
    memcpy(end, file, strlen(file) + 1);

    memset(text, 0, size);
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        syscall(SYS_read, fd, text, size - 2);
        syscall(SYS_close, fd);
    }
}

static int32_t parent_of(int32_t pid)
{
    char status[128]; /* "pid (name) state parent ..." */
    read_process_file(pid, "stat", status, sizeof(status));
    const char *name_end = strrchr(status, ')');
    if (!name_end || strlen(name_end) < sizeof(") S "))
        return -1;
    return leading_number(name_end + strlen(") S "), &name_end);
}

/* Finds the nearest MPI daemon among this process and its ancestors, and gives its arguments.
 * Slurm's own daemon ends the search: what lies beyond it belongs to another launch. */
static bool find_daemon(char command[COMMAND_BYTES])
{
    int32_t pid = (int32_t)syscall(SYS_getpid);
    for (int depth = 0; depth < MOST_ANCESTORS && pid > 0; depth++, pid = parent_of(pid)) {
        read_process_file(pid, "cmdline", command, COMMAND_BYTES);
        if (is_one_of(command, daemons))
            return true;
        if (starts_with(command, "slurmstepd"))
            break;
    }
    return false;
}

static const char *option_value(const char *command, const char *option)
{
    for (const char *word = command; *word; word += strlen(word) + 1)
        if (strcmp(word, option) == 0)
            return word + strlen(word) + 1;
    return NULL;
}

static void add_slurm_step(struct launch *launch)
{
    add_variable(launch, "SLURM_JOB_ID");
    add_variable(launch, "SLURM_STEP_ID");
    add_variable(launch, "SLURM_RESTART_COUNT");
}

static bool identify_open_mpi(struct launch *launch)
{
    if (!take_rank(launch, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"))
        return false;
    add_variable(launch, "PMIX_NAMESPACE");
    /* Up to version 4, only 16 bits of the job id tell launches apart. This key is random. */
    if (launch_variable("OMPI_MCA_ess_base_jobid")) {
        add_variable(launch, "OMPI_MCA_ess_base_jobid");
        add_variable(launch, "OMPI_MCA_orte_precondition_transports");
    }
    return true;
}

/* Hydra gives a rank no job id, but each proxy is told where mpiexec listens. The proxy's --pgid
 * does not identify a spawned job: in MPICH 5, one proxy serves every job on its node, and keeps
 * the number of the first. So spawned jobs of one size share a world, and are told apart by order.
 */
static bool identify_hydra(struct launch *launch)
{
    if (!launch_variable("MPI_LOCALRANKID"))
        return false;
    if (!take_rank(launch, "PMI_RANK", "PMI_SIZE") && !take_rank(launch, "PMI_ID", NULL))
        return false;
    char command[COMMAND_BYTES];
    if (find_daemon(command))
        add_to_world(launch, option_value(command, "--control-port"));
    add_variable(launch, "PMI_SPAWNED");
    add_variable(launch, "PMI_SIZE");
    add_variable(launch, "I_MPI_HYDRA_UUID");
    add_variable(launch, LAUNCH_ID_VARIABLE);
    return true;
}

static bool identify_pals(struct launch *launch)
{
    if (!take_rank(launch, "PALS_RANKID", "PMI_SIZE"))
        return false;
    add_variable(launch, "PALS_APID");
    return true;
}

static bool identify_flux(struct launch *launch)
{
    if (!take_rank(launch, "FLUX_TASK_RANK", "FLUX_JOB_SIZE"))
        return false;
    add_variable(launch, "FLUX_JOB_ID");
    return true;
}

/* Slurm's PMIx plugin is left to identify_slurm, which also knows the size. */
static bool identify_pmix(struct launch *launch)
{
    const char *space = launch_variable("PMIX_NAMESPACE");
    if (!space || starts_with(space, "slurm.pmix.") || !take_rank(launch, "PMIX_RANK", NULL))
        return false;
    add_to_world(launch, space);
    return true;
}

/* Batch scripts, interactive shells and MPI daemons all have SLURM_PROCID, and none is a rank.
 * The first two have no step id, or one of the special values near 2^32. */
static bool identify_slurm(struct launch *launch)
{
    if (number("SLURM_STEP_ID") < 0 || !take_rank(launch, "SLURM_PROCID", "SLURM_NTASKS"))
        return false;
    if (launch->ranks <= 1 && launch_variable("SLURM_PTY_PORT"))
        return false;
    char command[COMMAND_BYTES];
    if (find_daemon(command))
        return false;
    add_slurm_step(launch);
    return true;
}

/* PyTorch's convention, which other launchers and users' scripts follow too. */
static bool identify_torch_style(struct launch *launch)
{
    if (!take_rank(launch, "RANK", "WORLD_SIZE") || launch->ranks == 0)
        return false;
    add_variable(launch, "MASTER_ADDR");
    add_variable(launch, "MASTER_PORT");
    add_variable(launch, "TORCHELASTIC_RUN_ID");
    add_variable(launch, "TORCHELASTIC_RESTART_COUNT");
    add_slurm_step(launch);

    /* With the defaults, all of those repeat. The log folder does not, but is one node's own. */
    const char *log = launch_variable("TORCHELASTIC_ERROR_FILE");
    const char *attempt = log ? strstr(log, "/attempt_") : NULL;
    if (attempt && number("LOCAL_WORLD_SIZE") == launch->ranks)
        launch->world = hash_combine(launch->world, hash_bytes(log, (size_t)(attempt - log)));
    return true;
}

static bool identify_torchrun(struct launch *launch)
{
    return launch_variable("TORCHELASTIC_RUN_ID") && identify_torch_style(launch);
}

bool launch_identify(struct launch *launch)
{
    /* A launcher's variables pass through those that it starts, so the innermost comes first. */
    static bool (*const launchers[])(struct launch *) = {
        identify_torchrun, identify_open_mpi, identify_hydra, identify_pals,
        identify_flux,     identify_pmix,     identify_slurm, identify_torch_style,
    };
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        struct launch found;
        if (launchers[i](&found)) {
            found.world += found.world == 0;
            *launch = found;
            return true;
        }
    }
    return false;
}

/* Whether the node has active InfiniBand ports, and whether the fabric may be queried. */
#include "cli/doctor/doctor.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t count_matches(const char *pattern, bool (*test)(const char *path))
{
    glob_t paths = {0};
    size_t count = 0;
    glob(pattern, 0, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        count += !test || test(paths.gl_pathv[i]);
    globfree(&paths);
    return count;
}

static bool is_active(const char *path)
{
    char *state = check_read_line(path);
    bool active = state && strstr(state, "ACTIVE");
    free(state);
    return active;
}

static bool is_usable(const char *path)
{
    return access(path, R_OK | W_OK) == 0;
}

static enum check_status run(struct check_result *result)
{
    const char *states = "/sys/class/infiniband/*/ports/*/state";
    size_t ports = count_matches(states, NULL), active = count_matches(states, is_active);
    if (!ports) {
        buffer_printf(&result->found, "No adapter is in /sys/class/infiniband.");
        result->remedy = "Run this on a compute node. MPI traffic is counted on any network.";
        return CHECK_MISSING;
    }
    buffer_printf(&result->found, "Active ports: %zu of %zu.", active, ports);
    if (!active) {
        result->remedy = "Check the cables and the subnet manager, with ibstat.";
        return CHECK_MISSING;
    }
    if (count_matches("/dev/infiniband/umad*", is_usable))
        return CHECK_OK;
    buffer_printf(&result->found, " This user cannot query the switches.");
    result->remedy = "'sonde fabric' needs access to /dev/infiniband/umad*, which staff can grant.";
    return CHECK_LIMITED;
}

const struct check check_infiniband = {"infiniband", "InfiniBand", 700, run};

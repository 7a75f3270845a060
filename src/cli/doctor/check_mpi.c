/* Which MPI libraries a program could load here. None is loaded: some start threads or abort. */
#include "base/memory.h"
#include "base/names.h"
#include "cli/doctor/doctor.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *file, *family;
} libraries[] = {
    {"libmpi.so.40", "Open MPI"},
    {"libmpi.so.12", "MPICH or a relative, such as MVAPICH or Intel MPI"},
    {"libmpi.so.0", "MPICH or a relative"},
    {"libmpich.so.12", "MPICH"},
    {"libmpi_cray.so.12", "Cray MPICH"},
    {"libmpi_gnu_*.so.12", "Cray MPICH"},
    {"libmpi_abi.so.[0-9]", "the MPI-5 ABI"},
};

static const char system_folders[] = "/usr/lib/*-linux-gnu:/usr/lib64:/usr/lib:/usr/local/lib:"
                                     "/usr/lib64/openmpi/lib:/usr/lib64/mpich/lib";

static void note_library(const char *path, const char *family, struct names *seen,
                         struct buffer *found)
{
    char *real = realpath(path, NULL);
    if (real && names_find(seen, real) == INDEX_NONE) {
        names_add(seen, real);
        buffer_printf(found, "%s%s: %s.", found->length ? "\n" : "", family, real);
    }
    free(real);
}

/* `folders` is a list as in PATH, and `below` leads from each of them to the libraries. */
static void search(const char *folders, const char *below, struct names *seen, struct buffer *found)
{
    char *list = xstrdup(folders ? folders : ""), *rest = list;
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        for (size_t i = 0; *folder && i < COUNT_OF(libraries); i++) {
            char *pattern = xformat("%s/%s%s", folder, below, libraries[i].file);
            glob_t matches = {0};
            glob(pattern, 0, NULL, &matches);
            for (size_t match = 0; match < matches.gl_pathc; match++)
                note_library(matches.gl_pathv[match], libraries[i].family, seen, found);
            globfree(&matches);
            free(pattern);
        }
    }
    free(list);
}

static enum check_status run(struct check_result *result)
{
    struct names seen = {0};
    search(getenv("LD_LIBRARY_PATH"), "", &seen, &result->found);
    search(getenv("PATH"), "../lib/", &seen, &result->found);
    search(system_folders, "", &seen, &result->found);
    names_clear(&seen);
    if (result->found.length)
        return CHECK_OK;
    buffer_printf(&result->found,
                  "No MPI library is in LD_LIBRARY_PATH, beside PATH or in the system's folders.");
    result->remedy = "Load your MPI's module. Sonde uses whichever shared MPI library the program "
                     "does, and needs no rebuild.";
    return CHECK_MISSING;
}

const struct check check_mpi = {"mpi", "MPI", 200, run};

/* Builds and runs one of the benchmarks that are installed as source. */
#include "cli/predict/benchmark.h"

#include "base/install.h"
#include "base/json_file.h"
#include "base/memory.h"
#include "base/shell.h"
#include "cli/command.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOT_FOUND = 127
};

char *benchmark_source(const struct benchmark *benchmark, struct error *err)
{
    return install_path(
        benchmark->gpu ? "share/sonde/calibrate/gpu.cu" : "share/sonde/calibrate/network.c", err);
}

static void add_word(struct buffer *line, const char *word)
{
    buffer_printf(line, " ");
    shell_word(word, line);
}

/* Frees the line. While it runs, an interrupt ends it and not this process, which then tidies up.
 */
static int run_line(struct buffer *line, const char *what, const char *if_missing,
                    struct error *err)
{
    command_say("%s:%s", what, buffer_text(line));
    char *command = xformat("exec >&2;%s", buffer_text(line)); /* standard output is for results */
    int status = system(command); /* NOLINT(cert-env33-c): the user's own command */
    free(command);
    free(line->data);
    if (status == -1)
        return error_system(err, errno, "%s failed", what);
    if (WIFSIGNALED(status))
        return error_set(err, "%s was ended by signal %d", what, WTERMSIG(status));
    if (WEXITSTATUS(status) == NOT_FOUND)
        return error_set(err, "%s failed: %s", what, if_missing);
    return status ? error_set(err, "%s failed with exit status %d", what, WEXITSTATUS(status)) : 0;
}

static int build(const struct benchmark *benchmark, const char *program, struct error *err)
{
    char *source = benchmark_source(benchmark, err);
    if (!source)
        return -1;
    const char *compiler = benchmark->compiler;
    if (!compiler)
        compiler = getenv(benchmark->gpu ? "NVCC" : "MPICC");
    if (!compiler || !*compiler)
        compiler = benchmark->gpu ? "nvcc -arch=native" : "mpicc";
    struct buffer line = {0};
    buffer_printf(&line, " %s -O2", compiler);
    add_word(&line, source);
    add_word(&line, "-o");
    add_word(&line, program);
    free(source);
    return run_line(&line, "building the benchmark",
                    "the compiler was not found; load its module, or give --compiler", err);
}

static int launch(const struct benchmark *benchmark, const char *program, const char *results,
                  struct error *err)
{
    struct buffer line = {0};
    if (!benchmark->gpu && !*benchmark->launcher)
        buffer_printf(&line, " mpiexec -n 2");
    for (char **word = benchmark->launcher; *word; word++)
        add_word(&line, *word);
    add_word(&line, program);
    if (benchmark->gpu)
        buffer_printf(&line, " >");
    add_word(&line, results);
    if (!benchmark->gpu && benchmark->quick)
        add_word(&line, "quick");
    return run_line(&line, "running the benchmark",
                    "the launcher was not found; give one after \"--\"", err);
}

/* A compiler may leave files of its own beside the program. */
static void remove_folder(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (struct dirent *entry; (entry = readdir(entries));)
        unlinkat(dirfd(entries), entry->d_name, 0);
    closedir(entries);
    rmdir(folder);
}

json_t *benchmark_run(const struct benchmark *benchmark, struct error *err)
{
    char *here = getcwd(NULL, 0), *folder = xformat("%s/sonde-calibrate-XXXXXX", here ? here : ".");
    json_t *timings = NULL;
    if (mkdtemp(folder)) {
        char *program = xformat("%s/benchmark", folder);
        char *results = xformat("%s/timings.json", folder);
        if (build(benchmark, program, err) == 0 && launch(benchmark, program, results, err) == 0 &&
            !(timings = json_file_load(results, err)))
            error_prefix(err, "the benchmark left no results");
        remove_folder(folder);
        free(results);
        free(program);
    } else {
        error_system(err, errno, "cannot create a folder for the benchmark in the current one");
    }
    free(folder);
    free(here);
    return timings;
}

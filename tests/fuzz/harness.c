/* The scratch folder of fuzz targets, and running a subcommand in this process. */
#include "harness.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/vec.h"
#include "cli/command.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *scratch, *tests;
static bool all_tasks;
static uint64_t input_hash;

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

bool fuzz_has_turn(size_t task, size_t tasks)
{
    return all_tasks || hash_mix(input_hash) % tasks == task;
}

void fuzz_write(const char *path, const void *bytes, size_t length)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *folder = xstrndup(path, (size_t)(slash - path));
        mkdir(folder, 0700);
        free(folder);
    }
    FILE *file = fopen(path, "we");
    if (file) {
        REQUIRE(length == 0 || fwrite(bytes, length, 1, file) == 1);
        REQUIRE(fclose(file) == 0);
    }
}

char *fuzz_read(const char *path, size_t *length)
{
    FILE *file = fopen(path, "re");
    struct stat status;
    REQUIRE(file && fstat(fileno(file), &status) == 0);
    char *bytes = xcalloc((size_t)status.st_size + 1, 1);
    *length = fread(bytes, 1, (size_t)status.st_size, file);
    fclose(file);
    return bytes;
}

bool fuzz_next_part(char **text, struct fuzz_part *part)
{
    char *start = *text;
    if (!start)
        return false;
    if ((*text = strstr(start, "\n== ")))
        *(*text)++ = '\0';
    char *heading = strsep(&start, "\n");
    *part = (struct fuzz_part){heading + strspn(heading, "= "), start ? start : strchr(heading, 0)};
    return true;
}

size_t fuzz_put_nuls(char *text)
{
    size_t length = strlen(text);
    for (size_t i = 0; i < length; i++)
        if (text[i] == '$')
            text[i] = '\0';
    return length;
}

bool fuzz_sonde(const char *arguments)
{
    return fuzz_sonde_words(arguments, " ");
}

bool fuzz_sonde_words(const char *arguments, const char *separator)
{
    char *copy = xstrdup(arguments), *rest = copy;
    VEC(char *) words = {0};
    do
        VEC_PUSH(&words, strsep(&rest, separator));
    while (rest);
    VEC_PUSH(&words, NULL);
    const struct command *const *command = commands;
    while (*command && strcmp((*command)->name, copy) != 0)
        command++;
    REQUIRE(*command);
    int status = command_main(*command, (int)words.count - 2, words.items + 1);
    memory_on_exhaustion(NULL);
    free((void *)words.items);
    free(copy);
    return status == EXIT_SUCCESS;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind;
    return walk->level ? remove(path) : 0;
}

static void empty_folder(const char *path)
{
    REQUIRE(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

void harness_enter(bool does_all_tasks)
{
    all_tasks = does_all_tasks;
    command_must_free = true;
    const char *parent = getenv("TMPDIR");
    scratch = xformat("%s/sonde-fuzz-XXXXXX", parent ? parent : "/tmp");
    REQUIRE((tests = getcwd(NULL, 0)) && mkdtemp(scratch) && chdir(scratch) == 0);
    REQUIRE(mkdir("work", 0700) == 0 && chdir("work") == 0 && symlink(tests, "tests") == 0);
    REQUIRE(freopen("/dev/null", "w", stdout) && freopen("/dev/null", "r", stdin));
    clearenv();
}

void harness_leave(void)
{
    for (const struct fuzz_target *const *target = fuzz_targets; *target; target++)
        if ((*target)->finish)
            (*target)->finish();
    REQUIRE(chdir(tests) == 0);
    empty_folder(scratch);
    rmdir(scratch);
    free(scratch);
    free(tests);
}

const struct fuzz_target *harness_find(const char *name)
{
    const struct fuzz_target *const *target = fuzz_targets;
    while (*target && !(name && strcmp((*target)->name, name) == 0))
        target++;
    return *target;
}

bool harness_run(const struct fuzz_target *target, const void *bytes, size_t length)
{
    char *text = xcalloc(length + 1, 1);
    if (length)
        memcpy(text, bytes, length);
    input_hash = hash_bytes(text, length);
    fuzz_write("input", bytes, length);
    bool taken = target->run(text, length);
    free(text);
    empty_folder(".");
    REQUIRE(symlink(tests, "tests") == 0);
    return taken;
}

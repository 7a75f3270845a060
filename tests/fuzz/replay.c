/* Puts every seed and kept input through its target, without a fuzzer.
 *
 *     test_fuzz_inputs                 all of them
 *     test_fuzz_inputs TARGET FILE...  these files, by absolute path
 *     test_fuzz_inputs --rows FILE     prints a node's file as a seed for the target "rows" */
#include "harness.h"
#include "row_text.h"

#include "base/memory.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

static void replay(const struct fuzz_target *target, const char *path)
{
    size_t length;
    char *bytes = fuzz_read(path, &length);
    fprintf(stderr, "--- %s\n", path);
    bool taken = harness_run(target, bytes, length), is_seed = strstr(path, "/seed-");
    REQUIRE(taken || !is_seed);
    free(bytes);
}

static void replay_folder(const struct fuzz_target *target)
{
    char *pattern = xformat("tests/fuzz/inputs/%s/*", target->name);
    glob_t found;
    REQUIRE(glob(pattern, 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        replay(target, found.gl_pathv[i]);
    harness_run(target, "", 0);
    globfree(&found);
    free(pattern);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "--rows") == 0) {
        row_text_print(argv[2], stdout);
        return EXIT_SUCCESS;
    }
    harness_enter(true);
    for (int i = 2; i < argc; i++) {
        REQUIRE(harness_find(argv[1]));
        replay(harness_find(argv[1]), argv[i]);
    }
    for (const struct fuzz_target *const *target = fuzz_targets; argc == 1 && *target; target++)
        if ((*target)->run)
            replay_folder(*target);
    harness_leave();
    return EXIT_SUCCESS;
}

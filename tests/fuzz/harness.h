/* What a fuzz target is, and what it can use. The file fuzz_NAME.c defines
 * `const struct fuzz_target fuzz_NAME`, whose seeds and kept inputs are in inputs/NAME.
 *
 * A target works in an empty scratch folder, where "input" holds the input and "tests" leads to
 * this project's tests. */
#ifndef SONDE_TESTS_FUZZ_HARNESS_H
#define SONDE_TESTS_FUZZ_HARNESS_H

#include <stdbool.h>
#include <stddef.h>

#define SEED(target, name) "tests/fuzz/inputs/" target "/seed-" name
#define FIXTURE_RUN "tests/data/runs/format-1"

/* Ends the process as a crash does, so that the fuzzer keeps the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

enum {
    FUZZ_MOST_RANKS = 300 /* to analyse: more are only slower */
};

struct fuzz_target {
    const char *name;

    /* `text` is a copy of the input, with a NUL after it. Returns whether the product took it, as
     * it must take each seed. */
    bool (*run)(char *text, size_t length);
    void (*finish)(void); /* optional: frees what `run` keeps from one input to the next */
};

/* By file name, ending with NULL. */
extern const struct fuzz_target *const fuzz_targets[];

/* Runs a subcommand, whose arguments single blanks separate. Returns whether it succeeded. */
bool fuzz_sonde(const char *arguments);
bool fuzz_sonde_words(const char *arguments, const char *separator);

struct fuzz_part {
    char *heading, *body;
};

/* Cuts the next part off an input in which each line "== HEADING" starts one. */
bool fuzz_next_part(char **text, struct fuzz_part *part);

/* Turns each $ into NUL, so that the input can stay text. Returns the length. */
size_t fuzz_put_nuls(char *text);

/* Whether to do task number `task` of `tasks` slow ones. The fuzzer gets further with one for each
 * input; a replay does them all. */
bool fuzz_has_turn(size_t task, size_t tasks);

/* Makes the folders on the way. */
void fuzz_write(const char *path, const void *bytes, size_t length);

/* The whole file, with a NUL after it, which the caller frees. */
char *fuzz_read(const char *path, size_t *length);
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* For the programs that drive targets. They start in the tests folder, and lose standard output. */
void harness_enter(bool does_all_tasks);
void harness_leave(void);
const struct fuzz_target *harness_find(const char *name);
bool harness_run(const struct fuzz_target *target, const void *bytes, size_t length);

#endif

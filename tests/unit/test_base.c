/* Containers, hashes, errors, progress and installed paths. */
#include "base/buffer.h"
#include "base/install.h"
#include "base/names.h"
#include "base/progress.h"
#include "scratch.h"

#include <errno.h>

static void names_keep_their_numbers_as_they_grow(void **state)
{
    (void)state;
    struct names names = {0};
    assert_int_equal(names_find(&names, "0"), INDEX_NONE);
    const char *first = names_keep(&names, "0");
    for (uint32_t i = 0; i < 20000; i++) {
        char text[16];
        snprintf(text, sizeof text, "%u", i % 10000);
        assert_int_equal(names_add(&names, text), i % 10000);
    }
    assert_ptr_equal(names_keep(&names, "0"), first);
    names_clear(&names);
}

static void an_index_uses_both_halves_of_a_key(void **state)
{
    (void)state;
    struct index index = {0};
    bool added;
    for (uint32_t i = 0; i < 900; i++)
        assert_true(index_add(&index, i / 30, i % 30, &added) == i && added);
    assert_true(index_add(&index, 1, 2, &added) == 32 && !added);
    assert_int_equal(index_find(&index, 30, 0), INDEX_NONE);
    index_clear(&index);
}

static void arrays_and_buffers_grow(void **state)
{
    (void)state;
    VEC(int) numbers = {0};
    VEC_PUSH(&numbers, 7);
    VEC_EXTEND(&numbers, 1000);
    int sum = 0;
    VEC_FOR (number, &numbers)
        sum += *number + 1;
    assert_int_equal(sum, 1007);
    free(numbers.items);

    struct buffer buffer = {0};
    buffer_printf(&buffer, "%500s", "x");
    buffer_append(&buffer, "yz", 2);
    char *text = buffer_take(&buffer);
    assert_string_equal(text + 499, "xyz");
    assert_int_equal(buffer.length, 0);
    free(text);
}

/* The published values of FNV-1a and SplitMix64. */
static void stored_hashes_never_change(void **state)
{
    (void)state;
    assert_true(hash_text("foobar") == 0x85944171f73967e8ULL);
    assert_true(hash_mix(0x9e3779b97f4a7c15ULL) == 0xe220a8397b1dcdafULL);
}

static void errors_gather_context(void **state)
{
    (void)state;
    struct error err;
    assert_int_equal(error_system(&err, ENOENT, "open %d", 1), -1);
    error_prefix(&err, "load");
    assert_string_equal(err.text, "load: open 1: No such file or directory");
    error_prefix(&err, "%2000s", "");
    assert_int_equal(strlen(err.text), sizeof err.text - 1);
    assert_int_equal(error_set(NULL, "unheard"), -1);
}

static uint64_t last_done;

static void note_progress(const char *what, uint64_t done, uint64_t total)
{
    last_done = what && total ? done : UINT64_MAX;
}

static void progress_shows_only_when_due(void **state)
{
    (void)state;
    progress_on_update(note_progress);
    struct progress progress = progress_begin("Reading", 10);
    progress.next_ms = INT64_MAX;
    progress_update(&progress, 1);
    progress_end(&progress);
    assert_int_equal(last_done, 0);
    progress.next_ms = 0;
    progress_update(&progress, 2);
    assert_int_equal(last_done, 2);
    progress_end(&progress);
    assert_true(last_done == UINT64_MAX);
}

/* This program is one folder below the build tree's top, as bin/sonde is. */
static void siblings_are_found_from_the_executable(void **state)
{
    (void)state;
    struct error err;
    char *path = install_path("generated/version.h", NULL);
    assert_true(path && path[0] == '/');
    free(path);
    assert_null(install_path("share/sonde/absent", &err));
    assert_contains(err.text, "share/sonde/absent");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_keep_their_numbers_as_they_grow),
        cmocka_unit_test(an_index_uses_both_halves_of_a_key),
        cmocka_unit_test(arrays_and_buffers_grow),
        cmocka_unit_test(stored_hashes_never_change),
        cmocka_unit_test(errors_gather_context),
        cmocka_unit_test(progress_shows_only_when_due),
        cmocka_unit_test(siblings_are_found_from_the_executable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

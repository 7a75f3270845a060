/* Names for places in this very program, and for compilers' mangled names. */
#include "agent_fixture.h"

#include "agent/demangle.h"
#include "agent/spans.h"
#include "agent/symbols.h"

#include <link.h>

#define SELF "/proc/self/exe"

static const struct symbol_row *resolve(const char *path, const char *build_id, int64_t loaded,
                                        uint64_t address)
{
    struct symbols *symbols = fixture.recording->symbols;
    uint32_t module =
        symbols_module(symbols, path, (const uint8_t *)build_id, strlen(build_id), loaded);
    uint32_t id = symbols_resolve(symbols, module, address);
    assert_int_equal(symbols_resolve(symbols, module, address), id);
    recording_write(fixture.recording);
    const struct symbol_row *rows = expect_rows(&symbol_table, id);
    return &rows[id - 1];
}

static int take_bias(struct dl_phdr_info *program, size_t size, void *bias)
{
    (void)size;
    *(uint64_t *)bias = program->dlpi_addr;
    return 1;
}

__attribute__((noinline)) static uint64_t call_site(void)
{
    uint64_t bias = 0;
    dl_iterate_phdr(take_bias, &bias);
    return (uint64_t)__builtin_return_address(0) - bias - 1;
}

__attribute__((always_inline)) static inline uint64_t inlined_caller(uint32_t *line)
{
    *line = __LINE__ + 1;
    return call_site();
}

static void a_call_is_named_with_its_line(void **state)
{
    (void)state;
    uint32_t line;
    const struct symbol_row *row = resolve(SELF, "", NEVER, inlined_caller(&line));
    if (strstr(row->note, "without libdw")) {
        assert_string_equal(row->function, "");
    } else if (row->line == 0) { /* built without -g */
        assert_string_equal(row->function, __func__);
    } else {
        assert_string_equal(row->function, "inlined_caller");
        assert_non_null(strstr(row->file, "test_agent_symbols.c"));
        assert_int_equal(row->line, line);
    }
}

static void a_doubtful_place_gets_a_note_and_no_name(void **state)
{
    (void)state;
    const struct {
        const char *path, *build_id;
        int64_t loaded;
        uint64_t address;
    } cases[] = {
        {SELF, "another build's id...", NEVER, call_site()},
        {SELF, "", 1, call_site()},
        {SELF, "", NEVER, 1ULL << 40},
        {"/no/such/file", "", NEVER, 4096},
        {fixture.folder, "", NEVER, 4096},
        {__FILE__, "", NEVER, 4096},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct symbol_row *row =
            resolve(cases[i].path, cases[i].build_id, cases[i].loaded, cases[i].address);
        assert_string_equal(row->function, "");
        assert_string_not_equal(row->note, "");
        assert_string_equal(row->module, cases[i].path);
        assert_int_equal(row->address, cases[i].address);
    }
}

static void a_span_must_contain_the_address(void **state)
{
    (void)state;
    struct spans spans = {0};
    spans_put(&spans, 120, 130, 2);
    spans_put(&spans, 100, 200, 1);
    spans_put(&spans, 300, 310, 3);
    spans_sort(&spans);
    assert_int_equal(spans_find(&spans, 125)->value, 2);
    assert_int_equal(spans_find(&spans, 130)->value, 1);
    assert_null(spans_find(&spans, 99));
    assert_null(spans_find(&spans, 200));
    free(spans.all.items);
}

static void names_become_readable(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"_ZN4Grid4haloEi", "Grid::halo(int)"},
        {"_ZN4Grid4haloEi.cold", "Grid::halo(int)"},
        {"_Znonsense", "_Znonsense"},
        {"MAIN__", "main program"},
        {"__solver_MOD_sweep", "solver::sweep"},
        {"_QMsolverPsweep", "solver::sweep"},
        {"solver_mp_sweep_", "solver::sweep"},
        {"gmp_mp_add", "gmp_mp_add"},
        {"relax.constprop.0", "relax"},
        {"relax._omp_fn.0", "relax"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = demangle(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, fixture_setup, fixture_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_call_is_named_with_its_line),
        TEST(a_doubtful_place_gets_a_note_and_no_name),
        cmocka_unit_test(a_span_must_contain_the_address),
        cmocka_unit_test(names_become_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

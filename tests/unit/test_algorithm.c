/* Naming a collective's algorithm from its messages. */
#include "analysis/internals/algorithm.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    RANKS = 16
};

static bool binomial(int from, int to)
{
    return to > 0 && from == (to & (to - 1));
}

static bool binary(int from, int to)
{
    return to > 0 && from == (to - 1) / 2;
}

static bool chain(int from, int to)
{
    return to == from + 1;
}

static bool bruck(int from, int to)
{
    return __builtin_popcount((unsigned)((from - to + RANKS) % RANKS)) == 1;
}

static bool direct(int from, int to)
{
    return from != to;
}

static bool two_trees(int from, int to)
{
    return binomial(from, to) || binary(from, to);
}

static bool two_rings(int from, int to)
{
    return to == (from + 2) % RANKS;
}

static const char *name_of(bool (*sends)(int from, int to))
{
    struct inner_call call = {.name = "MPI_Bcast"};
    for (int from = 0; from < RANKS; from++)
        for (int to = 0; to < RANKS; to++)
            if (sends(from, to))
                VEC_PUSH(&call.pairs, (struct inner_pair){(uint32_t)from, to, 1, 8});
    const char *name = algorithm_of(&call, RANKS);
    free(call.pairs.items);
    return name;
}

static void names_whole_shapes(void **state)
{
    (void)state;
    assert_string_equal(name_of(binomial), "binomial tree");
    assert_string_equal(name_of(binary), "binary tree");
    assert_string_equal(name_of(chain), "chain");
    assert_string_equal(name_of(bruck), "Bruck (dissemination)");
    assert_string_equal(name_of(direct), "direct (every rank with every other)");
}

static void names_no_mixture(void **state)
{
    (void)state;
    assert_null(name_of(two_trees));
    assert_null(name_of(two_rings));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_whole_shapes),
        cmocka_unit_test(names_no_mixture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

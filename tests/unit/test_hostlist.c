/* Host lists and ranges of numbers. */
#include "base/hostlist.h"
#include "base/ranges.h"
#include "scratch.h"

static void lists_expand_as_slurm_means_them(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"b04-[09-10]", "b04-09 b04-10 "},
        {"c[1-2]", "c1 c2 "},
        {"nodeA,nodeB[001,003],nodeC", "nodeA nodeB001 nodeB003 nodeC "},
        {"r[1-2]n[01-02]", "r1n01 r1n02 r2n01 r2n02 "},
        {"n[9-10].ib x\nx", "n9.ib n10.ib x x "},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        host_list hosts = {0};
        struct buffer text = {0};
        assert_int_equal(hostlist_expand(cases[i][0], &hosts, NULL), 0);
        VEC_FOR (host, &hosts)
            buffer_printf(&text, "%s ", *host);
        assert_string_equal(buffer_text(&text), cases[i][1]);
        hostlist_clear(&hosts);
        free(text.data);
    }
}

static void broken_and_huge_lists_are_refused(void **state)
{
    (void)state;
    const char *const cases[] = {"a,n[1-",
                                 "n[2-1]",
                                 "n[]",
                                 "n]",
                                 "n[1",
                                 "n[[1]]",
                                 "n[a-c]",
                                 "n[0-99999999999]",
                                 "a[0-9999]b[0-9999]"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        host_list hosts = {0};
        assert_int_equal(hostlist_expand(cases[i], &hosts, NULL), -1);
        assert_int_equal(hosts.count, 0);
        hostlist_clear(&hosts);
    }
}

static void compressing_loses_nothing(void **state)
{
    (void)state;
    struct buffer text = {0};
    const char *const tidy[] = {"login", "n08", "n09", "n10", "n12", "g9", "g10"};
    hostlist_compress(tidy, COUNT_OF(tidy), &text);
    assert_string_equal(buffer_text(&text), "login,n[08-10,12],g[9-10]");

    host_list hosts = {0}, again = {0};
    uint64_t seed = 5;
    for (int i = 0; i < 5000; i++) {
        uint64_t bits = next_random(&seed);
        VEC_PUSH(&hosts, xformat("r%d-%0*d%s", bits % 11 == 0, 1 + (bits % 5 == 0),
                                 i % 13 + (bits % 7 == 0), bits % 17 ? "" : ".ib"));
    }
    text.length = 0;
    hostlist_compress((const char *const *)hosts.items, hosts.count, &text);
    assert_int_equal(hostlist_expand(buffer_text(&text), &again, NULL), 0);
    assert_int_equal(again.count, hosts.count);
    for (size_t i = 0; i < hosts.count; i++)
        assert_string_equal(again.items[i], hosts.items[i]);
    hostlist_clear(&hosts);
    hostlist_clear(&again);
    free(text.data);
}

static void ranges_are_merged_and_checked(void **state)
{
    (void)state;
    range_set set = {0};
    struct buffer text = {0};
    assert_int_equal(ranges_parse("8, 2-3,0-2\n", 99, &set, NULL), 0);
    const uint32_t added[] = {9, 11, 5, 4, 2, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(added); i++)
        ranges_add(&set, added[i]);
    const char *const wrong[] = {"7,3-1", "100", "1-", "-1", "1,,2", "1 2", "x"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(ranges_parse(wrong[i], 99, &set, NULL), -1);
    ranges_format(&set, &text);
    assert_string_equal(buffer_text(&text), "0-5,8-9,11,4294967295");
    assert_int_equal(ranges_size(&set), 10);
    assert_true(ranges_contain(&set, 9) && !ranges_contain(&set, 10));
    free(set.items);
    free(text.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_expand_as_slurm_means_them),
        cmocka_unit_test(broken_and_huge_lists_are_refused),
        cmocka_unit_test(compressing_loses_nothing),
        cmocka_unit_test(ranges_are_merged_and_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

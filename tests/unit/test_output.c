/* Tests of text, units, tables, CSV and JSON on their way out. */
#include "base/csv_out.h"
#include "base/json_out.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/text_table.h"
#include "base/units.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

struct capture {
    FILE *file;
    char *text;
    size_t length;
};

static FILE *capture_start(struct capture *capture)
{
    capture->file = open_memstream(&capture->text, &capture->length);
    return capture->file;
}

static void expect_owned(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

static void expect_captured(struct capture *capture, const char *expected)
{
    assert_int_equal(fclose(capture->file), 0);
    expect_owned(capture->text, expected);
}

static void test_safe_text(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {NULL, ""},
        {"caf\xc3\xa9 \xf0\x9f\x98\x80", "caf\xc3\xa9 \xf0\x9f\x98\x80"},
        {"\x1b[2J\r\n\t\x7f", "\\x1b[2J\\x0d\\n\\t\\x7f"},
        {"\xc2\x9b", "\\u009b"},
        {"\xe2\x80\x8f", "\\u200f"},
        {"\xff\xc3", "\\xff\\xc3"},
        {"\xc0\xaf", "\\xc0\\xaf"},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_owned(text_safe(cases[i][0]), cases[i][1]);
    expect_owned(text_valid("a\n\xff"), "a\n\\xff");
}

static void test_width_and_fit(void **state)
{
    (void)state;
    assert_int_equal(text_width("e\xcc\x81"), 1);
    assert_int_equal(text_width("計算a"), 5);
    expect_owned(text_fit("abcdefghij", 10), "abcdefghij");
    expect_owned(text_fit("abcdefghijk", 8), "abc...jk");
    expect_owned(text_fit("abcdef", 2), "ab");
    expect_owned(text_fit("計算計算計算", 9), "計...算");
}

static void test_wrap(void **state)
{
    (void)state;
    struct capture capture;
    text_wrap(capture_start(&capture), "1. ", "one two three abcdefghijkl", 10);
    expect_captured(&capture, "1. one two\n   three\n   abcdefg\n   hijkl\n");
}

static void test_units(void **state)
{
    (void)state;
    const struct {
        struct quantity got;
        const char *expected;
    } cases[] = {
        {units_seconds(0), "0 s"},
        {units_seconds(29e-9), "29 ns"},
        {units_seconds(0.99996), "1.00 s"},
        {units_seconds(0.009996), "10.0 ms"},
        {units_seconds(-0.25), "-250 ms"},
        {units_seconds(4321), "4321 s"},
        {units_seconds(NAN), "-"},
        {units_duration(185), "3 min 05 s"},
        {units_duration(7199), "2 h 00 min"},
        {units_bytes(999), "999 B"},
        {units_bytes(13100), "13.1 kB"},
        {units_binary_bytes(4096), "4 KiB"},
        {units_binary_bytes(1610612736), "1.50 GiB"},
        {units_byte_rate(1.25e9), "1.25 GB/s"},
        {units_byte_rate(INFINITY), "-"},
        {units_count(12345), "12,345"},
        {units_count(2.5), "2.50"},
        {units_count(1234567), "1.23 M"},
        {units_exact(UINT64_MAX), "18,446,744,073,709,551,615"},
        {units_rate(12300), "12.3 k/s"},
        {units_percent(0.125), "12.5%"},
        {units_percent(1e-5), "<0.1%"},
        {units_date(86400000000000), "1970-01-02 00:00:00 UTC"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(cases[i].got.text, cases[i].expected);
}

static void test_table_aligns(void **state)
{
    (void)state;
    struct capture capture;
    struct text_table *table = text_table_create("<Name|Count|Unused|<Note");
    text_table_text(table, "計算");
    text_table_cell(table, "%d", 7);
    text_table_end_row(table);
    text_table_text(table, "a\nb c");
    text_table_cell(table, "%d", 1234567);
    text_table_text(table, "");
    text_table_text(table, "x");
    text_table_note(table, "%d more", 2);
    text_table_finish(table, capture_start(&capture));
    expect_captured(&capture, "  Name      Count  Note\n"
                              "  計算          7\n"
                              "  a\\nb c  1234567  x\n"
                              "  2 more\n");
}

static void test_table_fits(void **state)
{
    (void)state;
    struct capture capture;
    struct text_table *table = text_table_create("<Name|Number|?Spare");
    text_table_cell(table, "%0500d", 1);
    text_table_cell(table, "%060d", 2);
    text_table_cell(table, "%020d", 3);
    text_table_finish(table, capture_start(&capture));
    char *expected = xformat("  %-36s  %60s\n  %017d...%016d  %060d\n", "Name", "Number", 0, 1, 2);
    expect_captured(&capture, expected);
    free(expected);
}

static void test_csv(void **state)
{
    (void)state;
    static const char *const texts[] = {"=1+1", " @x", "-2", "a;+b", "a,\"b\"", "\t=1", NULL};
    struct capture capture;
    struct csv_out csv = {.file = capture_start(&capture)};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        csv_out_text(&csv, texts[i]);
    csv_out_end_row(&csv);
    csv_out_number(&csv, NAN);
    csv_out_number(&csv, -0.1);
    csv_out_number(&csv, 0.1 + 0.2);
    csv_out_integer(&csv, -3);
    csv_out_count(&csv, UINT64_MAX);
    csv_out_end_row(&csv);
    expect_captured(&capture, "'=1+1,' @x,'-2,\"a;'+b\",\"a,\"\"b\"\"\",\\t=1,\n"
                              ",-0.1,0.30000000000000004,-3,18446744073709551615\n");
}

static void test_json(void **state)
{
    (void)state;
    json_t *document = json_out_document();
    json_put_text(document, "t", "\xff\"");
    json_put_number(document, "n", NAN);
    json_put_natural(document, "r", -1);
    json_put_count(document, "c", INT64_MAX);
    json_put_count(json_push_object(json_put_array(document, "a")), "c", UINT64_MAX);
    expect_owned(json_dumps(document, JSON_COMPACT),
                 "{\"schema\":1,\"t\":\"\\\\xff\\\"\",\"n\":null,\"r\":null,"
                 "\"c\":9223372036854775807,\"a\":[{\"c\":1.8446744073709552e19}]}");
    json_decref(document);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_safe_text),    cmocka_unit_test(test_width_and_fit),
        cmocka_unit_test(test_wrap),         cmocka_unit_test(test_units),
        cmocka_unit_test(test_table_aligns), cmocka_unit_test(test_table_fits),
        cmocka_unit_test(test_csv),          cmocka_unit_test(test_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The table reader: one table in many spellings, and what it must refuse. */
#include "base/buffer.h"
#include "base/number.h"
#include "base/table_reader.h"
#include "scratch.h"

static const struct table_field fields[] = {{"src|source"}, {"dst|to"}, {"bytes"}};
static const struct table_request request = {fields, COUNT_OF(fields), .header_optional = true};

static int render_row(struct table_reader *reader, struct buffer *out, struct error *err)
{
    int columns[] = {0, 1, 2};
    for (size_t i = 0; i < COUNT_OF(columns) && table_reader_named(reader); i++)
        columns[i] = table_reader_field(reader, i);
    uint64_t source;
    uint64_t destination;
    double bytes;
    if (table_reader_count(reader, columns[0], &source, err) < 0 ||
        table_reader_count(reader, columns[1], &destination, err) < 0 ||
        table_reader_number(reader, columns[2], &bytes, err) < 0)
        return -1;
    buffer_printf(out, "%llu>%llu=%.10g ", (unsigned long long)source,
                  (unsigned long long)destination, bytes);
    return 1;
}

/* The rows, or the error. The caller frees it. */
static char *render(const char *text)
{
    struct error err;
    struct buffer out = {0};
    scratch_write_text("t", text);
    struct line_reader *lines = line_reader_open("t", &err);
    struct table_reader *reader = table_reader_over(lines, &request, &err);
    int status = reader ? 1 : -1;
    while (status > 0 && (status = table_reader_next(reader, &err)) > 0)
        status = render_row(reader, &out, &err);
    table_reader_close(reader);
    line_reader_close(lines);
    if (status < 0) {
        out.length = 0;
        buffer_printf(&out, "%s", err.text);
    }
    return buffer_take(&out);
}

static void spellings_give_one_result(void **state)
{
    (void)state;
    static const char *const spellings[] = {
        "src,dst,bytes\n0,1,1024\n1,0,2.5\n",
        "\xef\xbb\xbfSource;TO;Bytes\r\n0;1;1.024\r\n1;0;2,5",
        "bytes\tsrc\tdst\r1,024\t0\t1\r2.5\t1\t0\r",
        "bytes from src to dst\n\n src  dst  bytes\n ---  ---  -----\n 0  1  1024\n 1  0  2.5\n",
        "| src | dst | bytes |\n|---|---|---|\n| 0 | 1 | 1 024 |\n| 1 | 0 | 2.5 |\n",
        "sep=:\nsrc:dst:bytes\n0:1:1024\n1:0:25e-1\n",
        "Title,,\n,,\n\"src\",\"dst\",\"bytes\"\n\"0\",1,\"1,024\"\n,,\n# it's \"\n1,0,2.5,,\n",
        "#dst,src,note,bytes\n1,0,\"a,\"\"b\"\"\n# c\",1024\n0,1,,2.5\n",
        "# dst src bytes\n1,0,1024\n0,1,2.5\n",
        "src,dst,bytes\n0,1,1024\nsrc,dst,bytes\n1,0,2.5\n",
        "0 1 1024\n1 0 2,5 # last\n",
        "Run 7\n0;1;1'024\n1.0;0;2,5\n",
        "```\n0, 1, 1024\n1, 0, 2.5\n```\n",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        char *rows = render(spellings[i]);
        if (strcmp(rows, "0>1=1024 1>0=2.5 ") != 0)
            fail_msg("spelling %zu gave %s", i, rows);
        free(rows);
    }
}

static void faults_name_their_place(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "t: the file has no rows"},
        {"src;dst;bytes\n0;1;1.024\n", "t:2: column \"bytes\": \"1.024\" is ambiguous"},
        {"src\tdst\tbytes\n1.000\t1\t5\n", "is ambiguous"},
        {"src,dst,bytes\n0,1,1,024\n", "t:2: the row has 4 cells"},
        {"src dst bytes\n0 1 2\n0 1\n", "t:3: the row has 2 cells"},
        {"src,dst,bytes\n0,1\n", "t:2: column \"bytes\" is empty"},
        {"0,1,12x\n1,0,3\n", "t:1: column 3: \"12x\" is not a number"},
        {"src,dst,bytes\n-1,1,1\n", "is negative"},
        {"src,dst,bytes\n0.5,1,1\n", "is not a whole number"},
        {"src,dst,bytes\n18446744073709551616,1,1\n", "is too large"},
        {"src,dst,bytes\n0,1,inf\n", "is not a number"},
        {"src,dst,bytes\n0,1,\"5\n1,0,6\n", "t:2: a quote is opened"},
        {"src,dst,bytes,Bytes\n0,1,2,3\n", "t:1: columns 3 and 4 are both named"},
        {"src,dst,size\n", "t:1: the header has no column named bytes"},
        {"dst,src,bytes (MB)\n0,1,2\n", "t:1: the header has no column named bytes"},
        {"\x1f\x8b\x08", "gzip"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *message = render(cases[i][0]);
        assert_contains(message, cases[i][1]);
        free(message);
    }
}

static void a_labelled_matrix_keeps_its_labels(void **state)
{
    (void)state;
    scratch_write_text("m", "Traffic\n,r0,r1\nr0,0,5\nr1,NA,0\n");
    struct line_reader *lines = line_reader_open("m", NULL);
    struct table_reader *reader = table_reader_over(lines, &request, NULL);
    assert_false(table_reader_named(reader));
    assert_int_equal(table_reader_column(reader, "R1"), 2);
    assert_int_equal(table_reader_next(reader, NULL), 1);
    assert_string_equal(table_reader_text(reader, 0), "r0");
    assert_int_equal(table_reader_next(reader, NULL), 1);
    assert_true(table_reader_missing(reader, 1) && !table_reader_missing(reader, 2));
    assert_true(table_reader_line(reader) == 4 && table_reader_width(reader) == 3);
    assert_int_equal(table_reader_next(reader, NULL), 0);
    table_reader_close(reader);
    line_reader_close(lines);
}

static void a_blank_corner_among_tabs_is_a_cell(void **state)
{
    (void)state;
    const char text[] = "\t0\t1\n0\t0\t9\n1\t9\t0\n";
    struct line_reader *lines = line_reader_from_memory("m", text, strlen(text), NULL);
    struct table_reader *reader = table_reader_over(lines, &request, NULL);
    assert_int_equal(table_reader_next(reader, NULL), 1);
    assert_int_equal(table_reader_width(reader), 3);
    table_reader_close(reader);
    line_reader_close(lines);
}

static void numbers_are_exact_or_refused(void **state)
{
    (void)state;
    struct number number;
    const char *const same[] = {"1,234,567.5", "1.234.567,5", "12,34,567.50", "+1,2345675E6"};
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        assert_int_equal(number_parse(same[i], DECIMAL_UNKNOWN, &number), NUMBER_VALID);
        assert_true(number.value == 1234567.5 && !number.whole);
    }
    const char *const wrong[] = {"", ".", "-", "1,2,3", "1 2", "0x10", "1e", "--1", "1e999", "e5"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(number_parse(wrong[i], DECIMAL_POINT, &number), NUMBER_INVALID);
    assert_int_equal(number_parse("18,446,744,073,709,551,615", DECIMAL_UNKNOWN, &number),
                     NUMBER_VALID);
    assert_true(number.whole && number.magnitude == UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_give_one_result),
        cmocka_unit_test(faults_name_their_place),
        cmocka_unit_test(a_labelled_matrix_keeps_its_labels),
        cmocka_unit_test(a_blank_corner_among_tabs_is_a_cell),
        cmocka_unit_test(numbers_are_exact_or_refused),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}

/* Users' files: encodings, lines, JSON, and output that is whole or absent. */
#include "base/encoding.h"
#include "base/json_file.h"
#include "base/limits.h"
#include "base/output_file.h"
#include "scratch.h"

#include <glob.h>
#include <sys/stat.h>

#define BYTES(literal) literal, sizeof(literal) - 1

static void encodings_survive_any_chunk_boundary(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        size_t length;
        const char *text;
    } cases[] = {
        {BYTES("\xef\xbb\xbfplain words é€😀\r\nz\rz\x1a"), "plain words é€😀\nz\nz"},
        {BYTES("caf\xe9 \x80\n"), "café €\n"},
        {BYTES("\xff\xfe\xe9\0\x3d\xd8\0\xde\r\0\n\0"), "é😀\n"},
        {BYTES("\0x\0y\x20\xac"), "xy€"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t cut = 0; cut <= cases[i].length; cut++) {
            struct text_decoder decoder;
            struct buffer out = {0};
            const char *bytes = cases[i].bytes;
            assert_int_equal(text_decoder_start(&decoder, bytes, cases[i].length, NULL), 0);
            size_t used = text_decoder_convert(&decoder, bytes, cut, false, &out);
            text_decoder_convert(&decoder, bytes + used, cases[i].length - used, true, &out);
            assert_string_equal(buffer_text(&out), cases[i].text);
            free(out.data);
        }
    }
}

static void standard_input_can_be_a_pipe(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], BYTES("one\n\nt\0o")), 8);
    close(ends[1]);
    dup2(ends[0], STDIN_FILENO);
    struct line_reader *reader = line_reader_open("-", NULL);
    struct line line;
    struct error err;
    size_t length;
    assert_memory_equal(line_reader_peek(reader, 100, &length, NULL), "one\n", 4);
    assert_int_equal(line_reader_next(reader, &line, NULL), 1);
    assert_string_equal(line.text, "one");
    assert_int_equal(line_reader_next(reader, &line, NULL), 1);
    assert_int_equal(line_reader_next(reader, &line, &err), -1);
    assert_string_equal(err.text, "standard input:3: this is binary data, not text");
    line_reader_close(reader);
}

static void a_line_has_a_limit(void **state)
{
    (void)state;
    const size_t size = 2 * (size_t)LIMIT_LINE_BYTES + 2;
    char *text = memset(xcalloc(size, 1), 'x', size);
    text[LIMIT_LINE_BYTES] = '\n';
    scratch_write("long", text, size);
    free(text);
    struct line_reader *reader = line_reader_open("long", NULL);
    struct line line;
    struct error err;
    assert_int_equal(line_reader_next(reader, &line, NULL), 1);
    assert_int_equal(line.length, LIMIT_LINE_BYTES);
    assert_int_equal(line_reader_next(reader, &line, &err), -1);
    assert_contains(err.text, "long:2: the line is longer");
    line_reader_close(reader);
}

static void json_is_decoded_and_bounded(void **state)
{
    (void)state;
    struct error err;
    scratch_write_text("j", "\xef\xbb\xbf{\"a\":\r\n\"\\\"[\xe9\"}");
    json_t *document = json_file_load("j", NULL);
    assert_string_equal(json_string_value(json_object_get(document, "a")), "\"[é");
    json_decref(document);

    scratch_write_text("j", "{\"a\": 1,\r\"a\": 2}");
    assert_null(json_file_load("j", &err));
    assert_contains(err.text, "j:2: not valid JSON");

    char nested[2 * (LIMIT_JSON_DEPTH + 1)];
    memset(nested, ']', sizeof nested);
    memset(nested, '[', sizeof nested / 2);
    scratch_write("j", nested, sizeof nested);
    assert_null(json_file_load("j", &err));
    assert_contains(err.text, "j:1: the JSON is nested deeper");
    scratch_write("j", nested + 1, sizeof nested - 2);
    document = json_file_load("j", NULL);
    assert_non_null(document);
    json_decref(document);
}

static void json_may_be_wrapped(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "# the \"new [GPU\n{\"a\": 1}\n# end",
        "// note\n/* and {\n more */ {\"a\": 1}",
        "\n```json\n{\"a\": 1}\n```\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct line_reader *lines = line_reader_from_memory("j", texts[i], strlen(texts[i]), NULL);
        assert_int_equal(json_file_follows(lines, NULL), 1);
        json_t *document = json_file_read(lines, NULL);
        assert_int_equal(json_integer_value(json_object_get(document, "a")), 1);
        json_decref(document);
        line_reader_close(lines);
    }

    struct error err;
    scratch_write_text("j", "# note\n```\n{\"a\":\n}");
    assert_null(json_file_load("j", &err));
    assert_contains(err.text, "j:4: not valid JSON");
    scratch_write_text("j", "{\"a\": 1}\n# note\n{\"a\": 2}");
    assert_null(json_file_load("j", &err));
    assert_contains(err.text, "j:3: not valid JSON: more text follows");
}

static struct output_file *output_with(const char *path, const char *text)
{
    struct output_file *file = output_file_open(path, NULL);
    assert_non_null(file);
    fputs(text, output_file_stream(file));
    return file;
}

static void output_is_whole_or_absent(void **state)
{
    (void)state;
    struct stat status;
    glob_t left;
    scratch_write_text("out", "old");
    assert_int_equal(chmod("out", 0640) | symlink("out", "link"), 0);
    output_file_discard(output_with("link", "unfinished"));
    assert_true(stat("out", &status) == 0 && status.st_size == 3);
    assert_int_equal(output_file_commit(output_with("link", "newer"), NULL), 0);
    assert_true(stat("out", &status) == 0 && status.st_size == 5);
    assert_int_equal(status.st_mode & ACCESSPERMS, 0640);
    assert_int_equal(glob(".sonde-*", 0, NULL, &left), GLOB_NOMATCH);

    struct error err;
    assert_int_equal(output_file_commit(output_with("/dev/full", "lost"), &err), -1);
    assert_contains(err.text, "No space left");
    assert_null(output_file_open("absent/out", &err));
    assert_contains(err.text, "cannot write to absent/out");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encodings_survive_any_chunk_boundary),
        cmocka_unit_test(standard_input_can_be_a_pipe),
        cmocka_unit_test(a_line_has_a_limit),
        cmocka_unit_test(json_is_decoded_and_bounded),
        cmocka_unit_test(json_may_be_wrapped),
        cmocka_unit_test(output_is_whole_or_absent),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}

/* Node files: every truncation and bit flip, later writers, growth, and names. */
#include "record/rows.h"
#include "record/run_folder.h"
#include "scratch.h"

#include <sys/stat.h>

enum {
    FRAMES = 3,
    ALL_FRAMES = (1 << FRAMES) - 1,
};

static struct buffer sample;
static size_t ends[FRAMES];

/* The middle frame is empty. */
static int make_sample(void **state)
{
    struct frame_writer *writer = frame_writer_create(9);
    for (int i = 0; i < FRAMES; i++) {
        if (i != 1)
            frame_writer_add(writer, &end_table, &(struct end_row){"finished"});
        frame_writer_finish(writer, i, &sample, NULL);
        ends[i] = sample.length;
    }
    frame_writer_destroy(writer);
    return scratch_enter(state);
}

struct outcome {
    unsigned frames; /* a bit for each sequence number read */
    unsigned damaged;
    bool torn;
};

static void check_frame(struct frame *frame)
{
    struct table table;
    struct table_cursor cursor;
    assert_int_equal(frame->header.time, frame->header.sequence);
    assert_int_equal(table_split(&frame->at, frame->end, &table, NULL), frame->header.time != 1);
    if (frame->header.time == 1)
        return;
    table_open(&cursor, &table, &end_table);
    const struct end_row *row = table_next(&cursor);
    assert_string_equal(row ? row->reason : "", "finished");
}

static struct outcome drain(struct run_file *file)
{
    struct outcome outcome = {0};
    for (;;) {
        struct frame frame;
        struct error err;
        enum run_file_result result = run_file_next(file, &frame, &err);
        if (result == RUN_FILE_FRAME) {
            check_frame(&frame);
            outcome.frames |= 1U << frame.header.sequence;
        } else if (result == RUN_FILE_DAMAGED) {
            assert_contains(err.text, "skipped bytes");
            outcome.damaged++;
        } else {
            outcome.torn = result == RUN_FILE_TORN;
            return outcome;
        }
    }
}

static struct outcome read_bytes(const char *bytes, size_t length)
{
    scratch_write("node", bytes, length);
    struct run_file *file = run_file_open("node", NULL);
    struct outcome outcome = drain(file);
    run_file_close(file);
    return outcome;
}

static unsigned frames_before(size_t offset)
{
    unsigned count = 0;
    while (count < FRAMES && ends[count] <= offset)
        count++;
    return count;
}

static void every_truncation_keeps_whole_frames(void **state)
{
    (void)state;
    for (size_t length = 0; length <= sample.length; length++) {
        struct outcome outcome = read_bytes(sample.data, length);
        unsigned whole = frames_before(length);
        assert_int_equal(outcome.frames, (1U << whole) - 1);
        assert_int_equal(outcome.damaged, 0);
        assert_int_equal(outcome.torn, length != (whole ? ends[whole - 1] : 0));
    }
}

/* A few bits of a zstd header mean nothing; check_frame shows that the rows are still right. */
static void every_bit_flip_costs_one_frame_at_most(void **state)
{
    (void)state;
    uint8_t *bytes = (uint8_t *)sample.data;
    for (size_t bit = 0; bit < 8 * sample.length; bit++) {
        bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
        struct outcome outcome = read_bytes(sample.data, sample.length);
        bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
        assert_int_equal(outcome.frames | 1U << frames_before(bit / 8), ALL_FRAMES);
        assert_int_equal(outcome.damaged, outcome.frames != ALL_FRAMES);
    }
}

static void a_later_writer_is_found_after_any_tear(void **state)
{
    (void)state;
    for (size_t kept = 1; kept < ends[0]; kept++) {
        struct buffer bytes = {0};
        buffer_append(&bytes, sample.data, kept);
        buffer_append(&bytes, sample.data + ends[0], ends[1] - ends[0]);
        struct outcome outcome = read_bytes(bytes.data, bytes.length);
        assert_true(outcome.frames == 2 && outcome.damaged == 1 && !outcome.torn);
        free(bytes.data);
    }
}

static void frames_are_found_after_a_long_hole(void **state)
{
    (void)state;
    for (size_t hole = 65500; hole < 65540; hole++) {
        char *bytes = xcalloc(hole + sample.length, 1);
        memcpy(bytes + hole, sample.data, sample.length);
        struct outcome outcome = read_bytes(bytes, hole + sample.length);
        assert_true(outcome.frames == ALL_FRAMES && outcome.damaged == 1);
        free(bytes);
    }
}

static void a_growing_file_is_followed(void **state)
{
    (void)state;
    FILE *out = fopen("growing", "w");
    struct run_file *file = run_file_open("growing", NULL);
    unsigned seen = 0;
    for (size_t i = 0; i < sample.length; i++) {
        fputc(sample.data[i], out);
        fflush(out);
        struct outcome outcome = drain(file);
        assert_true(!outcome.damaged && !(seen & outcome.frames));
        seen |= outcome.frames;
    }
    assert_int_equal(seen, ALL_FRAMES);
    run_file_close(file);
    fclose(out);
}

static void files_are_named_listed_and_relayed(void **state)
{
    (void)state;
    char *odd = run_folder_path("run", "../a b");
    assert_string_equal(odd, "run/%2E.%2Fa%20b.sonde");
    free(odd);

    struct names paths = {0};
    assert_int_equal(run_folder_list("run", &paths, NULL), -1);
    assert_int_equal(mkdir("run", 0700), 0);
    const char *const names[] = {"run/n10.sonde", "run/n2.sonde", "run/._n2.sonde", "run/notes"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        scratch_write(names[i], sample.data, sample.length);
    assert_int_equal(run_folder_list("run", &paths, NULL), 0);
    assert_int_equal(paths.texts.count, 2);
    assert_int_equal(names_find(&paths, "run/n2.sonde"), 0);
    names_clear(&paths);

    struct run_file *file = run_file_open("run/n2.sonde", NULL);
    struct frame frame;
    size_t length;
    assert_int_equal(run_file_next(file, &frame, NULL), RUN_FILE_FRAME);
    assert_memory_equal(run_file_stored(file, &length), sample.data, ends[0]);
    assert_int_equal(length, ends[0]);
    run_file_close(file);

    assert_int_equal(mkfifo("run/pipe.sonde", 0600), 0);
    assert_null(run_file_open("run/pipe.sonde", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_truncation_keeps_whole_frames),
        cmocka_unit_test(every_bit_flip_costs_one_frame_at_most),
        cmocka_unit_test(a_later_writer_is_found_after_any_tear),
        cmocka_unit_test(frames_are_found_after_a_long_hole),
        cmocka_unit_test(a_growing_file_is_followed),
        cmocka_unit_test(files_are_named_listed_and_relayed),
    };
    return cmocka_run_group_tests(tests, make_sample, scratch_leave);
}

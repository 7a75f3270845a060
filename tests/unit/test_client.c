/* What sending keeps and says: labels, shelves, and command lines without the token. */
#include "base/token_text.h"
#include "client/label.h"
#include "client/shelf.h"
#include "client/unsent.h"
#include "record/rows.h"
#include "scratch.h"

#include <fcntl.h>

static void expect_headers(struct buffer *label, const char *expected)
{
    header_list headers = {0};
    struct buffer all = {0};
    label_headers(buffer_text(label), &headers);
    VEC_FOR (header, &headers) {
        buffer_printf(&all, "%s\n", *header);
        free(*header);
    }
    assert_string_equal(buffer_text(&all), expected);
    free((void *)headers.items);
    free(all.data);
    free(buffer_take(label));
}

static void labels_carry_any_text_and_nothing_more(void **state)
{
    (void)state;
    struct buffer label = {0};
    label_add(&label, "Name", "a/b:\r\n");
    label_add(&label, "Cluster", "");
    label_add(&label, "Job-Attempt", "2");
    expect_headers(&label, "Sonde-Name: a%2Fb%3A%0D%0A\nSonde-Job-Attempt: 2\n");

    label_add_run(&label, "Owner:root/Source:node/Job:1/Job:2/Name:a\r\nX: y//Run:r/Cluster:");
    expect_headers(&label, "Sonde-Run: r\nSonde-Job: 1\n");

    struct buffer name = {0};
    for (int i = 0; i < 100; i++)
        buffer_printf(&name, "é");
    label_add(&label, "Name", buffer_text(&name));
    assert_int_equal(label.length, strlen("Name:") + 42 * strlen("%C3%A9"));
    free(name.data);
    free(label.data);
}

static void the_token_is_hidden_even_where_it_was_cut(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a 0123456789 b", "a ... b"},
        {"-x SONDE_TOKEN=other,y", "-x SONDE_TOKEN=...,y"},
        {"a 01234567", "a ..."},
        {"a 01234567 012", "a 01234567 012"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *hidden = token_hidden(cases[i][0], "0123456789");
        assert_string_equal(hidden, cases[i][1]);
        free(hidden);
    }
}

static void make_parcels(struct parcel *parcels, size_t count, const char *label, uint64_t stream)
{
    struct frame_writer *writer = frame_writer_create(stream);
    for (size_t i = 0; i < count; i++) {
        parcels[i] = (struct parcel){xstrdup(label)};
        frame_writer_add(writer, &end_table, &(struct end_row){"x"});
        assert_int_equal(frame_writer_finish(writer, 1, &parcels[i].frames, NULL), 0);
    }
    frame_writer_destroy(writer);
}

/* Takes and settles. `expected` is as in "a:0,1,b:0,": each label, and its sequence numbers. */
static void expect_taken(struct shelf *shelf, const struct parcel *waiting, const char *expected)
{
    parcel_list parcels = {0};
    struct buffer found = {0};
    shelf->take(shelf, waiting, &parcels);
    VEC_FOR (parcel, &parcels) {
        buffer_printf(&found, "%s:", parcel->label);
        struct frame_header header;
        for (size_t at = 0; parcel_next(parcel, &at, &header);)
            buffer_printf(&found, "%d,", (int)header.sequence);
        if (shelf->settled)
            shelf->settled(shelf, parcel, true);
    }
    assert_string_equal(buffer_text(&found), expected);
    parcel_list_clear(&parcels);
    free(found.data);
}

/* With `missing`, the file lacks that frame. Returns the mark's number, or -1 for no mark. */
static int replay_a_run(int missing)
{
    struct parcel own[5], other;
    make_parcels(own, COUNT_OF(own), "r", 7);
    make_parcels(&other, 1, "r", 8);
    for (int i = 0; i < 5; i++)
        if (i != missing)
            buffer_append(&other.frames, own[i].frames.data, own[i].frames.length);
    scratch_write("n.sonde", other.frames.data, other.frames.length);

    /* Frames 0 and 1 were shelved, 2 is in memory, and 3 and 4 found it full. */
    bool intact = true;
    struct shelf *shelf = shelf_of_run("./n.sonde", 7, "r", &intact);
    assert_true(shelf->put(shelf, &own[0], NULL) && shelf->put(shelf, &own[1], NULL));
    intact = false;
    assert_false(shelf->put(shelf, &own[2], NULL));
    shelf->dropped(shelf, &own[3]);
    shelf->dropped(shelf, &own[4]);
    expect_taken(shelf, &own[2], "r:0,1,");
    expect_taken(shelf, &own[2], "");
    shelf->settled(shelf, &own[2], true);
    expect_taken(shelf, NULL, missing == 3 ? "r:4," : "r:3,4,");
    expect_taken(shelf, NULL, "");
    shelf->destroy(shelf, true);

    unsent_list marks = {0};
    unsent_find(".", &marks);
    int sequence = marks.count ? (int)marks.items[0].sequence : -1;
    unsent_remove(&marks);
    unsent_list_clear(&marks);
    for (int i = 0; i < 5; i++)
        parcel_clear(&own[i]);
    parcel_clear(&other);
    return sequence;
}

static void a_run_is_read_back_in_order_and_a_gap_stays_marked(void **state)
{
    (void)state;
    assert_int_equal(replay_a_run(-1), -1);
    assert_int_equal(replay_a_run(3), 3);
}

static void a_damaged_spool_gives_no_frame_to_another_job(void **state)
{
    (void)state;
    struct parcel a[2], b;
    make_parcels(a, 2, "a", 1);
    make_parcels(&b, 1, "b", 2);
    struct error err;
    struct shelf *shelf = shelf_of_spool("spool", "n", 1 << 20, NULL);
    assert_null(shelf_of_spool("spool", "n", 1 << 20, &err));
    assert_contains(err.text, "another agent");
    assert_true(shelf->put(shelf, &a[0], NULL));
    int file = open("spool/n/0.sonde", O_WRONLY);
    off_t second = lseek(file, 0, SEEK_END);
    assert_true(shelf->put(shelf, &b, NULL) && shelf->put(shelf, &a[1], NULL));
    shelf->destroy(shelf, false);
    assert_int_equal(pwrite(file, "x", 1, second), 1);
    close(file);

    shelf = shelf_of_spool("spool", "n", 1 << 20, NULL);
    assert_true(shelf->put(shelf, &b, NULL));
    expect_taken(shelf, NULL, "a:0,1,");
    expect_taken(shelf, NULL, "b:0,");
    expect_taken(shelf, NULL, "");
    shelf->destroy(shelf, true);
    assert_int_equal(rmdir("spool/n"), 0);
    parcel_clear(&a[0]);
    parcel_clear(&a[1]);
    parcel_clear(&b);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_carry_any_text_and_nothing_more),
        cmocka_unit_test(the_token_is_hidden_even_where_it_was_cut),
        cmocka_unit_test(a_run_is_read_back_in_order_and_a_gap_stays_marked),
        cmocka_unit_test(a_damaged_spool_gives_no_frame_to_another_job),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}

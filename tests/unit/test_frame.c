/* Tables and frames: round trips, other versions' tables, and hostile headers. */
#include "base/limits.h"
#include "record/frame_layout.h"
#include "scratch.h"

#include <math.h>
#include <zstd.h>

struct wide_row {
    uint32_t small;
    int32_t offset;
    uint64_t large;
    int64_t time;
    double ratio;
    const char *label, *note;
};

static const struct column wide_columns[] = {
    COLUMN(wide_row, small),      COLUMN(wide_row, offset), COLUMN(wide_row, large),
    COLUMN_STEPS(wide_row, time), COLUMN(wide_row, ratio),  COLUMN(wide_row, label),
    COLUMN(wide_row, note),
};
static const struct table_kind wide_table = TABLE_KIND("wide", wide_row, wide_columns);

struct other_row {
    const char *novel;
    uint64_t large;
};

static const struct column other_columns[] = {COLUMN(other_row, novel), COLUMN(other_row, large)};
static const struct table_kind other_wide_table = TABLE_KIND("wide", other_row, other_columns);
static const struct table_kind unknown_table = TABLE_KIND("unknown", other_row, other_columns);

static struct wide_row random_row(uint64_t *seed, char label[static 32])
{
    uint64_t bits = next_random(seed), shifted = bits >> (bits & 63);
    snprintf(label, 32, "%llx", (unsigned long long)shifted);
    return (struct wide_row){(uint32_t)shifted, (int32_t)bits, shifted, (int64_t)bits,
                             (double)bits / 3,  label,         NULL};
}

static struct frame take_frame(struct frame_decoder *decoder, const struct buffer *bytes,
                               size_t *offset)
{
    struct frame_header header;
    struct frame frame;
    const uint8_t *at = (const uint8_t *)bytes->data + *offset;
    assert_int_equal(frame_header_parse(at, &header, NULL), 0);
    assert_int_equal(frame_decode(decoder, &header, at + FRAME_HEADER_BYTES, &frame, NULL), 0);
    *offset += FRAME_HEADER_BYTES + header.stored_bytes;
    return frame;
}

static size_t check_random_rows(const struct table *table, uint64_t *seed)
{
    struct table_cursor cursor;
    char label[32];
    table_open(&cursor, table, &wide_table);
    for (const struct wide_row *row; (row = table_next(&cursor));) {
        struct wide_row expected = random_row(seed, label);
        assert_memory_equal(row, &expected, offsetof(struct wide_row, label));
        assert_string_equal(row->label, label);
        assert_string_equal(row->note, "");
    }
    assert_false(table_damaged(&cursor));
    return table->rows;
}

static void many_rows_survive_several_frames(void **state)
{
    (void)state;
    const size_t count = 150000;
    struct frame_writer *writer = frame_writer_create(7);
    struct buffer bytes = {0};
    uint64_t seed = 1, frames = 0;
    char label[32];
    for (size_t i = 0; i < count; i++) {
        struct wide_row row = random_row(&seed, label);
        frame_writer_add(writer, &wide_table, &row);
    }
    assert_true(frame_writer_pending(writer) > count);
    assert_int_equal(frame_writer_finish(writer, -5, &bytes, NULL), 0);
    assert_int_equal(frame_writer_pending(writer), 0);

    struct frame_decoder *decoder = frame_decoder_create();
    size_t rows = 0;
    seed = 1;
    for (size_t offset = 0; offset < bytes.length; frames++) {
        struct frame frame = take_frame(decoder, &bytes, &offset);
        assert_true(frame.header.stream == 7 && frame.header.time == -5);
        assert_int_equal(frame.header.sequence, frames);
        for (struct table table; table_split(&frame.at, frame.end, &table, NULL) > 0;)
            rows += check_random_rows(&table, &seed);
    }
    assert_int_equal(rows, count);
    assert_true(frames > 1);
    frame_decoder_destroy(decoder);
    frame_writer_destroy(writer);
    free(bytes.data);
}

/* The reader has a path for zeros, for single bytes, and for numbers of up to 4 and 8 bytes. */
static void every_mixture_of_lengths_survives(void **state)
{
    (void)state;
    uint64_t seed = 12;
    struct wide_row rows[700];
    for (unsigned round = 0; round < 2000; round++) {
        size_t count = next_random(&seed) % (round % 4 ? 40 : COUNT_OF(rows));
        uint64_t usual_bits = next_random(&seed) % 10 * 7, rarity = 1 + next_random(&seed) % 40;
        for (size_t i = 0; i < count; i++) {
            uint64_t bits = next_random(&seed) % rarity ? usual_bits : next_random(&seed) % 65;
            uint64_t value = bits ? next_random(&seed) >> (64 - bits) : 0;
            uint64_t time = (i ? (uint64_t)rows[i - 1].time : 0) + value / 2;
            rows[i] = (struct wide_row){(uint32_t)value, (int32_t)value / 2, value, (int64_t)time};
        }
        struct buffer bytes = {0};
        table_encode(&bytes, &wide_table, rows, count);
        const uint8_t *at = (const uint8_t *)bytes.data;
        struct table table;
        struct table_cursor cursor;
        assert_int_equal(table_split(&at, at + bytes.length, &table, NULL), 1);
        table_open(&cursor, &table, &wide_table);
        size_t read = 0;
        for (const struct wide_row *row; (row = table_next(&cursor));)
            assert_memory_equal(row, &rows[read++], offsetof(struct wide_row, ratio));
        assert_int_equal(read, count);
        free(bytes.data);
    }
}

static void unknown_tables_and_columns_are_skipped(void **state)
{
    (void)state;
    struct frame_writer *writer = frame_writer_create(1);
    struct buffer bytes = {0};
    frame_writer_order(writer, &unknown_table);
    frame_writer_add(writer, &other_wide_table, &(struct other_row){"new", 42});
    frame_writer_add(writer, &unknown_table, &(struct other_row){"newer", 1});
    assert_int_equal(frame_writer_finish(writer, 0, &bytes, NULL), 0);

    struct frame_decoder *decoder = frame_decoder_create();
    struct frame frame = take_frame(decoder, &bytes, &(size_t){0});
    struct table table;
    struct table_cursor cursor;
    assert_int_equal(table_split(&frame.at, frame.end, &table, NULL), 1);
    assert_false(table_is(&table, &wide_table));
    assert_int_equal(table_split(&frame.at, frame.end, &table, NULL), 1);
    table_open(&cursor, &table, &wide_table);
    const struct wide_row *row = table_next(&cursor);
    assert_true(row && row->large == 42 && row->small == 0 && row->offset == -1 &&
                row->time == -1 && isnan(row->ratio) && !*row->label);
    assert_int_equal(table_split(&frame.at, frame.end, &table, NULL), 0);
    frame_decoder_destroy(decoder);
    frame_writer_destroy(writer);
    free(bytes.data);
}

static size_t rows_within(const uint8_t *at, const uint8_t *end)
{
    size_t rows = 0;
    struct table_cursor cursor;
    for (struct table table; table_split(&at, end, &table, NULL) > 0;) {
        table_open(&cursor, &table, &wide_table);
        for (const struct wide_row *row; (row = table_next(&cursor));)
            rows += !*row->label || (const uint8_t *)strchr(row->label, 0) < end;
    }
    return rows;
}

static void a_malformed_table_stays_within_its_bytes(void **state)
{
    (void)state;
    struct buffer bytes = {0};
    const struct wide_row rows[] = {{1, -2, 3, 4, 5, "a", "b"}, {6, 7, UINT64_MAX, 9, 1, "", "c"}};
    table_encode(&bytes, &wide_table, rows, COUNT_OF(rows));
    uint8_t *exact = memcpy(xcalloc(bytes.length, 1), bytes.data, bytes.length);
    assert_int_equal(rows_within(exact, exact + bytes.length), 2);
    for (size_t length = 0; length < bytes.length; length++)
        assert_int_equal(rows_within(exact, exact + length), 0);
    for (size_t bit = 0; bit < 8 * bytes.length; bit++) {
        exact[bit / 8] ^= (uint8_t)(1U << bit % 8);
        assert_true(rows_within(exact, exact + bytes.length) <= bytes.length);
        exact[bit / 8] ^= (uint8_t)(1U << bit % 8);
    }
    free(exact);
    free(bytes.data);
}

static void assert_header_refused(struct stored_header stored, const char *why)
{
    struct frame_header header;
    struct error err;
    stored.checksum = htole64(stored_header_checksum(&stored));
    assert_int_equal(frame_header_parse((const uint8_t *)&stored, &header, &err), -1);
    assert_contains(err.text, why);
}

static void newer_and_oversized_frames_are_refused(void **state)
{
    (void)state;
    const uint16_t one = htole16(1);
    const uint32_t huge = htole32(LIMIT_FRAME_BYTES + 1);
    assert_header_refused((struct stored_header){FRAME_MAGIC, htole16(2)}, "newer Sonde");
    assert_header_refused((struct stored_header){FRAME_MAGIC, one, one}, "newer Sonde");
    assert_header_refused((struct stored_header){FRAME_MAGIC, one, .stored_bytes = huge}, "64 MiB");
    assert_header_refused((struct stored_header){FRAME_MAGIC, one, .content_bytes = huge}, "MiB");
}

static void contents_need_a_checksum(void **state)
{
    (void)state;
    uint8_t stored[64];
    struct frame_header header = {.content_bytes = 3};
    header.stored_bytes = (uint32_t)ZSTD_compress(stored, sizeof stored, "abc", 3, 1);
    struct frame_decoder *decoder = frame_decoder_create();
    struct frame frame;
    struct error err;
    assert_int_equal(frame_decode(decoder, &header, stored, &frame, &err), -1);
    assert_contains(err.text, "checksummed");
    frame_decoder_destroy(decoder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_rows_survive_several_frames),
        cmocka_unit_test(every_mixture_of_lengths_survives),
        cmocka_unit_test(unknown_tables_and_columns_are_skipped),
        cmocka_unit_test(a_malformed_table_stays_within_its_bytes),
        cmocka_unit_test(newer_and_oversized_frames_are_refused),
        cmocka_unit_test(contents_need_a_checksum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

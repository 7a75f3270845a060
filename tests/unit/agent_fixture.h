/* For tests of the agent: a recording in a scratch folder, segments built by hand, and the rows
 * that come out. */
#ifndef SONDE_TESTS_AGENT_FIXTURE_H
#define SONDE_TESTS_AGENT_FIXTURE_H

#include "agent/process.h"
#include "base/memory.h"
#include "record/live_mpi.h"
#include "record/rows_mpi.h"
#include "record/run_folder.h"

#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    FAKE_BYTES = 2 << 20
};

static struct {
    char folder[32];
    char *arguments[4];
    struct settings *settings;
    struct loop *loop;
    struct recording *recording;
    struct names texts;
    struct buffer rows;
    size_t damaged_frames;
} fixture;

/* The scratch folder is also the root for proc/. The interval is too long to come by itself. */
static inline int fixture_setup(void **state)
{
    (void)state;
    memset(&fixture, 0, sizeof fixture);
    snprintf(fixture.folder, sizeof fixture.folder, "/tmp/sonde-agent-XXXXXX");
    assert_non_null(mkdtemp(fixture.folder));
    fixture.arguments[0] = (char *)"--interval=3600";
    fixture.arguments[1] = (char *)"--system-root";
    fixture.arguments[2] = fixture.folder;
    fixture.settings = settings_parse("agent", NULL, 3, fixture.arguments, false, NULL);
    assert_non_null(fixture.settings);
    fixture.loop = loop_create(NULL);
    fixture.recording = recording_create(fixture.loop, fixture.folder, fixture.settings);
    return 0;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
                               struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

static inline int fixture_teardown(void **state)
{
    (void)state;
    recording_destroy(fixture.recording);
    loop_destroy(fixture.loop);
    settings_destroy(fixture.settings);
    names_clear(&fixture.texts);
    free(fixture.rows.data);
    return nftw(fixture.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline void keep_rows(const struct table *table, const struct table_kind *kind)
{
    static struct table_cursor cursor;
    table_open(&cursor, table, kind);
    for (const void *row; (row = table_next(&cursor));) {
        buffer_append(&fixture.rows, row, kind->row_size);
        char *copy = fixture.rows.data + fixture.rows.length - kind->row_size;
        for (size_t i = 0; i < kind->column_count; i++) {
            if (kind->columns[i].type != COLUMN_TEXT)
                continue;
            const char **text = (const char **)(copy + kind->columns[i].offset);
            *text = names_keep(&fixture.texts, *text);
        }
    }
}

/* Every row of one kind in the node's file, valid until the next call. Never NULL. */
static inline const void *read_rows(const struct table_kind *kind, size_t *count)
{
    char *path = run_folder_path(fixture.folder, fixture.recording->host);
    struct run_file *file = run_file_open(path, NULL);
    free(path);
    assert_non_null(file);
    fixture.rows.length = fixture.damaged_frames = 0;
    struct frame frame;
    enum run_file_result result;
    while ((result = run_file_next(file, &frame, NULL)) != RUN_FILE_END &&
           result != RUN_FILE_TORN) {
        fixture.damaged_frames += result == RUN_FILE_DAMAGED;
        struct table table;
        while (result == RUN_FILE_FRAME && table_split(&frame.at, frame.end, &table, NULL) == 1)
            if (table_is(&table, kind))
                keep_rows(&table, kind);
    }
    run_file_close(file);
    *count = fixture.rows.length / kind->row_size;
    return buffer_text(&fixture.rows);
}

static inline size_t count_rows(const struct table_kind *kind)
{
    size_t count;
    read_rows(kind, &count);
    return count;
}

static inline const void *expect_rows(const struct table_kind *kind, size_t expected)
{
    assert_int_equal(count_rows(kind), expected);
    return fixture.rows.data;
}

static inline bool has_gap(const char *words)
{
    size_t count;
    const struct gap_row *gaps = read_rows(&gap_table, &count);
    for (size_t i = 0; i < count; i++)
        if (strstr(gaps[i].why, words))
            return true;
    return false;
}

static inline void drain_and_write(void)
{
    recording_drain(fixture.recording);
    recording_write(fixture.recording);
}

struct fake {
    int fd;
    struct live_header *header;
    uint32_t end;
};

static inline struct fake fake_create(int seals)
{
    struct fake fake = {memfd_create("fake", MFD_ALLOW_SEALING), NULL, LIVE_FIRST_RECORD};
    assert_int_equal(ftruncate(fake.fd, FAKE_BYTES), 0);
    assert_int_equal(fcntl(fake.fd, F_ADD_SEALS, seals), 0);
    fake.header = mmap(NULL, FAKE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fake.fd, 0);
    *fake.header = (struct live_header){.magic = LIVE_MAGIC,
                                        .version = LIVE_VERSION,
                                        .size = FAKE_BYTES,
                                        .clock = TICKS_MONOTONIC,
                                        .ranks = 1,
                                        .started = ticks_monotonic()};
    return fake;
}

static inline void fake_destroy(struct fake *fake)
{
    munmap(fake->header, FAKE_BYTES);
    close(fake->fd);
}

static inline void *fake_add(struct fake *fake, unsigned kind, size_t size)
{
    struct live_record *record = (struct live_record *)((char *)fake->header + fake->end);
    record->size = (uint32_t)(size + LIVE_ALIGN - 1) / LIVE_ALIGN * LIVE_ALIGN;
    record->kind = (uint16_t)kind;
    fake->end += record->size;
    return record;
}

static inline uint32_t fake_reference(const struct fake *fake, const void *record)
{
    return (uint32_t)((const char *)record - (const char *)fake->header);
}

static inline struct live_site *fake_site(struct fake *fake, const char *call)
{
    struct live_site *site = fake_add(fake, LIVE_SITE, sizeof *site);
    snprintf(site->call, sizeof site->call, "%s", call);
    return site;
}

static inline struct process *fake_attach(const struct fake *fake)
{
    return recording_attach(fixture.recording, getpid(), dup(fake->fd));
}

#endif

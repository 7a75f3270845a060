/* An agent's spool after damage, the labels in it, and a run's marks of unsent frames. Whatever is
 * lost, no frame may come back under another's label.
 *
 * A line is "put LABEL", "take", "restart", "cut BYTES", "write OFFSET TEXT" or "mark NAME TEXT".
 * Cutting and writing are done to each file of the spool. */
#include "harness.h"

#include "base/hash.h"
#include "base/memory.h"
#include "client/label.h"
#include "client/shelf.h"
#include "client/unsent.h"
#include "record/rows.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct shelf *open_spool(void)
{
    struct shelf *shelf = shelf_of_spool("spool", "host", 1 << 13, NULL);
    REQUIRE(shelf);
    return shelf;
}

static uint64_t stream_of(const char *label)
{
    return hash_text(label) | 1;
}

static void put(struct shelf *shelf, char *label)
{
    struct parcel parcel = {label};
    struct frame_writer *writer = frame_writer_create(stream_of(label));
    frame_writer_add(writer, &fact_table, &(struct fact_row){0, "command", label});
    REQUIRE(frame_writer_finish(writer, 1, &parcel.frames, NULL) == 0);
    shelf->put(shelf, &parcel, NULL);
    frame_writer_destroy(writer);
    free(parcel.frames.data);
}

/* No label may add a line to a request, and a run's may not claim an owner. */
static void check_headers(const char *label)
{
    struct buffer own = {0};
    header_list headers = {0};
    label_add_run(&own, label);
    label_add(&own, "Host", label);
    REQUIRE(!strstr(buffer_text(&own), "User:"));
    label_headers(own.data, &headers);
    label_headers(label, &headers);
    VEC_FOR (header, &headers) {
        REQUIRE(!strpbrk(*header, "\r\n"));
        free(*header);
    }
    free((void *)headers.items);
    free(own.data);
}

static size_t take(struct shelf *shelf)
{
    parcel_list parcels = {0};
    shelf->take(shelf, NULL, &parcels);
    VEC_FOR (parcel, &parcels) {
        struct frame_header header;
        for (size_t at = 0; parcel_next(parcel, &at, &header);)
            REQUIRE(header.stream == stream_of(parcel->label));
        check_headers(parcel->label);
    }
    size_t count = parcels.count;
    parcel_list_clear(&parcels);
    return count;
}

static void damage(bool cut, char *line)
{
    off_t offset = (off_t)(strtoul(line, &line, 10) % 4096);
    line += *line == ' ';
    size_t length = fuzz_put_nuls(line);
    glob_t files;
    glob("spool/*/*", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        int fd = open(files.gl_pathv[i], O_WRONLY);
        REQUIRE(cut ? ftruncate(fd, offset) == 0 : pwrite(fd, line, length, offset) >= 0);
        close(fd);
    }
    globfree(&files);
}

static void mark(char *line)
{
    char *path = xformat("run/.unsent-%s", strsep(&line, " /"));
    fuzz_write(path, line, line ? strlen(line) : 0);
    unsent_list marks = {0};
    unsent_find("run", &marks);
    unsent_list_clear(&marks);
    free(path);
}

static bool run(char *text, size_t length)
{
    (void)length;
    struct shelf *shelf = open_spool();
    size_t taken = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *verb = strsep(&line, " ");
        if (strcmp(verb, "take") == 0) {
            taken += take(shelf);
        } else if (strcmp(verb, "restart") == 0) {
            shelf->destroy(shelf, false);
            shelf = open_spool();
        } else if (line && strcmp(verb, "put") == 0) {
            put(shelf, line);
        } else if (line && strcmp(verb, "mark") == 0) {
            mark(line);
        } else if (line) {
            damage(strcmp(verb, "cut") == 0, line);
        }
    }
    for (size_t more; (more = take(shelf));)
        taken += more;
    shelf->destroy(shelf, true);
    return taken > 0;
}

const struct fuzz_target fuzz_spool = {"spool", run};

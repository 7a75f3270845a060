/* Naming, listing and reading the files of a run folder. */
#include "record/run_folder.h"

#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10,
    MAGIC_BYTES = sizeof FRAME_MAGIC - 1,
};

struct run_file {
    char *path;
    int descriptor;
    int read_error; /* errno; nothing more is read after one */
    bool read_error_told;
    uint64_t offset;      /* in the file, of the next byte to look at */
    struct buffer window; /* bytes read ahead; `offset` is at `position` in it */
    size_t position;
    size_t last_length; /* of the last frame, which ends at `position` */
    struct frame_decoder *decoder;
};

static bool is_plain(char c, bool first)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           (!first && (c == '.' || c == '-'));
}

char *run_folder_path(const char *folder, const char *host)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", folder, *host ? "" : "%");
    for (const char *at = host; *at; at++) {
        if (is_plain(*at, at == host))
            buffer_append(&path, at, 1);
        else
            buffer_printf(&path, "%%%02X", (unsigned char)*at);
    }
    buffer_printf(&path, RUN_FILE_SUFFIX);
    return buffer_take(&path);
}

/* Hidden files are left out: macOS puts a "._NAME" beside each file that it copies. */
static int is_node_file(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR && suffix &&
           strcmp(suffix, RUN_FILE_SUFFIX) == 0;
}

int run_folder_list(const char *folder, struct names *paths, struct error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_node_file, versionsort);
    if (count < 0)
        return error_system(err, errno, "cannot read the run folder %s", folder);
    for (int i = 0; i < count; i++) {
        char *path = xformat("%s/%s", folder, entries[i]->d_name);
        names_add(paths, path);
        free(path);
        free(entries[i]);
    }
    free((void *)entries);
    return 0;
}

struct run_file *run_file_open(const char *path, struct error *err)
{
    /* Without O_NONBLOCK, a named pipe in the folder would hang its reader. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        error_system(err, errno, "cannot open %s", path);
        return NULL;
    }
    struct stat status;
    if (fstat(descriptor, &status) < 0 || !S_ISREG(status.st_mode)) {
        error_set(err, "%s is not a regular file", path);
        close(descriptor);
        return NULL;
    }
    struct run_file *file = xcalloc(1, sizeof *file);
    file->path = xstrdup(path);
    file->descriptor = descriptor;
    return file;
}

void run_file_rest(struct run_file *file)
{
    frame_decoder_destroy(file->decoder);
    free(file->window.data);
    file->decoder = NULL;
    file->window = (struct buffer){0};
    file->position = file->last_length = 0;
}

void run_file_close(struct run_file *file)
{
    if (!file)
        return;
    close(file->descriptor);
    run_file_rest(file);
    free(file->path);
    free(file);
}

static const uint8_t *here(const struct run_file *file)
{
    return (const uint8_t *)file->window.data + file->position;
}

static void advance(struct run_file *file, size_t bytes)
{
    file->position += bytes;
    file->offset += bytes;
}

/* Reads until `wanted` bytes lie ahead or the file ends, and returns how many do. */
static size_t look_ahead(struct run_file *file, size_t wanted)
{
    struct buffer *window = &file->window;
    while (window->length - file->position < wanted && !file->read_error) {
        size_t held = window->length - file->position;
        if (file->position >= held) {
            memmove(window->data, here(file), held);
            window->length = held;
            file->position = 0;
        }
        size_t room = READ_BYTES + held;
        ssize_t got = pread(file->descriptor, buffer_reserve(window, room), room,
                            (off_t)(file->offset + held));
        if (got == 0)
            break;
        if (got > 0)
            window->length += (size_t)got;
        else if (errno != EINTR)
            file->read_error = errno;
    }
    return window->length - file->position;
}

/* Whether a valid header starts here, or what may become one as the file grows. */
static bool may_be_header(const uint8_t *bytes, size_t length)
{
    struct frame_header header;
    if (memcmp(bytes, FRAME_MAGIC, length < MAGIC_BYTES ? length : MAGIC_BYTES) != 0)
        return false;
    return length < FRAME_HEADER_BYTES || frame_header_parse(bytes, &header, NULL) == 0;
}

/* Moves past at least one byte, to the next possible header or the end of the file. Returns
 * whether a whole, valid header is there. */
static bool resynchronise(struct run_file *file)
{
    advance(file, 1);
    for (;;) {
        size_t length = look_ahead(file, FRAME_HEADER_BYTES);
        if (may_be_header(here(file), length))
            return length >= FRAME_HEADER_BYTES;
        const uint8_t *next = memchr(here(file) + 1, FRAME_MAGIC[0], length - 1);
        advance(file, next ? (size_t)(next - here(file)) : length);
    }
}

/* `err` already holds the cause. */
static enum run_file_result skipped_since(const struct run_file *file, uint64_t start,
                                          struct error *err)
{
    error_prefix(err, "%s: skipped bytes %" PRIu64 " to %" PRIu64, file->path, start,
                 file->offset - 1);
    return RUN_FILE_DAMAGED;
}

static enum run_file_result skip_damage(struct run_file *file, struct error *err)
{
    uint64_t start = file->offset;
    resynchronise(file);
    return skipped_since(file, start, err);
}

static enum run_file_result at_end(struct run_file *file, struct error *err)
{
    if (!file->read_error || file->read_error_told)
        return RUN_FILE_END;
    file->read_error_told = true;
    error_system(err, file->read_error, "%s: cannot read past byte %" PRIu64, file->path,
                 file->offset);
    return RUN_FILE_DAMAGED;
}

/* The file ends within this frame. A header inside it means that its writer died and another
 * carried on; otherwise the rest may still come. */
static enum run_file_result cut_short(struct run_file *file, struct error *err)
{
    uint64_t start = file->offset;
    if (resynchronise(file)) {
        error_set(err, "a frame was cut short");
        return skipped_since(file, start, err);
    }
    /* Forget what was read, since a writer may take a failed write back. */
    file->offset = start;
    file->position = file->window.length = 0;
    if (file->read_error)
        return at_end(file, err);
    error_set(err, "%s ends within the frame that starts at byte %" PRIu64, file->path, start);
    return RUN_FILE_TORN;
}

enum run_file_result run_file_next(struct run_file *file, struct frame *frame, struct error *err)
{
    if (!file->decoder)
        file->decoder = frame_decoder_create();
    return run_file_decode(file, file->decoder, frame, err);
}

enum run_file_result run_file_decode(struct run_file *file, struct frame_decoder *decoder,
                                     struct frame *frame, struct error *err)
{
    if (!file->window.data)
        buffer_reserve(&file->window, READ_BYTES);
    file->last_length = 0;
    size_t available = look_ahead(file, FRAME_HEADER_BYTES);
    if (available == 0)
        return at_end(file, err);
    if (available < FRAME_HEADER_BYTES) {
        if (may_be_header(here(file), available))
            return cut_short(file, err);
        error_set(err, "not the start of a Sonde frame");
        return skip_damage(file, err);
    }

    struct frame_header header;
    if (frame_header_parse(here(file), &header, err) < 0)
        return skip_damage(file, err);
    size_t length = FRAME_HEADER_BYTES + (size_t)header.stored_bytes;
    if (look_ahead(file, length) < length)
        return cut_short(file, err);
    if (frame_decode(decoder, &header, here(file) + FRAME_HEADER_BYTES, frame, err) < 0)
        return skip_damage(file, err);
    advance(file, length);
    file->last_length = length;
    return RUN_FILE_FRAME;
}

const uint8_t *run_file_stored(const struct run_file *file, size_t *length)
{
    *length = file->last_length;
    return here(file) - file->last_length;
}

/* Defines files and datasets in the stream. */
#include "agent/io_files.h"

#include "base/hash.h"
#include "base/memory.h"
#include "record/live_io.h"
#include "record/rows_io.h"

#include <inttypes.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOUNTS_LIFE SECOND /* an automounter may add one at any time */

struct mount {
    const char *path, *type;
    size_t length;
};

struct io_files {
    struct recording *recording;
    struct index ids; /* by hashes of the names, so that millions of paths need not be kept */
    VEC(struct mount) mounts;
    struct names mount_names;
    int64_t mounts_read;
};

/* A checked copy of a live_io_shape. */
struct shape {
    uint64_t ndims, element_bytes;
    uint64_t dimensions[LIVE_IO_MOST_DIMENSIONS];
};

struct io_files *io_files_create(struct recording *recording)
{
    struct io_files *files = xcalloc(1, sizeof *files);
    files->recording = recording;
    return files;
}

void io_files_destroy(struct io_files *files)
{
    if (!files)
        return;
    index_clear(&files->ids);
    names_clear(&files->mount_names);
    free(files->mounts.items);
    free(files);
}

static void read_mounts(struct io_files *files)
{
    char *path = xformat("%s/proc/self/mounts", files->recording->root);
    FILE *table = setmntent(path, "re");
    free(path);
    if (!table && !(table = setmntent("/proc/self/mounts", "re")))
        return;
    files->mounts.count = 0;
    for (const struct mntent *entry; (entry = getmntent(table));)
        VEC_PUSH(&files->mounts, (struct mount){names_keep(&files->mount_names, entry->mnt_dir),
                                                names_keep(&files->mount_names, entry->mnt_type),
                                                strlen(entry->mnt_dir)});
    endmntent(table);
}

/* The longest mount point above the path; of equals, the one mounted last. */
static struct mount mount_of(struct io_files *files, const char *path)
{
    int64_t now = clock_monotonic();
    if (!files->mounts_read || now - files->mounts_read > MOUNTS_LIFE) {
        files->mounts_read = now;
        read_mounts(files);
    }
    struct mount best = {"", "", 0};
    VEC_FOR (mount, &files->mounts)
        if (mount->length >= best.length && strncmp(path, mount->path, mount->length) == 0 &&
            (mount->length == 1 || path[mount->length] == '/' || !path[mount->length]))
            best = *mount;
    return best;
}

static bool copy_shape(const struct record *record, struct shape *shape)
{
    const struct live_io_shape *live = record ? record->data : NULL;
    *shape = (struct shape){live ? LIVE_LOAD(live->ndims) : 0};
    size_t bytes = shape->ndims * sizeof shape->dimensions[0];
    if (!live || shape->ndims > LIVE_IO_MOST_DIMENSIONS || sizeof *live + bytes > record->size)
        return false;
    shape->element_bytes = LIVE_LOAD(live->element_bytes);
    memcpy(shape->dimensions, live->dimensions, bytes);
    return true;
}

static uint32_t fingerprint(const struct shape *shape)
{
    uint64_t hash = hash_mix(shape->element_bytes) + shape->ndims;
    for (size_t i = 0; i < shape->ndims; i++)
        hash = hash_mix(hash) + shape->dimensions[i];
    return (uint32_t)hash_mix(hash) | 1;
}

/* The shape record's `id` keeps the fingerprint of what was last written. */
static void describe_shape(struct record *record, struct io_file_row *row, struct buffer *text)
{
    struct shape shape;
    if (!copy_shape(record, &shape))
        return;
    record->id = fingerprint(&shape);
    uint64_t points = 1;
    for (size_t i = 0; i < shape.ndims; i++) {
        buffer_printf(text, "%s%" PRIu64, i ? "x" : "", shape.dimensions[i]);
        points *= shape.dimensions[i];
    }
    row->dimensions = buffer_text(text);
    row->ndims = (int32_t)shape.ndims;
    row->points = (int64_t)(points & INT64_MAX);
    row->element_bytes = (int64_t)(shape.element_bytes & INT64_MAX);
}

/* Gives the record its id, and writes its row if the file is new or `again` is set. */
static void define(struct io_files *files, struct process *process, struct record *record,
                   bool again)
{
    const struct live_io_file *live = record->data;
    char path[PATH_MAX], dataset[PATH_MAX];
    record_text(record, offsetof(struct live_io_file, names), path, sizeof path);
    record_text(record, offsetof(struct live_io_file, names) + strlen(path) + 1, dataset,
                sizeof dataset);
    struct io_file_row row = {
        0,           LIVE_LOAD(live->layer), LIVE_LOAD(live->kind), path, .dataset = dataset,
        .ndims = -1, .points = -1,           .element_bytes = -1};
    if (row.layer >= IO_LAYERS || row.kind >= IO_FILE_KINDS)
        return;
    bool added;
    uint64_t rest = hash_text(dataset) << 16 ^ strlen(path) << 8 ^ row.kind << 4 ^ row.layer;
    record->id = row.file = index_add(&files->ids, hash_text(path), rest, &added) + 1;
    if (!added && !again)
        return;

    struct mount mount = mount_of(files, path);
    row.mount = mount.path;
    row.fs_type = mount.type;
    struct buffer dimensions = {0};
    describe_shape(segment_find(process->segment, LIVE_LOAD(live->shape), LIVE_IO_SHAPE,
                                sizeof(struct live_io_shape)),
                   &row, &dimensions);
    recording_add(files->recording, &io_file_table, &row);
    free(dimensions.data);
}

static struct record *find_file(struct process *process, uint32_t reference)
{
    size_t size = sizeof(struct live_io_file);
    struct record *record = segment_find(process->segment, reference, LIVE_IO_FILE, size);
    uint32_t linked = record ? LIVE_LOAD(((struct live_io_file *)record->data)->linked) : 0;
    return linked ? segment_find(process->segment, linked, LIVE_IO_FILE, size) : record;
}

uint32_t io_files_id(struct io_files *files, struct process *process, uint32_t reference)
{
    struct record *record = find_file(process, reference);
    if (record && !record->id)
        define(files, process, record, false);
    return record ? record->id : 0;
}

void io_files_check_shape(struct io_files *files, struct process *process, struct record *shape)
{
    struct shape copy;
    if (!copy_shape(shape, &copy) || shape->id == fingerprint(&copy))
        return;
    struct record *file =
        find_file(process, LIVE_LOAD(((struct live_io_shape *)shape->data)->file));
    if (file && LIVE_LOAD(((struct live_io_file *)file->data)->shape) == shape->offset)
        define(files, process, file, true);
}

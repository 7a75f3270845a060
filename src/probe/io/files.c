/* Naming files. */
#include "probe/io/files.h"

#include "base/hash.h"
#include "probe/io/paths.h"

#include <fcntl.h>
#include <string.h>

static uint32_t publish(struct live_io_file *record, const struct file_name *name)
{
    record->layer = name->layer;
    record->kind = name->kind;
    char *dataset = stpcpy(record->names, name->path) + 1;
    memcpy(dataset, name->dataset, strlen(name->dataset) + 1);
    segment_publish(&record->record, LIVE_IO_FILE);
    return segment_offset(record);
}

static size_t record_bytes(const struct file_name *name)
{
    return offsetof(struct live_io_file, names) + strlen(name->path) + strlen(name->dataset) + 2;
}

uint32_t file_others(struct io_thread *io, enum io_layer layer)
{
    uint32_t *others = &io->process->others[layer];
    if (!*others) {
        struct file_name name = {layer, IO_OTHERS, "<OTHER FILES>", ""};
        struct live_io_file *record = segment_add_essential(record_bytes(&name));
        if (record)
            __atomic_store_n(others, publish(record, &name), __ATOMIC_RELEASE);
        segment_gap(&io->process->said_names, "some file names",
                    "folded together as <OTHER FILES> for lack of room: raise --live-bytes");
    }
    return *others;
}

uint32_t file_nameless_dataset(struct io_thread *io, const char *path)
{
    struct file_name name = {IO_HDF5, IO_DATASET, path, "(unnamed)"};
    struct live_io_file *record = io_detail(io->process, record_bytes(&name), false);
    return record ? publish(record, &name) : file_others(io, IO_HDF5);
}

static bool is_named(const struct live_io_file *record, const struct file_name *name)
{
    return record->layer == name->layer && record->kind == name->kind &&
           strcmp(record->names, name->path) == 0 &&
           strcmp(record->names + strlen(name->path) + 1, name->dataset) == 0;
}

uint32_t file_named(struct io_thread *io, struct file_name name)
{
    name.dataset = name.dataset ? name.dataset : "";
    uint64_t hash = hash_text(name.path) + 31 * hash_text(name.dataset) + name.layer;
    uint32_t *bucket = &io->process->buckets[hash % FILE_BUCKETS];
    uint32_t head = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    for (uint32_t file = head; file; file = file_record(io, file)->next)
        if (file_record(io, file)->hash == hash >> 32 && is_named(file_record(io, file), &name))
            return file;

    struct live_io_file *record = io_detail(io->process, record_bytes(&name), name.important);
    if (!record)
        return file_others(io, name.layer);
    record->hash = (uint32_t)(hash >> 32);
    uint32_t file = publish(record, &name);
    do
        record->next = head;
    while (!__atomic_compare_exchange_n(bucket, &head, file, true, __ATOMIC_RELEASE,
                                        __ATOMIC_ACQUIRE));
    return file;
}

uint32_t file_in_layer(struct io_thread *io, uint32_t file, enum io_layer layer,
                       enum io_file_kind kind)
{
    if (file_is_unnamed(io, file))
        return file_others(io, layer);
    return file_named(io, (struct file_name){layer, kind, file_record(io, file)->names,
                                             .important = layer >= IO_MPIIO});
}

bool file_is_internal(const struct io_thread *io, const char *path)
{
    if (io->mpi_file_name) /* lock files, and those that hold shared file pointers */
        return path_name_hash(path) != io->mpi_file_name;
    return io->thread->mpi_frame != NULL;
}

uint32_t file_at_path(struct io_thread *io, enum io_layer layer, int folder, const char *path)
{
    struct io_thread *own = io_acquire(io);
    if (!own)
        return 0;
    enum path_verdict verdict =
        path_absolute(own->path, folder, path) ? path_judge(own->path) : PATH_EXCLUDED;
    uint32_t file = 0;
    if (verdict == PATH_REQUESTED || (verdict == PATH_RECORDED && !file_is_internal(io, path)))
        file = file_named(
            io, (struct file_name){layer, IO_FILE, own->path, .important = layer >= IO_MPIIO});
    io_release(own);
    return file;
}

uint32_t file_opened_above(struct io_thread *io, enum io_layer layer, const char *path)
{
    if (io->last_opened && !file_is_unnamed(io, io->last_opened))
        return file_in_layer(io, io->last_opened, layer, IO_FILE);
    return file_at_path(io, layer, AT_FDCWD, path);
}

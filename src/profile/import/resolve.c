/* Works out what the rows of a trace leave unsaid: their files, and which lie within others. */
#include "base/memory.h"
#include "profile/import/trace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_OPEN = 64 /* files behind one id */
};

/* A rank's record in a module. Stores clamp and cut ids, so several files may share one. */
struct record {
    uint32_t latest; /* the last file that it named, or else the first that it will */
    VEC(uint32_t) open;
    int64_t selections[3];
};

struct resolver {
    struct import *import;
    struct index record_index, id_index;
    VEC(struct record) records;
    VEC(uint32_t) id_files; /* for a job's id, whatever the rank; INDEX_NONE if they differ */
};

static int by_end(const void *left, const void *right)
{
    const struct trace_event *a = left, *b = right;
    if (a->job != b->job)
        return COMPARE(a->job, b->job);
    if (a->host != b->host)
        return strcmp(a->host, b->host);
    int order = COMPARE(a->began + a->ns, b->began + b->ns);
    return order ? order : COMPARE(a->order, b->order);
}

static struct record *record_of(struct resolver *resolver, const struct trace_event *event)
{
    uint64_t who = (uint64_t)event->job << 32 | (uint64_t)event->rank << 8 | event->module;
    uint32_t at = index_add(&resolver->record_index, who, (uintptr_t)event->record, NULL);
    if (at >= resolver->records.count)
        VEC_PUSH(&resolver->records, (struct record){INDEX_NONE});
    return &resolver->records.items[at];
}

static void note_name(struct resolver *resolver, const struct trace_event *event)
{
    const struct trace_file *files = resolver->import->files.items;
    struct record *record = record_of(resolver, event);
    record->latest = record->latest == INDEX_NONE ? event->file : record->latest;
    uint32_t at = index_add(&resolver->id_index, event->job, (uintptr_t)event->record, NULL);
    if (at >= resolver->id_files.count)
        VEC_PUSH(&resolver->id_files, event->file);
    uint32_t *known = &resolver->id_files.items[at];
    if (*known != INDEX_NONE && files[*known].path != files[event->file].path)
        *known = INDEX_NONE;
}

/* For a record that its own rank never named. */
static uint32_t borrow_name(struct resolver *resolver, const struct trace_event *event)
{
    struct import *import = resolver->import;
    uint32_t at = index_find(&resolver->id_index, event->job, (uintptr_t)event->record);
    uint32_t known = at == INDEX_NONE ? INDEX_NONE : resolver->id_files.items[at];
    if (known != INDEX_NONE)
        return import_file(import, event->module, import->files.items[known].path,
                           import->files.items[known].dataset);
    import->jobs.items[event->job].unnamed++;
    char *name = xformat("<record %s>", event->record);
    uint32_t file = import_file(import, event->module, name, "");
    free(name);
    return file;
}

/* The last one opened, but a real file before a standard stream, and a stream that fits the op. */
static uint32_t choose_open(const struct import *import, const struct record *record, unsigned op)
{
    uint32_t stream = record->open.items[record->open.count - 1];
    for (size_t i = record->open.count; i-- > 0;) {
        const char *path = import->files.items[record->open.items[i]].path;
        if (strncmp(path, "<STD", strlen("<STD")) != 0)
            return record->open.items[i];
        if (strcmp(path, op == IO_READ ? "<STDIN>" : "<STDOUT>") == 0)
            stream = record->open.items[i];
    }
    return stream;
}

static void set_open(struct record *record, uint32_t file, bool is_open)
{
    size_t kept = 0;
    for (size_t i = record->open.count == MOST_OPEN; i < record->open.count; i++)
        if (record->open.items[i] != file)
            record->open.items[kept++] = record->open.items[i];
    record->open.count = kept;
    if (is_open)
        VEC_PUSH(&record->open, file);
}

static void apply_shape(struct import *import, struct record *record, struct trace_event *event)
{
    static const uint16_t flags[] = {IO_POINTS, IO_REGULAR_SLAB, IO_IRREGULAR_SLAB};
    const struct trace_shape *shape = &import->shapes.items[event->shape - 1];
    import->files.items[event->file].ndims = shape->ndims;
    import->files.items[event->file].points = shape->points;
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        event->flags |= shape->selections[i] > record->selections[i] ? flags[i] : 0;
        record->selections[i] = shape->selections[i] > 0 ? shape->selections[i] : 0;
    }
}

static void resolve_file(struct resolver *resolver, struct trace_event *event)
{
    struct import *import = resolver->import;
    struct record *record = record_of(resolver, event);
    if (event->file == INDEX_NONE && record->open.count) {
        event->file = choose_open(import, record, event->op);
        import->jobs.items[event->job].guessed += record->open.count > 1;
    } else if (event->file == INDEX_NONE) {
        event->file = record->latest != INDEX_NONE ? record->latest : borrow_name(resolver, event);
    } else {
        record->latest = event->file;
    }
    if (event->op == IO_OPEN || event->op == IO_CLOSE)
        set_open(record, event->file, event->op == IO_OPEN);
    if (event->shape)
        apply_shape(import, record, event);
}

static void resolve_files(struct import *import)
{
    struct resolver resolver = {import};
    VEC_FOR (event, &import->events)
        if (event->record && event->file != INDEX_NONE)
            note_name(&resolver, event);
    VEC_FOR (event, &import->events)
        if (event->record)
            resolve_file(&resolver, event);
    VEC_FOR (record, &resolver.records)
        free(record->open.items);
    free(resolver.records.items);
    free(resolver.id_files.items);
    index_clear(&resolver.record_index);
    index_clear(&resolver.id_index);
}

static uint8_t height_of(const struct trace_event *event)
{
    return event->module >= IO_HDF5 ? 2 : event->module == IO_MPIIO;
}

/* A rank's calls on a file are taken as made by the highest layer in which it uses that file. */
static void mark_inner(struct import *import)
{
    struct index index = {0};
    VEC(uint8_t) heights = {0};
    for (int pass = 0; pass < 2; pass++) {
        VEC_FOR (event, &import->events) {
            uint32_t at = index_add(&index, (uint64_t)event->job << 32 | (uint32_t)event->rank,
                                    (uintptr_t)import->files.items[event->file].path, NULL);
            VEC_EXTEND(&heights, at + 1);
            if (height_of(event) > heights.items[at])
                heights.items[at] = height_of(event);
            event->flags |= height_of(event) < heights.items[at] ? IO_INNER : 0;
        }
    }
    free(heights.items);
    index_clear(&index);
}

void import_resolve(struct import *import)
{
    VEC_FOR (event, &import->events) {
        struct trace_job *job = &import->jobs.items[event->job];
        if (event->relative && !job->has_fine_times) {
            job->started = llround(job->mean_start * 1e6) * 1000;
            event->began = job->started + event->start;
        }
    }
    vec_sort(import->events.items, import->events.count, sizeof(struct trace_event), by_end);
    resolve_files(import);
    mark_inner(import);
}

/* A recording's shelf: its frames are in the run folder already, and are read back from there. */
#include "base/memory.h"
#include "client/shelf.h"
#include "client/unsent.h"
#include "record/run_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct run_shelf {
    struct shelf shelf;
    char *path, *label, *mark_path;
    uint64_t stream;
    const bool *intact;
    int mark;
    struct run_file *file; /* NULL until it is needed */

    /* Sequence numbers. */
    uint64_t delivered;   /* the server has all before it */
    uint64_t next;        /* all before it were taken, settled or given up */
    uint64_t put_end;     /* just past the last that was put */
    uint64_t dropped_end; /* the same for those dropped; atomic */
};

static uint64_t end_of(const struct parcel *parcel)
{
    uint64_t end = 0;
    struct frame_header header;
    for (size_t at = 0; parcel_next(parcel, &at, &header);)
        end = header.sequence + 1;
    return end;
}

static bool put(struct shelf *shelf, const struct parcel *parcel, struct error *err)
{
    struct run_shelf *run = (struct run_shelf *)shelf;
    if (!__atomic_load_n(run->intact, __ATOMIC_RELAXED)) {
        error_set(err, "%s could not be written", run->path);
        return false;
    }
    run->put_end = end_of(parcel);
    return true;
}

static void dropped(struct shelf *shelf, const struct parcel *parcel)
{
    __atomic_store_n(&((struct run_shelf *)shelf)->dropped_end, end_of(parcel), __ATOMIC_RELAXED);
}

static uint64_t shelved_end(const struct run_shelf *run)
{
    uint64_t dropped_end = __atomic_load_n(&run->dropped_end, __ATOMIC_RELAXED);
    return dropped_end > run->put_end ? dropped_end : run->put_end;
}

static void take(struct shelf *shelf, const struct parcel *waiting, parcel_list *parcels)
{
    struct run_shelf *run = (struct run_shelf *)shelf;
    uint64_t end = shelved_end(run);
    struct frame frame;
    if (waiting && parcel_next(waiting, &(size_t){0}, &frame.header) && frame.header.sequence < end)
        end = frame.header.sequence;
    if (run->next < end && !run->file)
        run->file = run_file_open(run->path, NULL);

    while (run->next < end && parcels->count < 2) {
        enum run_file_result result =
            run->file ? run_file_next(run->file, &frame, NULL) : RUN_FILE_END;
        if (result == RUN_FILE_END || result == RUN_FILE_TORN)
            run->next = end; /* the file lacks them, and the mark will say so */
        if (result != RUN_FILE_FRAME || frame.header.stream != run->stream ||
            frame.header.sequence < run->next)
            continue;
        size_t length;
        const uint8_t *stored = run_file_stored(run->file, &length);
        parcel_list_add(parcels, run->label, stored, length);
        run->next = frame.header.sequence + 1;
    }
}

static void settled(struct shelf *shelf, const struct parcel *parcel, bool delivered)
{
    struct run_shelf *run = (struct run_shelf *)shelf;
    struct frame_header header;
    for (size_t at = 0; parcel_next(parcel, &at, &header);) {
        run->delivered += delivered && header.sequence == run->delivered;
        if (header.sequence >= run->next)
            run->next = header.sequence + 1;
    }
    unsent_note(run->mark, run->delivered);
}

static void destroy(struct shelf *shelf, bool complete)
{
    struct run_shelf *run = (struct run_shelf *)shelf;
    if (run->mark >= 0)
        close(run->mark);
    if (complete && run->delivered >= run->next && run->delivered >= shelved_end(run))
        unlink(run->mark_path);
    run_file_close(run->file);
    free(run->mark_path);
    free(run->label);
    free(run->path);
    free(run);
}

struct shelf *shelf_of_run(const char *path, uint64_t stream, const char *label, const bool *intact)
{
    struct run_shelf *run = xcalloc(1, sizeof *run);
    *run = (struct run_shelf){.shelf = {put, take, settled, dropped, destroy},
                              .path = xstrdup(path),
                              .label = xstrdup(label),
                              .mark_path = unsent_mark_path(path, stream),
                              .stream = stream,
                              .intact = intact};
    run->mark = open(run->mark_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return &run->shelf;
}

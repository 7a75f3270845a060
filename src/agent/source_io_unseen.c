/* Bytes that the kernel counts for a process, but that no wrapper saw. */
#include "agent/procfs.h"
#include "agent/source.h"
#include "base/memory.h"
#include "record/live_io.h"
#include "record/rows_io.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct unseen {
    struct process *process;
    const struct live_io_process *live;
    VEC(const struct live_io_writer *) writers;
    bool has_waited; /* for a child, whose counts are now mixed with its own */
    struct io_unseen_row written;
};

static void *attach(void *state, struct process *process, void *before)
{
    (void)state;
    (void)before;
    struct unseen *unseen = xcalloc(1, sizeof *unseen);
    unseen->process = process;
    return unseen;
}

static void take_record(void *own, struct record *record)
{
    struct unseen *unseen = own;
    if (record->kind == LIVE_IO_PROCESS)
        unseen->live = record_view(record, sizeof *unseen->live);
    else
        VEC_PUSH(&unseen->writers, record->data);
}

/* Any child that was waited for has added its page faults to the 11th field of stat. */
static bool has_waited(int pid)
{
    char text[1024];
    const char *at =
        procfs_read(text, sizeof text, "/", "proc/%d/stat", pid) ? strrchr(text, ')') : NULL;
    for (int field = 2; at && field < 11; field++)
        at = strchr(at + 1, ' ');
    return !at || at[1] != '0';
}

static enum live_io_scope read_counts(struct unseen *unseen, struct live_io_bytes *counts)
{
    char text[512];
    int pid = unseen->process->row.pid;
    bool found = !unseen->has_waited && procfs_read(text, sizeof text, "/", "proc/%d/io", pid);
    if (found)
        unseen->has_waited = has_waited(pid);
    if (unseen->has_waited)
        found = procfs_read(text, sizeof text, "/", "proc/%d/task/%d/io", pid, pid);
    int64_t read = found ? procfs_number(text, "rchar:") : -1;
    int64_t written = found ? procfs_number(text, "wchar:") : -1;
    if (read < 0 || written < 0)
        return LIVE_IO_NO_SCOPE;
    *counts = (struct live_io_bytes){(uint64_t)read, (uint64_t)written};
    return unseen->has_waited ? LIVE_IO_MAIN_THREAD : LIVE_IO_ALL_THREADS;
}

static uint64_t excess(uint64_t more, uint64_t less)
{
    return more > less ? more - less : 0;
}

/* The kernel is read first, so that a call that ends meanwhile does not look unseen. */
static void drain(void *own)
{
    struct unseen *unseen = own;
    const struct process *process = unseen->process;
    const struct live_io_process *live = unseen->live;
    if (!live || !LIVE_LOAD(live->start_known))
        return;
    enum live_io_scope scope = LIVE_LOAD(live->exit_scope);
    struct live_io_bytes kernel = live->at_exit, seen = {0};
    if (!scope && !process->row.ended && process->row.pid > 0)
        scope = read_counts(unseen, &kernel);
    if (!scope)
        return;
    VEC_FOR (writer, &unseen->writers) {
        if (scope == LIVE_IO_ALL_THREADS || LIVE_LOAD((*writer)->main_thread)) {
            seen.read += LIVE_LOAD((*writer)->seen.read);
            seen.written += LIVE_LOAD((*writer)->seen.written);
        }
    }
    struct io_unseen_row row = {process->row.process, excess(kernel.read, live->at_start.read),
                                excess(kernel.written, live->at_start.written)};
    row.unseen_read = excess(row.kernel_read, seen.read);
    row.unseen_written = excess(row.kernel_written, seen.written);
    const struct io_unseen_row *last = &unseen->written;
    if (!last->process || row.kernel_read != last->kernel_read ||
        row.kernel_written != last->kernel_written || row.unseen_read != last->unseen_read ||
        row.unseen_written != last->unseen_written)
        recording_add(process->recording, &io_unseen_table, &row);
    unseen->written = row;
}

static void ended(void *own)
{
    struct unseen *unseen = own;
    free(unseen->writers.items);
    free(unseen);
}

const struct source source_io_unseen = {
    .first_kind = LIVE_IO_PROCESS,
    .end_kind = LIVE_IO_WRITER + 1,
    .attach = attach,
    .record = take_record,
    .drain = drain,
    .ended = ended,
};

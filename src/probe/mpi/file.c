/* MPI-IO. */
#include "probe/mpi/file.h"

#include "probe/core/module.h"
#include "probe/core/pool.h"
#include "probe/io/event.h"
#include "probe/io/files.h"
#include "probe/io/paths.h"
#include "probe/mpi/datatype.h"

#include <errno.h>
#include <fcntl.h>

/* The part of the file that a rank sees: `tile_bytes` of data in every `tile_extent`. */
struct view {
    int64_t start; /* of the first tile's data */
    int64_t etype_bytes, tile_bytes, tile_extent;
    bool dense; /* a tile's data has no gaps */
};

struct open_file {
    word handle;
    uint32_t file;
    uint64_t name_hash;
    struct view view;
    int64_t position; /* the individual pointer, in bytes of the view; or -1 */
    struct open_file *next_free;
};

/* What a function does, as its name says. */
struct habit {
    bool known, has_event;
    bool explicit_offset, shared_pointer;
    enum io_op op;
    uint32_t flags;
};

static const char owner; /* of MPI's handles, in the I/O layer's table */
static struct habit habits[FUNCTION_COUNT];
static struct open_file *free_files;

static enum io_op op_named(const char *name)
{
    static const struct {
        const char *word;
        enum io_op op;
    } words[] = {{"read", IO_READ},        {"write", IO_WRITE},   {"open", IO_OPEN},
                 {"close", IO_CLOSE},      {"sync", IO_FLUSH},    {"seek", IO_SEEK},
                 {"set_view", IO_SEEK},    {"get_size", IO_STAT}, {"set_size", IO_META},
                 {"preallocate", IO_META}, {"delete", IO_META}};
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++)
        if (strstr(name, words[i].word))
            return words[i].op;
    return IO_OPS;
}

static const struct habit *habit_of(const struct call *call)
{
    struct habit *habit = &habits[call->function];
    if (__atomic_load_n(&habit->known, __ATOMIC_ACQUIRE))
        return habit;
    const char *name = functions[call->function].name + strlen("MPI_File");
    habit->op = op_named(name);
    habit->has_event = habit->op != IO_OPS && !strstr(name, "_end");
    habit->explicit_offset = strstr(name, "_at");
    habit->shared_pointer = strstr(name, "_shared") || strstr(name, "_ordered");
    habit->flags = (strstr(name, "_all") || strstr(name, "_ordered") ? IO_COLLECTIVE : 0) |
                   (name[1] == 'i' ? IO_NONBLOCKING : 0) | (strstr(name, "_begin") ? IO_SPLIT : 0);
    __atomic_store_n(&habit->known, true, __ATOMIC_RELEASE);
    return habit;
}

void file_before(word file)
{
    struct io_thread *io = io_thread();
    if (!io)
        return;
    struct open_file *open = io->mpi_file = io_handle_find(io->process, &owner, file);
    io->mpi_file_name = open ? open->name_hash : 0;
}

void file_before_close(word file_inout)
{
    file_before(file_inout ? *(const word *)file_inout : 0);
}

void file_before_path(word path)
{
    struct io_thread *io = io_thread();
    if (!io)
        return;
    io->mpi_file = NULL;
    io->mpi_file_name = path ? path_name_hash((const char *)path) : 0;
    io->last_opened = 0;
}

static struct open_file *current_file(void)
{
    struct io_thread *io = io_thread();
    return io ? io->mpi_file : NULL;
}

/* Makes the call's event, and ends it for the I/O layer. */
static void finish(const struct call *call, uint32_t file, uint32_t flags, int64_t offset,
                   uint64_t length)
{
    struct io_thread *io = io_thread();
    if (!io)
        return;
    io->mpi_file = NULL;
    io->mpi_file_name = 0;
    const struct habit *habit = habit_of(call);
    if (habit->has_event)
        event_add(io, (struct operation){file, habit->op, flags | habit->flags | io_nesting(io),
                                         call->began, call->ended, offset, length});
}

static uint32_t record_of(const struct open_file *open)
{
    return open ? open->file : 0;
}

void file_failed(struct call *call)
{
    finish(call, record_of(current_file()), IO_FAILED, -1, 0);
}

void file_done(struct call *call)
{
    finish(call, record_of(current_file()), 0, -1, 0);
}

/* The function that the library itself defines, found once; or NULL. */
static void *query(void **kept, const char *name)
{
    int saved = errno;
    if (!*kept)
        *kept = module_next_symbol(name);
    errno = saved;
    return *kept;
}

static void ask_position(struct open_file *open)
{
    static void *kept;
    int (*get)(word, int64_t *) = (int (*)(word, int64_t *))query(&kept, "PMPI_File_get_position");
    int64_t etypes;
    bool known = get && get(open->handle, &etypes) == 0;
    open->position = known ? etypes * open->view.etype_bytes : -1;
}

/* ROMIO takes a prefix such as "lustre:" to name a driver. */
static const char *without_driver(const char *path)
{
    const char *end = path + strcspn(path, ":/");
    return *end == ':' && end - path > 1 ? end + 1 : path;
}

static struct open_file *new_open_file(struct io_process *process)
{
    lock_acquire(&process->handles_lock);
    struct open_file *open = free_files;
    if (open)
        free_files = open->next_free;
    lock_release(&process->handles_lock);
    return open ? open : pool_take(sizeof *open);
}

static bool starts_at_end(int mode)
{
    bool standard = library.abi.name == ABI_STANDARD;
    int append = standard ? 1 : 128, sequential = standard ? 128 : 256;
    return mode & append && !(mode & sequential);
}

void file_opened(struct call *call, word path, word mode, word made)
{
    struct io_thread *io = io_thread();
    struct open_file *open = io ? new_open_file(io->process) : NULL;
    if (open) {
        *open = (struct open_file){
            .handle = *(const word *)made,
            .file = file_opened_above(io, IO_MPIIO, without_driver((const char *)path)),
            .name_hash = io->mpi_file_name,
            .view = {0, 1, 1, 1, true},
        };
        if (starts_at_end((int)mode))
            ask_position(open);
        io_handle_put(io->process, &owner, open->handle, open);
    }
    finish(call, record_of(open), 0, -1, 0);
}

void file_deleted(struct call *call, word path)
{
    struct io_thread *io = io_thread();
    if (io)
        finish(call, file_at_path(io, IO_MPIIO, AT_FDCWD, without_driver((const char *)path)), 0,
               -1, 0);
}

void file_closed(struct call *call)
{
    struct open_file *open = current_file();
    file_done(call);
    if (!open)
        return;
    struct io_process *process = io_thread()->process;
    lock_acquire(&process->handles_lock);
    /* Another thread may have been given the same handle meanwhile. */
    if (map_find(&process->handles, (uintptr_t)&owner, open->handle) == open)
        map_take(&process->handles, (uintptr_t)&owner, open->handle);
    open->next_free = free_files;
    free_files = open;
    lock_release(&process->handles_lock);
}

/* The byte of the file at `position` in the view, or -1 inside a tile that has gaps. This is worked
 * out here because MPI_File_get_byte_offset is unreliable in some versions of Open MPI. */
static int64_t byte_offset(const struct view *view, int64_t position)
{
    if (position < 0 || view->start < 0 || view->tile_bytes <= 0)
        return -1;
    int64_t within = position % view->tile_bytes;
    if (within && !view->dense)
        return -1;
    return view->start + position / view->tile_bytes * view->tile_extent + within;
}

static struct view describe_view(struct call *call, int64_t displacement, word etype, word filetype)
{
    typedef int extent_query(word, int64_t *, int64_t *);
    static void *kept[2];
    extent_query *extent = (extent_query *)query(&kept[0], "PMPI_Type_get_extent_x");
    extent_query *true_extent = (extent_query *)query(&kept[1], "PMPI_Type_get_true_extent_x");
    struct view view = {-1, (int64_t)datatype_bytes(call, 1, etype),
                        (int64_t)datatype_bytes(call, 1, filetype)};
    int64_t lower, first, span;
    if (displacement >= 0 && extent && true_extent &&
        extent(library_handle(filetype), &lower, &view.tile_extent) == 0 &&
        true_extent(library_handle(filetype), &first, &span) == 0) {
        view.start = displacement + first;
        view.dense = span == view.tile_bytes;
    }
    return view;
}

void file_viewed(struct call *call, word displacement, word etype, word filetype)
{
    struct open_file *open = current_file();
    if (open) {
        open->view = describe_view(call, (int64_t)displacement, etype, filetype);
        open->position = 0;
    }
    finish(call, record_of(open), 0, open ? byte_offset(&open->view, 0) : -1, 0);
}

void file_sought(struct call *call)
{
    struct open_file *open = current_file();
    if (open)
        ask_position(open);
    finish(call, record_of(open), 0, open ? byte_offset(&open->view, open->position) : -1, 0);
}

static void moved(const struct call *call, word offset, uint64_t length)
{
    struct open_file *open = current_file();
    const struct habit *habit = habit_of(call);
    int64_t position = -1;
    if (open && habit->has_event && habit->explicit_offset) {
        position = (int64_t)offset * open->view.etype_bytes;
    } else if (open && habit->has_event && !habit->shared_pointer && open->position >= 0) {
        position = open->position;
        open->position += (int64_t)length;
    }
    finish(call, record_of(open), 0, open ? byte_offset(&open->view, position) : -1, length);
}

void file_written(struct call *call, word offset, int64_t count, word type)
{
    uint64_t bytes = datatype_bytes(call, count, type);
    site_sent(call->site->live, bytes);
    moved(call, offset, bytes);
}

void file_read(struct call *call, word offset)
{
    int64_t bytes = status_file_bytes(call->statuses);
    if (bytes >= 0)
        site_received(call->site->live, (uint64_t)bytes);
    moved(call, offset, bytes > 0 ? (uint64_t)bytes : 0);
}

void file_read_started(struct call *call, word offset, int64_t count, word type)
{
    call->pending.kind = PENDING_FILE_READ;
    moved(call, offset, datatype_bytes(call, count, type));
}

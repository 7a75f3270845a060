/* Positions and byte counts of stdio streams. It takes no stream's lock and calls no stdio. */
#include "probe/io/stream.h"

#include "probe/io/event.h"
#include "probe/io/files.h"
#include "probe/io/libc.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t unwritten(const FILE *handle)
{
    return handle->_IO_write_ptr > handle->_IO_write_base
               ? (uint64_t)(handle->_IO_write_ptr - handle->_IO_write_base)
               : 0;
}

/* What ftello would say, or a negative number. */
static int64_t true_position(const struct descriptor *entry, const FILE *handle, int fd)
{
    int64_t position = descriptor_position(fd);
    struct stat status;
    if (position < 0)
        return position;
    if (entry->appends && unwritten(handle)) {
        if (position == 0 && libc_raw(SYS_fstat, fd, (long)&status, 0, 0) == 0)
            position = status.st_size;
        return position + (int64_t)unwritten(handle);
    }
    if (unwritten(handle))
        return position + (handle->_IO_write_ptr - handle->_IO_read_end);
    if (handle->_flags & STREAM_IN_BACKUP)
        position -= handle->_IO_save_end - handle->_IO_save_base;
    return position - (handle->_IO_read_end - handle->_IO_read_ptr);
}

static void mark(struct stream *stream, const FILE *handle)
{
    stream->buffer = handle->_IO_buf_base;
    stream->write_mark = handle->_IO_write_ptr;
    stream->read_mark = handle->_IO_read_ptr;
    stream->read_end = handle->_IO_read_end;
    stream->marked = stream->user && stream->handle == handle && handle->_mode <= 0;
}

void stream_mark(struct stream *stream)
{
    if (stream)
        mark(stream, stream->handle);
}

/* The kernel calls a file made with O_TMPFILE by its number, which tells a reader nothing. */
static bool is_anonymous(const char *path)
{
    const char *name = strrchr(path, '/');
    return name && name[1] == '#' && !name[2 + strspn(name + 2, "0123456789")];
}

static uint32_t file_of(struct io_thread *io, const struct descriptor *entry, int fd)
{
    static const char *const standard_names[] = {"<STDIN>", "<STDOUT>", "<STDERR>"};
    enum io_file_kind kind = fd <= STDERR_FILENO ? IO_STDIN + fd : IO_FILE;
    uint32_t origin = entry->origin;
    if (origin && kind == IO_FILE && file_record(io, origin)->layer == IO_STDIO)
        return origin;
    if (origin && (kind == IO_FILE || !is_anonymous(file_record(io, origin)->names)))
        return file_in_layer(io, origin, IO_STDIO, kind);
    if (kind == IO_FILE)
        return 0;
    return file_named(io, (struct file_name){IO_STDIO, kind, standard_names[fd], NULL, true});
}

static PROBE_SLOW void adopt(struct io_thread *io, struct descriptor *entry, FILE *handle, int fd)
{
    int64_t position = entry->origin ? true_position(entry, handle, fd) : -1;
    entry->stream = (struct stream){
        .handle = handle,
        .user = io,
        .file = file_of(io, entry, fd),
        .seekable = position >= 0,
        .followed = handle == stdin || handle == stdout || handle == stderr,
        .position = position >= 0 ? position : 0,
    };
}

uint32_t stream_opened(struct io_thread *io, struct descriptor *entry, FILE *handle)
{
    adopt(io, entry, handle, stream_fd(handle));
    entry->stream.followed = true;
    mark(&entry->stream, handle);
    return entry->stream.file;
}

/* Moves the position past a transfer that has ended, and returns where that began. */
static int64_t advance(struct descriptor *entry, const FILE *handle, int fd, uint64_t length,
                       uint64_t now)
{
    struct stream *stream = &entry->stream;
    if (!stream->user)
        return __atomic_fetch_add(&stream->position, (int64_t)length, __ATOMIC_RELAXED);
    stream->position += (int64_t)length;
    if (UNLIKELY(now >= stream->trusted_until) && stream->seekable) {
        int64_t position = true_position(entry, handle, fd);
        if (position >= (int64_t)length)
            stream->position = position + (int64_t)stream->pushed_back;
        stream->trusted_until = descriptor_trust(now);
    }
    return stream->position - (int64_t)length;
}

static void count(const struct stream_call *call, enum io_op op, uint32_t flags, uint64_t length,
                  uint64_t ended)
{
    struct descriptor *entry = call->entry;
    struct stream *stream = &entry->stream;
    if (op == IO_READ && UNLIKELY(stream->pushed_back)) {
        uint64_t again = length < stream->pushed_back ? length : stream->pushed_back;
        stream->pushed_back -= again;
        length -= again;
    }
    io_saw(call->io, op, length);
    if (UNLIKELY(entry->unnamed))
        descriptor_weigh(call->io, entry, call->fd, length);
    uint32_t file = stream->file;
    if (!file)
        return;
    int64_t offset = advance(entry, call->handle, call->fd, length, ended);
    event_add(call->io, (struct operation){file, op, flags | io_nesting(call->io), call->began,
                                           ended, offset, length});
}

/* Unmarks the stream. Returns the bytes that moved since it was marked, and their direction. */
static uint64_t gather(struct stream *stream, const FILE *handle, enum io_op *op)
{
    bool comparable = stream->marked && stream->buffer == handle->_IO_buf_base;
    stream->marked = false;
    if (!comparable)
        return 0;
    if (handle->_IO_write_ptr > stream->write_mark && handle->_flags & STREAM_PUTTING) {
        *op = IO_WRITE;
        return (uint64_t)(handle->_IO_write_ptr - stream->write_mark);
    }
    if (handle->_IO_read_end != stream->read_end || handle->_flags & STREAM_PUTTING)
        return 0;
    *op = IO_READ;
    if (handle->_IO_read_ptr >= stream->read_mark)
        return (uint64_t)(handle->_IO_read_ptr - stream->read_mark);
    stream->pushed_back += (uint64_t)(stream->read_mark - handle->_IO_read_ptr); /* by ungetc */
    return 0;
}

/* Counts the gathered bytes, unless they went the way of `kept`: those are left in the call. */
static void settle(struct stream_call *call, enum io_op kept)
{
    enum io_op op = IO_READ;
    uint64_t length = gather(&call->entry->stream, call->handle, &op);
    if (LIKELY(!length) || op == kept) {
        call->gathered = length;
        return;
    }
    call->began = probe_now();
    count(call, op, IO_GATHERED, length, call->began);
}

void stream_settle(struct io_thread *io, struct descriptor *entry, int fd)
{
    struct stream_call call = {io, entry, entry->stream.handle, fd};
    if (call.handle)
        settle(&call, IO_OPS);
}

void stream_begin_character(struct stream_call *call, FILE *handle, enum io_op op)
{
    struct io_thread *io = io_thread();
    int fd = stream_fd(handle);
    struct descriptor *entry = io && fd >= 0 ? descriptor_find(io, fd, IO_STDIO) : NULL;
    *call = (struct stream_call){io, entry, handle, fd};
    if (!entry)
        return;
    struct stream *stream = &entry->stream;
    if (UNLIKELY(stream->handle != handle))
        adopt(io, entry, handle, fd);
    if (UNLIKELY(stream->user != io)) {
        stream->user = NULL;
        stream->trusted_until = 0;
    }
    settle(call, op);
    entry->trusted_until = 0; /* stdio may move the descriptor's position */
    if (stream->file)
        call->began = probe_now();
}

void stream_begin(struct stream_call *call, FILE *handle)
{
    stream_begin_character(call, handle, IO_OPS);
}

void stream_moved(struct stream_call *call, enum io_op op, uint64_t length, bool failed)
{
    if (!call->entry)
        return;
    uint64_t ended = call->entry->stream.file ? probe_now() : 0;
    length += call->gathered;
    uint32_t flags = (call->gathered ? IO_GATHERED : 0) | (failed && !length ? IO_FAILED : 0);
    count(call, op, flags, length, ended);
    mark(&call->entry->stream, call->handle);
}

static uint64_t buffer_start(const FILE *handle)
{
    uint64_t bytes = 0;
    if (handle->_IO_buf_end - handle->_IO_buf_base >= (ptrdiff_t)sizeof bytes)
        memcpy(&bytes, handle->_IO_buf_base, sizeof bytes);
    return bytes;
}

void stream_begin_scan(struct stream_call *call, FILE *handle)
{
    stream_begin(call, handle);
    if (!call->entry)
        return;
    call->read_from = handle->_IO_read_ptr;
    call->read_end = handle->_IO_read_end;
    call->buffer_start = buffer_start(handle);
}

/* scanf does not say how much it took. That shows in the buffer unless the buffer was refilled; a
 * pipe, which has no position to ask for, is taken to have been refilled once. */
static int64_t scanned_bytes(const struct stream_call *call)
{
    const FILE *handle = call->handle;
    const struct stream *stream = &call->entry->stream;
    if (handle->_IO_read_end == call->read_end && handle->_IO_read_ptr >= call->read_from &&
        buffer_start(handle) == call->buffer_start &&
        (handle->_IO_read_ptr > call->read_from || !stream->seekable))
        return handle->_IO_read_ptr - call->read_from;
    if (stream->seekable)
        return true_position(call->entry, handle, call->fd) - stream->position +
               (int64_t)stream->pushed_back;
    return (call->read_end - call->read_from) + (handle->_IO_read_ptr - handle->_IO_read_base);
}

void stream_scanned(struct stream_call *call)
{
    int64_t length = call->entry ? scanned_bytes(call) : 0;
    stream_moved(call, IO_READ, length > 0 ? (uint64_t)length : 0, false);
}

void stream_done(struct stream_call *call, enum io_op op, bool failed)
{
    if (!call->entry)
        return;
    struct stream *stream = &call->entry->stream;
    uint32_t flags = io_nesting(call->io) | (failed ? IO_FAILED : 0);
    struct operation operation = {stream->file, op, flags, call->began, probe_now(), -1};
    if (op == IO_SEEK && !failed && stream->seekable) {
        operation.offset = stream->position = true_position(call->entry, call->handle, call->fd);
        stream->pushed_back = 0;
    }
    event_add(call->io, operation);
    mark(stream, call->handle);
}

/* The next descriptor after `*fd` that has a followed stream, or NULL. */
static struct descriptor *next_followed(const struct io_thread *io, int *fd)
{
    while (++*fd < (int)io->process->page_end * DESCRIPTORS_A_PAGE) {
        struct descriptor *entry = descriptor_peek(io, *fd);
        if (entry && entry->stream.followed)
            return entry;
    }
    return NULL;
}

uint64_t stream_settle_all(struct io_thread *io, bool of_any_thread)
{
    uint64_t waiting = 0;
    int fd = -1;
    for (struct descriptor *entry; (entry = next_followed(io, &fd));) {
        const FILE *handle = entry->stream.handle;
        if (!handle || (!of_any_thread && entry->stream.user != io))
            continue;
        stream_settle(io, entry, fd);
        waiting += unwritten(handle);
    }
    return waiting;
}

void stream_mark_all(struct io_thread *io)
{
    int fd = -1;
    for (struct descriptor *entry; (entry = next_followed(io, &fd));)
        if (entry->stream.user == io)
            mark(&entry->stream, entry->stream.handle);
}

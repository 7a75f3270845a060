/* The ends of calls, but for the usual reads and writes. */
#include "probe/io/call.h"

#include "probe/io/files.h"

#include <errno.h>

static void add(const struct io_call *call, uint32_t file, enum io_op op, bool failed,
                uint64_t ended, int64_t offset)
{
    uint32_t flags = io_nesting(call->io) | (failed ? IO_FAILED : 0);
    event_add(call->io, (struct operation){file, op, flags, call->began, ended, offset});
}

void io_call_moved(struct io_call call, enum io_op op, int64_t offset, ssize_t result,
                   uint64_t ended)
{
    struct io_thread *io = call.io;
    struct descriptor *entry = call.entry;
    uint64_t length = result > 0 ? (uint64_t)result : 0;
    if (offset != AT_POSITION) {
        offset = entry->appends && op == IO_WRITE ? -1 : offset;
    } else if (descriptor_is_trusted(entry, io, ended)) {
        offset = entry->position;
        entry->position += (int64_t)length;
    } else {
        offset = descriptor_ask_offset(io, entry, call.fd, length, ended);
    }
    if (entry->unnamed)
        descriptor_weigh(io, entry, call.fd, length);
    uint32_t flags = io_nesting(io) | (result < 0 ? IO_FAILED : 0);
    event_add(io, (struct operation){descriptor_file(io, entry), op, flags, call.began, ended,
                                     offset, length});
}

void io_call_done(const struct io_call *call, enum io_op op, bool failed, int64_t offset)
{
    if (!call->entry)
        return;
    uint64_t ended = probe_now();
    add(call, descriptor_file(call->io, call->entry), op, failed, ended, offset);
}

struct io_call io_call_begin(void)
{
    struct io_call call = {io_thread(), NULL, -1};
    if (call.io)
        call.began = probe_now();
    return call;
}

/* After any other error, the path may be a bad pointer. */
static bool failed_on_its_path(void)
{
    return errno == ENOENT || errno == EEXIST || errno == EACCES || errno == ENOTDIR ||
           errno == EISDIR || errno == ENOTEMPTY || errno == EROFS || errno == ENOSPC ||
           errno == EDQUOT || errno == ESTALE || errno == EIO || errno == EXDEV;
}

void io_call_path_done(const struct io_call *call, enum io_layer layer, enum io_op op, int folder,
                       const char *path, bool failed)
{
    struct io_thread *io = call->io;
    if (!io || (failed && !failed_on_its_path()))
        return;
    uint64_t ended = probe_now();
    uint32_t file = 0;
    if (path && *path)
        file = file_at_path(io, layer, folder, path);
    else if (folder >= 0)
        file = descriptor_file(io, descriptor_find(io, folder, IO_POSIX));
    add(call, file, op, failed, ended, -1);
}

int io_call_opened(const struct io_call *call, int folder, const char *path, int flags, int fd)
{
    if (fd < 0) {
        io_call_path_done(call, IO_POSIX, IO_OPEN, folder, path, true);
    } else if (call->io) {
        uint64_t ended = probe_now();
        struct opening opening = {IO_POSIX, folder, path, flags};
        struct descriptor *entry = descriptor_opened(call->io, fd, opening);
        add(call, descriptor_file(call->io, entry), IO_OPEN, false, ended, -1);
    }
    return fd;
}

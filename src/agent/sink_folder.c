/* Appends frames to this node's file in the run folder, and keeps them while it cannot. */
#include "agent/sink.h"
#include "base/memory.h"
#include "record/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CONGESTED_BYTES = 16 << 20,
    MOST_BACKLOG_BYTES = 64 << 20,
};

struct folder {
    char *path;
    int fd; /* -1 until the first frame */
    int error;
    struct buffer backlog; /* whole frames */
    size_t torn_bytes;     /* how much of its first frame is in the file already */
    off_t torn_end;        /* the file's size just after those bytes */

    /* fdatasync can take seconds on a shared file system, so a thread waits for it. */
    pthread_t syncer;
    bool syncing;
    unsigned sync_requests; /* atomic; the thread ends when it has brought this to 0 */
    int sync_error;         /* atomic */
};

static void *create(struct recording *recording)
{
    if (!recording->folder)
        return NULL;
    struct folder *folder = xcalloc(1, sizeof *folder);
    folder->path = run_folder_path(recording->folder, recording->host);
    folder->fd = -1;
    return folder;
}

/* Drops the frames that lie wholly within the first `written` bytes of the backlog. */
static void forget_written(struct folder *folder, size_t written)
{
    struct buffer *backlog = &folder->backlog;
    size_t whole = written == backlog->length ? written : 0;
    struct frame_header header;
    while (whole < written &&
           frame_header_parse((uint8_t *)backlog->data + whole, &header, NULL) == 0 &&
           whole + FRAME_HEADER_BYTES + header.stored_bytes <= written)
        whole += FRAME_HEADER_BYTES + header.stored_bytes;
    backlog->length -= whole;
    memmove(backlog->data, backlog->data + whole, backlog->length);
    folder->torn_bytes = written - whole;
    if (folder->torn_bytes)
        folder->torn_end = lseek(folder->fd, 0, SEEK_CUR);
}

/* Others may be able to write in the folder, and so make the name lead elsewhere. Returns 0 or an
 * errno. */
static int open_file(struct folder *folder)
{
    int fd = open(folder->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                  0666);
    if (fd < 0)
        return errno;
    struct stat status;
    int error = fstat(fd, &status) != 0    ? errno
                : !S_ISREG(status.st_mode) ? EEXIST
                : status.st_nlink > 1      ? EMLINK
                                           : 0;
    if (error)
        close(fd);
    else
        folder->fd = fd;
    return error;
}

/* One write, so that another agent's frames never land inside ours. Returns 0 or an errno. */
static int append_once(struct folder *folder)
{
    int error = folder->fd < 0 ? open_file(folder) : 0;
    if (error)
        return error;
    struct stat status;
    if (fstat(folder->fd, &status) != 0)
        return errno;
    if (status.st_nlink == 0)
        return ENOENT;

    /* A torn frame is completed if it is still last in the file, and otherwise written again. */
    size_t skip = status.st_size == folder->torn_end ? folder->torn_bytes : 0;
    ssize_t written = write(folder->fd, folder->backlog.data + skip, folder->backlog.length - skip);
    if (written <= 0)
        return written < 0 ? errno : ENOSPC;
    forget_written(folder, skip + (size_t)written);
    return 0;
}

static void append_backlog(struct folder *folder)
{
    int error = 0;
    while (folder->backlog.length > 0 && !error)
        error = append_once(folder);
    if (!folder->error)
        folder->error = error;
}

static void write_frames(void *state, const void *frames, size_t length)
{
    struct folder *folder = state;
    if (folder->backlog.length >= MOST_BACKLOG_BYTES)
        append_backlog(folder);
    /* Frames that are dropped show as a gap in the stream's sequence. */
    if (folder->backlog.length < MOST_BACKLOG_BYTES && length > 0)
        buffer_append(&folder->backlog, frames, length);
    append_backlog(folder);
}

static struct sink_status report_status(const void *state)
{
    const struct folder *folder = state;
    int sync_error = __atomic_load_n(&folder->sync_error, __ATOMIC_RELAXED);
    return (struct sink_status){folder->error ? folder->error : sync_error,
                                folder->backlog.length > CONGESTED_BYTES};
}

static void *sync_file(void *state)
{
    struct folder *folder = state;
    unsigned requests = __atomic_load_n(&folder->sync_requests, __ATOMIC_ACQUIRE);
    while (requests > 0) {
        /* A network file system may report a full disk only now. */
        if (fdatasync(folder->fd) != 0 && errno != EINVAL)
            __atomic_store_n(&folder->sync_error, errno, __ATOMIC_RELAXED);
        requests = __atomic_sub_fetch(&folder->sync_requests, requests, __ATOMIC_ACQ_REL);
    }
    return NULL;
}

static void publish(void *state)
{
    struct folder *folder = state;
    if (folder->fd < 0 || __atomic_fetch_add(&folder->sync_requests, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    if (folder->syncing)
        pthread_join(folder->syncer, NULL);
    folder->syncing = pthread_create(&folder->syncer, NULL, sync_file, folder) == 0;
    if (!folder->syncing)
        sync_file(folder);
}

static void destroy(void *state)
{
    struct folder *folder = state;
    append_backlog(folder);
    publish(folder);
    if (folder->syncing)
        pthread_join(folder->syncer, NULL);
    if (folder->fd >= 0)
        close(folder->fd);
    free(folder->backlog.data);
    free(folder->path);
    free(folder);
}

const struct sink sink_folder = {
    .create = create,
    .write = write_frames,
    .status = report_status,
    .publish = publish,
    .destroy = destroy,
};

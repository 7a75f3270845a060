/* The event loop, on epoll. */
#include "agent/loop.h"

#include "agent/clock.h"
#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    BATCH = 512,
    LONGEST_WAIT_MS = 60000,
};

struct loop {
    int epoll;
    int count;
    struct epoll_event batch[BATCH];
};

struct loop *loop_create(struct error *err)
{
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    if (epoll < 0) {
        error_system(err, errno, "cannot create an event loop");
        return NULL;
    }
    struct loop *loop = xcalloc(1, sizeof *loop);
    loop->epoll = epoll;
    return loop;
}

void loop_destroy(struct loop *loop)
{
    if (loop)
        close(loop->epoll);
    free(loop);
}

int loop_watch(struct loop *loop, struct watch *watch)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = watch};
    return epoll_ctl(loop->epoll, EPOLL_CTL_ADD, watch->fd, &event) == 0 ? 0 : -errno;
}

void loop_close(struct loop *loop, struct watch *watch)
{
    if (watch->fd < 0)
        return;
    epoll_ctl(loop->epoll, EPOLL_CTL_DEL, watch->fd, NULL);
    close(watch->fd);
    watch->fd = -1;
    for (int i = 0; i < loop->count; i++)
        if (loop->batch[i].data.ptr == watch)
            loop->batch[i].data.ptr = NULL;
}

static int milliseconds_until(int64_t deadline)
{
    int64_t left = deadline - clock_monotonic();
    if (left <= 0)
        return 0;
    return left / MILLISECOND >= LONGEST_WAIT_MS ? LONGEST_WAIT_MS : (int)(left / MILLISECOND) + 1;
}

int loop_wait(struct loop *loop, int64_t deadline)
{
    int count = epoll_wait(loop->epoll, loop->batch, BATCH, milliseconds_until(deadline));
    loop->count = count;
    for (int i = 0; i < count; i++) {
        struct watch *watch = loop->batch[i].data.ptr;
        if (watch)
            watch->ready(watch->context);
    }
    loop->count = 0;
    return count > 0 ? count : 0;
}

/* What each file descriptor leads to, and where in the file it stands.
 *
 * The table is a cache. A descriptor that it does not know, such as an inherited one, is identified
 * through /proc on first use, so forgetting one is always safe. */
#ifndef SONDE_PROBE_IO_DESCRIPTOR_H
#define SONDE_PROBE_IO_DESCRIPTOR_H

#include "probe/io/state.h"

#include <stdio.h>

enum descriptor_state {
    DESCRIPTOR_UNKNOWN,
    DESCRIPTOR_IGNORED,
    DESCRIPTOR_RECORDED,
};

/* The stdio stream on a descriptor: see stream.h. */
struct stream {
    FILE *handle;
    const struct io_thread *user; /* NULL once a second thread has used it */
    uint32_t file;
    bool seekable;
    bool followed; /* its fclose will be seen, so `handle` never dangles */
    bool marked;
    const char *buffer, *write_mark, *read_mark, *read_end; /* as the last wrapped call left them */
    int64_t position;
    uint64_t pushed_back; /* bytes that were counted, and will be read again */
    uint64_t trusted_until;
};

struct descriptor {
    _Alignas(LIVE_ALIGN) uint8_t state;
    bool shared;     /* others move the position, so the kernel is asked every time */
    bool appends;    /* O_APPEND */
    bool unnamed;    /* `origin` is file_others */
    uint32_t origin; /* the file, in the layer that came across it first */
    uint32_t file;   /* in the POSIX layer; 0 until it is needed */
    uint32_t unnamed_bytes;
    int64_t position;
    uint64_t trusted_until;
    const struct io_thread *user;
    struct stream stream;
};

/* The entry as it stands, or NULL if there is none. */
PROBE_INLINE struct descriptor *descriptor_peek(const struct io_thread *io, int fd)
{
    unsigned page = (unsigned)fd / DESCRIPTORS_A_PAGE;
    struct descriptor *entries = LIKELY(page < DESCRIPTOR_PAGES)
                                     ? __atomic_load_n(&io->process->pages[page], __ATOMIC_ACQUIRE)
                                     : NULL;
    return LIKELY(entries) ? &entries[(unsigned)fd % DESCRIPTORS_A_PAGE] : NULL;
}

PROBE_SLOW struct descriptor *descriptor_identify(struct io_thread *io, int fd,
                                                  enum io_layer layer);

/* The entry, recorded or ignored; NULL if nothing can be kept about `fd`. */
PROBE_INLINE struct descriptor *descriptor_find(struct io_thread *io, int fd, enum io_layer layer)
{
    struct descriptor *entry = descriptor_peek(io, fd);
    if (LIKELY(entry && __atomic_load_n(&entry->state, __ATOMIC_ACQUIRE) != DESCRIPTOR_UNKNOWN))
        return entry;
    return descriptor_identify(io, fd, layer);
}

/* Its file in the POSIX layer, or 0. */
uint32_t descriptor_file(struct io_thread *io, struct descriptor *entry);

struct opening {
    enum io_layer layer;
    int folder;
    const char *path; /* may be NULL */
    int flags;        /* as for open */
};

/* Enters a descriptor that has just been opened. Returns as descriptor_find does. */
struct descriptor *descriptor_opened(struct io_thread *io, int fd, struct opening opening);

/* Returns the POSIX file of both, or 0. */
uint32_t descriptor_duplicated(struct io_thread *io, int from, int to);

/* Call it before the descriptors are closed: after that, another thread may have their numbers. */
void descriptor_forget(struct io_thread *io, unsigned first, unsigned last);

/* Where a transfer of `length` bytes that has just ended began, by the kernel's word; or -1. This
 * may find that `fd` was closed unseen and now leads elsewhere, and then changes the entry. */
int64_t descriptor_ask_offset(struct io_thread *io, struct descriptor *entry, int fd,
                              uint64_t length, uint64_t now);

/* Until when a position that was just checked may be trusted. Starting a child that moves it takes
 * longer than that, and so checks cost at most about a thousandth of the time. */
uint64_t descriptor_trust(uint64_t now);

PROBE_INLINE bool descriptor_is_trusted(const struct descriptor *entry, const struct io_thread *io,
                                        uint64_t now)
{
    return now < entry->trusted_until && entry->user == io;
}

/* Counts a transfer through an unnamed descriptor, and names the file once it proves large. */
void descriptor_weigh(struct io_thread *io, struct descriptor *entry, int fd, uint64_t length);

/* The kernel's position, or -errno. */
int64_t descriptor_position(int fd);

#endif

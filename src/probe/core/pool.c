/* The probe's private memory. */
#include "probe/core/pool.h"

#include "probe/core/probe.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    CHUNK_BYTES = 256 << 10
};

struct pool_chunk {
    size_t used;
};

static void *map_pages(size_t bytes)
{
    int saved = errno;
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved;
    return pages == MAP_FAILED ? NULL : pages;
}

void *pool_take(size_t bytes)
{
    if (bytes >= POOL_LARGE)
        return map_pages(bytes);
    bytes = (bytes + LIVE_ALIGN - 1) / LIVE_ALIGN * LIVE_ALIGN;
    struct pool_chunk *chunk = __atomic_load_n(&probe_process->pool, __ATOMIC_ACQUIRE);
    if (chunk) {
        size_t at = __atomic_fetch_add(&chunk->used, bytes, __ATOMIC_RELAXED);
        if (at + bytes <= CHUNK_BYTES)
            return (char *)chunk + at;
    }
    chunk = map_pages(CHUNK_BYTES);
    if (!chunk)
        return NULL;
    chunk->used = LIVE_ALIGN + bytes;
    __atomic_store_n(&probe_process->pool, chunk, __ATOMIC_RELEASE);
    return (char *)chunk + LIVE_ALIGN;
}

void pool_give_back(void *block, size_t bytes)
{
    if (block && bytes >= POOL_LARGE)
        munmap(block, bytes);
}

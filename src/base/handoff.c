/* A ring of blocks between two threads. */
#include "base/handoff.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BLOCKS = 8,
    BLOCK_BYTES = 512 << 10, /* and then the item that passed this */
    AHEAD_BYTES = BLOCKS * BLOCK_BYTES,
};

struct handoff {
    struct buffer blocks[BLOCKS];

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t given, emptied; /* blocks */
    size_t bytes;          /* in those between */
    bool taken;            /* the taker is reading the first of them */
    bool closed;
};

struct handoff *handoff_create(void)
{
    struct handoff *handoff = xcalloc(1, sizeof *handoff);
    pthread_mutex_init(&handoff->lock, NULL);
    pthread_cond_init(&handoff->changed, NULL);
    return handoff;
}

void handoff_destroy(struct handoff *handoff)
{
    if (!handoff)
        return;
    for (size_t i = 0; i < BLOCKS; i++)
        free(handoff->blocks[i].data);
    pthread_mutex_destroy(&handoff->lock);
    pthread_cond_destroy(&handoff->changed);
    free(handoff);
}

struct buffer *handoff_block(struct handoff *handoff)
{
    return &handoff->blocks[handoff->given % BLOCKS];
}

bool handoff_is_full(const struct buffer *block)
{
    return block->length >= BLOCK_BYTES;
}

bool handoff_give(struct handoff *handoff)
{
    pthread_mutex_lock(&handoff->lock);
    handoff->bytes += handoff_block(handoff)->length;
    handoff->given++;
    pthread_cond_signal(&handoff->changed);
    while (!handoff->closed &&
           (handoff->given - handoff->emptied == BLOCKS || handoff->bytes > AHEAD_BYTES))
        pthread_cond_wait(&handoff->changed, &handoff->lock);
    bool open = !handoff->closed;
    pthread_mutex_unlock(&handoff->lock);
    return open;
}

const struct buffer *handoff_take(struct handoff *handoff)
{
    pthread_mutex_lock(&handoff->lock);
    if (handoff->taken) {
        struct buffer *done = &handoff->blocks[handoff->emptied++ % BLOCKS];
        handoff->bytes -= done->length;
        if (done->capacity > AHEAD_BYTES)
            free(buffer_take(done));
        done->length = 0;
        pthread_cond_signal(&handoff->changed);
    }
    while (handoff->given == handoff->emptied && !handoff->closed)
        pthread_cond_wait(&handoff->changed, &handoff->lock);
    handoff->taken = handoff->given != handoff->emptied;
    const struct buffer *next = handoff->taken ? &handoff->blocks[handoff->emptied % BLOCKS] : NULL;
    pthread_mutex_unlock(&handoff->lock);
    return next;
}

void handoff_close(struct handoff *handoff)
{
    pthread_mutex_lock(&handoff->lock);
    handoff->closed = true;
    pthread_cond_signal(&handoff->changed);
    pthread_mutex_unlock(&handoff->lock);
}

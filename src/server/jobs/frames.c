/* A job's stored frames, and a frame source over them. */
#include "server/jobs/frames.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WINDOW_BYTES = 32 << 20,
    IN_MEMORY_BYTES = 64 << 20,
};

static uint64_t stored_bytes(const struct job *job)
{
    uint64_t bytes = 0;
    VEC_FOR (stream, &job->streams)
        bytes += (*stream)->stored_bytes;
    return bytes;
}

int frames_select(struct store *store, const struct job *job, int64_t from, store_visitor *visit,
                  void *state, struct error *err)
{
    int64_t known = 0;
    VEC_FOR (stream, &job->streams)
        if ((int64_t)(*stream)->digest.facts.next > known)
            known = (int64_t)(*stream)->digest.facts.next;
    int64_t width = known / (int64_t)(stored_bytes(job) / WINDOW_BYTES + 1) + 1;
    struct store_query query = {TABLE_FRAMES, &(const char *){job->id}, 1, .to = from - 1};
    while (query.to != INT64_MAX) {
        query.from = query.to + 1;
        query.to = query.to + width < known ? query.to + width : INT64_MAX;
        if (store_select(store, &query, visit, state, err) != 0)
            return -1;
    }
    return 0;
}

int frames_unpack(struct frame_decoder *decoder, const void *bytes, size_t length,
                  struct frame *frame, struct error *err)
{
    struct frame_header header;
    if (length < FRAME_HEADER_BYTES)
        return error_set(err, "a frame's header is cut short");
    if (frame_header_parse(bytes, &header, err) != 0)
        return -1;
    if (header.stored_bytes > length - FRAME_HEADER_BYTES)
        return error_set(err, "a frame is cut short");
    return frame_decode(decoder, &header, (const uint8_t *)bytes + FRAME_HEADER_BYTES, frame, err);
}

struct stored_frame {
    const struct stream *stream;
    size_t offset, length;
};

struct stored_source {
    struct frame_source source;
    const struct job *job;
    char *name;
    FILE *file;
    uint8_t *bytes; /* the file, mapped */
    size_t length, next;
    VEC(struct stored_frame) frames;
    struct frame_decoder *decoder;
};

static void copy_frame(void *state, const struct store_record *record)
{
    struct stored_source *self = state;
    const struct stream *stream =
        job_stream(self->job, self->job->recorded ? FROM_RUN : FROM_SERVICE, (uint64_t)record->id);
    if (!stream)
        return;
    VEC_PUSH(&self->frames, (struct stored_frame){stream, self->length, record->length});
    self->length += fwrite(record->value, 1, record->length, self->file);
}

/* As a run folder has them, so that ids and the last digits of sums come out the same. */
static int by_place_in_folder(const void *left_frame, const void *right_frame)
{
    const struct stored_frame *left = left_frame, *right = right_frame;
    if (left->stream == right->stream)
        return COMPARE(left->offset, right->offset);
    int order = strverscmp(job_host_of(left->stream), job_host_of(right->stream));
    order = order ? order : COMPARE(left->stream->first, right->stream->first);
    return order ? order : COMPARE(left->stream->id, right->stream->id);
}

static void stored_rewind(struct frame_source *source)
{
    ((struct stored_source *)source)->next = 0;
}

static enum source_result stored_next(struct frame_source *source, struct frame *frame,
                                      struct error *problem)
{
    struct stored_source *self = (struct stored_source *)source;
    if (self->next == self->frames.count)
        return SOURCE_END;
    const struct stored_frame *stored = &self->frames.items[self->next++];
    return frames_unpack(self->decoder, self->bytes + stored->offset, stored->length, frame,
                         problem)
               ? SOURCE_DAMAGED
               : SOURCE_FRAME;
}

static void stored_destroy(struct frame_source *source)
{
    struct stored_source *self = (struct stored_source *)source;
    if (self->bytes)
        munmap(self->bytes, self->length);
    if (self->file)
        fclose(self->file);
    frame_decoder_destroy(self->decoder);
    free(self->frames.items);
    free(self->name);
    free(self);
}

static int fetch(struct stored_source *self, struct store *store, const char *folder,
                 struct error *err)
{
    int fd = stored_bytes(self->job) < IN_MEMORY_BYTES
                 ? memfd_create("frames", MFD_CLOEXEC)
                 : open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_system(err, errno, "cannot make a scratch file in %s", folder);
    if (!(self->file = fdopen(fd, "w"))) {
        close(fd);
        return error_set(err, "cannot open a scratch file");
    }
    if (frames_select(store, self->job, 0, copy_frame, self, err) != 0)
        return -1;
    if (fflush(self->file) != 0 || ferror(self->file))
        return error_system(err, errno, "cannot write a scratch file in %s", folder);
    vec_sort(self->frames.items, self->frames.count, sizeof *self->frames.items,
             by_place_in_folder);
    void *bytes = self->length ? mmap(NULL, self->length, PROT_READ, MAP_SHARED, fd, 0) : NULL;
    if (bytes == MAP_FAILED)
        return error_system(err, errno, "cannot map a scratch file");
    self->bytes = bytes;
    return 0;
}

struct frame_source *frames_source(struct store *store, const struct job *job, const char *folder,
                                   struct error *err)
{
    struct stored_source *self = xcalloc(1, sizeof *self);
    self->job = job;
    self->decoder = frame_decoder_create();
    self->name = xstrdup(*job->name ? job->name : job->id);
    self->source = (struct frame_source){self->name, stored_rewind, stored_next, stored_destroy};
    if (fetch(self, store, folder, err) == 0)
        return &self->source;
    stored_destroy(&self->source);
    return NULL;
}

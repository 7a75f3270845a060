/* Reads and unpacks node files on other threads, and hands their frames over in order.
 *
 * With n threads, each has every nth file, and fills blocks with the results. */
#include "profile/read_ahead.h"

#include "base/handoff.h"
#include "base/memory.h"
#include "base/side_thread.h"
#include "record/run_folder.h"

#include <stdlib.h>
#include <string.h>

/* The file being read. */
struct walk {
    struct frame_decoder *decoder;
    struct run_file *file;
    bool begun;
};

/* In a block, before a frame's contents or a problem's text. SOURCE_END ends a file. */
struct entry {
    enum source_result result;
    struct frame_header header;
    size_t length;
};

struct lane {
    const struct names *paths;
    size_t first, stride;
    pthread_t thread;
    struct handoff *handoff;

    /* The reader's own. */
    const struct buffer *block;
    size_t at;
};

struct read_ahead {
    const struct names *paths;
    size_t file;
    struct walk walk;
    struct lane *lanes;
    size_t lane_count;
};

/* SOURCE_END at the file's end, when the walk is ready for another. */
static enum source_result walk_next(struct walk *walk, const char *path, struct frame *frame,
                                    struct error *problem)
{
    if (!walk->begun) {
        walk->begun = true;
        if (!(walk->file = run_file_open(path, problem)))
            return SOURCE_DAMAGED;
    }
    enum run_file_result result =
        walk->file ? run_file_decode(walk->file, walk->decoder, frame, problem) : RUN_FILE_END;
    if (result == RUN_FILE_FRAME)
        return SOURCE_FRAME;
    if (result == RUN_FILE_DAMAGED)
        return SOURCE_DAMAGED;
    run_file_close(walk->file);
    *walk = (struct walk){walk->decoder, .begun = result == RUN_FILE_TORN};
    return result == RUN_FILE_TORN ? SOURCE_TORN : SOURCE_END;
}

static void walk_clear(struct walk *walk)
{
    run_file_close(walk->file);
    frame_decoder_destroy(walk->decoder);
}

/* Returns the file to go on with. */
static size_t fill_block(const struct lane *lane, struct walk *walk, size_t file,
                         struct buffer *block)
{
    frame_decoder_aim(walk->decoder, block);
    while (file < lane->paths->texts.count && !handoff_is_full(block)) {
        struct frame frame;
        struct error problem;
        struct entry entry = {0};
        size_t start = block->length;
        buffer_append(block, &entry, sizeof entry);
        entry.result = walk_next(walk, lane->paths->texts.items[file], &frame, &problem);
        if (entry.result == SOURCE_FRAME) {
            entry.header = frame.header;
            block->length += frame.header.content_bytes;
        } else if (entry.result == SOURCE_END) {
            file += lane->stride;
        } else {
            buffer_append(block, problem.text, strlen(problem.text) + 1);
        }
        entry.length = block->length - start - sizeof entry;
        memcpy(block->data + start, &entry, sizeof entry);
    }
    return file;
}

static void *run_lane(void *argument)
{
    struct lane *lane = argument;
    struct walk walk = {frame_decoder_create()};
    size_t file = lane->first;
    do
        file = fill_block(lane, &walk, file, handoff_block(lane->handoff));
    while (handoff_give(lane->handoff) && file < lane->paths->texts.count);
    walk_clear(&walk);
    return NULL;
}

static enum source_result lane_next(struct lane *lane, struct frame *frame, struct error *problem)
{
    if (!lane->block || lane->at == lane->block->length) {
        lane->block = handoff_take(lane->handoff);
        lane->at = 0;
    }
    struct entry entry;
    memcpy(&entry, lane->block->data + lane->at, sizeof entry);
    const uint8_t *data = (const uint8_t *)lane->block->data + lane->at + sizeof entry;
    lane->at += sizeof entry + entry.length;
    if (entry.result == SOURCE_FRAME) {
        *frame = (struct frame){entry.header, data, data + entry.length};
        frame_prefetch(frame);
    } else if (entry.result != SOURCE_END) {
        error_set(problem, "%s", (const char *)data);
    }
    return entry.result;
}

static void stop_lanes(struct read_ahead *reader)
{
    for (struct lane *lane = reader->lanes; reader->lane_count; reader->lane_count--, lane++) {
        handoff_close(lane->handoff);
        pthread_join(lane->thread, NULL);
        handoff_destroy(lane->handoff);
    }
}

struct read_ahead *read_ahead_start(const struct names *paths, int threads)
{
    struct read_ahead *reader = xcalloc(1, sizeof *reader);
    reader->paths = paths;
    reader->walk.decoder = frame_decoder_create();
    reader->lanes = xcalloc((size_t)threads, sizeof *reader->lanes);
    for (size_t i = 0; i < (size_t)threads; i++, reader->lane_count++) {
        struct lane *lane = &reader->lanes[i];
        *lane = (struct lane){paths, i, (size_t)threads, .handoff = handoff_create()};
        if (!side_thread_start(&lane->thread, run_lane, lane)) {
            handoff_destroy(lane->handoff);
            stop_lanes(reader);
            break;
        }
    }
    return reader;
}

void read_ahead_stop(struct read_ahead *reader)
{
    if (!reader)
        return;
    stop_lanes(reader);
    walk_clear(&reader->walk);
    free(reader->lanes);
    free(reader);
}

enum source_result read_ahead_next(struct read_ahead *reader, struct frame *frame,
                                   struct error *problem)
{
    for (; reader->file < reader->paths->texts.count; reader->file++) {
        enum source_result result =
            reader->lane_count
                ? lane_next(&reader->lanes[reader->file % reader->lane_count], frame, problem)
                : walk_next(&reader->walk, reader->paths->texts.items[reader->file], frame,
                            problem);
        if (result != SOURCE_END)
            return result;
    }
    stop_lanes(reader);
    return SOURCE_END;
}

/* The run folder: one append-only file of frames for each node. */
#ifndef SONDE_RECORD_RUN_FOLDER_H
#define SONDE_RECORD_RUN_FOLDER_H

#include "base/names.h"
#include "base/run_suffix.h"
#include "record/frame.h"

/* The path of `host`'s file, which the caller frees. Odd characters are escaped. */
char *run_folder_path(const char *folder, const char *host);

/* Adds the paths of the folder's node files to `paths`, sorted. Having none is no failure. */
int run_folder_list(const char *folder, struct names *paths, struct error *err);

/* Reads a node's file, which may be growing, torn or corrupt. */
struct run_file;

struct run_file *run_file_open(const char *path, struct error *err);
void run_file_close(struct run_file *file);

enum run_file_result {
    RUN_FILE_FRAME,   /* `frame` is valid until the next call */
    RUN_FILE_DAMAGED, /* `err` says which bytes were skipped, and why; carry on */
    RUN_FILE_TORN,    /* the file ends within a frame; `err` says where. More may come */
    RUN_FILE_END,     /* more may come */
};

enum run_file_result run_file_next(struct run_file *file, struct frame *frame, struct error *err);

/* The same with the caller's decoder, for one who reads many files in turn. */
enum run_file_result run_file_decode(struct run_file *file, struct frame_decoder *decoder,
                                     struct frame *frame, struct error *err);

/* Gives up the buffers until the next frame is asked for, for one who keeps many files open. */
void run_file_rest(struct run_file *file);

/* The last frame as it is stored, header included. */
const uint8_t *run_file_stored(const struct run_file *file, size_t *length);

#endif

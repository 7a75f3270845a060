/* The files that sampled processes have mapped as code, shared by all processes of a recording. */
#ifndef SONDE_AGENT_SAMPLER_IMAGE_H
#define SONDE_AGENT_SAMPLER_IMAGE_H

#include "agent/sampler/code_file.h"
#include "agent/symbols.h"

#include <sys/types.h>

/* Whose code a file holds, judged by its name. */
enum image_owner {
    OWNER_USER,
    OWNER_SYSTEM, /* libc and its like, which work for whoever called them */
    OWNER_MPI,
    OWNER_OPENMP,
    OWNER_PROBE,
};

struct images;
struct image;

struct images *images_create(struct symbols *symbols);
void images_destroy(struct images *images);

/* For a mapping that was just made or found, with the kernel's path, device and inode for it. The
 * file is opened only when a sample needs it, and trusted only if it has not changed by then. */
struct image *images_find(struct images *images, const char *path, dev_t device, uint64_t inode);

enum image_owner image_owner(const struct image *image);

/* The symbol id of the function at `offset` in the file. `image` is NULL for unknown code. */
uint32_t images_function(struct images *images, struct image *image, uint64_t offset);

/* How to find the caller from `offset`, or NULL. Valid until the next call. */
const struct frame_rule *image_frame_rule(struct image *image, uint64_t offset);

#endif

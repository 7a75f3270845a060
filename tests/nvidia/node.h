/* The made-up node that the stand-ins for NVIDIA's libraries share. STAND_IN_NODE chooses it:
 * "mesh" is 4 GPUs with two NVLinks between each pair, "switch" 8 behind NVSwitch, and "mig" one
 * GPU in two slices. STAND_IN_FAULT adds a failure. */
#ifndef SONDE_TESTS_NVIDIA_NODE_H
#define SONDE_TESTS_NVIDIA_NODE_H

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_GPUS = 8,
    MOST_LINKS = 6,
    MOST_HOLDERS = 8,
    FIRST_SLICE = 100, /* a slice's number, beside the GPUs' */
};

/* What programs have done, in the file that STAND_IN_STATE names. */
struct node_state {
    uint64_t sent_kib[MOST_GPUS][MOST_LINKS], received_kib[MOST_GPUS][MOST_LINKS];
    uint32_t holder_count;
    struct {
        int pid, gpu;
    } holders[MOST_HOLDERS];
};

static inline bool variable_is(const char *name, const char *value)
{
    const char *text = getenv(name);
    return text && strcmp(text, value) == 0;
}

static inline int gpu_count(void)
{
    if (variable_is("STAND_IN_NODE", "mig"))
        return 1;
    return variable_is("STAND_IN_NODE", "switch") ? 8 : 4;
}

/* In the mesh: the first of the two links from one GPU to another. */
static inline int link_between(int from, int to)
{
    return 2 * (to < from ? to : to - 1);
}

static inline struct node_state *node_state(void)
{
    static struct node_state *state;
    if (state)
        return state;
    const char *path = getenv("STAND_IN_STATE");
    int file = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (file < 0 || ftruncate(file, sizeof *state) != 0)
        abort();
    state = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return state;
}

#endif

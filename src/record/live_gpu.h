/* The live records of GPU work and of NCCL's sends. NCCL's calls, communicators and collectives use
 * the records of record/live_mpi.h. */
#ifndef SONDE_RECORD_LIVE_GPU_H
#define SONDE_RECORD_LIVE_GPU_H

#include "record/live.h"

enum {
    LIVE_GPU_DEVICE = LIVE_FIRST_GPU,
    LIVE_GPU_WORK,
    LIVE_NCCL_PEER,
    LIVE_GPU_END,
};

/* These numbers are stored in runs. */
enum gpu_work {
    GPU_KERNEL = 0,
    GPU_COPY_TO_DEVICE = 1,
    GPU_COPY_TO_HOST = 2,
    GPU_COPY_ON_DEVICE = 3,
    GPU_COPY_BETWEEN_DEVICES = 4,
    GPU_COPY_OTHER = 5,
    GPU_HOST_WAIT = 6, /* in synchronising calls and cudaMemcpy; of no one device */
    GPU_WORK_KINDS,
};

/* What a CUDA device number means in this process. */
struct live_gpu_device {
    struct live_record record;
    uint32_t ordinal;
    uint8_t uuid[16];
};

/* Finished kernels of one name, or copies in one direction, timed by the GPU. */
struct live_gpu_work {
    struct live_record record;
    uint64_t count, ns, bytes;
    uint32_t kind; /* enum gpu_work */
    uint32_t ordinal;
    char name[]; /* a kernel's, mangled; "" once names are folded */
};

/* No message may be sent to learn a peer's world rank, so the reader works it out. */
struct live_nccl_peer {
    struct live_record record;
    uint64_t comm; /* its id */
    int32_t peer;  /* within it */
    uint32_t region;
    uint64_t messages_sent, bytes_sent, messages_received, bytes_received;
};

#endif

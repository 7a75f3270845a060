/* What the probe needs to know of NCCL's interface. tests/nvidia checks it against nccl.h. */
#ifndef SONDE_PROBE_GPU_NCCL_API_H
#define SONDE_PROBE_GPU_NCCL_API_H

#include <stdint.h>

enum {
    NCCL_RESULT_SUCCESS = 0,
    NCCL_RESULT_IN_PROGRESS = 7, /* accepted by a non-blocking communicator */
};

struct nccl_id {
    char bytes[128];
};

/* 0 for a type that is newer than this table. */
static inline uint64_t nccl_type_bytes(int type)
{
    static const uint8_t bytes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
    return type >= 0 && type < (int)sizeof bytes ? bytes[type] : 0;
}

#endif

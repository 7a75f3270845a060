/* What Sonde needs to know of CUPTI's activity interface. Each record is only the start of the real
 * one, which has been the same since CUDA 9. tests/nvidia checks this against NVIDIA's headers. */
#ifndef SONDE_CUDA_CUPTI_API_H
#define SONDE_CUDA_CUPTI_API_H

#include <stddef.h>
#include <stdint.h>

enum activity_kind {
    ACTIVITY_COPY = 1,
    ACTIVITY_RUNTIME_CALL = 5,
    ACTIVITY_KERNEL = 10, /* the kind that lets kernels run at the same time */
    ACTIVITY_PEER_COPY = 22,
    ACTIVITY_SYNCHRONISATION = 38,
};

enum activity_direction {
    DIRECTION_HOST_TO_DEVICE = 1,
    DIRECTION_DEVICE_TO_HOST = 2,
    DIRECTION_HOST_TO_ARRAY = 3,
    DIRECTION_ARRAY_TO_HOST = 4,
    DIRECTION_ARRAY_TO_ARRAY = 5,
    DIRECTION_DEVICE_TO_DEVICE = 8,
    DIRECTION_PEER_TO_PEER = 10,
};

enum {
    ACTIVITY_FLUSH_FORCED = 1,
    ACTIVITY_STREAM_WAITS_FOR_EVENT = 2, /* a synchronisation that does not hold the host */
    ACTIVITY_CALL_MEMCPY = 31,
    ACTIVITY_CALL_MEMCPY_PER_THREAD = 215,
};

/* Times are nanoseconds, and both are 0 where CUPTI could not take them. */
struct activity_kernel {
    uint32_t kind;
    uint32_t unused_1[3];
    uint64_t start, end;
    uint64_t unused_2;
    uint32_t device;
    uint32_t unused_3[15];
    const char *name;
};

struct activity_copy {
    uint32_t kind;
    uint8_t direction;
    uint8_t unused[3];
    uint64_t bytes, start, end;
    uint32_t device;
};

/* A synchronisation or a runtime call. */
struct activity_wait {
    uint32_t kind;
    uint32_t which;
    uint64_t start, end;
};

typedef void activity_request_fn(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void activity_complete_fn(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                  size_t used);

/* Each returns 0 for success. */
struct cupti {
    int (*cuptiActivityRegisterCallbacks)(activity_request_fn *, activity_complete_fn *);
    int (*cuptiActivityEnable)(int kind);
    int (*cuptiActivityFlushAll)(uint32_t flags);
    int (*cuptiActivityGetNextRecord)(uint8_t *buffer, size_t used, const void **record);
    int (*cuptiActivityGetNumDroppedRecords)(void *context, uint32_t stream, size_t *dropped);
    int (*cuptiGetResultString)(int result, const char **text);
    int (*cuptiActivityEnableRuntimeApi)(uint32_t call, uint8_t enable); /* NULL in older ones */
};

/* Opens the library that suits the program. Returns NULL, or why it cannot. */
const char *cupti_open(struct cupti *cupti);

#endif

/* A job on the stand-ins, with ranks from torchrun's variables. Arguments choose what it does, in
 * order; "wait" goes on until the file named by GO exists. */
#include "cuda.h"
#include "cuda/cupti_api.h"
#include "probe/gpu/nccl_api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MS = 1000000,
    FLOAT = 7,
    DOUBLE = 8,
    STREAM_SYNCHRONISE = 3,
};

int cuptiActivityRegisterCallbacks(activity_request_fn *, activity_complete_fn *);
int cuptiActivityEnable(int kind);
int cuptiActivityFlushAll(uint32_t flags);
int ncclCommInitRank(void **made, int size, struct nccl_id id, int rank);
int ncclCommSplit(void *comm, int colour, int key, void **made, void *config);
int ncclCommDestroy(void *comm);
int ncclAllReduce(const void *, void *, size_t, int type, int op, void *comm, void *stream);
int ncclAllGather(const void *, void *, size_t, int type, void *comm, void *stream);
int ncclBroadcast(const void *, void *, size_t, int type, int root, void *comm, void *stream);
int ncclSend(const void *, size_t, int type, int peer, void *comm, void *stream);
int ncclRecv(void *, size_t, int type, int peer, void *comm, void *stream);

static int rank, ranks;

static int number_in(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static void compute(void)
{
    for (int i = 0; i < 10000; i++)
        stand_in_kernel("_Z7forwardPfi", MS / 10);
    stand_in_copy(DIRECTION_HOST_TO_DEVICE, 4096, MS);
    stand_in_copy(DIRECTION_DEVICE_TO_HOST, 512, MS);
    stand_in_copy(DIRECTION_PEER_TO_PEER, 64, MS);
    stand_in_synchronise(STREAM_SYNCHRONISE, 7 * MS);
    stand_in_synchronise(ACTIVITY_STREAM_WAITS_FOR_EVENT, 100 * MS);
}

static void take_steps(void)
{
    stand_in_kernel("assemble", 500ULL * MS);
    stand_in_kernel("matvec", 8ULL * MS);
    for (int step = 0; step < 50; step++) {
        stand_in_kernel("matvec", 8ULL * MS);
        stand_in_kernel("dot", MS);
        stand_in_kernel("dot", MS);
        stand_in_kernel("tiny", MS / 100);
        stand_in_kernel("ncclDevKernel_AllReduce", 5ULL * MS);
    }
}

static void *join(void)
{
    struct nccl_id id = {.bytes = {[0] = 'a', [127] = 'z'}};
    void *world;
    if (ncclCommInitRank(&world, ranks, id, rank) != 0)
        abort();
    return world;
}

/* The halves are the even and the odd ranks, each in falling order. */
static void communicate(void)
{
    void *world = join(), *half;
    for (int i = 0; i < 3; i++) {
        ncclAllReduce(NULL, NULL, 100, FLOAT, 0, world, NULL);
        ncclSend(NULL, 1000, DOUBLE, (rank + 1) % ranks, world, NULL);
        ncclRecv(NULL, 1000, DOUBLE, (rank + ranks - 1) % ranks, world, NULL);
    }
    ncclCommSplit(world, rank % 2, -rank, &half, NULL);
    ncclBroadcast(NULL, NULL, 10, FLOAT, 0, half, NULL);
    ncclAllGather(NULL, NULL, 5, FLOAT, half, NULL);
    if (rank < 2)
        ncclSend(NULL, 1, FLOAT, 0, half, NULL);
    ncclCommDestroy(half);
    ncclCommDestroy(world);
}

static void fall_behind(void)
{
    void *world = join();
    for (int i = 0; i < (rank == 2 ? 4 : 5); i++)
        ncclAllReduce(NULL, NULL, 100, FLOAT, 0, world, NULL);
}

static void start_children(void)
{
    pid_t child = fork();
    if (child == 0)
        exit(0);
    waitpid(child, NULL, 0);
    if (system("true") != 0)
        abort();
}

static int profiled_buffers;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = 1 << 22;
    *buffer = malloc(*size);
    *most_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)context, (void)stream, (void)size;
    profiled_buffers += used > 0;
    free(buffer);
}

/* As torch.profiler does. */
static void start_profiler(void)
{
    if (cuptiActivityRegisterCallbacks(give_buffer, take_buffer) != 0)
        abort();
    cuptiActivityEnable(ACTIVITY_KERNEL);
}

static void act(const char *what)
{
    const char *go = getenv("GO");
    if (strcmp(what, "compute") == 0) {
        compute();
    } else if (strcmp(what, "steps") == 0) {
        take_steps();
    } else if (strcmp(what, "uneven") == 0) {
        stand_in_kernel("attention", rank == 2 ? 2000ULL * MS : MS);
        stand_in_kernel("ncclDevKernel_AllReduce", rank == 2 ? MS : 2000ULL * MS);
    } else if (strcmp(what, "copy") == 0) {
        stand_in_copy(DIRECTION_HOST_TO_DEVICE, 1 << 30, 3000ULL * MS);
    } else if (strcmp(what, "stage") == 0) {
        stand_in_copy(DIRECTION_DEVICE_TO_HOST, 24000, MS / 1000);
        stand_in_copy(DIRECTION_HOST_TO_DEVICE, 24000, MS / 1000);
        stand_in_kernel("_Z6matvecPdi", MS / 100);
    } else if (strcmp(what, "ring") == 0 || strcmp(what, "back") == 0) {
        stand_in_transfer((rank + (*what == 'r' ? 1 : ranks - 1)) % ranks, 1 << 27);
    } else if (strcmp(what, "communicate") == 0) {
        communicate();
    } else if (strcmp(what, "behind") == 0) {
        fall_behind();
    } else if (strcmp(what, "profile") == 0) {
        start_profiler();
    } else if (strcmp(what, "profiled") == 0) {
        cuptiActivityFlushAll(ACTIVITY_FLUSH_FORCED);
        if (!profiled_buffers)
            abort();
    } else if (strcmp(what, "children") == 0) {
        start_children();
    } else if (strcmp(what, "wait") == 0 || strcmp(what, "hang") == 0) {
        while (*what == 'h' || (go && access(go, F_OK) != 0))
            usleep(10000);
    } else {
        abort();
    }
}

int main(int argc, char **argv)
{
    rank = number_in("RANK", 0);
    ranks = number_in("WORLD_SIZE", 1);
    if (getenv("PROFILE_FIRST"))
        start_profiler();
    stand_in_start();
    for (int i = 1; i < argc; i++)
        act(argv[i]);
    puts("trained");
    return 0;
}

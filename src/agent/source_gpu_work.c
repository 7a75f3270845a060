/* Each process's kernels, copies and NCCL sends: the increase of each counter since last time. */
#include "agent/demangle.h"
#include "agent/source.h"
#include "base/memory.h"
#include "record/live_gpu.h"
#include "record/rows_gpu.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_NAME = 4096
};

struct kernels {
    struct recording *recording;
    struct names mangled;
};

/* In each shadow, `total` has the row's fixed fields, and the counts that have been reported. */
struct work_shadow {
    const struct live_gpu_work *live;
    struct gpu_work_row total;
};

struct peer_shadow {
    const struct live_nccl_peer *live;
    struct nccl_peer_row total;
};

struct gpu_process {
    struct kernels *kernels;
    struct process *process;
    VEC(struct work_shadow) work;
    VEC(struct peer_shadow) peers;
};

static void *create(struct recording *recording)
{
    struct kernels *kernels = xcalloc(1, sizeof *kernels);
    kernels->recording = recording;
    frame_writer_order(recording->writer, &gpu_kernel_table);
    return kernels;
}

static void destroy(void *state)
{
    struct kernels *kernels = state;
    names_clear(&kernels->mangled);
    free(kernels);
}

static void *attach(void *state, struct process *process, void *before)
{
    (void)before;
    struct gpu_process *own = xcalloc(1, sizeof *own);
    own->kernels = state;
    own->process = process;
    return own;
}

static uint32_t kernel_id(struct kernels *kernels, const char *mangled)
{
    if (!*mangled)
        return 0;
    size_t known = kernels->mangled.texts.count;
    uint32_t id = names_add(&kernels->mangled, mangled) + 1;
    if (id > known) {
        char *name = demangle(mangled);
        recording_add(kernels->recording, &gpu_kernel_table,
                      &(struct gpu_kernel_row){id, name, mangled});
        free(name);
    }
    return id;
}

static void take_device(struct process *process, const struct live_gpu_device *live)
{
    char uuid[40], *at = uuid;
    for (size_t i = 0; i < sizeof live->uuid; i++)
        at += sprintf(at, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", live->uuid[i]);
    struct gpu_use_row row = {process->row.process, (int32_t)(live->ordinal & INT32_MAX), uuid, -1};
    recording_add(process->recording, &gpu_use_table, &row);
}

static void take_record(void *state, struct record *record)
{
    _Static_assert(sizeof(struct live_gpu_device) <= LIVE_ALIGN &&
                       sizeof(struct live_gpu_work) <= LIVE_ALIGN &&
                       sizeof(struct live_nccl_peer) <= LIVE_ALIGN,
                   "any record is large enough");
    struct gpu_process *own = state;
    uint32_t process = own->process->row.process;
    if (record->kind == LIVE_GPU_DEVICE) {
        take_device(own->process, record->data);
    } else if (record->kind == LIVE_GPU_WORK) {
        const struct live_gpu_work *live = record->data;
        char name[LONGEST_NAME];
        record_text(record, offsetof(struct live_gpu_work, name), name, sizeof name);
        struct gpu_work_row row = {process, live->ordinal, live->kind,
                                   kernel_id(own->kernels, name)};
        VEC_PUSH(&own->work, (struct work_shadow){live, row});
    } else {
        const struct live_nccl_peer *live = record->data;
        struct nccl_peer_row row = {process, process_region(own->process, LIVE_LOAD(live->region)),
                                    live->comm, live->peer};
        VEC_PUSH(&own->peers, (struct peer_shadow){live, row});
    }
}

static void drain(void *state)
{
    struct gpu_process *own = state;
    struct recording *recording = own->process->recording;
    VEC_FOR (shadow, &own->work) {
        struct gpu_work_row row = shadow->total, *total = &shadow->total;
        row.count = live_increase(&total->count, &shadow->live->count);
        row.ns = live_increase(&total->ns, &shadow->live->ns);
        row.bytes = live_increase(&total->bytes, &shadow->live->bytes);
        if (row.count || row.ns || row.bytes)
            recording_add(recording, &gpu_work_table, &row);
    }
    VEC_FOR (shadow, &own->peers) {
        const struct live_nccl_peer *live = shadow->live;
        struct nccl_peer_row row = shadow->total, *total = &shadow->total;
        row.messages_sent = live_increase(&total->messages_sent, &live->messages_sent);
        row.bytes_sent = live_increase(&total->bytes_sent, &live->bytes_sent);
        row.messages_received = live_increase(&total->messages_received, &live->messages_received);
        row.bytes_received = live_increase(&total->bytes_received, &live->bytes_received);
        if (row.messages_sent || row.bytes_sent || row.messages_received || row.bytes_received)
            recording_add(recording, &nccl_peer_table, &row);
    }
}

static void ended(void *state)
{
    struct gpu_process *own = state;
    free(own->work.items);
    free(own->peers.items);
    free(own);
}

const struct source source_gpu_work = {
    .first_kind = LIVE_FIRST_GPU,
    .end_kind = LIVE_GPU_END,
    .create = create,
    .destroy = destroy,
    .attach = attach,
    .record = take_record,
    .drain = drain,
    .ended = ended,
};

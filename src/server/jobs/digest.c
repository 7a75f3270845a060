/* Reads the rows of a frame into a sample. */
#include "server/jobs/digest.h"

#include "base/limits.h"
#include "base/memory.h"
#include "profile/progress.h"
#include "record/live.h"
#include "record/rows.h"
#include "record/rows_gpu.h"
#include "record/rows_health.h"
#include "record/rows_io.h"
#include "record/rows_mpi.h"
#include "record/rows_service.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BIT(quantity) (UINT64_C(1) << (quantity))

enum {
    TERM_SITE,
    TERM_FILE,
    TERM_SLICE, /* a part of a GPU, whose memory its parent counts too */
    TERM_GPU_UUID,
    TERM_GPU_USED,    /* by uuid_key */
    TERM_GPU_BUSY_AT, /* in seconds since the epoch */
};

enum {
    FIRST_SIGNAL_STATUS = 129,
    LAST_SIGNAL_STATUS = 192,
    SITE_POLLS = 1 << 16, /* added to its family */
    BUSY_PERCENT = 5,
    MOST_MOUNT_NAMES = 1024,
    MOST_TEXTS = 64,
};

struct reading {
    struct digest *digest;
    struct sample *sample;
    int64_t time;
    double seconds; /* that the frame's levels stand for */
    bool saw_gpu;
    size_t rank, thread; /* the places of those last found */
};

static int64_t sane_time(int64_t time)
{
    return time < 0 ? 0 : time > LATEST_TIME ? LATEST_TIME : time;
}

/* Tables list processes in the order in which they first came, so one is mostly the last found or
 * the next. That spares the indexes, which among thousands of streams are never in the cache. */
static struct digest_rank *find_rank(struct reading *reading, uint32_t process)
{
    struct digest *digest = reading->digest;
    for (size_t at = reading->rank; at < reading->rank + 2 && at < digest->ranks.count; at++)
        if (digest->ranks.items[at].process == process)
            return &digest->ranks.items[reading->rank = at];
    uint32_t at = index_find(&digest->rank_index, 0, process);
    return at == INDEX_NONE ? NULL : &digest->ranks.items[reading->rank = at];
}

static struct digest_thread *find_thread(struct reading *reading, uint32_t process, uint32_t id)
{
    struct digest *digest = reading->digest;
    for (size_t at = reading->thread; at < reading->thread + 2 && at < digest->threads.count; at++)
        if (digest->threads.items[at].process == process && digest->threads.items[at].thread == id)
            return &digest->threads.items[reading->thread = at];
    struct digest_thread *thread = digest_thread(digest, process, id);
    if (thread)
        reading->thread = (size_t)(thread - digest->threads.items);
    return thread;
}

static void count_measured(struct reading *reading, enum quantity_id quantity, int64_t amount,
                           double scale)
{
    if (amount >= 0)
        sample_count(reading->sample, quantity, (double)amount * scale);
}

static void read_node(struct reading *reading, const void *data)
{
    const struct node_row *row = data;
    struct digest_facts *facts = &reading->digest->facts;
    if (!*facts->host)
        facts->host = keep_short(&reading->digest->texts, row->host);
    facts->interval_ns = row->interval_ns < (uint64_t)DAY ? row->interval_ns : (uint64_t)DAY;
    facts->cpus = row->cpus;
    facts->memory_bytes = row->memory_bytes;
    if (!facts->next && row->started > 0 && row->started < reading->time) {
        facts->began = reading->sample->span.from = row->started;
        reading->seconds = span_seconds(reading->sample->span);
    }
}

static void read_fact(struct reading *reading, const void *data)
{
    const struct fact_row *row = data;
    struct digest_facts *facts = &reading->digest->facts;
    if (strcmp(row->key, "command") == 0 && !*facts->command)
        facts->command = keep_short(&reading->digest->texts, row->value);
    if (strcmp(row->key, "gpus_allocated") == 0)
        facts->gpus_allocated = (int32_t)strtol(row->value, NULL, 10);
    if (strcmp(row->key, "exit_status") == 0) {
        long status = strtol(row->value, NULL, 10);
        facts->failed |= status >= FIRST_SIGNAL_STATUS && status <= LAST_SIGNAL_STATUS;
    }
}

static void name_executable(struct digest *digest, const struct process_row *row)
{
    if (digest->texts.texts.count < MOST_TEXTS)
        digest->facts.executable = keep_short(&digest->texts, row->executable);
}

static void read_rank(struct digest *digest, const struct process_row *row)
{
    struct digest_facts *facts = &digest->facts;
    bool known = index_find(&digest->rank_index, 0, row->process) != INDEX_NONE;
    struct digest_rank *rank = digest_rank(digest, row->process);
    if (!rank)
        return;
    if (!known) {
        facts->progressed = facts->time;
        if (row->ranks > facts->ranks || !facts->ranks_here) {
            facts->world = row->world;
            facts->ranks = row->ranks;
            facts->ranks_here = 0;
            name_executable(digest, row);
        }
        facts->ranks_here += row->world == facts->world;
    }
    rank->world = row->world;
    rank->rank = row->rank;
    rank->from = sane_time(row->init_ended);
    rank->to = sane_time(row->finalize_began ? row->finalize_began : row->ended);
    rank->leaving = row->finalize_began && !row->finalize_ended && !row->ended;
    rank->finished = row->finalize_ended != 0;
    if (!known)
        index_add(&digest->local_ranks, row->world, (uint32_t)row->rank, NULL);
    facts->measured |= BIT(Q_BYTES) | BIT(Q_ON_NODE) | BIT(Q_OFF_NODE) | BIT(Q_COLLECTIVE) |
                       BIT(Q_RMA) | BIT(Q_MESSAGES);
}

static void read_process(struct reading *reading, const void *data)
{
    const struct process_row *row = data;
    struct digest *digest = reading->digest;
    if (row->forked || row->ranks > LIMIT_RANKS)
        return;
    if (!digest->facts.next && row->started > 0 && row->started < reading->sample->span.from &&
        row->started > reading->time - MINUTE)
        reading->sample->span.from = row->started;
    if (row->identity == LIVE_MPI) {
        read_rank(digest, row);
    } else if (!digest->facts.ranks_here &&
               (row->ranks > digest->facts.ranks || !*digest->facts.executable)) {
        digest->facts.ranks = row->ranks > 1 ? row->ranks : 1;
        name_executable(digest, row);
    }
}

static void read_usage(struct reading *reading, const void *data)
{
    const struct usage_row *row = data;
    count_measured(reading, Q_CPU, row->user_ns, 1e-9);
    count_measured(reading, Q_CPU, row->system_ns, 1e-9);
    count_measured(reading, Q_MEMORY, row->resident_bytes, reading->seconds);
    count_measured(reading, Q_VIRTUAL_MEMORY, row->virtual_bytes, reading->seconds);
}

static void read_kernel_io(struct reading *reading, const void *data)
{
    const struct kernel_io_row *row = data;
    count_measured(reading, Q_KERNEL_READ, row->read_bytes, 1);
    count_measured(reading, Q_KERNEL_WRITTEN, row->written_bytes, 1);
}

static void read_site(struct reading *reading, const void *data)
{
    const struct site_row *row = data;
    uint32_t meaning = row->family % SITE_POLLS + (call_polls(row->call) ? SITE_POLLS : 0);
    digest_define(reading->digest, (struct digest_term){TERM_SITE, row->site, meaning});
}

static void read_call(struct reading *reading, const void *data)
{
    const struct call_row *row = data;
    uint32_t meaning = digest_meaning(reading->digest, TERM_SITE, row->site);
    uint32_t family = meaning % SITE_POLLS;
    if (meaning != INDEX_NONE && meaning >= SITE_POLLS)
        reading->digest->facts.waiting++;
    else
        reading->digest->facts.progressed = reading->time;
    if (family == FAMILY_STARTUP || meaning == INDEX_NONE)
        return;
    struct digest_thread *thread = find_thread(reading, row->process, row->thread);
    if (!thread)
        return;
    thread->completed_ns += row->ns;
    thread->pending_ns = 0;
    if (family != FAMILY_IO)
        sample_count(reading->sample, Q_BYTES, (double)row->bytes_sent);
    if (family >= FAMILY_ALL_TO_ALL && family <= FAMILY_OTHER_COLLECTIVE)
        sample_count(reading->sample, Q_COLLECTIVE, (double)row->bytes_sent);
}

static void read_activity(struct reading *reading, const void *data)
{
    const struct activity_row *row = data;
    bool counts =
        row->inside && digest_meaning(reading->digest, TERM_SITE, row->site) != FAMILY_STARTUP;
    struct digest_thread *thread = find_thread(reading, row->process, row->thread);
    if (thread)
        thread->pending_ns = counts ? row->ns : 0;
    reading->digest->facts.waiting += counts;
}

static void read_peer(struct reading *reading, const void *data)
{
    const struct peer_row *row = data;
    const struct digest_rank *rank = find_rank(reading, row->process);
    if (!rank || row->traffic == PEER_INTERNAL)
        return;
    double bytes = (double)row->bytes_sent, messages = (double)row->messages_sent;
    if (row->traffic == PEER_RMA) {
        bytes += (double)row->bytes_received;
        messages += (double)row->messages_received;
        sample_count(reading->sample, Q_RMA, bytes);
    }
    sample_count(reading->sample, Q_MESSAGES, messages);
    if (row->peer < 0)
        return;
    uint32_t local = index_find(&reading->digest->local_ranks, rank->world, (uint32_t)row->peer);
    sample_count(reading->sample, local == INDEX_NONE ? Q_OFF_NODE : Q_ON_NODE, bytes);
}

static void note_io(struct reading *reading, const void *data)
{
    (void)data;
    reading->digest->facts.measured |= BIT(Q_IO) | BIT(Q_READ) | BIT(Q_WRITTEN);
}

/* Higher layers' bytes pass through POSIX, and standard streams that lead to no file are no I/O. */
static void read_file(struct reading *reading, const void *data)
{
    const struct io_file_row *row = data;
    struct digest *digest = reading->digest;
    note_io(reading, data);
    if (row->layer > IO_STDIO || (row->kind != IO_OTHERS && row->path[0] != '/'))
        return;
    char name[MOUNT_NAME_BYTES];
    snprintf(name, sizeof name, "%s", *row->mount ? row->mount : "(unknown)");
    if (digest->mounts.texts.count >= MOST_MOUNT_NAMES &&
        names_find(&digest->mounts, name) == INDEX_NONE)
        snprintf(name, sizeof name, "(others)");
    uint32_t mount = names_add(&digest->mounts, name);
    digest_define(digest, (struct digest_term){TERM_FILE, row->file, mount});
}

static void read_io(struct reading *reading, const void *data)
{
    const struct io_total_row *row = data;
    const struct names *mounts = &reading->digest->mounts;
    uint32_t at = digest_meaning(reading->digest, TERM_FILE, row->file);
    if (at >= mounts->texts.count)
        return;
    struct mount_io *mount = sample_mount(reading->sample, mounts->texts.items[at]);
    mount->seconds += (double)row->ns / 1e9;
    if (row->op != IO_READ && row->op != IO_WRITE)
        return;
    reading->digest->facts.progressed = reading->time;
    *(row->op == IO_READ ? &mount->read : &mount->written) += (double)row->bytes;
    sample_count(reading->sample, row->op == IO_READ ? Q_READ : Q_WRITTEN, (double)row->bytes);
    sample_count(reading->sample, Q_IO, (double)row->bytes);
}

static uint32_t uuid_key(const char *uuid)
{
    bool prefixed = strncmp(uuid, "GPU-", 4) == 0 || strncmp(uuid, "MIG-", 4) == 0;
    return (uint32_t)hash_mix(hash_text(prefixed ? uuid + 4 : uuid));
}

static void read_gpu_device(struct reading *reading, const void *data)
{
    const struct gpu_device_row *row = data;
    struct digest *digest = reading->digest;
    if (row->parent)
        digest_define(digest, (struct digest_term){TERM_SLICE, row->gpu, row->parent});
    else if (digest_meaning(digest, TERM_GPU_UUID, row->gpu) == INDEX_NONE)
        digest->facts.gpus++;
    digest_define(digest, (struct digest_term){TERM_GPU_UUID, row->gpu, uuid_key(row->uuid)});
}

static void read_gpu_use(struct reading *reading, const void *data)
{
    const struct gpu_use_row *row = data;
    digest_define(reading->digest, (struct digest_term){TERM_GPU_USED, uuid_key(row->uuid), 1});
}

/* As in the report: a GPU that the job merely sees may be its neighbour's. */
static bool is_the_jobs(const struct digest *digest, uint32_t gpu)
{
    uint32_t uuid = digest_meaning(digest, TERM_GPU_UUID, gpu);
    return (digest->facts.gpus_allocated > 0 &&
            digest->facts.gpus_allocated == digest->facts.gpus) ||
           digest_meaning(digest, TERM_GPU_USED, uuid) != INDEX_NONE;
}

static void note_idleness(struct reading *reading, const struct gpu_sample_row *row)
{
    struct digest *digest = reading->digest;
    uint32_t busy_at = digest_meaning(digest, TERM_GPU_BUSY_AT, row->gpu);
    if (row->busy_percent >= BUSY_PERCENT || row->busy_percent < 0 || busy_at == INDEX_NONE) {
        busy_at = (uint32_t)(reading->time / SECOND + 1);
        digest_define(digest, (struct digest_term){TERM_GPU_BUSY_AT, row->gpu, busy_at});
    }
    if (!reading->saw_gpu || busy_at * SECOND < digest->facts.gpu_idle_since)
        digest->facts.gpu_idle_since = busy_at * SECOND;
    reading->saw_gpu = true;
}

static void read_gpu(struct reading *reading, const void *data)
{
    const struct gpu_sample_row *row = data;
    double seconds = (double)row->ns / 1e9;
    uint32_t parent = digest_meaning(reading->digest, TERM_SLICE, row->gpu);
    if (!is_the_jobs(reading->digest, row->gpu))
        return;
    if (parent == INDEX_NONE || !is_the_jobs(reading->digest, parent))
        count_measured(reading, Q_GPU_MEMORY, row->memory_bytes, seconds);
    count_measured(reading, Q_GPU_BUSY, row->busy_percent, seconds / 100);
    if (row->busy_percent >= 0)
        sample_count(reading->sample, Q_GPU_SECONDS, seconds);
    note_idleness(reading, row);
}

static void read_health(struct reading *reading, const void *data)
{
    const struct health_row *row = data;
    double seconds = (double)row->ns / 1e9;
    sample_count(reading->sample, Q_NODE_SECONDS, seconds);
    const int64_t times[] = {row->user_ns, row->system_ns, row->iowait_ns, row->steal_ns,
                             row->idle_ns};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        count_measured(reading, Q_NODE_CORE_SECONDS, times[i], 1e-9);
    count_measured(reading, Q_NODE_BUSY, row->user_ns, 1e-9);
    count_measured(reading, Q_NODE_BUSY, row->system_ns, 1e-9);
    count_measured(reading, Q_NODE_IOWAIT, row->iowait_ns, 1e-9);
    if (row->available_bytes >= 0 && row->memory_bytes >= 0)
        count_measured(reading, Q_NODE_MEMORY, row->memory_bytes - row->available_bytes, seconds);
}

static void read_device(struct reading *reading, const void *data)
{
    static const enum quantity_id first[HEALTH_DEVICE_KINDS] = {Q_DISK_READ, Q_NETWORK_RECEIVED,
                                                                Q_SHARED_READ, Q_SHARED_READ};
    const struct health_device_row *row = data;
    if (row->kind >= HEALTH_DEVICE_KINDS)
        return;
    count_measured(reading, first[row->kind], row->read_bytes, 1);
    count_measured(reading, first[row->kind] + 1, row->written_bytes, 1);
}

static void read_end(struct reading *reading, const void *data)
{
    const struct end_row *row = data;
    reading->digest->facts.ended = 1;
    reading->digest->facts.failed |= strcmp(row->reason, "finished") != 0;
}

/* Of the tables in every frame, only the columns that are read above. Other fields are unset. */
static const struct column call_columns[] = {COLUMN(call_row, process), COLUMN(call_row, thread),
                                             COLUMN(call_row, site), COLUMN(call_row, ns),
                                             COLUMN(call_row, bytes_sent)};
static const struct column peer_columns[] = {
    COLUMN(peer_row, process),       COLUMN(peer_row, traffic),
    COLUMN(peer_row, peer),          COLUMN(peer_row, messages_sent),
    COLUMN(peer_row, bytes_sent),    COLUMN(peer_row, messages_received),
    COLUMN(peer_row, bytes_received)};
static const struct column usage_columns[] = {
    COLUMN(usage_row, user_ns), COLUMN(usage_row, system_ns), COLUMN(usage_row, resident_bytes),
    COLUMN(usage_row, virtual_bytes)};
static const struct column activity_columns[] = {
    COLUMN(activity_row, process), COLUMN(activity_row, thread), COLUMN(activity_row, site),
    COLUMN(activity_row, inside), COLUMN(activity_row, ns)};
static const struct table_kind calls = TABLE_KIND("call", call_row, call_columns);
static const struct table_kind peers = TABLE_KIND("peer", peer_row, peer_columns);
static const struct table_kind usages = TABLE_KIND("usage", usage_row, usage_columns);
static const struct table_kind activities = TABLE_KIND("activity", activity_row, activity_columns);

struct reader {
    const struct table_kind *kind;
    void (*read)(struct reading *reading, const void *row);
};

static const struct reader *reader_of(const struct table *table)
{
    static const struct reader readers[] = {
        {&calls, read_call},
        {&peers, read_peer},
        {&usages, read_usage},
        {&activities, read_activity},
        {&health_table, read_health},
        {&health_device_table, read_device},
        {&io_total_table, read_io},
        {&io_file_table, read_file},
        {&io_unseen_table, note_io},
        {&kernel_io_table, read_kernel_io},
        {&gpu_sample_table, read_gpu},
        {&gpu_device_table, read_gpu_device},
        {&gpu_use_table, read_gpu_use},
        {&node_table, read_node},
        {&fact_table, read_fact},
        {&process_table, read_process},
        {&site_table, read_site},
        {&end_table, read_end},
    };
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (table_is(table, readers[i].kind))
            return &readers[i];
    return NULL;
}

bool digest_reads(const struct table *table)
{
    return reader_of(table) != NULL;
}

static void read_table(struct reading *reading, const struct table *table)
{
    const struct reader *reader = reader_of(table);
    if (!reader)
        return;
    struct table_cursor cursor;
    table_open(&cursor, table, reader->kind);
    for (const void *row; (row = table_next(&cursor));)
        reader->read(reading, row);
}

/* As in the report, a rank's MPI time is that of its busiest thread, a call in progress included.
 */
static void count_rank_time(struct reading *reading)
{
    struct digest *digest = reading->digest;
    VEC_FOR (thread, &digest->threads) {
        struct digest_rank *rank = find_rank(reading, thread->process);
        int64_t ns = sane_time((int64_t)(thread->completed_ns + thread->pending_ns));
        if (rank && ns > rank->mpi_ns)
            rank->mpi_ns = ns;
    }
    uint64_t counted = 0;
    digest->facts.longest_ns = 0;
    VEC_FOR (rank, &digest->ranks) {
        if (!rank->from)
            continue;
        int64_t elapsed =
            span_length((struct span){rank->from, rank->to ? rank->to : reading->time});
        int64_t mpi = rank->mpi_ns < elapsed ? rank->mpi_ns : elapsed;
        /* A rank that is early in MPI_Finalize waits there for the others. */
        int64_t held =
            rank->leaving ? span_length((struct span){rank->from, reading->time}) : elapsed;
        held = held > rank->counted_ns ? held : rank->counted_ns;
        mpi += held - elapsed;
        double seconds = (double)(held - rank->counted_ns) / 1e9;
        sample_count(reading->sample, Q_RANK_SECONDS, seconds);
        sample_count(reading->sample, Q_COMPUTING,
                     seconds - (double)(mpi - rank->counted_mpi_ns) / 1e9);
        rank->counted_ns = held;
        rank->counted_mpi_ns = mpi;
        rank->mpi_ns = 0;
        if (rank->world != digest->facts.world)
            continue;
        counted += (uint64_t)held;
        if (elapsed > digest->facts.longest_ns)
            digest->facts.longest_ns = elapsed;
    }
    digest->facts.counted_ns = sane_time((int64_t)counted);
}

/* A frame covers the time since the one before; one with the same time continues it. After lost
 * frames, the best guess is one interval. */
static void advance(struct digest_facts *facts, const struct frame_header *header)
{
    int64_t time = sane_time(header->time);
    if (!facts->time || header->sequence != facts->next)
        facts->began = sane_time(time - (int64_t)facts->interval_ns);
    else if (time > facts->time)
        facts->began = facts->time;
    else
        return;
    facts->time = time;
    facts->waiting = 0;
}

void digest_frame(struct digest *digest, const struct frame *frame, struct sample *sample)
{
    struct digest_facts *facts = &digest->facts;
    advance(facts, &frame->header);
    sample_reset(sample);
    sample->span = (struct span){facts->began, facts->time};
    struct reading reading = {digest, sample, facts->time, span_seconds(sample->span)};
    struct table table;
    for (const uint8_t *at = frame->at; table_split(&at, frame->end, &table, NULL) > 0;)
        read_table(&reading, &table);
    count_rank_time(&reading);
    sample->measured |= facts->measured;
    facts->next = frame->header.sequence + 1;
    facts->unfinished = 0;
    VEC_FOR (rank, &digest->ranks)
        facts->unfinished += !rank->finished;
    if (!facts->ended)
        return;
    facts->failed |= facts->unfinished > 0;
    digest_forget_ids(digest);
}

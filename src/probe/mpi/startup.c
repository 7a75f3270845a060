/* The start and end of MPI in a process. */
#include "probe/mpi/startup.h"

#include "probe/core/module.h"
#include "probe/mpi/comm.h"
#include "probe/mpi/variables.h"

#include <errno.h>

enum {
    LONGEST_VERSION = 8192
};

static const struct live_header *owner;
static uint32_t open_count; /* MPI_Init and sessions, less their ends */

/* One line for the job, not one a rank. */
static bool speaks_for_job(const struct live_header *segment)
{
    return segment->rank == 0;
}

bool startup_may_record(void)
{
    const struct live_header *segment = probe_process->segment;
    if (owner && owner != segment)
        return false;
    if (library_known()) {
        owner = segment;
        return true;
    }
    static bool said;
    if (!said && speaks_for_job(segment))
        probe_warn("this MPI library is unknown to Sonde, so its calls are not recorded");
    segment_gap(&said, "mpi", "the library is not Open MPI, of the MPICH family, or the MPI-5 ABI");
    return false;
}

void init_before(struct call *call)
{
    struct live_header *segment = call->thread->segment;
    if (!segment->init_began)
        segment->init_began = probe_now();
}

static void name_library(struct call *call)
{
    struct live_header *segment = call->thread->segment;
    char *version = caller_scratch(call->caller, LONGEST_VERSION + 1);
    int length = 0;
    if (!version || library.Get_library_version(version, &length) != 0)
        return;
    size_t used = 0;
    for (const char *at = version;
         *at && *at != '\n' && *at != ',' && used + 1 < sizeof segment->library; at++) {
        bool blank = *at == ' ' || *at == '\t';
        if (!blank)
            segment->library[used++] = *at;
        else if (used && segment->library[used - 1] != ' ')
            segment->library[used++] = ' ';
    }
}

/* A process that starts MPI alone, although a launcher started it, is a world of its own. Under an
 * unknown launcher, ranks are taken for one world if their worlds have the same size. */
static uint64_t world_of(const struct live_header *segment, int size)
{
    bool launched = segment->identity != LIVE_ALONE;
    if (size == 1 && (!launched || segment->ranks != 1))
        return hash_combine(segment->started, (uint64_t)segment->pid) | 1;
    return launched ? segment->world : hash_combine(0, (uint64_t)size) | 1;
}

static void join_world(struct call *call, word group)
{
    struct live_header *segment = call->thread->segment;
    int rank = 0, size = 1;
    library.Group_rank(group, &rank);
    library.Group_size(group, &size);
    comms_start(group, rank);
    segment->finalize_began = segment->finalize_ended = 0;
    if (segment->identity == LIVE_MPI)
        return;
    name_library(call);
    segment->world = world_of(segment, size);
    segment->rank = rank;
    segment->ranks = size;
    segment->init_ended = call->ended;
    __atomic_store_n(&segment->identity, LIVE_MPI, __ATOMIC_RELEASE);
    if (!probe_process->connected && speaks_for_job(segment))
        probe_warn("cannot share memory with this node's agent, so the job runs unrecorded");
}

static int32_t thread_level(void)
{
    int level = library.abi.thread_multiple;
    library.Query_thread(&level);
    return (level >= library.abi.thread_funneled) + (level >= library.abi.thread_serialized) +
           (level >= library.abi.thread_multiple);
}

void init_after(struct call *call)
{
    int saved = errno;
    handle_out group = 0;
    __atomic_fetch_add(&open_count, 1, __ATOMIC_RELAXED);
    call->thread->segment->thread_level = thread_level();
    library.concurrent |= call->thread->segment->thread_level == 3;
    if (variables_start())
        call_read_end(call); /* that is start-up too */
    if (library.Comm_group(library.abi.comm_world, &group) == 0) {
        join_world(call, group);
        comms_add_predefined();
    }
    errno = saved;
}

void session_after(struct call *call, word session)
{
    int saved = errno;
    int (*group_of_set)(word, const char *, handle_out *) = (int (*)(
        word, const char *, handle_out *))module_next_symbol("PMPI_Group_from_session_pset");
    handle_out group = 0;
    library.concurrent = true;
    if (__atomic_fetch_add(&open_count, 1, __ATOMIC_RELAXED) == 0 && group_of_set &&
        group_of_set(library_handle_at(session, 0), "mpi://WORLD", &group) == 0)
        join_world(call, group);
    errno = saved;
}

void finalize_before(struct call *call)
{
    if (open_count != 1)
        return;
    call->thread->segment->finalize_began = probe_now();
    variables_stop();
    comms_stop();
}

/* Runs after call_leave, so that what the agent writes includes this call. */
void finalize_after(struct call *call)
{
    if (!open_count || __atomic_sub_fetch(&open_count, 1, __ATOMIC_RELAXED))
        return;
    call->thread->segment->finalize_ended = call->ended;
    probe_flush();
}

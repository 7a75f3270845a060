/* Samples every thread of one process with perf events.
 *
 * Each thread has an event of its own. Inherited events would need one for each CPU as well, which
 * is tens of thousands on a full node, copied at every pthread_create. */
#include "agent/sampler/perf_process.h"

#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>

enum {
    MOST_PROMPT_SEARCHES =
        256 /* between two collections, for programs that start threads nonstop */
};

struct followed {
    struct perf_process *owner;
    int tid;
    struct watch watch;
    struct perf_ring ring;
};

struct perf_process {
    struct sample_counter *counter;
    struct perf_terms *terms;
    VEC(struct followed *) threads;
    struct followed starts; /* tells at once of threads that the main one starts */
    unsigned prompt_searches;
    bool remapped;
};

static struct process *process_of(const struct perf_process *sampled)
{
    return sampled->counter->process;
}

static void unfollow(struct followed *thread)
{
    if (!thread->ring.control)
        return;
    thread->owner->terms->locked -= thread->ring.bytes;
    perf_ring_close(&thread->ring);
    loop_close(process_of(thread->owner)->recording->loop, &thread->watch);
}

/* Descriptors are handed out lowest first. Half are left for segments and connections. */
static bool descriptors_are_scarce(int fd)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd > limit.rlim_cur / 2;
}

/* Takes what perf_ring_open_* returned. Returns 0 or -errno. */
static int follow(struct followed *thread, int fd, void (*ready)(void *))
{
    if (fd < 0)
        return fd;
    thread->owner->terms->locked += thread->ring.bytes;
    thread->watch = (struct watch){fd, ready, thread};
    int result = descriptors_are_scarce(fd)
                     ? -EMFILE
                     : loop_watch(process_of(thread->owner)->recording->loop, &thread->watch);
    if (result != 0)
        unfollow(thread);
    return result;
}

static void take_mapping(void *context, const struct perf_event_header *record)
{
    struct perf_process *sampled = context;
    struct sample_counter *counter = sampled->counter;
    if (record->type == PERF_RECORD_LOST) {
        counter->map_is_stale = true;
        process_gap(counter->process, "some samples",
                    "the agent fell behind: lower --sample-rate, or raise `ulimit -l`");
    }
    if (record->type != PERF_RECORD_MMAP2)
        return;
    const struct perf_mapping *mapped = (const struct perf_mapping *)record;
    struct image *image = images_find(counter->images, mapped->path,
                                      makedev(mapped->major, mapped->minor), mapped->inode);
    code_map_add(&counter->map, (struct code_mapping){perf_record_time(record), mapped->address,
                                                      mapped->length, mapped->offset, image});
    sampled->remapped = true;
}

static void take_sample(void *context, const struct perf_event_header *record)
{
    const struct followed *thread = context;
    if (record->type == PERF_RECORD_SAMPLE)
        counter_add_perf(thread->owner->counter, thread->tid, perf_sample_state(record),
                         thread->owner->terms->period_ns);
}

/* One thread maps the code that another runs, so all mappings are read before any sample. */
static void read_rings(struct perf_process *sampled)
{
    clock_calibrate(&process_of(sampled)->recording->clock);
    VEC_FOR (thread, &sampled->threads) {
        perf_ring_catch_up(&(*thread)->ring);
        perf_ring_visit(&(*thread)->ring, take_mapping, sampled);
    }
    VEC_FOR (thread, &sampled->threads) {
        perf_ring_visit(&(*thread)->ring, take_sample, *thread);
        perf_ring_release(&(*thread)->ring);
    }
}

static bool has_ended(const struct followed *thread)
{
    struct pollfd state = {.fd = thread->watch.fd};
    return poll(&state, 1, 0) > 0 && (state.revents & POLLHUP);
}

static void on_samples(void *context)
{
    struct followed *thread = context;
    struct perf_process *sampled = thread->owner;
    bool ended = has_ended(thread);
    read_rings(sampled);
    if (!ended)
        return;
    VEC_FOR (slot, &sampled->threads) {
        if (*slot == thread)
            *slot = sampled->threads.items[--sampled->threads.count];
    }
    unfollow(thread);
    free(thread);
}

static int add_thread(struct perf_process *sampled, int tid)
{
    VEC_FOR (known, &sampled->threads) {
        if ((*known)->tid == tid)
            return 0;
    }
    const struct perf_terms *terms = sampled->terms;
    size_t left = terms->allowance > terms->locked ? terms->allowance - terms->locked : 0;
    struct followed *thread = xcalloc(1, sizeof *thread);
    *thread = (struct followed){.owner = sampled, .tid = tid};
    int result = follow(thread, perf_ring_open_sampling(&thread->ring, tid, terms->period_ns, left),
                        on_samples);
    if (result == 0)
        VEC_PUSH(&sampled->threads, thread);
    else
        free(thread);
    return result;
}

static void find_threads(struct perf_process *sampled)
{
    char *path = xformat("/proc/%d/task", process_of(sampled)->row.pid);
    DIR *folder = opendir(path);
    free(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int tid = (int)strtol(entry->d_name, NULL, 10);
        int result = tid > 0 ? add_thread(sampled, tid) : 0;
        if (result == -ENOMEM || result == -EMFILE) {
            process_gap(process_of(sampled), "some threads' functions",
                        "too many threads to sample: raise `ulimit -l` and `ulimit -n`");
            break;
        }
    }
    closedir(folder);
}

static void on_start(void *context)
{
    struct followed *starts = context;
    perf_ring_catch_up(&starts->ring);
    perf_ring_release(&starts->ring);
    if (has_ended(starts) || ++starts->owner->prompt_searches > MOST_PROMPT_SEARCHES)
        unfollow(starts);
    else
        find_threads(starts->owner);
}

static void watch_for_starts(struct perf_process *sampled)
{
    struct followed *starts = &sampled->starts;
    sampled->prompt_searches = 0;
    if (!starts->ring.control)
        follow(starts, perf_ring_open_watching(&starts->ring, starts->tid), on_start);
    find_threads(sampled);
}

struct perf_process *perf_process_start(struct sample_counter *counter, struct perf_terms *terms)
{
    int pid = counter->process->row.pid;
    struct perf_process *sampled = xcalloc(1, sizeof *sampled);
    *sampled = (struct perf_process){counter, terms, .starts = {sampled, pid}};
    int result = add_thread(sampled, pid);
    if (result != 0) {
        free(sampled);
        errno = -result;
        return NULL;
    }
    watch_for_starts(sampled);
    code_map_read(&counter->map, counter->images, pid);
    return sampled;
}

void perf_process_collect(struct perf_process *sampled)
{
    struct sample_counter *counter = sampled->counter;
    read_rings(sampled);
    if (counter->process->row.ended)
        return;
    if (counter->map_is_stale)
        code_map_read(&counter->map, counter->images, counter->process->row.pid);
    else if (sampled->remapped)
        code_map_prune(&counter->map);
    counter->map_is_stale = sampled->remapped = false;
    watch_for_starts(sampled);
}

void perf_process_stop(struct perf_process *sampled)
{
    if (!sampled)
        return;
    read_rings(sampled);
    VEC_FOR (thread, &sampled->threads) {
        unfollow(*thread);
        free(*thread);
    }
    unfollow(&sampled->starts);
    free(sampled->threads.items);
    free(sampled);
}

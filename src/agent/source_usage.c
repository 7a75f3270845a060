/* Each process's use of CPUs and memory, and its binding, from /proc. */
#include "agent/procfs.h"
#include "agent/source.h"
#include "base/memory.h"
#include "record/rows_samples.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

enum {
    STATUS_BYTES = 16384,
    MOST_ABSENCES = 2, /* a listing may skip a thread while others are ending */
};

/* The kernel keeps these for each thread only, and forgets them when it ends. */
struct thread_use {
    int tid;
    int absences; /* samples since it was last seen */
    int64_t running_ns, run_queue_ns, switches;
};

typedef VEC(struct thread_use) thread_list;

struct usage {
    struct process *process;
    uint64_t start_stamp;
    int64_t user_ns, system_ns;
    thread_list threads; /* by tid */
};

static int64_t rise(int64_t *shadow, int64_t value)
{
    if (value <= *shadow)
        return 0;
    int64_t increase = value - *shadow;
    *shadow = value;
    return increase;
}

/* Adds to a total that starts as -1, "not measured". */
static void add_rise(int64_t *total, int64_t *shadow, int64_t value)
{
    if (value >= 0)
        *total = (*total < 0 ? 0 : *total) + rise(shadow, value);
}

/* The caller frees it; NULL if the status has none. */
static char *allowed_cpus(const char *status)
{
    const char *list = procfs_field(status, "Cpus_allowed_list:");
    return list ? xstrndup(list, strspn(list, "0123456789,-")) : NULL;
}

static bool read_status(struct process *process, char *status)
{
    if (!procfs_read(status, STATUS_BYTES, process->recording->root, "proc/%d/status",
                     process->row.pid))
        return false;
    char *cpus = allowed_cpus(status);
    if (cpus)
        process_set_cpus(process, cpus);
    free(cpus);
    return true;
}

static int compare_threads(const void *a, const void *b)
{
    return COMPARE(((const struct thread_use *)a)->tid, ((const struct thread_use *)b)->tid);
}

static struct thread_use *find_thread(const struct usage *usage, int tid)
{
    if (usage->threads.count == 0)
        return NULL;
    return bsearch(&(struct thread_use){.tid = tid}, usage->threads.items, usage->threads.count,
                   sizeof(struct thread_use), compare_threads);
}

/* Returns the thread's new figures, and marks its old ones as done with. */
static struct thread_use sample_thread(const struct usage *usage, int tid, const char *main_status,
                                       struct usage_row *row)
{
    struct thread_use *known = find_thread(usage, tid);
    struct thread_use use = known ? *known : (struct thread_use){.tid = tid};
    use.absences = 0;
    if (known)
        known->absences = MOST_ABSENCES;

    const char *root = usage->process->recording->root;
    int pid = usage->process->row.pid;
    struct thread_row own = {usage->process->row.process, (uint32_t)tid, -1, -1};
    char text[STATUS_BYTES];
    if (procfs_read(text, sizeof text, root, "proc/%d/task/%d/schedstat", pid, tid)) {
        char *rest;
        int64_t running_ns = strtoll(text, &rest, 10);
        /* All zeros is what a kernel that keeps no such figures gives. */
        if (running_ns > 0) {
            own.running_ns = rise(&use.running_ns, running_ns);
            own.run_queue_ns = rise(&use.run_queue_ns, strtoll(rest, NULL, 10));
            row->run_queue_ns = (row->run_queue_ns < 0 ? 0 : row->run_queue_ns) + own.run_queue_ns;
            if (own.running_ns == 0 && own.run_queue_ns == 0 && tid != pid)
                return use; /* it has slept since the last sample */
        }
    }
    if (tid != pid)
        procfs_read(text, sizeof text, root, "proc/%d/task/%d/status", pid, tid);
    const char *status = tid == pid ? main_status : text;
    add_rise(&row->involuntary_switches, &use.switches,
             procfs_number(status, "nonvoluntary_ctxt_switches:"));
    char *cpus = allowed_cpus(status);
    own.cpus = cpus;
    recording_add(usage->process->recording, &thread_table, &own);
    free(cpus);
    return use;
}

static void sample_threads(struct usage *usage, const char *status, struct usage_row *row)
{
    int pid = usage->process->row.pid;
    thread_list seen = {0};
    VEC_PUSH(&seen, sample_thread(usage, pid, status, row));
    if (row->threads > 1) {
        char *path = xformat("%s/proc/%d/task", usage->process->recording->root, pid);
        DIR *folder = opendir(path);
        free(path);
        for (const struct dirent *entry; folder && (entry = readdir(folder));) {
            int tid = (int)strtol(entry->d_name, NULL, 10);
            if (tid > 0 && tid != pid)
                VEC_PUSH(&seen, sample_thread(usage, tid, status, row));
        }
        if (folder)
            closedir(folder);
    }
    VEC_FOR (old, &usage->threads)
        if (old->absences++ < MOST_ABSENCES)
            VEC_PUSH(&seen, *old);
    vec_sort(seen.items, seen.count, sizeof *seen.items, compare_threads);
    free(usage->threads.items);
    usage->threads = seen;
}

static void *attach(void *state, struct process *process, void *before)
{
    (void)state;
    if (process->row.pid <= 0) {
        process_gap(process, "usage", "the process is in another PID namespace than its agent");
        return NULL;
    }
    struct usage *usage = xcalloc(1, sizeof *usage);
    struct usage *earlier = before;
    if (earlier) {
        /* The kernel's counts run on through exec. */
        *usage = *earlier;
        earlier->threads = (thread_list){0};
    }
    usage->process = process;
    char status[STATUS_BYTES];
    if (!process->row.ended)
        read_status(process, status);
    return usage;
}

/* Returns false if /proc no longer has the process. */
static bool sample_process(struct usage *usage, struct usage_row *row)
{
    struct process *process = usage->process;
    struct proc_stat stat;
    if (!procfs_stat(process->recording->root, process->row.pid, &stat))
        return false;
    /* Once it has ended, anything alive under its pid is somebody else. */
    if ((process->row.ended && !stat.dead) ||
        (usage->start_stamp && usage->start_stamp != stat.start_stamp))
        return false;
    usage->start_stamp = stat.start_stamp;

    char status[STATUS_BYTES];
    read_status(process, status);
    row->user_ns = rise(&usage->user_ns, stat.user_ns);
    row->system_ns = rise(&usage->system_ns, stat.system_ns);
    row->resident_bytes = procfs_number(status, "VmRSS:");
    row->virtual_bytes = procfs_number(status, "VmPeak:");
    row->peak_resident_bytes = procfs_number(status, "VmHWM:");
    row->threads = stat.dead ? -1 : stat.threads;
    sample_threads(usage, status, row);
    return true;
}

/* Returns false if the process has left none. */
static bool add_final_figures(struct usage *usage, struct usage_row *row)
{
    struct live_header *header = segment_header(usage->process->segment);
    int64_t user_ns = (int64_t)LIVE_LOAD(header->final_user_ns);
    int64_t system_ns = (int64_t)LIVE_LOAD(header->final_system_ns);
    int64_t peak_bytes = (int64_t)LIVE_LOAD(header->final_peak_bytes);
    if (user_ns <= 0 && system_ns <= 0)
        return false;
    add_rise(&row->user_ns, &usage->user_ns, user_ns);
    add_rise(&row->system_ns, &usage->system_ns, system_ns);
    if (row->peak_resident_bytes < 0 && peak_bytes > 0)
        row->peak_resident_bytes = peak_bytes;
    return true;
}

static void drain(void *own)
{
    struct usage *usage = own;
    if (usage->process->replaced)
        return;
    struct usage_row row = {usage->process->row.process, -1, -1, -1, -1, -1, -1, -1, -1};
    bool sampled = sample_process(usage, &row);
    if (add_final_figures(usage, &row) || sampled)
        recording_add(usage->process->recording, &usage_table, &row);
}

static void ended(void *own)
{
    struct usage *usage = own;
    free(usage->threads.items);
    free(usage);
}

const struct source source_usage = {.attach = attach, .drain = drain, .ended = ended};

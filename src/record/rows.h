/* The tables that describe nodes and processes.
 *
 * Times are nanoseconds since the epoch on the node's clock, or 0 for "has not happened"; `ns`
 * fields are durations. Ids start at 1, belong to their stream, and are defined before their first
 * use; 0 means none. Counts are increases since the row before, unless a comment says otherwise. */
#ifndef SONDE_RECORD_ROWS_H
#define SONDE_RECORD_ROWS_H

#include "record/table.h"

/* In the first frame of a stream, and again when the interval changes. */
struct node_row {
    const char *host;
    const char *boot_id; /* streams that share it share a clock */
    const char *kernel;
    const char *version; /* Sonde's */
    int64_t started;
    uint64_t interval_ns;
    int32_t cpus; /* online */
    int64_t memory_bytes;
};

/* Text about the launch or the node (process 0) or a process. A later value replaces an earlier.
 * Keys: command, directory, user, uid, scheduler, job_id, launch_started, launch_ended,
 * exit_status, topology (hwloc's XML), and setting.NAME. */
struct fact_row {
    uint32_t process;
    const char *key, *value;
};

/* Something that was not measured on the node (process 0) or in a process, and why. */
struct gap_row {
    uint32_t process;
    const char *what, *why;
};

/* One program image: exec starts another. Written again, whole, whenever it changes. */
struct process_row {
    uint32_t process;
    uint32_t parent; /* the image before exec, or else the nearest recorded ancestor */
    int32_t pid;
    uint32_t identity; /* enum live_identity */
    uint64_t world;
    int32_t rank, ranks;
    int64_t started, init_began, init_ended, finalize_began, finalize_ended;
    int64_t exited; /* it called exit */
    int64_t ended;  /* it is gone, or has called exec */
    int32_t thread_level;
    uint32_t forked;
    uint32_t sync_mode; /* enum live_sync */
    const char *library, *executable, *command;
    const char *cpus; /* where it may run, as in "0-3,8" */
};

/* A process's use of the node, each interval. -1 is "not measured". */
struct usage_row {
    uint32_t process;
    int64_t user_ns, system_ns;
    int64_t run_queue_ns; /* ready to run, but waiting for a CPU */
    int64_t involuntary_switches;
    int64_t resident_bytes, virtual_bytes, peak_resident_bytes; /* levels */
    int32_t threads;                                            /* a level */
};

/* A place in a program. Without a name, `function` is "" and `note` says why. */
struct symbol_row {
    uint32_t symbol;
    const char *module;
    uint64_t address; /* within the module's file, as addr2line takes it */
    const char *function, *file;
    uint32_t line;
    const char *note;
};

/* A named part of the program, within `parent`. Shared by the stream's processes. */
struct region_row {
    uint32_t region, parent;
    const char *name;
};

/* Visits completed, and time spent, nested regions and the visit in progress included. */
struct region_time_row {
    uint32_t process, region;
    uint64_t count, ns;
};

/* The writer's last word. A stream without it is still running, or its writer was killed. */
struct end_row {
    const char *reason; /* "finished", or the signal that stopped the agent */
};

extern const struct table_kind node_table, fact_table, gap_table, process_table, usage_table,
    symbol_table, region_table, region_time_table, end_table;

#endif

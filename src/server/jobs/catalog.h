/* The jobs in memory, which are the running ones and the last to end, and the way to all others.
 *
 * One thread, the keeper, changes the catalog, with the lock held for writing. Others read with it
 * held for reading, and take copies for anything slow. */
#ifndef SONDE_SERVER_JOBS_CATALOG_H
#define SONDE_SERVER_JOBS_CATALOG_H

#include "server/jobs/job.h"

#include <pthread.h>

enum {
    CATALOG_ENDED_JOBS = 1000,
    CATALOG_MOST_IN_RANGE = 50000,
};

/* What a node's latest frame said of it. */
struct host_facts {
    int64_t seen;
    int32_t cpus;
    int64_t memory_bytes;
};

/* The hosts of the ended jobs, so that a view of the nodes need not go through those jobs. */
struct past_hosts {
    struct names names;
    VEC(struct host_facts) facts;
};

struct catalog {
    pthread_rwlock_t lock;
    job_list jobs; /* nodes too */
    struct index index;
    struct past_hosts past;
};

void catalog_init(struct catalog *catalog);
void catalog_clear(struct catalog *catalog);
void catalog_lock(struct catalog *catalog); /* for reading */
void catalog_lock_to_write(struct catalog *catalog);
void catalog_unlock(struct catalog *catalog);

/* With the lock held. */
struct job *catalog_find(const struct catalog *catalog, uint64_t number);
void catalog_add(struct catalog *catalog, struct job *job);
void catalog_remove(struct catalog *catalog, struct job *const *jobs, size_t count);

/* Appends those of the named jobs that are stored. See stream_load for `whole`. */
int catalog_load(struct store *store, const struct names *ids, bool whole, job_list *jobs,
                 struct error *err);

/* For the keeper, without the lock. Makes `past` anew if a job has ended, or with `removed`. */
void catalog_note_past(struct catalog *catalog, bool removed);

static inline bool catalog_has_noted(const struct job *job)
{
    return job->noted_revision == job->revision;
}

/* The rest take the lock themselves, and give copies that the caller destroys. */

/* `*job` is NULL if there is none. */
int catalog_get(struct catalog *catalog, struct store *store, uint64_t number, struct job **job,
                struct error *err);

typedef bool job_filter(const struct job *job, const void *state);

/* The jobs and nodes that ran in a range and pass `filter`, which may be NULL. Returns 1, with
 * `err` set, if there are more than CATALOG_MOST_IN_RANGE. */
int catalog_in_range(struct catalog *catalog, struct store *store, struct span range,
                     job_filter *filter, const void *state, job_list *jobs, struct error *err);

#endif

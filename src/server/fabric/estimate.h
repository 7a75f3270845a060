/* The server's jobs, joined to a fabric for a range of time.
 *
 * Reading a job's traffic is slow, so that is done only for jobs whose hosts have a route through
 * a port that was asked about. */
#ifndef SONDE_SERVER_FABRIC_ESTIMATE_H
#define SONDE_SERVER_FABRIC_ESTIMATE_H

#include "fabric/join.h"
#include "server/fabric/job_traffic.h"
#include "server/jobs/catalog.h"

/* The arrays and both joins number the jobs as `jobs` does. */
struct estimate {
    const struct fabric *fabric;
    struct span range;
    job_list jobs; /* those on several hosts, the heaviest senders first */

    struct fabric_job *outlines;  /* a rank a host, and each sends to all */
    struct fabric_join *possible; /* of the outlines */

    struct fabric_job *flows;
    struct job_traffic *traffic;
    bool *tried;
    struct fabric_join *join; /* of the jobs that have been read */
    size_t jobs_read, bytes_read;
};

/* `range` is not empty. NULL on failure. */
struct estimate *estimate_create(struct catalog *catalog, struct store *store,
                                 const struct fabric *fabric, struct span range, struct error *err);
void estimate_destroy(struct estimate *estimate);

/* The job's number, or INDEX_NONE. */
uint32_t estimate_find(const struct estimate *estimate, uint64_t job_number);

/* Each reads jobs, up to a limit, and makes `join` anew. */
int estimate_read_job(struct estimate *estimate, struct store *store, uint32_t job,
                      struct error *err);
int estimate_read_ports(struct estimate *estimate, struct store *store, const uint32_t *ports,
                        size_t count, struct error *err);

/* The jobs that send out of a port, heaviest first, and then with a rate of NaN those that may,
 * but whose traffic is not known. The caller frees `items`. */
typedef VEC(struct fabric_share) share_list;
share_list estimate_shares(const struct estimate *estimate, uint32_t port);

/* A job's part of a port's `measured` rate, or of all the estimates if they come to more. NaN
 * unless both are known. */
double estimate_share(const struct estimate *estimate, struct fabric_share share, double measured);

/* What weakens the estimate for a job: the flags of `enum fabric_caveat`, and these. */
enum {
    CAVEAT_NOT_RECORDED = CAVEAT_END,
    CAVEAT_NOT_READ = CAVEAT_END << 1,
    CAVEAT_PARTLY_READ = CAVEAT_END << 2,
};

unsigned estimate_caveats(const struct estimate *estimate, uint32_t job);

/* An array of {"code", "text"}. */
json_t *estimate_caveats_json(unsigned caveats);

/* Makes `job` one rank on each host, each sending to all. */
void estimate_outline(struct fabric_job *job, const struct names *hosts);

#endif

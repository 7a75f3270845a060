/* Chooses which jobs to read, and joins them. */
#include "server/fabric/estimate.h"

#include "base/memory.h"
#include "fabric/json.h"

#include <stdlib.h>

/* For one answer. */
enum {
    MOST_JOBS = 64,
    MOST_BYTES = 256 << 20,
};

static bool spans_hosts(const struct job *job, const void *state)
{
    (void)state;
    return !job->is_node && job->hosts.texts.count > 1;
}

static double sending_pace(const void *item)
{
    const struct job *job = *(const struct job *const *)item;
    return job->total.values[Q_BYTES] / fmax(1, span_seconds(job->life));
}

static int heaviest_first(const void *a, const void *b)
{
    return COMPARE(sending_pace(b), sending_pace(a));
}

void estimate_outline(struct fabric_job *job, const struct names *hosts)
{
    struct fabric_exchange all = {.bytes = 1};
    VEC_FOR (host, &hosts->texts) {
        uint32_t number = names_add(&job->hosts, *host);
        VEC_PUSH(&job->rank_hosts, number);
        VEC_PUSH(&all.members, (int32_t)number);
    }
    VEC_PUSH(&job->exchanges, all);
    job->seconds = 1;
}

static void join_again(struct estimate *self)
{
    fabric_join_destroy(self->join);
    self->join = fabric_join_create(self->fabric, self->flows, self->jobs.count);
}

struct estimate *estimate_create(struct catalog *catalog, struct store *store,
                                 const struct fabric *fabric, struct span range, struct error *err)
{
    job_list jobs = {0};
    if (catalog_in_range(catalog, store, range, spans_hosts, NULL, &jobs, err) != 0) {
        job_list_destroy(&jobs);
        return NULL;
    }
    vec_sort(jobs.items, jobs.count, sizeof(struct job *), heaviest_first);
    struct estimate *self = xcalloc(1, sizeof *self);
    *self = (struct estimate){
        .fabric = fabric,
        .range = range,
        .jobs = jobs,
        .outlines = xcalloc(jobs.count, sizeof *self->outlines),
        .flows = xcalloc(jobs.count, sizeof *self->flows),
        .traffic = xcalloc(jobs.count, sizeof *self->traffic),
        .tried = xcalloc(jobs.count, sizeof *self->tried),
    };
    for (size_t job = 0; job < jobs.count; job++) {
        estimate_outline(&self->outlines[job], &jobs.items[job]->hosts);
        self->flows[job].seconds = span_seconds(range);
    }
    self->possible = fabric_join_create(fabric, self->outlines, jobs.count);
    join_again(self);
    return self;
}

void estimate_destroy(struct estimate *estimate)
{
    if (!estimate)
        return;
    fabric_join_destroy(estimate->join);
    fabric_join_destroy(estimate->possible);
    for (size_t job = 0; job < estimate->jobs.count; job++) {
        fabric_job_clear(&estimate->outlines[job]);
        fabric_job_clear(&estimate->flows[job]);
        free(estimate->traffic[job].step_starts.items);
    }
    job_list_destroy(&estimate->jobs);
    free(estimate->outlines);
    free(estimate->flows);
    free(estimate->traffic);
    free(estimate->tried);
    free(estimate);
}

uint32_t estimate_find(const struct estimate *estimate, uint64_t job_number)
{
    for (uint32_t job = 0; job < estimate->jobs.count; job++)
        if (estimate->jobs.items[job]->number == job_number)
            return job;
    return INDEX_NONE;
}

static int read_job(struct estimate *self, struct store *store, uint32_t job, struct error *err)
{
    if (self->tried[job] || !self->jobs.items[job]->recorded || self->jobs_read >= MOST_JOBS ||
        self->bytes_read >= MOST_BYTES)
        return 0;
    self->tried[job] = true;
    self->jobs_read++;
    int result = job_traffic_load(store, self->jobs.items[job], self->range, &self->flows[job],
                                  &self->traffic[job], err);
    self->bytes_read += self->traffic[job].bytes_read;
    return result;
}

int estimate_read_job(struct estimate *estimate, struct store *store, uint32_t job,
                      struct error *err)
{
    int result = read_job(estimate, store, job, err);
    join_again(estimate);
    return result;
}

int estimate_read_ports(struct estimate *estimate, struct store *store, const uint32_t *ports,
                        size_t count, struct error *err)
{
    const struct fabric_join *possible = estimate->possible;
    bool *wanted = xcalloc(estimate->jobs.count, sizeof *wanted);
    for (size_t i = 0; i < count; i++)
        for (uint32_t at = possible->first[ports[i]]; at < possible->first[ports[i] + 1]; at++)
            wanted[possible->shares[at].job] = true;
    int result = 0;
    for (uint32_t job = 0; result == 0 && job < estimate->jobs.count; job++)
        if (wanted[job])
            result = read_job(estimate, store, job, err);
    free(wanted);
    join_again(estimate);
    return result;
}

share_list estimate_shares(const struct estimate *estimate, uint32_t port)
{
    const struct fabric_join *join = estimate->join, *possible = estimate->possible;
    share_list shares = {0};
    for (uint32_t at = join->first[port]; at < join->first[port + 1]; at++)
        VEC_PUSH(&shares, join->shares[at]);
    for (uint32_t at = possible->first[port]; at < possible->first[port + 1]; at++)
        if (!estimate->traffic[possible->shares[at].job].known)
            VEC_PUSH(&shares, (struct fabric_share){possible->shares[at].job, port, NAN});
    return shares;
}

double estimate_share(const struct estimate *estimate, struct fabric_share share, double measured)
{
    double all = fmax(measured, fabric_join_rate(estimate->join, share.port));
    return measured > 0 ? share.rate / all : NAN;
}

unsigned estimate_caveats(const struct estimate *estimate, uint32_t job)
{
    const struct job_traffic *traffic = &estimate->traffic[job];
    if (traffic->known)
        return estimate->join->links[job].caveats | (traffic->partial ? CAVEAT_PARTLY_READ : 0);
    return estimate->possible->links[job].caveats |
           (estimate->jobs.items[job]->recorded ? CAVEAT_NOT_READ : CAVEAT_NOT_RECORDED);
}

json_t *estimate_caveats_json(unsigned caveats)
{
    static const struct {
        unsigned flag;
        const char *code, *text;
    } own[] = {
        {CAVEAT_NOT_RECORDED, "not-recorded",
         "A job that did not run under sonde run is listed on every link between its hosts, and "
         "its traffic counts as unexplained."},
        {CAVEAT_NOT_READ, "not-read",
         "A job's frames have expired, or there were too many to read, so its traffic counts as "
         "unexplained."},
        {CAVEAT_PARTLY_READ, "partly-read",
         "Only a part of a long job's recording was read, so the traffic of its later steps or "
         "communicators may count as unexplained."},
    };
    json_t *list = fabric_caveats_json(caveats % CAVEAT_END);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (caveats & own[i].flag)
            json_array_append_new(
                list, json_pack("{s:s, s:s}", "code", own[i].code, "text", own[i].text));
    return list;
}

/* A job is its streams, summed up. A node's own streams are kept in the same way. */
#ifndef SONDE_SERVER_JOBS_JOB_H
#define SONDE_SERVER_JOBS_JOB_H

#include "server/jobs/stream.h"

#include <jansson.h>

enum {
    JOB_ID_BYTES = 17
};

struct job {
    uint64_t number;
    char id[JOB_ID_BYTES]; /* the number in hex */
    VEC(struct stream *) streams;
    struct index stream_index;

    /* The rest is job_sum_up's. Text belongs to the streams, and is "" where unknown. */
    bool is_node, recorded;
    enum job_state state;
    const struct origin *origin; /* the scheduler's if there is one */
    const char *name, *command;
    struct span life; /* `to` is the last news while it runs */
    int64_t arrived, heard;
    int64_t changes_at; /* when a stream will count as silent, unless it is heard; 0 if none runs */
    int32_t ranks;
    uint64_t lost_frames;
    struct names hosts, recorded_hosts;
    char *host_list;
    struct sample total;
    struct sample now; /* rates */
    uint64_t revision; /* rises with every change */

    /* The keeper's. */
    bool touched, hosts_known, unsaved;
    bool behind;             /* stored frames may be uncounted */
    struct span calendar;    /* the hours that it is listed in */
    uint64_t noted_revision; /* at which it went into the catalog's past hosts */

    /* The loop's: the job's JSON at `json_revision`. */
    char *json;
    uint64_t json_revision;
};

typedef VEC(struct job *) job_list;

struct job *job_create(uint64_t number);
void job_destroy(struct job *job);
void job_list_destroy(job_list *jobs); /* with its jobs */

/* A copy that can be read, summed up. */
struct job *job_copy(const struct job *job);

void job_format_id(uint64_t number, char id[JOB_ID_BYTES]);
bool job_parse_id(const char *id, uint64_t *number);

struct stream *job_stream(const struct job *job, enum stream_source source, uint64_t id);
struct stream *job_frame_stream(const struct job *job, uint64_t id); /* from whichever source */

/* Takes the stream, in place of any with its source and id. Sum the job up before it is read. */
void job_adopt(struct job *job, struct stream *stream);
void job_sum_up(struct job *job, int64_t now);

/* False for a scheduler's record, and for the service's view of a host that has a recording. */
bool job_counts(const struct job *job, const struct stream *stream);
const char *job_host_of(const struct stream *stream);

static inline bool job_overlaps(const struct job *job, struct span range)
{
    return job->life.from <= range.to && (job->state == JOB_RUNNING || job->life.to >= range.from);
}

extern const char *const job_state_names[]; /* by enum job_state; ends with NULL */

const char *job_scheduler_id(const struct job *job); /* NULL without a scheduler */
const char *job_title(const struct job *job);        /* that id, or else its name or its own id */
json_t *job_json(const struct job *job);
json_t *job_json_brief(const struct job *job);
json_t *time_json(int64_t time); /* null for 0 */

#endif

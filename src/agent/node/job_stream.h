/* One job as one node's service sees it, written as a stream of its own.
 *
 * A task is a process that the scheduler started, with all its descendants. It is one `process` of
 * the stream. */
#ifndef SONDE_AGENT_NODE_JOB_STREAM_H
#define SONDE_AGENT_NODE_JOB_STREAM_H

#include "agent/node/membership.h"
#include "agent/recording.h"

struct job_stream;

struct job_stream *job_stream_create(struct recording *node, const struct membership *job);
void job_stream_destroy(struct job_stream *stream);

bool job_stream_is(const struct job_stream *stream, const struct membership *job);

/* The task that `first` begins. Tasks last until a sample finds none of their processes. */
struct task *job_stream_add_task(struct job_stream *stream, const struct membership *job,
                                 const struct resident *first);

/* For each sample: count every process that is in a task, and every one that has gone without
 * leaving its CPU time to another. Then call job_stream_sample. */
void task_count(struct task *task, const struct resident *resident);
void task_count_departed(struct task *task, const struct resident *resident);

/* Sends a frame, unless the courier is congested: figures then add up until the next one. Returns
 * false, after the last frame, if no task is left. */
bool job_stream_sample(struct job_stream *stream);

/* Ends the stream of a job that goes on. */
void job_stream_abandon(struct job_stream *stream, const char *reason);

#endif

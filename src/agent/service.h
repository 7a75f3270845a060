/* Serves one recording's channel for as long as the job needs it. */
#ifndef SONDE_AGENT_SERVICE_H
#define SONDE_AGENT_SERVICE_H

#include "agent/recording.h"

struct service;

/* Takes the listening socket, even on failure. */
struct service *service_create(struct recording *recording, int listener, struct error *err);
void service_destroy(struct service *service);

/* Drains at once, because the job is being stopped. It may well outlast the signal. `name` must
 * outlive the service. */
void service_signalled(struct service *service, const char *name);

/* Call after each loop_wait. Does what is due, and sets `deadline` for the next wait. Returns
 * false once the recording has its end mark and everybody has their answer. */
bool service_advance(struct service *service, int64_t *deadline);

#endif

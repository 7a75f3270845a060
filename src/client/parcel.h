/* Frames on their way to a server. */
#ifndef SONDE_CLIENT_PARCEL_H
#define SONDE_CLIENT_PARCEL_H

#include "base/vec.h"
#include "client/client.h"
#include "record/frame.h"

/* What a request aims at. Proxies often refuse more, and a slow link must carry it in time. */
enum {
    PARCEL_BYTES = 1 << 20
};

struct parcel {
    char *label;          /* see client/label.h */
    struct buffer frames; /* whole ones, each stream's in order */
};

typedef VEC(struct parcel) parcel_list;

void parcel_clear(struct parcel *parcel);

/* Adds frames to the label's latest parcel, or to a new one when that is full. */
void parcel_list_add(parcel_list *list, const char *label, const void *frames, size_t length);
void parcel_list_clear(parcel_list *list);

/* Reads the header of the frame at `*offset`, and moves past the frame. False at the end. */
bool parcel_next(const struct parcel *parcel, size_t *offset, struct frame_header *header);

struct receipt {
    char job[40];              /* the server's id of the job, or "" */
    uint64_t stored, repeated; /* frames; each delivery adds to them */
    double interval;           /* that the server asks for, in seconds, or 0 */
};

/* In several requests if the server or a proxy finds it too large. */
enum client_result parcel_deliver(const struct parcel *parcel, struct client *client,
                                  struct receipt *receipt, struct error *err);

#endif

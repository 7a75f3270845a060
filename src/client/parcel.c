/* Gathers frames into parcels, and delivers one. */
#include "client/parcel.h"

#include "base/memory.h"
#include "client/label.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Whatever a server asks for, sampling must not come to load the node. */
#define SHORTEST_INTERVAL 0.1
#define LONGEST_INTERVAL 3600.0

void parcel_clear(struct parcel *parcel)
{
    free(parcel->label);
    free(parcel->frames.data);
    *parcel = (struct parcel){0};
}

void parcel_list_add(parcel_list *list, const char *label, const void *frames, size_t length)
{
    size_t at = list->count;
    while (at > 0 && strcmp(list->items[at - 1].label, label) != 0)
        at--;
    if (at == 0 || list->items[at - 1].frames.length + length > PARCEL_BYTES) {
        VEC_PUSH(list, (struct parcel){xstrdup(label)});
        at = list->count;
    }
    buffer_append(&list->items[at - 1].frames, frames, length);
}

void parcel_list_clear(parcel_list *list)
{
    VEC_FOR (parcel, list)
        parcel_clear(parcel);
    free(list->items);
    *list = (parcel_list){0};
}

bool parcel_next(const struct parcel *parcel, size_t *offset, struct frame_header *header)
{
    if (*offset + FRAME_HEADER_BYTES > parcel->frames.length ||
        frame_header_parse((const uint8_t *)parcel->frames.data + *offset, header, NULL) != 0)
        return false;
    *offset += FRAME_HEADER_BYTES + header->stored_bytes;
    return true;
}

static enum client_result take_receipt(const json_t *answer, size_t frames, struct receipt *receipt,
                                       struct error *err)
{
    uint64_t stored = (uint64_t)json_integer_value(json_object_get(answer, "stored"));
    uint64_t repeated = (uint64_t)json_integer_value(json_object_get(answer, "repeated"));
    if (stored > frames || repeated != frames - stored) {
        error_set(err, "the server's answer does not account for the frames that were sent");
        return CLIENT_LATER;
    }
    receipt->stored += stored;
    receipt->repeated += repeated;
    const char *job = json_string_value(json_object_get(answer, "job"));
    snprintf(receipt->job, sizeof receipt->job, "%.*s",
             job ? (int)strspn(job, "0123456789abcdef") : 0, job ? job : "");
    double interval = json_number_value(json_object_get(answer, "interval"));
    receipt->interval = interval <= 0                  ? 0
                        : interval < SHORTEST_INTERVAL ? SHORTEST_INTERVAL
                        : interval > LONGEST_INTERVAL  ? LONGEST_INTERVAL
                                                       : interval;
    return CLIENT_DONE;
}

enum client_result parcel_deliver(const struct parcel *parcel, struct client *client,
                                  struct receipt *receipt, struct error *err)
{
    header_list headers = {0};
    label_headers(parcel->label, &headers);
    VEC_PUSH(&headers, NULL);
    enum client_result result = CLIENT_DONE;
    size_t most_frames = SIZE_MAX;
    for (size_t from = 0; result == CLIENT_DONE;) {
        size_t to = from, frames = 0;
        struct frame_header header;
        while (frames < most_frames && parcel_next(parcel, &to, &header))
            frames++;
        if (!frames)
            break;
        struct client_request request = {.path = "/api/v1/frames",
                                         .headers = (const char *const *)headers.items,
                                         .body = parcel->frames.data + from,
                                         .length = to - from};
        json_t *answer;
        result = client_post(client, &request, &answer, err);
        if (result == CLIENT_DONE) {
            result = take_receipt(answer, frames, receipt, err);
            from = to;
        } else if (result == CLIENT_TOO_LARGE && frames > 1) {
            most_frames = frames / 2;
            result = CLIENT_DONE;
        }
        json_decref(answer);
    }
    VEC_FOR (header, &headers)
        free(*header);
    free((void *)headers.items);
    return result;
}

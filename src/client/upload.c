/* Sends frames from the files of a run folder. */
#include "client/upload.h"

#include "record/run_folder.h"

#include <poll.h>

static int deliver(struct upload *upload, const struct parcel *parcel, struct error *err)
{
    enum client_result result = CLIENT_LATER;
    for (unsigned failures = 0; result == CLIENT_LATER && failures <= upload->retries; failures++) {
        if (failures)
            poll(NULL, 0, (int)(client_pause(failures) / 1000000));
        result = parcel_deliver(parcel, upload->client, &upload->receipt, err);
    }
    if (result != CLIENT_DONE)
        return -1;
    if (err)
        err->text[0] = '\0';
    upload->bytes += parcel->frames.length;
    if (upload->on_progress)
        upload->on_progress(upload->context, upload->bytes);
    return 0;
}

int upload_finish(struct upload *upload, struct error *err)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < upload->gathered.count; i++)
        result = deliver(upload, &upload->gathered.items[i], err);
    parcel_list_clear(&upload->gathered);
    return result;
}

static int add_frame(struct upload *upload, const struct run_file *file, struct error *err)
{
    size_t length;
    const uint8_t *stored = run_file_stored(file, &length);
    const parcel_list *gathered = &upload->gathered;
    if (gathered->count && gathered->items[0].frames.length + length > PARCEL_BYTES &&
        upload_finish(upload, err) != 0)
        return -1;
    parcel_list_add(&upload->gathered, upload->label, stored, length);
    return 0;
}

int upload_file(struct upload *upload, const char *path, const struct unsent *part,
                struct error *err)
{
    struct run_file *file = run_file_open(path, err);
    int result = file ? 0 : -1;
    for (enum run_file_result got = RUN_FILE_FRAME; result == 0 && got < RUN_FILE_TORN;) {
        struct frame frame;
        struct error damage;
        got = run_file_next(file, &frame, &damage);
        if (got != RUN_FILE_FRAME && got != RUN_FILE_END && upload->on_damage)
            upload->on_damage(damage.text);
        else if (got == RUN_FILE_FRAME && (!part || (frame.header.stream == part->stream &&
                                                     frame.header.sequence >= part->sequence)))
            result = add_frame(upload, file, err);
    }
    run_file_close(file);
    if (result != 0)
        parcel_list_clear(&upload->gathered);
    return result;
}

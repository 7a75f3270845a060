/* Reports that outlive their frames, as compressed JSON. */
#include "server/jobs/reports.h"

#include "base/memory.h"
#include "report/page/page.h"
#include "server/jobs/frames.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    MOST_BYTES = 1 << 30
};

int64_t reports_first_stored(const struct job *job)
{
    int64_t first = INT64_MAX;
    VEC_FOR (stream, &job->streams)
        if ((*stream)->origin.source == FROM_RUN && (*stream)->arrived < first)
            first = (*stream)->arrived;
    return first;
}

static void put_document(struct store *store, const struct job *job, const json_t *document)
{
    char *text = json_dumps(document, JSON_COMPACT);
    size_t length = text ? strlen(text) : 0, room = ZSTD_compressBound(length);
    char *packed = xcalloc(1, room);
    length = ZSTD_compress(packed, room, text, length, ZSTD_CLEVEL_DEFAULT);
    if (!ZSTD_isError(length))
        store_put(store, TABLE_REPORTS, &(struct store_record){job->id, 0, 0, 0, packed, length});
    free(packed);
    free(text);
}

/* Frames that make no report must not hold up the removal of all others. */
int reports_put_by(struct store *store, const struct job *job, const char *folder,
                   struct error *err)
{
    struct error ignored;
    struct frame_source *source = frames_source(store, job, folder, err);
    if (!source)
        return -1;
    struct profile *profile = profile_load(source, NULL, &ignored);
    struct report *report = profile ? report_create(profile, NULL, &ignored) : NULL;
    if (report) {
        json_t *document = page_document(report);
        put_document(store, job, document);
        json_decref(document);
    }
    report_destroy(report);
    profile_destroy(profile);
    return store_commit(store, err);
}

static void unpack(void *state, const struct store_record *record)
{
    unsigned long long length = ZSTD_getFrameContentSize(record->value, record->length);
    if (length > MOST_BYTES)
        return;
    char *text = xcalloc(1, length + 1);
    if (ZSTD_decompress(text, length, record->value, record->length) == length)
        *(json_t **)state = json_loadb(text, length, 0, NULL);
    free(text);
}

int reports_fetch(struct store *store, const struct job *job, json_t **document, struct error *err)
{
    *document = NULL;
    return store_select_name(store, TABLE_REPORTS, job->id, unpack, (void *)document, err);
}

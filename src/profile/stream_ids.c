/* What the streams' own ids stand for. */
#include "profile/stream_ids.h"

#include <stdlib.h>

void stream_ids_define(struct stream_ids *ids, const struct scan *scan, uint32_t own, uint32_t id)
{
    uint32_t number = index_add(&ids->index, scan->stream, own, NULL);
    VEC_EXTEND(&ids->ids, (size_t)number + 1);
    ids->ids.items[number] = id;
}

uint32_t stream_ids_find(const struct stream_ids *ids, const struct scan *scan, uint32_t own)
{
    uint32_t number = index_find(&ids->index, scan->stream, own);
    if (number != INDEX_NONE)
        return ids->ids.items[number];
    scan_reject(scan);
    return INDEX_NONE;
}

void stream_ids_clear(struct stream_ids *ids)
{
    index_clear(&ids->index);
    free(ids->ids.items);
}

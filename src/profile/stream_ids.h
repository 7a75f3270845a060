/* What the streams' own ids stand for, for a part whose tables define ids. Zeroed, it is empty. */
#ifndef SONDE_PROFILE_STREAM_IDS_H
#define SONDE_PROFILE_STREAM_IDS_H

#include "profile/part.h"

struct stream_ids {
    struct index index;
    VEC(uint32_t) ids;
};

void stream_ids_define(struct stream_ids *ids, const struct scan *scan, uint32_t own, uint32_t id);

/* INDEX_NONE, counted among the problems, for one that was never defined. */
uint32_t stream_ids_find(const struct stream_ids *ids, const struct scan *scan, uint32_t own);
void stream_ids_clear(struct stream_ids *ids);

#endif

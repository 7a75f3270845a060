/* A connector message, whether it came as JSON or as a row of CSV. Private to this folder. */
#ifndef SONDE_PROFILE_IMPORT_MESSAGE_H
#define SONDE_PROFILE_IMPORT_MESSAGE_H

#include "base/table_reader.h"
#include "profile/import/trace.h"

enum message_key {
    /* Text. Ids stay text, since stores and spreadsheets have damaged them. */
    KEY_MODULE,
    KEY_OP,
    KEY_HOST,
    KEY_FILE,
    KEY_RECORD,
    KEY_DATASET,
    KEY_EXE,
    KEY_JOB,
    KEY_UID,
    TEXT_KEYS,

    /* Numbers. */
    KEY_RANK = TEXT_KEYS,
    KEY_COUNT,
    KEY_FLUSHES,
    KEY_OFFSET,
    KEY_LENGTH,
    KEY_NDIMS,
    KEY_POINTS,
    KEY_POINT_SELECTIONS,
    KEY_REGULAR_SLABS,
    KEY_IRREGULAR_SLABS,
    KEY_START,
    KEY_DURATION,
    KEY_TIMESTAMP,
    MESSAGE_KEYS,
};

/* By key. The first of each one's names is the connector's own. */
extern const struct table_field message_fields[MESSAGE_KEYS];

/* What is absent is "" or NaN. */
struct message {
    const char *texts[TEXT_KEYS];
    double numbers[MESSAGE_KEYS];
};

/* On failure, `problem` says what is wrong, but not where. */
int import_message(struct import *import, const struct message *message, struct error *problem);

#endif

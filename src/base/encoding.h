/* Turns the bytes of a text file, however it was saved, into UTF-8 with '\n' line ends. */
#ifndef SONDE_BASE_ENCODING_H
#define SONDE_BASE_ENCODING_H

#include "base/buffer.h"
#include "base/error.h"

#include <stdbool.h>

enum {
    ENCODING_SAMPLE_BYTES = 8
};

struct text_decoder {
    enum {
        TEXT_BYTES, /* UTF-8; a byte that is not valid there is read as Windows-1252 */
        TEXT_UTF16_LITTLE,
        TEXT_UTF16_BIG,
    } form;
    bool after_return; /* the last character was '\r' */
    bool saw_nul;
};

/* Chooses the encoding from the file's first ENCODING_SAMPLE_BYTES bytes, or all that it has.
 * Fails for an archive, a workbook and the like, saying which. */
int text_decoder_start(struct text_decoder *decoder, const char *bytes, size_t length,
                       struct error *err);

/* Appends the text to `out`, without byte order marks, and returns how many bytes were used.
 * Unless they are the `last`, the bytes of an unfinished character are left for the next call. */
size_t text_decoder_convert(struct text_decoder *decoder, const char *bytes, size_t length,
                            bool last, struct buffer *out);

#endif

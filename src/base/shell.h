/* Words of the commands that are shown for pasting into a shell. */
#ifndef SONDE_BASE_SHELL_H
#define SONDE_BASE_SHELL_H

#include "base/buffer.h"

/* Appends `word`, in quotes if a shell would act on any of it. */
void shell_word(const char *word, struct buffer *out);

#endif

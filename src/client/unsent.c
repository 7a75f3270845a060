/* Marks in a run folder for streams that the server does not have in full. */
#include "client/unsent.h"

#include "base/memory.h"
#include "base/number.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A mark's name is this, the stream, a dash, and the name of the node's file. */
#define PREFIX ".unsent-"

enum {
    STREAM_DIGITS = 16,
    CONTENT_BYTES = 21,
};

char *unsent_mark_path(const char *file, uint64_t stream)
{
    const char *name = basename(file);
    return xformat("%.*s" PREFIX "%016" PRIx64 "-%s", (int)(name - file), file, stream, name);
}

void unsent_note(int mark, uint64_t sequence)
{
    char text[CONTENT_BYTES + 1];
    snprintf(text, sizeof text, "%020" PRIu64 "\n", sequence);
    if (mark >= 0 && pwrite(mark, text, CONTENT_BYTES, 0) < 0)
        return;
}

static uint64_t read_sequence(const char *path)
{
    char text[CONTENT_BYTES + 1] = "";
    const char *at = text;
    uint64_t sequence = 0;
    int mark = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (mark < 0)
        return 0;
    bool valid = read(mark, text, CONTENT_BYTES) == CONTENT_BYTES &&
                 number_take_digits(&at, UINT32_MAX, &sequence);
    close(mark);
    return valid ? sequence : 0;
}

void unsent_find(const char *folder, unsent_list *list)
{
    unsent_list_clear(list);
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0)
            continue;
        const char *digits = entry->d_name + strlen(PREFIX);
        if (strspn(digits, "0123456789abcdef") != STREAM_DIGITS || digits[STREAM_DIGITS] != '-')
            continue;
        char *mark = xformat("%s/%s", folder, entry->d_name);
        VEC_PUSH(list, (struct unsent){mark, xformat("%s/%s", folder, digits + STREAM_DIGITS + 1),
                                       strtoull(digits, NULL, 16), read_sequence(mark)});
    }
    if (listing)
        closedir(listing);
}

void unsent_list_clear(unsent_list *list)
{
    VEC_FOR (unsent, list) {
        free(unsent->mark);
        free(unsent->file);
    }
    free(list->items);
    *list = (unsent_list){0};
}

void unsent_remove(const unsent_list *list)
{
    VEC_FOR (unsent, list)
        unlink(unsent->mark);
}

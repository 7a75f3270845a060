/* Keeps the server's token out of the command lines that are recorded. */
#include "base/token_text.h"

#include "base/buffer.h"

#include <string.h>

#define ASSIGNMENT "SONDE_TOKEN="

enum {
    SHORTEST_START = 6 /* less may well be chance, and gives little away */
};

static size_t token_at(const char *text, const char *token)
{
    size_t length = 0;
    while (token && token[length] && token[length] == text[length])
        length++;
    return length && (!token[length] || (!text[length] && length >= SHORTEST_START)) ? length : 0;
}

char *token_hidden(const char *text, const char *token)
{
    struct buffer kept = {0};
    while (*text) {
        size_t length = token_at(text, token);
        if (strncmp(text, ASSIGNMENT, strlen(ASSIGNMENT)) == 0) {
            buffer_printf(&kept, ASSIGNMENT "...");
            text += strcspn(text, " ,;\n");
        } else if (length) {
            buffer_printf(&kept, "...");
            text += length;
        } else {
            buffer_append(&kept, text++, 1);
        }
    }
    return buffer_take(&kept);
}

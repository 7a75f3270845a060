/* Takes words and numbers off the lines of the InfiniBand tools. Each function skips blanks, and
 * moves past what it reads only if that is there. */
#ifndef SONDE_FABRIC_READ_SCAN_H
#define SONDE_FABRIC_READ_SCAN_H

#include "base/line_reader.h"
#include "fabric/speed.h"

bool scan_word(char **at, const char *word);
bool scan_decimal(char **at, uint64_t most, uint64_t *value);

/* Up to 16 digits, with or without "0x". */
bool scan_hexadecimal(char **at, uint64_t *value);

/* "4xEDR" or "4x EDR". Either part may be question marks, or a speed that is newer than Sonde. */
bool scan_rate(char **at, struct fabric_rate *rate);

/* The text from the `quote` that comes next to the last one on the line, ended in place; or NULL.
 */
char *scan_quoted(char **at, char quote);

/* Whether a line is a remark: a tool's warning or progress, which may be mixed into its output. */
bool scan_is_chatter(const char *line);

/* What a word processor, a web page or a terminal has left in a line, as words to follow the reason
 * why it was refused; or "". Call it before the line is taken apart. */
const char *scan_damage(const char *line);

#endif

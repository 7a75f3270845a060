/* The small pieces that the InfiniBand tools' lines are made of. */
#include "fabric/read/scan.h"

#include "base/memory.h"
#include "base/number.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static char *past_blanks(char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

bool scan_word(char **at, const char *word)
{
    char *start = past_blanks(*at);
    size_t length = strlen(word);
    if (strncmp(start, word, length) != 0)
        return false;
    *at = start + length;
    return true;
}

bool scan_decimal(char **at, uint64_t most, uint64_t *value)
{
    const char *end = past_blanks(*at);
    if (!number_take_digits(&end, most, value))
        return false;
    *at += end - *at;
    return true;
}

bool scan_hexadecimal(char **at, uint64_t *value)
{
    char *start = past_blanks(*at);
    if (start[0] == '0' && (start[1] == 'x' || start[1] == 'X'))
        start += 2;
    size_t digits = 0;
    for (*value = 0; isxdigit((unsigned char)start[digits]); digits++) {
        int digit = start[digits] | ('a' - 'A');
        *value = *value << 4 | (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    if (!digits || digits > 16)
        return false;
    *at = start + digits;
    return true;
}

bool scan_rate(char **at, struct fabric_rate *rate)
{
    char *rest = *at, word[8] = "";
    uint64_t width = 0;
    if (!(scan_decimal(&rest, 12, &width) && (scan_word(&rest, "x") || scan_word(&rest, "X"))) &&
        !scan_word(&rest, "??"))
        return false;
    rest = past_blanks(rest);
    size_t length = strcspn(rest, " \t");
    if (length >= sizeof word)
        return false;
    memcpy(word, rest, length);
    *rate = (struct fabric_rate){(uint8_t)width, fabric_speed_parse(word)};
    if (!rate->speed && strcmp(word, "???") != 0 && strcmp(word + 1, "DR") != 0)
        return false;
    *at = rest + length;
    return true;
}

char *scan_quoted(char **at, char quote)
{
    char *start = past_blanks(*at), *end = strrchr(start, quote);
    if (*start != quote || end == start)
        return NULL;
    *end = '\0';
    *at = end + 1;
    return start + 1;
}

bool scan_is_chatter(const char *line)
{
    static const char *const starts[] = {"#", "ibwarn:", "DR path ", "src/"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(line, starts[i], strlen(starts[i])) == 0)
            return true;
    return !*line || (!strchr(line, '"') && strstr(line, "/libibnetdisc/"));
}

const char *scan_damage(const char *line)
{
    static const char curly[] = ". It has curly quotes: replace them with straight ones";
    static const struct {
        const char *bytes, *words;
    } kinds[] = {
        {"\033[", ". It has a terminal's colour codes: save it with --color=never"},
        {"\u00a0", ". It has no-break spaces: replace them with blanks"},
        {"\u2018", curly},
        {"\u2019", curly},
        {"\u201c", curly},
        {"\u201d", curly},
    };
    const char *odd = strpbrk(line, "\033\xc2\xe2");
    for (size_t i = 0; odd && i < COUNT_OF(kinds); i++)
        if (strstr(odd, kinds[i].bytes))
            return kinds[i].words;
    return "";
}

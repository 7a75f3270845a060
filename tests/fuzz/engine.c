/* libFuzzer's entry points, for the target that SONDE_INTERNAL_FUZZ names.
 *
 * Most inputs are text with numbers in it, and most faults lie behind a number that parses. So
 * most mutations swap numbers, words or lines, and leave the syntax whole. The words are the lines
 * of the file SONDE_INTERNAL_FUZZ_WORDS: libFuzzer cannot see a key that is looked up by its hash.
 */
#include "harness.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/vec.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed);

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer's name */
const char *__lsan_default_suppressions(void);

/* libelf loses memory on some malformed files. A replay still shows a file that was not closed. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libelf.so\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */

static const struct fuzz_target *target;
static VEC(const char *) words;

static void read_words(const char *path)
{
    char *rest = path ? fuzz_read(path, &(size_t){0}) : NULL;
    for (const char *word; (word = strsep(&rest, "\n"));)
        VEC_PUSH(&words, word);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    REQUIRE((target = harness_find(getenv("SONDE_INTERNAL_FUZZ"))));
    read_words(getenv("SONDE_INTERNAL_FUZZ_WORDS"));
    harness_enter(false);
    atexit(harness_leave);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    harness_run(target, bytes, length);
    return 0;
}

struct text {
    char *bytes;
    size_t length, room;
    uint64_t seed;
};

struct piece {
    size_t start, end;
};

static size_t below(struct text *text, size_t bound)
{
    return hash_mix(++text->seed) % bound;
}

static void replace(struct text *text, struct piece old, const char *bytes, size_t length)
{
    size_t after = text->length - old.end;
    if (old.start + length + after > text->room)
        return;
    char *copy = memcpy(xcalloc(length, 1), bytes, length);
    memmove(text->bytes + old.start + length, text->bytes + old.end, after);
    memcpy(text->bytes + old.start, copy, length);
    text->length = old.start + length + after;
    free(copy);
}

/* Long numbers get no more turns than short ones. */
static struct piece some_number(struct text *text)
{
    size_t start = below(text, text->length);
    while (start < text->length && isdigit((unsigned char)text->bytes[start]))
        start++;
    while (start < text->length && !isdigit((unsigned char)text->bytes[start]))
        start++;
    size_t end = start;
    while (end < text->length && isdigit((unsigned char)text->bytes[end]))
        end++;
    return (struct piece){start - (start && text->bytes[start - 1] == '-'), end};
}

static bool is_letter(char character)
{
    return isalpha((unsigned char)character) || character == '_';
}

/* Empty, where it falls between words. */
static struct piece some_word(struct text *text)
{
    struct piece word = {below(text, text->length)};
    word.end = word.start;
    while (word.start > 0 && is_letter(text->bytes[word.start - 1]))
        word.start--;
    while (word.end < text->length && is_letter(text->bytes[word.end]))
        word.end++;
    return word;
}

static struct piece some_line(struct text *text)
{
    size_t at = below(text, text->length);
    const char *before = memrchr(text->bytes, '\n', at);
    const char *after = memchr(text->bytes + at, '\n', text->length - at);
    return (struct piece){before ? (size_t)(before - text->bytes) + 1 : 0,
                          after ? (size_t)(after - text->bytes) + 1 : text->length};
}

static void mutate(struct text *text)
{
    // clang-format off
    static const char *const edges[] = {
        "0", "1", "2", "3", "-1", "-2", "7", "64", "255", "256", "4096", "49152", "65536",
        "4194304", "2147483647", "-2147483648", "4294967295", "4294967296", "1000000000000000",
        "4000000000000000000", "9223372036854775807", "-9223372036854775807",
        "18446744073709551615", "1e308", "1e-308", "nan"};
    // clang-format on
    size_t choice = below(text, words.count ? 13 : 10);
    if (words.count && choice >= 10) {
        const char *word = words.items[below(text, words.count)];
        replace(text, some_word(text), word, strlen(word));
        return;
    }
    if (choice < 6) {
        const char *edge = edges[below(text, COUNT_OF(edges))];
        replace(text, some_number(text), edge, strlen(edge));
        return;
    }
    struct piece from = choice < 8 ? some_number(text) : some_line(text);
    struct piece to = choice < 8 ? some_number(text) : some_line(text);
    if (choice == 8)
        to.end = to.start;
    replace(text, to, text->bytes + from.start, choice == 9 ? 0 : from.end - from.start);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed)
{
    struct text text = {(char *)bytes, length, room, (uint64_t)seed << 32};
    if (!length || memchr(bytes, 0, length) || below(&text, 4) == 0)
        return LLVMFuzzerMutate(bytes, length, room);
    for (size_t turns = 1 + below(&text, 2 + length / 512); turns && text.length; turns--)
        mutate(&text);
    return text.length;
}

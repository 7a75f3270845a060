/* What a process can say of itself before its program starts. */
#include "probe/core/describe.h"

#include "base/launch.h"
#include "record/ticks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static size_t read_small_file(const char *path, char *text, size_t room)
{
    long length = 0;
    long descriptor = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        length = syscall(SYS_read, descriptor, text, room - 1);
        syscall(SYS_close, descriptor);
    }
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}

/* The kernel stops offering the time-stamp counter when cores disagree or its rate varies. */
static enum tick_source choose_clock(void)
{
    char offered[256];
    read_small_file("/sys/devices/system/clocksource/clocksource0/available_clocksource", offered,
                    sizeof offered);
    bool trusted = strncmp(offered, "tsc ", 4) == 0 || strstr(offered, " tsc ") ||
                   strstr(offered, "arch_sys_counter");
    return trusted ? TICKS_COUNTER : TICKS_MONOTONIC;
}

static char *append(char *at, const char *end, const char *text, size_t length)
{
    return mempcpy(at, text, length < (size_t)(end - at) ? length : (size_t)(end - at));
}

static char *append_quoted(char *at, const char *end, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (*word && !word[strspn(word, plain)])
        return append(at, end, word, strlen(word));
    at = append(at, end, "'", 1);
    for (; *word; word++)
        at = *word == '\'' ? append(at, end, "'\\''", 4) : append(at, end, word, 1);
    return append(at, end, "'", 1);
}

static void describe_command(struct live_header *header)
{
    char words[sizeof header->command];
    size_t length = read_small_file("/proc/self/cmdline", words, sizeof words);
    char *at = header->command;
    const char *end = at + sizeof header->command - 1;
    for (const char *word = words; word < words + length; word += strlen(word) + 1)
        at = append_quoted(append(at, end, " ", word != words), end, word);
}

static enum live_sync sync_mode(void)
{
    const char *mode = getenv("SONDE_SYNC");
    if (mode && strcmp(mode, "off") == 0)
        return LIVE_SYNC_OFF;
    return mode && strcmp(mode, "barrier") == 0 ? LIVE_SYNC_BARRIER : LIVE_SYNC_CLOCK;
}

void describe_process(struct live_header *header)
{
    struct launch launch = {.ranks = 1};
    header->identity = launch_identify(&launch) ? LIVE_LAUNCHED : LIVE_ALONE;
    if (header->identity == LIVE_ALONE)
        launch = (struct launch){.ranks = 1};
    header->world = launch.world;
    header->rank = launch.rank;
    header->ranks = launch.ranks;
    header->clock = choose_clock();
    header->sync_mode = sync_mode();
    syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", header->executable,
            sizeof header->executable - 1);
    describe_command(header);
}

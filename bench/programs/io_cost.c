/* The cost of a preloaded tool's I/O wrappers.
 *
 * io_cost blocks N: alternates blocks of calls through the tool and past it, with pauses that keep
 * the rate under 100,000 a second, and prints the nanoseconds a call of each as JSON.
 * io_cost paced RATE SECONDS: makes that many writes a second, and prints its shared memory. */
#include "record/ticks.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK = 1000
};

typedef ssize_t pwrite_function(int, const void *, size_t, off_t);

static double time_block(pwrite_function *call, int fd)
{
    uint64_t began = ticks_monotonic();
    for (int i = 0; i < BLOCK; i++)
        if (call(fd, "12345678", 8, i * 8) != 8)
            exit(1);
    return (double)(ticks_monotonic() - began) / BLOCK;
}

static void blocks(int fd, long count)
{
    pwrite_function *bare = (pwrite_function *)dlsym(dlopen("libc.so.6", RTLD_NOW), "pwrite");
    printf("{\"calls\": %ld, \"pairs\": [", count * BLOCK);
    for (long i = 0; i < count; i++) {
        usleep(10000);
        time_block(bare, fd); /* warms the core up again */
        double first = time_block(i % 2 ? bare : pwrite, fd);
        double second = time_block(i % 2 ? pwrite : bare, fd);
        printf("%s[%.1f, %.1f]", i ? ", " : "", i % 2 ? first : second, i % 2 ? second : first);
    }
    printf("]}\n");
}

static long shared_kib(void)
{
    char line[256];
    long kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "RssShmem:", strlen("RssShmem:")) == 0)
            kib = atol(line + strlen("RssShmem:"));
    if (status)
        fclose(status);
    return kib;
}

/* Random offsets and lengths are the hardest to store. */
static void paced(int fd, long rate, long seconds)
{
    static const char data[64];
    uint64_t began = ticks_monotonic();
    for (long i = 0; i < rate * seconds; i++) {
        while (i % 100 == 0 && (double)(ticks_monotonic() - began) < 1e9 * (double)i / (double)rate)
            usleep(500);
        if (pwrite(fd, data, 1 + (size_t)random() % sizeof data, random() % (1 << 22)) < 0)
            exit(1);
    }
    printf("{\"calls\": %ld, \"shared_kib\": %ld}\n", rate * seconds, shared_kib());
    fflush(stdout);
}

int main(int argc, char **argv)
{
    int fd = open("io_cost.out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (argc == 3 && strcmp(argv[1], "blocks") == 0)
        blocks(fd, atol(argv[2]));
    else if (argc == 4 && strcmp(argv[1], "paced") == 0)
        paced(fd, atol(argv[2]), atol(argv[3]));
    else
        return 2;
    return close(fd) != 0;
}

/* Takes 64 MiB and 0.1 s of CPU time, and ends by "return" or by "_exit". */
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile char memory[64 << 20];

int main(int argc, char **argv)
{
    for (size_t at = 0; at < sizeof memory; at += 4096)
        memory[at] = 1;
    while (clock() < CLOCKS_PER_SEC / 10) {
    }
    if (argc > 1 && strcmp(argv[1], "_exit") == 0)
        _exit(0);
    return 0;
}

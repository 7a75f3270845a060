/* io_steady FILE BYTES COUNT PAUSE_US: writes COUNT blocks through to the disk, at a steady pace.
 * A COUNT of 0 goes on until it is killed. It is both the job and the competing writer. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCKS_IN_FILE = 4
};

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    long bytes = strtol(argv[2], NULL, 10), count = strtol(argv[3], NULL, 10);
    int fd = open(argv[1], O_WRONLY | O_CREAT, 0600);
    char *block = malloc((size_t)bytes);
    int failed = fd < 0 || !block;
    for (long i = 0; !failed && (i < count || !count); i++) {
        memset(block, (int)i, (size_t)bytes);
        failed = pwrite(fd, block, (size_t)bytes, i % BLOCKS_IN_FILE * bytes) != bytes || fsync(fd);
        usleep((useconds_t)strtol(argv[4], NULL, 10));
        if (count && i == count / 2) {
            puts("half done");
            fflush(stdout);
        }
    }
    free(block);
    return failed;
}

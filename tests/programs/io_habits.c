/* One bad habit of I/O for each mode, and a healthy one that moves its data well. */
#include "modes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MEBIBYTE = 1 << 20
};

static char block[4 * MEBIBYTE];

static int open_own(void)
{
    char name[32];
    snprintf(name, sizeof name, "own.%d", rank);
    int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(fd >= 0);
    return fd;
}

static MPI_File open_shared(void)
{
    MPI_File file;
    CHECK(MPI_File_open(WORLD, "shared.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                        &file) == MPI_SUCCESS);
    return file;
}

static void write_blocks(int fd, int count)
{
    for (int i = 0; i < count; i++)
        CHECK(write(fd, block, sizeof block) == sizeof block);
}

static void healthy(void)
{
    int fd = open_own();
    MPI_File file = open_shared();
    for (int step = 0; step < 3; step++) {
        usleep(300000);
        write_blocks(fd, 2);
        MPI_File_write_at_all(file, (MPI_Offset)(step * ranks + rank) * MEBIBYTE, block, MEBIBYTE,
                              MPI_BYTE, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
    CHECK(lseek(fd, 0, SEEK_SET) == 0);
    while (read(fd, block, sizeof block) > 0)
        continue;
    close(fd);
}

/* The habits last a while, and not for a number of calls, so that they matter on any machine. */
static int carry_on(void)
{
    static double began;
    began = began > 0 ? began : MPI_Wtime();
    return MPI_Wtime() - began < 0.6;
}

static void single_writer(void)
{
    int fd = open_own();
    for (; rank == 0 && carry_on(); lseek(fd, 0, SEEK_SET))
        write_blocks(fd, 4);
    close(fd);
    MPI_Barrier(WORLD);
}

static void small_requests(void)
{
    int fd = open_own();
    for (int i = 0; i < 2000 || carry_on(); i++)
        CHECK(write(fd, block, 8) == 8);
    close(fd);
}

static void random_access(void)
{
    int fd = open_own();
    write_blocks(fd, 2);
    unsigned seed = 1;
    for (int i = 0; i < 2000 || carry_on(); i++)
        CHECK(pwrite(fd, block, 64, rand_r(&seed) % (8 * MEBIBYTE - 64)) == 64);
    close(fd);
}

static void metadata_storm(void)
{
    for (int i = 0; i < 500 || carry_on(); i++) {
        char name[32];
        struct stat status;
        snprintf(name, sizeof name, "own.%d.%d", rank, i % 100);
        close(open(name, O_WRONLY | O_CREAT, 0600));
        CHECK(stat(name, &status) == 0 && unlink(name) == 0);
    }
}

static void no_collective_io(void)
{
    MPI_File file = open_shared();
    for (MPI_Offset i = 0; i < 500 || carry_on(); i++)
        MPI_File_write_at(file, (i * ranks + rank) * 16, block, 16, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void frequent_flushes(void)
{
    int fd = open_own();
    for (int i = 0; i < 50 || carry_on(); i++)
        CHECK(write(fd, block, 100) == 100 && fsync(fd) == 0);
    close(fd);
}

static void rereads(void)
{
    int fd = open_own();
    write_blocks(fd, 1);
    for (int i = 0; i < 10 || carry_on(); i++)
        CHECK(pread(fd, block, sizeof block, 0) == sizeof block);
    close(fd);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"healthy", healthy},
        {"single-writer", single_writer},
        {"small-requests", small_requests},
        {"random-access", random_access},
        {"metadata-storm", metadata_storm},
        {"no-collective-io", no_collective_io},
        {"frequent-flushes", frequent_flushes},
        {"rereads", rereads},
        {NULL, NULL},
    };
    return run_modes(argc, argv, modes);
}

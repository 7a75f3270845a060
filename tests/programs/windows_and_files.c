/* One-sided communication and MPI-IO, on two ranks. */
#include "modes.h"

enum {
    WORDS = 64
};

static int out[WORDS], in[WORDS];

/* The window's communicator is the world reversed, so world rank 1 is target 0. */
static MPI_Win open_window(void)
{
    MPI_Comm reversed;
    MPI_Win window;
    int *memory;

    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Win_allocate(sizeof out, sizeof(int), MPI_INFO_NULL, reversed, &memory, &window);
    MPI_Comm_free(&reversed);
    for (int i = 0; i < WORDS; i++)
        memory[i] = out[i] = 1000 * rank + i;
    return window;
}

static void fenced_access(MPI_Win window)
{
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Put(out, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
        MPI_Get(in, 2, MPI_INT, 0, 8, 2, MPI_INT, window);
        MPI_Accumulate(out, 3, MPI_INT, 0, 16, 3, MPI_INT, MPI_SUM, window);
        MPI_Put(out, 9, MPI_INT, MPI_PROC_NULL, 0, 9, MPI_INT, window);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    CHECK(rank == 1 || in[1] == 1009);
}

static void locked_access(MPI_Win window)
{
    MPI_Request requests[4];

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get_accumulate(out, 4, MPI_INT, in, 4, MPI_INT, 0, 0, 4, MPI_INT, MPI_SUM, window);
    MPI_Win_flush(0, window);
    /* With MPI_NO_OP the origin's arguments are ignored. */
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, in, 5, MPI_INT, 0, 0, 5, MPI_INT, MPI_NO_OP,
                       window);
    MPI_Fetch_and_op(out, in + 8, MPI_INT, 0, 8, MPI_SUM, window);
    MPI_Win_unlock(0, window);

    MPI_Win_lock_all(0, window);
    MPI_Rput(out, 6, MPI_INT, 0, 0, 6, MPI_INT, window, &requests[0]);
    MPI_Rget(in, 7, MPI_INT, 0, 8, 7, MPI_INT, window, &requests[1]);
    MPI_Raccumulate(out, 8, MPI_INT, 0, 16, 8, MPI_INT, MPI_SUM, window, &requests[2]);
    MPI_Rget_accumulate(out, 9, MPI_INT, in + 32, 9, MPI_INT, 0, 32, 9, MPI_INT, MPI_SUM, window,
                        &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Win_unlock_all(window);
}

/* World rank 0 is the origin, and world rank 1 the target, of everything. */
static void one_sided(void)
{
    MPI_Win window = open_window();

    fenced_access(window);
    if (rank == 0)
        locked_access(window);
    MPI_Barrier(WORLD);
    MPI_Win_free(&window);
}

static MPI_File open_file(void)
{
    MPI_File file;
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;

    CHECK(MPI_File_open(WORLD, "data.bin", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

static void files(void)
{
    MPI_File file = open_file();
    MPI_Offset mine = (MPI_Offset)sizeof out * rank;
    MPI_Request request;
    MPI_Status status;

    out[0] = rank + 1;
    MPI_File_set_view(file, mine, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write(file, out, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_all(file, out, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at(file, 8, out, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, 16, out, 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, 24, out, 5, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_sync(file);

    MPI_File_seek(file, 0, MPI_SEEK_SET);
    MPI_File_read(file, in, 6, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(in[0] == rank + 1);
    memset(&status, 0xff, sizeof status); /* a read sets only some of its fields */
    MPI_File_read_at(file, 0, in, 7, MPI_INT, &status);
    MPI_File_read_at_all(file, 0, in, 8, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

#if MPI_VERSION >= 4
static void large_counts(void)
{
    MPI_File file = open_file();
    MPI_Offset mine = (MPI_Offset)sizeof out * rank;

    MPI_File_write_at_c(file, mine, out, 5, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_c(file, mine, in, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    MPI_Win window = open_window();
    MPI_Win_fence(0, window);
    MPI_Put_c(out, 7, MPI_INT, rank, 0, 7, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}
#endif

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"one-sided", one_sided},
        {"files", files},
#if MPI_VERSION >= 4
        {"large-counts", large_counts},
#endif
        {0},
    };
    return run_modes(argc, argv, modes);
}

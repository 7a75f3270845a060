/* MPI-IO on two ranks. Each rank writes 40 bytes in each of six ways, and reads in three. */
#include "modes.h"

static void transfers(void)
{
    int data[10] = {0};
    MPI_File file;
    MPI_Request request;
    CHECK(MPI_File_open(WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS);
    MPI_File_open(WORLD, "out", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
#if MPI_VERSION >= 4
    MPI_File_write_at_c(file, rank * 40, data, 10, MPI_INT, MPI_STATUS_IGNORE);
#else
    MPI_File_write_at(file, rank * 40, data, 10, MPI_INT, MPI_STATUS_IGNORE);
#endif
    MPI_File_write_at_all(file, 80 + rank * 40, data, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_seek(file, 160 + rank * 80, MPI_SEEK_SET);
    MPI_File_write(file, data, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite(file, data, 10, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Datatype block;
    MPI_Type_create_subarray(1, (int[]){20}, (int[]){10}, (int[]){rank * 10}, MPI_ORDER_C, MPI_INT,
                             &block);
    MPI_Type_commit(&block);
    MPI_File_set_view(file, 320, MPI_INT, block, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, data, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_all_begin(file, data, 10, MPI_INT);
    MPI_File_write_all_end(file, data, MPI_STATUS_IGNORE);
    MPI_File_sync(file);

    MPI_File_read_at(file, 0, data, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 10, data, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all_begin(file, 0, data, 10, MPI_INT);
    MPI_File_read_at_all_end(file, data, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&block);
}

int main(int argc, char **argv)
{
    return run_modes(argc, argv, (struct mode[]){{"transfers", transfers}, {0}});
}

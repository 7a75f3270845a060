/* Writes and reads a dataset of 8 x 100 doubles, in serial or in parallel as its HDF5 was built.
 * As a library, it offers write_dataset. */
#include <hdf5.h>
#include <stdio.h>

static double data[800];

int write_dataset(const char *path, hid_t access, hid_t transfer, int rank, int ranks);

int write_dataset(const char *path, hid_t access, hid_t transfer, int rank, int ranks)
{
    hsize_t rows = 8 / (hsize_t)ranks, points = rows * 100;
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(2, (hsize_t[]){8, 100}, NULL);
    hid_t memory = H5Screate_simple(1, &points, NULL),
          three = H5Screate_simple(1, (hsize_t[]){3}, NULL);
    hid_t set = H5Dcreate2(file, "field", H5T_NATIVE_DOUBLE, space, 0, 0, 0);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){rank * rows, 0}, NULL,
                        (hsize_t[]){rows, 100}, NULL);
    int failed = H5Dwrite(set, H5T_NATIVE_DOUBLE, memory, space, transfer, data) < 0;
    failed |= H5Fflush(set, H5F_SCOPE_LOCAL) < 0;

    H5Sselect_elements(space, H5S_SELECT_SET, 3, (hsize_t[]){1, 1, 2, 2, 3, 3});
    failed |= H5Dread(set, H5T_NATIVE_DOUBLE, three, space, H5P_DEFAULT, data) < 0;
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, 0}, NULL, (hsize_t[]){1, 2}, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_OR, (hsize_t[]){5, 5}, NULL, (hsize_t[]){1, 1}, NULL);
    failed |= H5Dread(set, H5T_NATIVE_DOUBLE, three, space, H5P_DEFAULT, data) < 0;

    /* The program must still find the reason for a failure. */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    failed |= H5Dread(set, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, data) >= 0;
    failed |= H5Eget_num(H5E_DEFAULT) <= 0;
    return failed | (H5Dclose(set) < 0) | (H5Fclose(file) < 0);
}

int main(void)
{
#ifdef H5_HAVE_PARALLEL
    int rank, ranks;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    int failed = write_dataset("out.h5", access, transfer, rank, ranks);
    MPI_Finalize();
    return failed;
#else
    return write_dataset("out.h5", H5P_DEFAULT, H5P_DEFAULT, 0, 1);
#endif
}

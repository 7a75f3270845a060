"""MPI-IO and HDF5, and the layers beneath them."""

import pytest

from support import compile_program, run
from support.io_tables import INNER, events, extents, files, moved
from support.mpi import OPENMPI

MELT = """
lattice fcc 0.8
region box block 0 4 0 4 0 4
create_box 1 box
create_atoms 1 box
mass 1 1.0
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
dump text all atom 5 dump.text
dump binary all atom 5 dump.bin
run 20
"""


def hdf5_flags(build):
    return run(["pkg-config", "--cflags", "--libs", f"hdf5-{build}"]).expect().stdout.split()


def size(sonde, name):
    return (sonde.directory / name).stat().st_size


def datasets(recording):
    return {(row["path"].rpartition("/")[2], row["name"]): row
            for row in recording.report["io"]["datasets"]}


def check_field(row, ranks):
    expected = {"dimensions": "8x100", "points": 800, "bytes_written": 6400,
                "bytes_read": 48 * ranks, "regular_hyperslabs": ranks, "point_selections": ranks,
                "irregular_hyperslabs": ranks, "opens": ranks, "closes": ranks, "failed": ranks}
    assert {key: row[key] for key in expected} == expected


def test_mpi_io(sonde, mpi):
    recording = sonde.record(mpi.job("io_mpi.c", "transfers"))
    assert {name for name, _ in moved(recording, "bytes_written")} == {"out", "<STDOUT>"}
    out = files(recording)["out", "mpiio"]
    expected = {"bytes_written": 480, "bytes_read": 240, "writes": 12, "reads": 6, "opens": 2,
                "closes": 2, "flushes": 2, "collective": 10, "independent": 8}
    assert {key: out[key] for key in expected} == expected
    assert sorted(extents(recording, "out", "mpiio", "write")) == [
        (offset, 40) for offset in range(0, 480, 40)]
    assert files(recording)["out", "posix"]["bytes_written"] == size(sonde, "out") == 480
    assert all(event["flags"] & INNER for event in events(recording, "out", "posix", "open"))


def test_the_librarys_own_files_are_left_out(sonde, mpi):
    recording = sonde.record(mpi.job("ring.c"))
    assert {name for name, _ in files(recording)} - {"<STDERR>"} == {"<STDOUT>"}


def test_serial_hdf5(sonde):
    recording = sonde.compare([compile_program("io_hdf5.c", *hdf5_flags("serial"))])
    assert not recording.result.stderr.count("HDF5-DIAG")
    check_field(datasets(recording)["out.h5", "/field"], 1)
    assert files(recording)["out.h5", "hdf5"]["flushes"] == 1
    assert max(offset + length for offset, length in
               extents(recording, "out.h5", "posix", "write")) == size(sonde, "out.h5")


@pytest.mark.mpi_with("debian")
def test_parallel_hdf5(sonde, mpi):
    recording = sonde.record(mpi.launch(2, mpi.compile("io_hdf5.c", *hdf5_flags(mpi.name))))
    field = datasets(recording)["out.h5", "/field"]
    check_field(field, 2)
    assert field["collective"] == 2
    assert sorted(extents(recording, "out.h5", "hdf5", "write")) == [(0, 3200), (3200, 3200)]
    written = moved(recording, "bytes_written")
    assert written["out.h5", "mpiio"] == written["out.h5", "posix"] > 6400
    assert max(offset + length for offset, length in
               extents(recording, "out.h5", "mpiio", "write")) == size(sonde, "out.h5")


def test_h5py(sonde):
    recording = sonde.compare(["/usr/bin/python3", "-c", """if True:
        import h5py, numpy, os
        with h5py.File('out.h5', 'w') as file:
            os.chdir('/')
            grows = file.create_dataset('group/grows', (2, 5), 'i4', maxshape=(None, 5))
            grows.resize((6, 5))
            grows[4:] = numpy.ones((2, 5))
            file['scalar'] = 2.5
            print(file['group/grows'][:].sum(), file['scalar'][()])
            try:
                file['absent']
            except KeyError as error:
                print(error)"""])
    found = {name: (row["dimensions"], row["bytes_written"], row["bytes_read"],
                    row["opens"] - row["closes"]) for (_, name), row in datasets(recording).items()}
    assert found["/group/grows"] == ("6x5", 40, 120, 0)
    assert found["/scalar"][1:] == (8, 8, 0) and len(found) == 2
    assert files(recording)["out.h5", "hdf5"]["bytes_written"] == 48


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_two_copies_of_hdf5_in_one_process(sonde, scope):
    libraries = [compile_program("io_hdf5.c", "-shared", *hdf5_flags("serial")),
                 OPENMPI.compile("io_hdf5.c", "-shared", *hdf5_flags("openmpi"))]
    recording = sonde.record(["/usr/bin/python3", "-c", f"""if True:
        import ctypes, sys
        none = ctypes.c_int64(0)
        for name, path in zip((b'one.h5', b'two.h5'), sys.argv[1:]):
            assert ctypes.CDLL(path, ctypes.{scope}).write_dataset(name, none, none, 0, 1) == 0
        """, *libraries])
    for name in ("one.h5", "two.h5"):
        check_field(datasets(recording)[name, "/field"], 1)


def test_lammps_dumps(sonde):
    (sonde.directory / "in.melt").write_text(MELT)
    recording = sonde.record(OPENMPI.launch(2, "lmp", "-in", "in.melt", "-screen", "none"))
    assert moved(recording, "bytes_written") == {
        (name, "stdio"): size(sonde, name) for name in ("dump.text", "dump.bin", "log.lammps")}
    assert moved(recording, "bytes_read")["in.melt", "stdio"] == len(MELT)

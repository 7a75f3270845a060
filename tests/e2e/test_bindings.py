"""Every language binding gives the same counts, and call sites name the user's own code."""

import pytest

from support import PROGRAMS, compile_program
from support.views import received_matrix

RING_COUNTS = {"MPI_Irecv": 20, "MPI_Isend": 20, "MPI_Waitall": 20, "MPI_Allreduce": 2,
               "MPI_Barrier": 2}
FORTRAN_BINDINGS = ["USE_MPI", "USE_MPI_F08"]


def compile_fortran(mpi, binding, *flags):
    # Without interfaces, gfortran objects to buffers of different types.
    return mpi.compile("ring.F90", f"-D{binding}", "-fallow-argument-mismatch", *flags)


def plain(by_call):
    """mpi4py 4 makes its calls in their large-count forms."""
    renamed = {name.removesuffix("_c"): value for name, value in by_call.items()}
    assert len(renamed) == len(by_call), "a call is counted in both forms"
    return renamed


def check_ring(recording):
    assert recording.result.lines == ["total 3", "total 3"]
    assert recording.report["ranks"] == 2
    assert recording.report["complete"] is True
    assert {name: plain(recording.counts).get(name) for name in RING_COUNTS} == RING_COUNTS
    assert recording.matrix == {(0, 1): (120, 10), (1, 0): (120, 10)}
    assert plain(recording.totals("bytes_sent")) == {"MPI_Isend": 240, "MPI_Allreduce": 8}
    assert plain(recording.totals("bytes_received"))["MPI_Irecv"] == 240


def line_of(source, call):
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if f"{call}(" in line]
    return number


def check_sites(recording, source, functions):
    """`functions` gives, for each call, the name of the function in `source` that makes it."""
    for call, function in functions.items():
        (site,) = [site for site in recording.report["sites"] if site["call"] == call]
        assert function in site["function"]
        assert not site["function"].startswith("_Z"), "C++ names are demangled"
        assert site["file"].endswith(source)
        assert site["line"] == line_of(source, call)
        assert site["count"] == RING_COUNTS[call]


def ring_functions(in_ring, in_main):
    return {"MPI_Irecv": in_ring, "MPI_Isend": in_ring, "MPI_Waitall": in_ring,
            "MPI_Allreduce": in_main, "MPI_Barrier": in_main}


def test_c(sonde, mpi):
    recording = sonde.compare(mpi.job("ring.c"))
    check_ring(recording)
    check_sites(recording, "ring.c", ring_functions("pass_round", "main"))


def test_optimised_c_names_the_inlined_function(sonde, mpi):
    program = mpi.compile("ring.c", "-O2", "-flto", "-fno-plt", "-no-pie")
    recording = sonde.record(mpi.launch(2, program))
    check_ring(recording)
    check_sites(recording, "ring.c", ring_functions("pass_round", "main"))


def test_stripped_program_keeps_its_counts_and_invents_no_lines(sonde, mpi):
    recording = sonde.record(mpi.launch(2, mpi.compile("ring.c", "-s")))
    check_ring(recording)
    assert not any(site["line"] for site in recording.report["sites"])


def test_cxx(sonde, mpi):
    recording = sonde.compare(mpi.job("ring.cpp"))
    check_ring(recording)
    check_sites(recording, "ring.cpp", ring_functions("relay::Ring::pass_round", "main"))


def check_fortran(sonde, mpi, binding):
    """The program itself checks that ierror is set, and that MPI_IN_PLACE works."""
    program = compile_fortran(mpi, binding)
    recording = sonde.compare(mpi.launch(2, program))
    check_ring(recording)
    check_sites(recording, "ring.F90", ring_functions("pass_round", "ring"))

    sentinels = sonde.record(mpi.launch(2, program, "sentinels"))
    assert sentinels.matrix == {(1, 0): (20, 1)}
    assert sentinels.calls["MPI_Recv"]["bytes_received"] == 20


@pytest.mark.mpi_with("mpif.h")
def test_fortran_include_file(sonde, mpi):
    check_fortran(sonde, mpi, "MPIF_H")


@pytest.mark.mpi_with("fortran")
@pytest.mark.parametrize("binding", FORTRAN_BINDINGS)
def test_fortran_module(sonde, mpi, binding):
    check_fortran(sonde, mpi, binding)


@pytest.mark.mpi_with("fortran")
def test_init_in_fortran_and_sends_in_c(sonde, mpi):
    ring = mpi.compile("ring.c", "-DWITHOUT_MAIN", "-c")
    program = compile_fortran(mpi, "USE_MPI_F08", "-DRING_IN_C", ring)
    recording = sonde.compare(mpi.launch(2, program))
    check_ring(recording)
    check_sites(recording, "ring.c", {"MPI_Isend": "pass_round"})
    check_sites(recording, "ring.F90", {"MPI_Barrier": "ring"})


@pytest.mark.mpi_with("mpi4py")
def test_mpi4py(sonde, mpi):
    check_ring(sonde.compare(mpi.launch(2, mpi.python, PROGRAMS / "ring.py")))


@pytest.mark.mpi_with("mpi4py")
def test_mpi4py_still_detects_its_library(sonde, mpi):
    script = "from mpi4py import MPI; print(MPI.get_vendor(), MPI.Get_version())"
    recording = sonde.compare(mpi.launch(1, mpi.python, "-c", script))
    assert ("Open MPI" in recording.result.stdout) == mpi.has("openmpi")


def test_mpi_opened_with_local_scope(sonde, mpi):
    plugin = mpi.compile("ring.c", "-shared")
    recording = sonde.compare(mpi.launch(2, compile_program("plugin_host.c", "-ldl"), plugin))
    check_ring(recording)
    check_sites(recording, "ring.c", ring_functions("pass_round", "main"))


def test_single_rank_without_a_launcher(sonde, mpi):
    recording = sonde.compare([mpi.compile("ring.c")])
    assert recording.report["ranks"] == 1
    assert recording.report["complete"] is True
    assert recording.matrix == {(0, 0): (120, 10)}


@pytest.mark.mpi_with("mpi4py")
def test_mpi4py_objects_go_through_matched_probes(sonde, mpi):
    script = ("from mpi4py import MPI; world = MPI.COMM_WORLD; text = 'x' * 1000\n"
              "if world.rank == 0: world.send(text, 1); print(len(MPI.pickle.dumps(text)))\n"
              "else: world.recv()")
    recording = sonde.record(mpi.launch(2, mpi.python, "-c", script))
    expected = {(0, 1): (int(recording.result.stdout), 1)}
    assert recording.matrix == received_matrix(recording) == expected

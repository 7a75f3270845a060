"""The probe lives with launchers, shells, other preloads, allocators and unknown MPIs."""

import ctypes.util
import os
import sys

import pytest

from support import MPICH, compile_program

RING_MATRIX = {(0, 1): (120, 10), (1, 0): (120, 10)}
ORDERS = {"before": '"$0:$LD_PRELOAD"', "after": '"$LD_PRELOAD:$0"'}


def ring_with_preload(mpi, library, order):
    """The ring, with `library` preloaded in its ranks before or after the probe."""
    script = f'LD_PRELOAD={ORDERS[order]} exec "$1"'
    return mpi.launch(2, "sh", "-c", script, library, mpi.compile("ring.c"))


def test_unknown_mpi_is_left_alone_with_one_line(sonde):
    library = compile_program("unknown_mpi.c", "-DLIBRARY", "-shared")
    recording = sonde.compare([compile_program("unknown_mpi.c", library)])
    assert recording.result.stdout == "rank 0, sum 42, finalize 17\n"
    assert len([notice for notice in recording.result.notices if "MPI" in notice]) == 1
    assert "MPI_Allreduce" not in recording.calls
    assert any("mpi" in gap["what"].lower() for gap in recording.report["not_measured"])


def test_a_warning_that_nobody_reads_does_not_end_the_program(sonde):
    library = compile_program("unknown_mpi.c", "-DLIBRARY", "-shared")
    script = ("import os, signal, sys; unread, errors = os.pipe(); os.close(unread); "
              "os.dup2(errors, 2); signal.signal(signal.SIGPIPE, signal.SIG_DFL); "
              "os.execv(sys.argv[1], sys.argv[1:])")
    command = [sys.executable, "-c", script, compile_program("unknown_mpi.c", library)]
    assert sonde.compare(command).result.stdout == "rank 0, sum 42, finalize 17\n"


def test_exported_preload_is_harmless_and_leaves_no_files(sonde, mpi, tmp_path):
    preload = sonde.record(["printenv", "LD_PRELOAD"]).result.stdout.strip()
    assert "libsonde" in preload
    empty = tmp_path / "empty"
    empty.mkdir()
    env = {"LD_PRELOAD": preload, "LD_BIND_NOW": "1", "TMPDIR": empty}
    for command in ["bash", "-c", "true"], ["ls"], mpi.launch(2, "true"):
        result = sonde.execute(command, env=env, cwd=empty).expect()
        assert (result.stdout, result.stderr) == ("", "")
    assert sonde.execute(mpi.job("ring.c"), env=env, cwd=empty).expect().lines == ["total 3"] * 2
    assert os.listdir(empty) == []


def test_immediate_binding_and_shells_around_the_ranks(sonde, mpi):
    command = mpi.launch(2, "bash", "-c", 'ls / >/dev/null; "$0"; true', mpi.compile("ring.c"))
    recording = sonde.compare(command, env={"LD_BIND_NOW": "1"})
    assert recording.report["ranks"] == 2
    assert recording.matrix == RING_MATRIX


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("flags", [[], ["-DSTRAIGHT_TO_PMPI"]], ids=["to-next", "to-pmpi"])
def test_another_profiler_and_sonde_both_see_every_call(sonde, mpi, flags, order):
    shim = mpi.compile("counting_shim.c", *flags, "-shared", "-ldl")
    recording = sonde.record(ring_with_preload(mpi, shim, order))
    assert recording.result.lines == ["the shim saw 1 init and 10 sends"] * 2 + ["total 3"] * 2
    assert recording.counts["MPI_Isend"] == 20
    assert recording.matrix == RING_MATRIX
    assert recording.report["complete"] is True


def test_the_users_own_preload_is_kept(sonde):
    recording = sonde.record(["printenv", "LD_PRELOAD"], env={"LD_PRELOAD": "libm.so.6"})
    assert "libm.so.6" in recording.result.stdout.replace(":", " ").split()


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("allocator", ["locking", "jemalloc"])
def test_allocators_that_open_files_as_they_start(sonde, mpi, allocator, order):
    if allocator == "locking":
        library = compile_program("locking_allocator.c", "-shared")
    else:
        library = ctypes.util.find_library("jemalloc")
        assert library, "install libjemalloc2"
    recording = sonde.record(ring_with_preload(mpi, library, order))
    assert recording.result.lines == ["total 3"] * 2
    assert recording.matrix == RING_MATRIX


def test_partly_measured_job_finishes_and_says_so(sonde, mpi):
    ring = mpi.compile("ring.c")
    measured = [sonde.path, "run", "-o", "run", "--", ring]
    result = sonde.execute([*mpi.launch(1, *measured), ":", "-n", "1", ring]).expect()
    assert result.lines == ["total 3"] * 2
    recording = sonde.open(sonde.directory / "run")
    assert recording.report["ranks"] == 2
    assert recording.report["complete"] is False
    assert recording.counts["MPI_Isend"] == 10
    assert recording.matrix[0, 1] == (120, 10)


def test_a_program_built_with_address_sanitizer(sonde):
    job = MPICH.launch(2, MPICH.compile("ring.c", "-fsanitize=address"))
    recording = sonde.compare(job, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert recording.matrix == RING_MATRIX


def test_a_static_program_runs_and_the_summary_says_why_it_was_not_seen(sonde):
    recording = sonde.record([compile_program("short_lived.c", "-static"), "return"])
    assert "linked statically" in " ".join(recording.result.stderr.split())

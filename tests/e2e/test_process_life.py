"""The program keeps its children, descriptors, signals, errno, input and exit status."""

import contextlib
import os
from pathlib import Path

import pytest

from support import start, wait_until


def record(sonde, mpi, *modes):
    """Ten messages each way come before the modes, and ten after: none may be counted again."""
    command = mpi.job("process_life.c", "exchange", *modes, "exchange")
    recording = sonde.compare(command, "--interval", "0.05")
    assert recording.report["ranks"] == 2
    assert recording.report["complete"] is True
    assert recording.counts["MPI_Sendrecv"] == 40
    assert recording.matrix == {(0, 1): (80, 20), (1, 0): (80, 20)}
    return recording


def test_forked_children_do_not_repeat_the_parents_counts(sonde, mpi):
    record(sonde, mpi, "fork")
    assert [path.stat().st_size for path in sonde.directory.glob("forked.*")] == [140, 140]


@pytest.mark.mpi_with("debian")  # in newer MPICH, the child's exit handler ends the job
def test_child_that_runs_destructors_does_not_end_the_parents_record(sonde, mpi):
    record(sonde, mpi, "fork-exit")


def test_exec_system_popen_and_spawn(sonde, mpi):
    record(sonde, mpi, "exec")


@pytest.mark.mpi_with("debian")  # newer MPICH needs its own descriptors until it exits
def test_closed_and_reused_descriptors_get_none_of_sondes_bytes(sonde, mpi):
    record(sonde, mpi, "close")
    assert [path.read_bytes() for path in sonde.directory.glob("reopened.*")] == [b"mine"] * 2


def test_signals_and_errno_are_untouched(sonde, mpi):
    record(sonde, mpi, "signals", "errno")


def test_agent_is_invisible_to_wait(sonde, mpi):
    record(sonde, mpi, "childless")
    inner = [sonde.path, "run", "-o", "inner", "--", mpi.compile("process_life.c"), "childless"]
    assert sonde.execute(mpi.launch(2, *inner)).expect().lines == ["rank 0 is done",
                                                                   "rank 1 is done"]


def test_exit_status_of_an_mpi_job(sonde, mpi):
    recording = sonde.record(mpi.job("hello.c", "3", ranks=1), status=3)
    assert recording.report["complete"] is True


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 2", 2), ("exit 255", 255),
                                            ("kill -TERM $$", 143), ("kill -KILL $$", 137)])
def test_exit_status_without_mpi(sonde, script, status):
    recording = sonde.compare(["sh", "-c", f"echo out; {script}"], status=status)
    assert recording.report["ranks"] == 1
    assert recording.report["complete"] is (status not in (137, 143))


def test_input_reaches_the_program_and_the_summary_keeps_off_its_output(sonde):
    result = sonde.record(["sh", "-c", "cat; echo complaint >&2"], stdin="one\ntwo").result
    assert result.stdout == "one\ntwo"
    assert result.stderr.startswith("complaint\n")


def test_program_gets_the_same_descriptors_and_signal_dispositions(sonde):
    script = "ls /proc/$$/fd; grep -E '^(Sig(Blk|Ign)|Umask|Cpus_allowed:)' /proc/self/status"
    recording = sonde.compare(["sh", "-c", script])
    assert "SigIgn" in recording.result.stdout


def test_agent_is_detached_unbound_and_holds_none_of_the_jobs_descriptors(sonde):
    cpu = min(os.sched_getaffinity(0))
    script = 'exec taskset -c "$1" "$0" run -o run -- sh -c "echo up; sleep 100" 7>held'
    recording = sonde.open(sonde.directory / "run")
    with start(["sh", "-c", script, sonde.path, cpu], cwd=sonde.directory) as job:
        job.await_output("up")
        recording.await_report(bool, "the first frame")
        (agent,) = recording.agents()
        assert os.getsid(agent) != os.getsid(job.pid)
        assert os.sched_getaffinity(agent) >= os.sched_getaffinity(0)
        jobs_own = {os.readlink(f"/proc/{job.pid}/fd/{number}") for number in (0, 1, 2, 7)}
        assert not jobs_own & open_files(agent)
    wait_until(lambda: not recording.agents(), "the agent to follow its job")


def open_files(pid):
    targets = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            targets.add(os.readlink(link))
    return targets

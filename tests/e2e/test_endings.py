"""A run is readable while its job runs, and after any ending, with every completed call in it."""

import contextlib
import os
import re
import signal
import time

import pytest

from support import is_alive, kill, wait_until

EXCHANGED = {(0, 1): (200, 25), (1, 0): (200, 25)}
NEVER = ["--interval", "3600"]  # so that only the last drain can save the counts
OFTEN = ["--interval", "0.02"]


@contextlib.contextmanager
def running(sonde, mpi, modes, flags):
    """Gives the job, its recording and its ranks' pids, once both ranks have announced theirs."""
    (sonde.directory / "go").unlink(missing_ok=True)
    job, recording = sonde.start(mpi.job("endings.c", "exchange", *modes), *flags)
    with job:
        output = job.await_output("ready", count=2)
        pids = {int(rank): int(pid) for rank, pid in re.findall(r"rank (\d) is pid (\d+)", output)}
        yield job, recording, [pids[0], pids[1]]
    wait_until(lambda: not any(map(is_alive, pids.values())), "the ranks to end")
    wait_until(lambda: not recording.agents(), "the agent to follow its job")
    assert not [name for name in os.listdir("/dev/shm") if "sonde" in name.lower()]


def release(sonde):
    (sonde.directory / "go").touch()


def await_exchanges(recording, count=50):
    def counted(report):
        calls = report["mpi"]["calls"] if report["mpi"] else []
        return any(call["name"] == "MPI_Sendrecv" and call["count"] == count for call in calls)

    return recording.await_report(counted, f"{count} exchanges in the report")


def stuck(report):
    return {row["rank"]: (row["call"], row["peer"]) for row in report["unfinished"]}


def await_spinning(*pids):
    """Waits until ranks that have announced a receive have spent CPU time, which is in it."""
    def ticks(pid):
        with open(f"/proc/{pid}/stat") as stat:
            return sum(map(int, stat.read().rpartition(")")[2].split()[11:13]))

    for pid in pids:
        target = ticks(pid) + 2
        wait_until(lambda: ticks(pid) >= target, "a rank to enter its receive")


def check_incomplete(recording, unfinished):
    assert recording.report["complete"] is False
    assert recording.report["ranks"] == 2
    assert recording.counts["MPI_Sendrecv"] == 50
    assert recording.matrix == EXCHANGED
    assert stuck(recording.report) == unfinished
    assert "incomplete" in recording.text().lower()


DEADLOCKED = {0: ("MPI_Recv", 1), 1: ("MPI_Recv", 0)}


def test_run_is_readable_while_the_job_runs(sonde, mpi):
    with running(sonde, mpi, ["pause", "exchange"], OFTEN) as (job, recording, _):
        assert await_exchanges(recording)["complete"] is False
        assert sonde.open(recording.folder).matrix == EXCHANGED
        release(sonde)
        job.wait().expect()
    assert recording.report["complete"] is True
    assert recording.report["unfinished"] == []
    assert recording.counts["MPI_Sendrecv"] == 100
    assert len(recording.files) == 1


def test_deadlock_shows_while_it_lasts_and_after_sigterm(sonde, mpi):
    with running(sonde, mpi, ["deadlock"], OFTEN) as (job, recording, _):
        recording.await_report(lambda report: stuck(report) == DEADLOCKED, "the deadlock to show")
        kill([job.pid], signal.SIGTERM)
        job.wait()
    check_incomplete(recording, DEADLOCKED)


def test_sigterm_to_everything_as_from_a_scheduler(sonde, mpi):
    with running(sonde, mpi, ["deadlock"], NEVER) as (job, recording, ranks):
        await_spinning(*ranks)
        kill([*recording.agents(), *ranks, job.pid], signal.SIGTERM)
        job.wait()
    check_incomplete(recording, DEADLOCKED)


def test_sigkill_of_the_ranks(sonde, mpi):
    with running(sonde, mpi, ["deadlock"], NEVER) as (job, recording, ranks):
        await_spinning(*ranks)
        kill(ranks, signal.SIGSTOP)  # or the second might notice that the first has gone
        kill(ranks)
        result = job.wait()
    assert result.status != 0
    assert "incomplete" in result.stderr.lower()
    assert "aborted" not in [row["code"] for row in recording.report["findings"]]
    check_incomplete(recording, DEADLOCKED)


@pytest.mark.parametrize("ending, last_call, told", [
    ("abort", "MPI_Abort", "rank 1 called MPI_Abort"),
    ("crash", None, "rank 1 (crashed with SIGSEGV|seems to have crashed), some time after MPI"),
    ("exit", None, "rank 1 exited")])
def test_one_rank_dies(sonde, mpi, ending, last_call, told):
    with running(sonde, mpi, [ending], NEVER) as (job, recording, ranks):
        await_spinning(ranks[0])
        release(sonde)
        result = job.wait()
        status = result.status
    assert "still running" not in result.stderr
    assert status == 7 if ending == "abort" else status != 0
    if recording.counts.get("MPI_Abort"):  # it has returned, as it may in newer MPICH
        last_call = None
    check_incomplete(recording, {0: ("MPI_Recv", 1), 1: (last_call, None)})
    aborts = [row["text"] for row in recording.report["findings"] if row["code"] == "aborted"]
    assert [bool(re.search(told, text)) for text in aborts] == [True]


def test_sigkill_of_the_agent_too_loses_only_the_last_interval(sonde, mpi):
    with running(sonde, mpi, ["deadlock"], OFTEN) as (job, recording, ranks):
        recording.await_report(lambda report: stuck(report) == DEADLOCKED, "the deadlock to show")
        (agent,) = recording.agents()
        kill([agent, *ranks])
        job.wait()
    check_incomplete(recording, DEADLOCKED)


def test_job_outlives_its_agent_unharmed(sonde, mpi):
    with running(sonde, mpi, ["pause", "exchange"], OFTEN) as (job, recording, _):
        await_exchanges(recording)
        (agent,) = recording.agents()
        kill([agent])
        release(sonde)
        assert job.wait().expect().stdout.count("is done") == 2
    assert recording.counts["MPI_Sendrecv"] == (100 if recording.report["complete"] else 50)


@pytest.mark.mpi_with("debian", "openmpi")  # one library will do: it sits out a time limit
def test_stopped_agent_does_not_hang_the_job(sonde, mpi):
    with running(sonde, mpi, ["pause", "exchange"], OFTEN) as (job, recording, ranks):
        await_exchanges(recording)
        agents = recording.agents()
        kill(agents, signal.SIGSTOP)
        try:
            release(sonde)
            wait_until(lambda: not any(map(is_alive, ranks)), "the ranks to finish")
        finally:
            kill(agents, signal.SIGCONT)
        job.wait().expect()
    assert recording.counts["MPI_Sendrecv"] == 100
    assert recording.report["complete"] is True


def shut_down(sonde, mpi, kill_after=None):
    """Returns the recording, and the seconds from the job's release to its end."""
    with running(sonde, mpi, ["pause"], OFTEN) as (job, recording, ranks):
        await_exchanges(recording)
        victims = [*recording.agents(), *ranks, job.pid]
        release(sonde)
        began = time.monotonic()
        if kill_after is not None:
            time.sleep(kill_after)
            kill(victims)
        job.wait()
        return recording, time.monotonic() - began


@pytest.mark.mpi_with("debian")
def test_sigkill_at_twenty_points_of_the_shutdown(sonde, mpi):
    _, seconds = shut_down(sonde, mpi)
    for point in range(20):
        recording, _ = shut_down(sonde, mpi, kill_after=seconds * point / 20)
        assert recording.counts["MPI_Sendrecv"] == 50
        assert recording.matrix == EXCHANGED

"""Stuck jobs are explained while they run and after a kill, in the report and in sonde top."""

import os
import signal

import pytest
from support import BUILD, OPENMPI, run, wait_until


def start(sonde, mode, ranks=2, mpi=OPENMPI):
    return sonde.start(mpi.job("stuck.c", mode, ranks=ranks), "--interval", "0.2")


def await_kind(recording, kind):
    return recording.await_report(lambda report: report["stuck"]["kind"] == kind, kind)


def test_a_cycle_live_and_after_a_kill(sonde):
    job, recording = start(sonde, "cycle", ranks=3)
    with job:
        live = await_kind(recording, "deadlock")
        assert "Stuck: A wait cycle of 3 ranks" in sonde("top", recording.folder).expect().stdout
        os.kill(job.pid, signal.SIGTERM)
        summary = job.wait().stderr
    for report in (live, recording.report):
        assert report["stuck"]["cycle"] == [0, 1, 2]
        assert report["verdict"]["code"] == report["findings"][0]["code"] == "deadlock"
    assert "Deadlocked.\n  1. A wait cycle of 3 ranks: rank 0 waits in MPI_Recv for" in summary
    text = " ".join(recording.text().split())
    assert "Who waits for whom" in text and "inside MPI_Recv" not in text
    assert "inside MPI_Recv" in recording.text("--section", "unfinished")


def test_the_peer_of_a_waitall_is_the_one_that_has_not_sent(sonde):
    job, recording = start(sonde, "waitall", ranks=3)
    with job:
        report = await_kind(recording, "deadlock")
    assert (report["unfinished"][0]["call"], report["unfinished"][0]["peer"]) == ("MPI_Waitall", 2)
    assert report["stuck"]["cycle"] == [0, 2]
    assert "rank 2 waits in MPI_Barrier for rank 0, which never entered" in report["stuck"]["text"]


def test_a_cycle_through_a_non_blocking_collective(sonde, mpi):
    job, recording = start(sonde, "nonblocking", mpi=mpi)
    with job:
        report = await_kind(recording, "deadlock")
    assert "rank 0 waits in MPI_Wait for rank 1, which never entered" in report["stuck"]["text"]


@pytest.mark.parametrize("mode, kind, culprits, words", [
    ("absent", "stalled", [1], "rank 1, which never entered MPI_Allreduce in absent"),
    ("left-early", "abandoned", [1], "MPI_Finalize and never entered MPI_Barrier"),
    ("wrong-tag", "mismatch", [], "although rank 0 has sent it a message"),
    ("polling", "polling", [], "polled with MPI_Iprobe"),
])
def test_without_a_cycle(sonde, mode, kind, culprits, words):
    job, recording = start(sonde, mode)
    with job:
        report = await_kind(recording, kind)
    assert report["stuck"]["culprits"] == culprits and words in report["stuck"]["text"]
    assert report["verdict"]["code"] == "stuck"


def test_a_job_that_polls_and_gets_on_is_not_stuck(sonde):
    job, recording = start(sonde, "busy")
    with job:
        report = recording.await_report(
            lambda report: report["mpi"] and any(
                call["name"] == "MPI_Send" and call["count"] > 400
                for call in report["mpi"]["calls"]), "200 rounds")
    assert report["stuck"]["kind"] == recording.report["stuck"]["kind"] == "none"


def test_top_in_a_terminal(sonde, tmp_path):
    def tmux(*words):
        return run(["tmux", "-S", "socket", "-f", "/dev/null", *words], cwd=tmp_path)

    def await_screen(condition, what):
        def lines():
            shown = tmux("capture-pane", "-p").expect().stdout.splitlines()
            return shown if condition("\n".join(shown)) else None
        return wait_until(lines, what)

    def ranks(lines):
        return [line.split()[0] for line in lines if line.startswith("     ") and "%" in line]

    job, recording = start(sonde, "absent")
    with job:
        wait_until(lambda: recording.files, "the run")
        tmux("new-session", "-d", "-x", "110", "-y", "20", sonde.path, "top", "--refresh", "0.2",
             recording.folder).expect()
        try:
            lines = await_screen(lambda text: "Stuck: 1 rank waits for rank 1" in text, "the cause")
            assert ranks(lines) == ["0", "1"] and "Running for" in lines[1]
            tmux("send-keys", "i")
            assert ranks(await_screen(lambda text: "Rank-" in text, "the order")) == ["1", "0"]
            tmux("send-keys", "n")
            await_screen(lambda text: "Longest call" in text, "the nodes")
            tmux("resize-window", "-x", "70", "-y", "12").expect()
            await_screen(lambda text: "Received" not in text and "MPI_Allreduce" in text, "less")
            tmux("send-keys", "q")
            wait_until(lambda: tmux("has-session").status != 0, "the end")
        finally:
            tmux("kill-server")


def test_sonde_itself_needs_no_ncurses(sonde):
    assert "curses" not in run(["ldd", sonde.path]).expect().stdout
    assert "curses" in run(["ldd", BUILD / "libexec/sonde/sonde-top"]).expect().stdout

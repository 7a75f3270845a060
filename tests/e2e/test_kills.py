"""SIGKILL at 200 seeded moments: 60 for a rank, 60 for the agent and 80 for the server.

The seeds fix the delays. What a delay interrupts varies, and any outcome must pass.
"""

import contextlib
import http.client
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BUILD, MPICH, ROOT, kill, process, wait_until
from support.server import split_frames

ITERATIONS = 20
FACE_BYTES = 1000


def size_of(path):
    return path.stat().st_size if path.exists() else -1


def await_stage(job, recording, stage):
    """Until the run has a frame, and then perhaps until the loop begins, or ends."""
    written = (-1, 0, ITERATIONS * FACE_BYTES)[stage]
    output = recording.sonde.directory / "out.0"
    deadline = time.monotonic() + process.TIMEOUT
    # wait_until's pauses are longer than the whole of some stages.
    while job.running and not (any(map(size_of, recording.files)) and size_of(output) >= written):
        assert time.monotonic() < deadline
        time.sleep(0.001)


def exchanges(recording):
    """Opens the run. A kill may tear the last frame, or come between two counters' updates."""
    report = recording.read()
    assert len(report["damage"]) <= 1, report["damage"]
    calls = {call["name"]: call for call in (report["mpi"] or {"calls": []})["calls"]}
    call = calls.get("MPI_Sendrecv", {"count": 0, "bytes_sent": 0})
    assert call["count"] <= 2 * ITERATIONS
    assert abs((call["bytes_sent"] or 0) - call["count"] * FACE_BYTES) <= 2 * FACE_BYTES
    if report["complete"] and report["mpi"]:
        assert call["count"] == 2 * ITERATIONS
    return call["count"]


@pytest.mark.parametrize("seed", range(60))
def test_a_run_opens_after_a_rank_and_the_agent_are_killed(sonde, seed):
    chance = random.Random(seed)
    program = str(MPICH.compile("every_source.c", f"-I{ROOT / 'include'}"))
    # A rank that is killed in MPI_Init would otherwise leave files in /dev/shm.
    job, recording = sonde.start(MPICH.launch(2, program, ITERATIONS, 1), "--interval", "0.01",
                                 env={"UCX_POSIX_DIR": sonde.directory})

    def a_rank():
        ranks = [pid for pid in process.descendants(job.pid)
                 if process.command_line(pid)[:1] == [program]]
        return chance.sample(ranks, min(len(ranks), 1))

    with job:
        await_stage(job, recording, seed % 3)
        for victims in chance.sample([a_rank, recording.agents], 2):
            time.sleep(chance.uniform(0, 0.02))
            kill(victims())
        early = exchanges(recording)
        job.wait()
    wait_until(lambda: not recording.agents(), "the agent to follow its job")
    assert early <= exchanges(recording)


def send_until_refused(server, frames, run):
    """Returns the frames that the server acknowledged."""
    for count, frame in enumerate(frames):
        try:
            server.send(frame, run=run).expect()
        except (OSError, http.client.HTTPException):
            return frames[:count]
    return frames


def test_the_database_opens_and_loses_nothing_after_each_kill(sonde, server):
    chance = random.Random(1)
    folder = sonde.new_folder()
    sonde.execute([BUILD / "tools" / "sonde-synth", "--ranks", "4", "--seconds", "2000", "--rate",
                   "1", folder]).expect()
    recording = sonde.open(folder)
    waiting = split_frames(recording.files[0].read_bytes())
    with ThreadPoolExecutor(1) as sender:
        for _ in range(80):
            sending = sender.submit(send_until_refused, server, waiting[:24], "killed")
            time.sleep(chance.uniform(0, 0.02))
            server.kill()
            waiting = waiting[len(sending.result()):]
            server.start()

    # What was acknowledged is never sent again, so a loss would show in the totals.
    job = server.send(b"".join(waiting), run="killed").expect().json["job"]
    report = server.get(f"jobs/{job}/report")
    assert report["complete"] and report["mpi"] == recording.report["mpi"]
    assert [job] == [listed["id"] for listed in server.jobs(from_=1)]
    server.stop()
    with contextlib.closing(sqlite3.connect(server.folder / "sonde.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]

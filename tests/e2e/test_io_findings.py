"""Each finding about I/O, on a program that has its habit and on one that has none."""

import contextlib
import socket
import time

import pytest
from support import available_mpis, process
from support.programs import compile_program

HABITS = {
    "single-writer": "own.0",
    "small-requests": "own.",
    "random-access": "own.",
    "metadata-storm": "own.",
    "no-collective-io": "shared.dat",
    "frequent-flushes": "own.",
    "rereads": "own.",
}


def record(sonde, habit):
    return sonde.record(available_mpis()[0].job("io_habits.c", habit))


def findings(report):
    return {finding["code"]: finding for finding in report["findings"]}


@pytest.mark.parametrize("habit", HABITS)
def test_a_costly_habit_is_found(sonde, habit):
    report = record(sonde, habit).report
    finding = findings(report)[habit]
    assert f"{sonde.directory}/{HABITS[habit]}" in finding["text"]
    assert 0 < finding["seconds"] <= report["io"]["seconds"]["max"] * 1.000001
    if habit == "rereads":
        assert not findings(report).keys() & (HABITS.keys() - {habit})
    if habit == "small-requests":
        assert "random-access" not in findings(report)


def test_a_healthy_program_has_phases_and_no_finding(sonde):
    recording = record(sonde, "healthy")
    assert not findings(recording.report).keys() & HABITS.keys()
    io = recording.report["io"]
    files = {(file["path"].rsplit("/", 1)[-1], file["layer"]): file for file in io["files"]}
    assert files["shared.dat", "mpiio"]["bytes_written"] == 6 << 20
    assert files["shared.dat", "posix"]["bytes_written"] == 6 << 20
    assert files["own.1", "posix"]["pattern"] == "sequential"

    # The shared file's bytes pass two layers, and count once.
    assert len(io["phases"]) >= 3
    assert sum(phase["bytes_written"] for phase in io["phases"]) == pytest.approx(54 << 20, 0.02)
    for layer in io["timeline"]["layers"]:
        total = next(row for row in io["layers"] if row["layer"] == layer["layer"])
        assert sum(layer["bytes_written"]) == pytest.approx(total["bytes_written"])
    assert recording.report["health"]["bins"] == io["timeline"]["bins"]
    assert max(map(len, recording.text("--section", "io").splitlines())) <= 100


def test_a_program_that_waits_for_files_is_io_bound(sonde):
    program = compile_program("io_steady.c")
    report = sonde.record([program, "out.dat", 8 << 20, 40, 0]).report
    assert report["verdict"]["code"] in ("io-bound", "stalled-node")
    assert report["io"]["seconds"]["max"] > 0


def test_a_competing_writer_is_found(sonde):
    program = compile_program("io_steady.c")
    command = [program, "out.dat", 16384, 400, 8000]
    calm = sonde.record(command, "--interval", "0.1")
    if not calm.report["health"]["nodes"][0]["peak"]["disk_written"]:
        pytest.skip("the temporary folder is on no disk that /proc/diskstats counts")

    job, disturbed = sonde.start(command, "--interval", "0.1")
    with job:
        job.await_output("half done")
        with contextlib.ExitStack() as rivals:
            for number in range(3):
                rival = [program, sonde.directory / f"rival{number}", 32 << 20, 0, 0]
                rivals.enter_context(process.start(rival))
            time.sleep(2.5)
        job.wait().expect()

    host = disturbed.report["health"]["nodes"][0]["host"]
    assert socket.gethostname().startswith(host)
    finding = findings(disturbed.report)["stalled-node"]
    assert host in finding["text"]
    phase = disturbed.report["io"]["slow_phases"][0]
    assert phase["competing_writer"] and "competing writer" in finding["evidence"]
    assert "disk_written" in [evidence["metric"] for evidence in phase["evidence"]]

    diff = sonde.json("diff", calm.folder, disturbed.folder, "--format", "json")
    if diff["elapsed"]["percent"] > 20:
        assert any("for the same amount of I/O" in text for text in diff["explanations"])

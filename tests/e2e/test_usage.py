"""CPU use, memory, binding, message sizes and the time series match what the program did."""

import os
import socket

import pytest

from support import compile_program

MIB = 2**20


def test_cpu_time_memory_and_binding_by_rank(sonde, mpi):
    cpu = max(os.sched_getaffinity(0))
    program = mpi.compile("process_life.c")
    recording = sonde.record([*mpi.launch(1, program, "use"),
                              ":", "-n", "1", "taskset", "-c", cpu, program, "use"])
    own = [line.split()[2:] for line in recording.result.lines if line.startswith("used")]
    for row, (seconds, peak_kib) in zip(recording.report["by_rank"], own, strict=True):
        # The program reads its own figures just before MPI_Finalize.
        assert row["peak_resident_bytes"] == pytest.approx(int(peak_kib) * 1024, abs=8 * MIB)
        assert row["virtual_bytes"] >= row["peak_resident_bytes"] >= 64 * MIB * (row["rank"] + 1)
        used = row["user_seconds"] + row["system_seconds"]
        assert float(seconds) - 0.03 <= used
        assert used <= float(seconds) + row["startup_seconds"] + 0.03
    assert recording.report["by_rank"][1]["cpus"] == str(cpu)


def test_sizes_and_traffic_within_the_node(sonde, mpi):
    recording = sonde.record(mpi.job("point_to_point.c", "exchanges"))
    sizes = [(row["min_bytes"], row["max_bytes"], row["count"])
             for row in recording.calls["MPI_Sendrecv"]["sizes"]]
    assert sizes == [(0, 0, 2), (2, 3, 2), (8, 15, 2)]
    (node,) = recording.report["by_node"]
    assert (node["host"], node["rank_count"]) == (socket.gethostname(), 2)
    assert (node["on_node_bytes"], node["off_node_bytes"]) == (227, 0)


def test_time_is_split_whole_and_the_series_adds_up(sonde, mpi):
    recording = sonde.record(mpi.job("late.c", "imbalance"), "--interval", "0.1")
    ranks = recording.report["by_rank"]
    for row in ranks:
        assert row["startup_seconds"] > 0
        assert row["computation_seconds"] + row["mpi_seconds"] == pytest.approx(
            row["elapsed_seconds"])

    bins = recording.report["series"]["bins"]
    assert len(bins) >= 5
    assert sum(row["bytes_sent"] for row in bins) == pytest.approx(
        sum(recording.totals("bytes_sent").values()))
    for key in "mpi_seconds", "computation_seconds":
        assert sum(row[key] for row in bins) == pytest.approx(
            sum(row[key] for row in ranks) / 2, rel=0.01)


@pytest.mark.parametrize("ending", ["return", "_exit"])
def test_processes_that_end_between_two_samples_count_in_full(sonde, ending):
    script = '"$0" $1; "$0" $1; "$0" $1; true'
    job = ["sh", "-c", script, compile_program("short_lived.c"), ending]
    (row,) = sonde.record(job, "--interval", "60").report["by_rank"]
    assert 0.299 <= row["user_seconds"] + row["system_seconds"] < 0.55
    assert 64 * MIB <= row["peak_resident_bytes"] < 80 * MIB

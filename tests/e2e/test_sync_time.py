"""Sync time and efficiencies agree with what the program measures around its own calls."""

from collections import namedtuple
from statistics import mean

import pytest

TOLERANCE = 0.05
Measured = namedtuple("Measured", "instances seconds waited")


def record(sonde, mpi, *modes, flags=(), ranks=2):
    return sonde.record(mpi.job("late.c", *modes, ranks=ranks), *flags)


def printed(recording, label):
    """The numbers that each rank printed after `label`, in rank order."""
    rows = [line.split() for line in recording.result.lines]
    return [[float(word) for word in row[2:]] for row in rows if row[0] == label]


def measured(recording, call):
    return [Measured(*numbers) for numbers in printed(recording, call)]


def check_spread(spread, by_rank):
    """A rank that never waits is allowed 5% of the mean, since 5% of nothing is nothing."""
    def close_to(value):
        return pytest.approx(value, rel=TOLERANCE, abs=TOLERANCE * mean(by_rank))

    assert spread["mean"] == close_to(mean(by_rank))
    assert spread["min"] == close_to(min(by_rank))
    assert spread["max"] == close_to(max(by_rank))
    assert by_rank[spread["min_rank"]] == close_to(min(by_rank))
    assert by_rank[spread["max_rank"]] == close_to(max(by_rank))


def check_sync(recording, call):
    own = measured(recording, call)
    row = recording.calls[call]
    assert row["count"] == sum(rank.instances for rank in own)
    check_spread(row["seconds"], [rank.seconds for rank in own])
    check_spread(row["sync_seconds"], [rank.waited for rank in own])
    assert row["sync_seconds"]["max"] <= row["seconds"]["max"]
    return row


@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_take_turns_being_late(sonde, mpi, ranks):
    row = check_sync(record(sonde, mpi, "turns", ranks=ranks), "MPI_Allreduce")
    assert row["sync_estimated"] is False
    sync = row["sync_seconds"]
    assert row["sync_imbalance_seconds"] == pytest.approx(sync["mean"] - sync["min"])


def test_above_the_sampling_rate(sonde, mpi):
    recording = record(sonde, mpi, "fast-turns")
    row = check_sync(recording, "MPI_Allreduce")
    own = measured(recording, "MPI_Allreduce")[0]
    if own.instances == 60000:  # else the machine was too busy to pass the rate for sure
        assert row["sync_estimated"] is True


def test_communicators_with_the_same_members_are_kept_apart(sonde, mpi):
    check_sync(record(sonde, mpi, "twins"), "MPI_Barrier")


def test_rooted_collectives(sonde, mpi):
    recording = record(sonde, mpi, "from-root", "to-root")
    check_sync(recording, "MPI_Bcast")
    check_sync(recording, "MPI_Reduce")


def test_sync_off_reads_not_measured(sonde, mpi):
    recording = record(sonde, mpi, "turns", flags=["--sync", "off"])
    row = recording.calls["MPI_Allreduce"]
    assert row["sync_seconds"] is None
    check_spread(row["seconds"], [rank.seconds for rank in measured(recording, "MPI_Allreduce")])
    assert any("sync" in gap["what"] for gap in recording.report["not_measured"])


def test_sync_by_barrier(sonde, mpi):
    recording = record(sonde, mpi, "turns", flags=["--sync", "barrier"])
    own = measured(recording, "MPI_Allreduce")
    row = recording.calls["MPI_Allreduce"]
    check_spread(row["seconds"], [rank.seconds for rank in own])
    # The barrier's own cost is part of this method's answer. The bounds meet on an idle machine.
    assert row["sync_seconds"]["mean"] >= (1 - TOLERANCE) * mean(rank.waited for rank in own)
    assert row["sync_seconds"]["mean"] <= row["seconds"]["mean"]
    assert "MPI_Barrier" not in recording.calls


def test_sync_by_barrier_is_refused_under_a_launcher(sonde, mpi):
    inner = [sonde.path, "run", "-o", "run", "--sync", "barrier", "--", mpi.compile("hello.c")]
    result = sonde.execute(mpi.launch(2, *inner))
    assert result.status != 0
    assert any("barrier" in notice for notice in result.notices), result


def test_efficiencies_and_imbalance_of_a_planted_imbalance(sonde, mpi):
    recording = record(sonde, mpi, "imbalance")
    work = [seconds for (seconds,) in printed(recording, "work")]
    efficiency = recording.report["efficiency"]
    assert efficiency["load_balance"] == pytest.approx(mean(work) / max(work), rel=TOLERANCE)
    assert efficiency["parallel"] == pytest.approx(
        efficiency["load_balance"] * efficiency["communication"])

    # Start-up is no part of the elapsed time.
    elapsed = max(seconds + rank.seconds
                  for seconds, rank in zip(work, measured(recording, "MPI_Barrier")))
    assert efficiency["communication"] == pytest.approx(max(work) / elapsed, rel=TOLERANCE)

    row = check_sync(recording, "MPI_Barrier")
    seconds = row["seconds"]
    assert (seconds["max_rank"], seconds["min_rank"]) == (0, 1)
    assert row["imbalance_seconds"] == pytest.approx(seconds["max"] - seconds["mean"])
    assert row["imbalance_percent"] == pytest.approx(
        100 * row["imbalance_seconds"] / seconds["max"] * 2 / (2 - 1))

"""Peers and roots on derived communicators are given as world ranks."""

import pytest

from support.views import received_matrix


def rings(*cycles):
    """The matrix of messages that each go once round (members, bytes)."""
    matrix = {}
    for members, size in cycles:
        for pair in zip(members, members[1:] + members[:1]):
            total, messages = matrix.get(pair, (0, 0))
            matrix[pair] = (total + size, messages + 1)
    return matrix


def check_matrix(sonde, mpi, mode, expected, ranks=4):
    recording = sonde.compare(mpi.job("communicators.c", mode, ranks=ranks))
    assert recording.matrix == expected
    assert received_matrix(recording) == expected
    return recording


def test_every_way_to_derive_one_with_handles_reused(sonde, mpi):
    recording = check_matrix(sonde, mpi, "derived", rings(
        ([0, 2], 1), ([1, 3], 1), ([3, 2, 1], 2), ([3, 0, 2], 4), ([2, 1], 8),
        ([3, 2, 1, 0], 16), ([3, 2, 1, 0], 32), ([1, 0], 64), ([3, 2], 64),
        *(([rank], 128) for rank in range(4))))
    made = {"MPI_Comm_split": 12, "MPI_Comm_create": 4, "MPI_Comm_create_group": 2,
            "MPI_Comm_split_type": 4, "MPI_Comm_dup": 4, "MPI_Comm_idup": 4, "MPI_Comm_free": 24}
    assert {call: recording.counts.get(call) for call in made} == made


def test_receive_that_outlives_its_communicator(sonde, mpi):
    check_matrix(sonde, mpi, "freed-early",
                 {(rank, (rank - 1) % 4): (10 + rank, 1) for rank in range(4)})


def test_intercommunicator_and_its_merger(sonde, mpi):
    check_matrix(sonde, mpi, "inter", {
        (0, 3): (10, 1), (1, 2): (11, 1), (2, 1): (12, 1), (3, 0): (13, 1),
        (2, 0): (100, 1), (0, 1): (100, 1), (1, 3): (100, 1), (3, 2): (100, 1)})


def test_hundreds_of_short_lived_communicators(sonde, mpi):
    recording = check_matrix(sonde, mpi, "churn", {(0, 1): (300, 300), (1, 0): (600, 300)}, ranks=2)
    assert recording.calls["MPI_Barrier"]["sync_seconds"] is not None


def test_totals_stay_exact_when_detail_runs_out_of_room(sonde, mpi):
    recording = sonde.record(mpi.job("communicators.c", "flood"), "--live-bytes", "1MiB")
    assert recording.counts["MPI_Comm_dup"] == recording.counts["MPI_Bcast"] == 20000
    assert recording.totals("bytes_sent") == {"MPI_Bcast": 60000, "MPI_Sendrecv": 40101}
    assert recording.totals("bytes_received")["MPI_Sendrecv"] == 40101
    assert recording.report["complete"] is True
    assert any("room" in gap["why"] or "fold" in gap["why"]
               for gap in recording.report["not_measured"])


@pytest.mark.mpi_with("mpi4")
def test_session_without_a_world(sonde, mpi):
    recording = check_matrix(sonde, mpi, "session", {(0, 1): (20, 1), (1, 0): (21, 1)}, ranks=2)
    assert recording.report["complete"] is True
    assert recording.calls["MPI_Barrier"]["sync_seconds"] is not None


def test_cartesian_topology_and_collectives_by_communicator_and_root(sonde, mpi):
    recording = check_matrix(sonde, mpi, "cartesian", rings(([0, 1], 5), ([2, 3], 5)))
    communicators = recording.report["communicators"]
    (grid,) = [comm for comm in communicators if "the <grid>" in comm["name"]]
    assert (grid["size"], grid["dims"], grid["periodic"]) == (4, [2, 2, 1], [False, True, False])
    rows = [comm for comm in communicators if comm["made_by"] == "MPI_Cart_sub"]
    assert [(row["size"], row["dims"], row["periodic"]) for row in rows] == [(2, [2], [True])] * 2

    broadcasts = [row for row in recording.report["collectives"] if row["call"] == "MPI_Bcast"]
    assert sorted((row["root"], row["count"], row["bytes_sent"]) for row in broadcasts) == [
        (1, 6, 30), (3, 6, 30)]
    assert {row["communicator_id"] for row in broadcasts} == {row["id"] for row in rows}

"""Each collective's bytes_sent is the payload that ranks contribute, whatever the algorithm."""

from collections import Counter

import pytest

RANKS = 3
BLOCK = 20  # five ints
RISING = 4 * (1 + 2 + 3)  # rank r has r + 1 ints

# Sums over the three ranks of tests/programs/collectives.c, with and without MPI_IN_PLACE.
IN_WORLD = {
    "Barrier": 0,
    "Bcast": BLOCK,
    "Reduce": 3 * BLOCK,
    "Gather": 3 * BLOCK,
    "Gatherv": RISING,
    "Scatter": 3 * BLOCK,
    "Scatterv": RISING,
    "Allreduce": 3 * BLOCK,
    "Allgather": 3 * BLOCK,
    "Allgatherv": RISING,
    "Alltoall": 9 * BLOCK,
    "Alltoallv": sum(4 * (r + p + 1) for r in range(3) for p in range(3)),
    "Alltoallw": sum((8 if (r + p) % 2 else 4) * (r + p + 1) for r in range(3) for p in range(3)),
    "Reduce_scatter": 3 * RISING,
    "Reduce_scatter_block": 9 * BLOCK,
    "Scan": 3 * BLOCK,
    "Exscan": 3 * BLOCK,
}

# Between groups of one and two ranks, once with a root in each. Only the other group sends to a
# root, and a root has a block for each rank of the other group.
ROOTED_BETWEEN_GROUPS = {
    "Bcast": 2 * BLOCK,
    **dict.fromkeys(["Reduce", "Gather", "Gatherv", "Scatter", "Scatterv"], 3 * BLOCK),
}
UNROOTED_BETWEEN_GROUPS = {
    **dict.fromkeys(["Allreduce", "Allgather", "Allgatherv"], 3 * BLOCK),
    **dict.fromkeys(["Alltoall", "Alltoallv"], 4 * BLOCK),
    "Reduce_scatter_block": 3 * 16,
}

# On each of three topologies with four edges. A block for MPI_PROC_NULL goes nowhere.
AMONG_NEIGHBOURS = {
    "Neighbor_allgather": 3 * 3 * BLOCK,
    "Neighbor_allgatherv": 3 * 3 * BLOCK,
    "Neighbor_alltoall": 3 * 4 * BLOCK,
    "Neighbor_alltoallv": 3 * 4 * BLOCK,
    "Neighbor_alltoallw": 3 * 4 * 2 * BLOCK,
}

# For each mode: {collective: (calls by each rank, bytes sent)}
EXPECTED = {
    "plain": {name: (1, size) for name, size in IN_WORLD.items()},
    "in-place": {name: (1, size) for name, size in IN_WORLD.items()},
    "between-groups": {**{name: (2, size) for name, size in ROOTED_BETWEEN_GROUPS.items()},
                       **{name: (1, size) for name, size in UNROOTED_BETWEEN_GROUPS.items()}},
    "neighbourhoods": {name: (3, size) for name, size in AMONG_NEIGHBOURS.items()},
}


def call_name(collective, form):
    if "NONBLOCKING" in form:
        collective = "I" + collective.lower()
    return f"MPI_{collective}" + "_init" * ("PERSISTENT" in form) + "_c" * ("LARGE" in form)


def starts(collective, form):
    return 2 if "PERSISTENT" in form and collective != "Scatter" else 1


def sent_by_collective(recording):
    sent = Counter()
    for row in recording.report["collectives"]:
        sent[row["call"]] += row["bytes_sent"]
    return dict(+sent)


def check_collectives(sonde, mpi, form, modes):
    counts, sent = {}, {}
    for mode in modes:
        for collective, (calls, size) in EXPECTED[mode].items():
            if collective == "Barrier" and "LARGE" in form:
                continue
            name = call_name(collective, form)
            counts[name] = counts.get(name, 0) + RANKS * calls
            if size:
                sent[name] = sent.get(name, 0) + size * starts(collective, form)

    program = mpi.compile("collectives.c", *(f"-D{word}" for word in form))
    recording = sonde.compare(mpi.launch(RANKS, program, *modes))
    assert {name: recording.counts.get(name) for name in counts} == counts
    assert sent_by_collective(recording) == sent
    if "PERSISTENT" in form:
        sent = {"MPI_Start": sum(sent.values())}
    assert recording.totals("bytes_sent") == sent
    assert recording.matrix == {}, "the matrix holds point-to-point traffic only"


@pytest.mark.parametrize("mode", EXPECTED)
def test_blocking(sonde, mpi, mode):
    check_collectives(sonde, mpi, [], [mode])


def test_nonblocking(sonde, mpi):
    check_collectives(sonde, mpi, ["NONBLOCKING"], EXPECTED)


@pytest.mark.mpi_with("mpi4")
@pytest.mark.parametrize("form", ["PERSISTENT", "LARGE", "LARGE NONBLOCKING", "LARGE PERSISTENT"])
def test_persistent_and_large_count(sonde, mpi, form):
    check_collectives(sonde, mpi, form.split(), EXPECTED)


def test_inserted_barriers_change_no_result_or_count(sonde, mpi):
    command = mpi.job("collectives.c", *EXPECTED, ranks=RANKS)
    plain, with_barriers = sonde.record(command), sonde.record(command, "--sync", "barrier")
    assert with_barriers.result.lines == plain.result.lines
    assert with_barriers.counts == plain.counts
    assert with_barriers.totals("bytes_sent") == plain.totals("bytes_sent")

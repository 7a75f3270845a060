"""What the tests of `sonde run` ask of a recording, on one host or several."""

from support import wait_until

SUMMARY = "Full report:"


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def summaries(result):
    return result.stderr.count(SUMMARY)


def messages(result):
    """Sonde's own lines, apart from the summary."""
    return [line for line in result.stderr.splitlines() if line.startswith("sonde: ")]


def mpi_steps(recording):
    """(ranks, {call: count}) for each step that used MPI, in order of starting."""
    reports = (recording.read("--step", step["step"]) for step in recording.report["steps"])
    return [(report["ranks"], {call["name"]: call["count"] for call in report["mpi"]["calls"]})
            for report in reports if report["mpi"]]


def assert_whole_ring(recording, ranks):
    """tests/programs/ring.c sends ten messages of 12 bytes to each rank's successor."""
    assert (recording.report["ranks"], recording.report["complete"]) == (ranks, True)
    assert recording.matrix == {(rank, (rank + 1) % ranks): (120, 10) for rank in range(ranks)}


def assert_left_clean(cluster, recording):
    """The run has one file a host and nothing else, and Sonde is gone from every host."""
    wait_until(lambda: not cluster.processes("sonde-agent"), "the agents to leave", timeout=20)
    assert names_in(recording.folder) == [f"{host}.sonde" for host in cluster.hosts]
    for host in cluster.hosts:
        assert not [name for name in cluster.shared_memory(host) if "sonde" in name]

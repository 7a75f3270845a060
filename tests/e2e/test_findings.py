"""Each finding fires on a program with its fault planted, and not on a healthy one."""

import os

import pytest
from support import OPENMPI, run

PLANTED = {"uneven-computation", "slow-node", "all-to-one", "late-sender", "late-receiver",
           "late-arrivals", "tiny-messages", "network-bound-collectives", "uneven-memory",
           "busy-polling"}

# A machine with too few cores for the job is a true finding of its own, which may come first.
CROWDING = {"oversubscription", "bad-binding"}

LOPSIDED = """
units lj
atom_style atomic
processors 2 1 1
lattice fcc 0.8442
region box block 0 30 0 10 0 10
region left block 2 12 0 10 0 10
create_box 1 box
create_atoms 1 region left
mass 1 1.0
velocity all create 0.5 87287
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
fix 1 all nve
run 300
"""


# HPCC reads its values by position: N = 300 in blocks of 60, on a 2 x 2 grid.
HPCC_INPUT = "\n".join(
    "title title HPL.out 8 1 300 1 60 0 1 2 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 "
    "##### 0 1200 0 40".split()) + "\n"


def record(sonde, mode, ranks=2):
    return sonde.record(OPENMPI.job("planted.c", mode, ranks=ranks))


def record_on(sonde, cluster, mode):
    job = [*cluster.openmpi(2), OPENMPI.compile("planted.c"), mode]
    run(cluster.on("node1", sonde.path, "run", "-o", mode, "--", *job),
        cwd=sonde.directory).expect()
    return sonde.open(sonde.directory / mode)


def findings(recording):
    return {row["code"]: row for row in recording.report["findings"]}


def first(recording):
    return next(row for row in recording.report["findings"] if row["code"] not in CROWDING)


def test_a_healthy_program_has_none(sonde):
    assert not PLANTED & findings(record(sonde, "healthy", ranks=4)).keys()


def test_uneven_computation_names_the_rank_and_who_waits(sonde):
    recording = record(sonde, "uneven")
    finding = first(recording)
    assert finding["code"] == "uneven-computation" and "rank 1 " in finding["text"]
    assert finding["seconds"] == pytest.approx(0.45, abs=0.15)
    waiting = recording.report["waiting"]
    (site,) = waiting["sites"]
    assert (waiting["cause"], site["call"], site["instances"]) == ("uneven-work", "MPI_Barrier", 4)
    assert (site["ranks"][0]["rank"], site["ranks"][0]["share_of_instances"]) == (1, 1)
    assert site["rank_seconds"] == pytest.approx(0.9, abs=0.3)
    assert "Who causes the waiting" in recording.text()


def test_uneven_computation_names_the_function(sonde):
    recording = record(sonde, "slow-function")
    if recording.report["functions"] is None:
        pytest.skip("missing privilege: functions cannot be sampled here")
    text = findings(recording)["uneven-computation"]["text"]
    assert "rank 1 " in text and "heavy_kernel" in text


@pytest.mark.parametrize("mode, ranks, code, words, absent", [
    ("late-sender", 2, "late-sender", ["rank 0", "MPI_Recv in hand_over"], "late-receiver"),
    ("late-receiver", 2, "late-receiver", ["rank 1", "MPI_Send in hand_over"], "late-sender"),
    ("turns", 2, "late-arrivals", ["MPI_Barrier in turns"], "late-sender"),
    ("all-to-one", 4, "all-to-one", ["3 ranks send to rank 0", "MPI_Recv"], "tiny-messages"),
])
def test_the_cause_comes_first(sonde, mode, ranks, code, words, absent):
    recording = record(sonde, mode, ranks)
    finding = first(recording)
    assert finding["code"] == code and all(word in finding["text"] for word in words)
    assert finding["evidence"] and finding["next_step"] and absent not in findings(recording)
    assert recording.report["verdict"]["code"] == recording.report["findings"][0]["code"]


def test_tiny_messages(sonde):
    assert "MPI_Send in tiny" in findings(record(sonde, "tiny"))["tiny-messages"]["text"]


def test_busy_polling(sonde):
    # A poll that yields its core on a loaded machine would be made too seldom.
    job = OPENMPI.job("planted.c", "polls")
    job[job.index("mpi_yield_when_idle") + 1] = "0"
    assert "MPI_Iprobe in polls" in findings(sonde.record(job))["busy-polling"]["text"]


def test_uneven_memory(sonde):
    assert "rank 1 peaks" in findings(record(sonde, "hoard"))["uneven-memory"]["text"]


def test_a_slow_node_is_told_from_uneven_work(sonde, cluster):
    slow = record_on(sonde, cluster, "slow-host")
    assert first(slow)["code"] == "slow-node" and first(slow)["text"].startswith("node2 is slow")
    assert "uneven-computation" not in findings(slow)
    assert slow.report["waiting"]["hosts"][0]["host"] == "node2"

    uneven = record_on(sonde, cluster, "uneven")
    assert "rank 3 on node2" in findings(uneven)["uneven-computation"]["text"]
    assert "slow-node" not in findings(uneven)


def test_a_healthy_program_has_none_on_two_hosts(sonde, cluster):
    assert not PLANTED & findings(record_on(sonde, cluster, "healthy")).keys()


def test_network_bound_collectives(sonde, new_cluster):
    finding = findings(record_on(sonde, new_cluster(rate="40mbit"), "transpose"))[
        "network-bound-collectives"]
    assert "MPI_Alltoall in transpose" in finding["text"]
    assert "Fewer ranks with more threads" in finding["next_step"]


def test_lammps_with_a_lopsided_domain(sonde):
    (sonde.directory / "in.lopsided").write_text(LOPSIDED)
    recording = sonde.record(OPENMPI.launch(2, "lmp", "-in", "in.lopsided", "-screen", "none"))
    finding = first(recording)
    assert finding["code"] == "uneven-computation" and "rank 0 " in finding["text"]
    if recording.report["functions"]:
        assert "PairLJCut::compute" in finding["text"]


def test_hpcc_with_four_ranks_on_two_cores_is_oversubscribed_and_not_mpi_bound(sonde):
    (sonde.directory / "hpccinf.txt").write_text(HPCC_INPUT)
    cpus = ",".join(str(cpu) for cpu in sorted(os.sched_getaffinity(0))[:2])
    report = sonde.record(["taskset", "-c", cpus, *OPENMPI.launch(4, "hpcc")]).report
    assert report["verdict"]["code"] == report["findings"][0]["code"] == "oversubscription"

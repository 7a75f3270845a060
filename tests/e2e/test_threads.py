"""The findings on threads and binding, each with a planted cause and without."""

import os

import pytest

from support.mpi import OPENMPI

CPUS = sorted(os.sched_getaffinity(0))
CODES = {"thread-imbalance", "idle-cores", "oversubscription", "bad-binding"}

pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


def record(sonde, mode, threads, cpus=CPUS, ranks=1, **env):
    """Returns the report, and its findings on threads by code."""
    binding = ["taskset", "-c", ",".join(map(str, cpus))]
    job = OPENMPI.launch(ranks, *binding, OPENMPI.compile("teams.c", "-fopenmp"), mode)
    report = sonde.record(job, env={"OMP_NUM_THREADS": str(threads), **env}).report
    return report, {each["code"]: each for each in report["findings"] if each["code"] in CODES}


def test_spinning_is_not_work(sonde):
    report, found = record(sonde, "uneven", 2, OMP_WAIT_POLICY="active")
    [team] = report["threads"]["ranks"]
    assert team["threads"] == 2 and team["function"] == "relax" and team["spin_seconds"] > 0.05
    assert team["max_seconds"] == pytest.approx(0.5, rel=0.25)
    assert team["min_seconds"] == pytest.approx(0.1, rel=0.5)
    assert set(found) == {"thread-imbalance"} and "relax" in found["thread-imbalance"]["text"]
    assert found["thread-imbalance"]["seconds"] == pytest.approx(0.2, rel=0.35)


def test_threads_that_sleep_while_they_wait(sonde):
    assert "thread-imbalance" in record(sonde, "uneven", 2, OMP_WAIT_POLICY="passive")[1]


def test_a_helper_thread_is_no_idle_worker(sonde):
    assert "thread-imbalance" not in record(sonde, "helped", 1)[1]


def test_even_threads_on_their_own_cpus(sonde):
    report, found = record(sonde, "even", 2, CPUS[:2], SLURM_JOB_ID="7")
    assert not found
    [node] = report["threads"]["nodes"]
    assert (node["busy_threads"], node["idle_cores"], node["sharing"]) == (2, 0, None)


def test_idle_cores_count_only_if_they_were_given_to_the_job(sonde):
    report, found = record(sonde, "even", 1, SLURM_JOB_ID="7")
    [node] = report["threads"]["nodes"]
    if node["cores"] < 2:
        pytest.skip("needs two physical cores")
    assert set(found) == {"idle-cores"} and node["idle_cores"] == node["cores"] - 1
    assert not record(sonde, "even", 1)[1]


@pytest.mark.parametrize("ranks, threads", [(2, 1), (1, 2)])
def test_bound_to_one_cpu(sonde, ranks, threads):
    report, found = record(sonde, "even", threads, CPUS[:1], ranks)
    assert set(found) == {"bad-binding"} and f"share CPU {CPUS[0]} " in found["bad-binding"]["text"]
    assert found["bad-binding"]["seconds"] > 0.2
    assert report["threads"]["nodes"][0]["sharing"]["threads"] == 2


def test_more_threads_than_cpus(sonde):
    assert set(record(sonde, "even", len(CPUS), ranks=2)[1]) == {"oversubscription"}

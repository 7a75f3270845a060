"""sonde diff and sonde top on synthetic runs, whose figures are known, and sonde doctor."""

import shutil

import pytest
from support import BUILD
from support.site import held_back


@pytest.fixture
def synthetic(sonde):
    def write(name, *options):
        sonde.execute([BUILD / "tools/sonde-synth", "--jitter", "0", *options, name]).expect()
        return name
    return write


def test_diff_across_rank_counts(sonde, synthetic):
    runs = [synthetic("a", "-n", "8", "--seconds", "10"),
            synthetic("b", "-n", "16", "--seconds", "6")]
    diff = sonde.json("diff", *runs, "--format", "json")
    assert diff["elapsed"]["change"] == pytest.approx(-4)
    assert diff["scaling_efficiency"] == pytest.approx(10 / 6 / 2)
    halo = next(row for row in diff["calls"] if row["name"] == "MPI_Sendrecv")
    assert (halo["before"], halo["after"]) == pytest.approx((0.5, 0.3))
    assert diff["functions"] is None
    assert "B is 4.00 s faster than A (-40.0%)" in sonde("diff", *runs).expect().stdout


def test_diff_blames_the_late_rank_and_not_the_collective(sonde, synthetic):
    even = synthetic("a", "-n", "8", "--seconds", "4", "--imbalance", "0")
    uneven = synthetic("b", "-n", "8", "--seconds", "8", "--imbalance", "0.5", "--late-rank", "3")
    assert "wait for rank 3" in sonde.json("diff", even, uneven, "-f", "json")["explanations"][0]


def test_diff_cautions_against_different_programs(sonde):
    first, again, other = (sonde.record([name]).folder for name in ("true", "/bin/true", "pwd"))
    assert sonde.json("diff", first, again, "-f", "json")["cautions"] == []
    words = "The runs are of different programs: A of true, and B of pwd."
    assert sonde.json("diff", first, other, "-f", "json")["cautions"] == [words]
    assert f"Caution: {words}" in sonde("diff", first, other).expect().stdout


def test_diff_names_the_run_that_waited_for_cpus(sonde):
    idle, busy = held_back(sonde, 0, 10), held_back(sonde, 6, 4)
    [caution] = sonde.json("diff", idle.folder, busy.folder, "-f", "json")["cautions"]
    assert caution.startswith("Run B. The average rank waited 6.00 s for a CPU")


def test_fail_above(sonde, synthetic):
    old, new = (synthetic(f"r{n}", "-n", "8", "--seconds", str(n)) for n in (10, 11))
    sonde("diff", old, new, "--fail-above", "10.5").expect()
    sonde("diff", new, old, "--fail-above", "0").expect()
    failed = sonde("diff", old, new, "--fail-above", "9.5").expect(1)
    assert "10% longer" in failed.stderr and "slower" in failed.stdout
    killed = synthetic("killed", "-n", "8", "--seconds", "2", "--killed")
    assert "incomplete run" in sonde("diff", old, killed, "--fail-above", "5").expect(1).stderr


@pytest.mark.parametrize("arguments, status, words", [
    (["diff", "a"], 2, ""),
    (["diff", "a", "nowhere"], 1, "nowhere"),
    (["diff", "a", "a", "--format", "yaml"], 2, "json"),
    (["diff", "a", "a", "--fail-above", "many"], 2, "many"),
    (["top", "nowhere"], 1, "nowhere"),
    (["top", "."], 1, "no recorded process"),
    (["top", "a", "--sort", "colour"], 2, "colour"),
])
def test_refusals(sonde, synthetic, arguments, status, words):
    synthetic("a", "-n", "8", "--seconds", "1")
    result = sonde(*arguments).expect(status)
    assert words in result.stderr and not result.stdout


def test_top_prints_one_sorted_snapshot_into_a_pipe(sonde, synthetic):
    run = synthetic("a", "-n", "8", "--per-node", "4", "--seconds", "5", "--late-rank", "6")
    text = sonde("top", run, "--sort", "mpi").expect().stdout
    head, nodes, ranks = (part.splitlines() for part in text.split("\n\n"))
    assert "Finished" in head[1] and "8 ranks on 2 nodes" in head[1] and "\x1b" not in text
    assert (len(nodes), len(ranks)) == (3, 9)
    rank, _, _, _, _, share = ranks[-1].split()[:6]
    assert (rank, share) == ("6", "10%")  # the halo, the decision and the transfers


def test_top_covers_all_processes_of_a_plain_command(sonde):
    recording = sonde.record(["sh", "-c", "sleep 1; ls"])
    totals = sonde("top", recording.folder).expect().stdout.splitlines()[1]
    assert totals.startswith("Finished after") and " s, 1 rank" in totals


def checks(sonde, **options):
    return {row["name"]: row for row in sonde.json("doctor", "-f", "json", **options)["checks"]}


def test_doctor_finds_both_mpis_and_has_a_remedy_for_all_that_is_missing(sonde):
    found = checks(sonde)
    assert {"perf-events", "shared-memory", "clock", "nvml", "infiniband"} <= found.keys()
    assert "Open MPI" in found["mpi"]["found"] and "MPICH" in found["mpi"]["found"]
    assert all(row["remedy"] for row in found.values() if row["status"] != "ok")
    assert "Shared memory       ok" in sonde("doctor").expect().stdout


def test_doctor_sees_a_loaded_module(sonde, tmp_path):
    (tmp_path / "libmpi_cray.so.12").touch()
    assert "Cray MPICH" in checks(sonde, env={"LD_LIBRARY_PATH": str(tmp_path)})["mpi"]["found"]


def test_doctor_fails_when_nothing_can_be_recorded(sonde, tmp_path):
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(sonde.path, tmp_path / "bin")
    assert "Installation        broken" in sonde.execute([alone, "doctor"]).expect(1).stdout

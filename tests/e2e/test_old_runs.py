"""Runs that earlier releases recorded open whole, with the figures that they had then."""

import pytest
from support import ROOT

RUNS = ROOT / "tests" / "data" / "runs"


@pytest.fixture(scope="module")
def first(new_sonde):
    return new_sonde().open(RUNS / "format-1")


def test_format_1_has_its_counts(first):
    report = first.report
    assert (report["ranks"], report["complete"], report["damage"]) == (2, True, [])
    assert report["run"]["command"] == "mpiexec.mpich -n 2 ./every_source 5 20"
    assert first.counts == {"MPI_Init": 2, "MPI_Sendrecv": 10, "MPI_Allreduce": 10,
                            "MPI_Finalize": 2}
    assert first.totals("bytes_sent") == {"MPI_Sendrecv": 10000, "MPI_Allreduce": 80}
    assert first.matrix == {(0, 1): (5000, 5), (1, 0): (5000, 5)}
    assert {(file["path"], file["layer"], file["bytes_written"]) for file in report["io"]["files"]
            if file["bytes_written"]} == {("/srv/job/out.0", "posix", 5000),
                                          ("/srv/job/out.1", "posix", 5000)}
    [region] = report["regions"]
    assert (region["name"], region["visits"]["mean"]) == ("solve", 5)


def test_format_1_has_its_times(first):
    report = first.report
    assert report["time"]["elapsed"]["max"] == pytest.approx(0.898939009)
    assert report["efficiency"]["load_balance"] == pytest.approx(0.7377586)
    assert first.calls["MPI_Sendrecv"]["seconds"]["max"] == pytest.approx(0.485023005)
    assert first.calls["MPI_Allreduce"]["sync_seconds"]["max"] == pytest.approx(0.034983858)
    busiest = report["functions"][0]
    assert (busiest["name"], busiest["line"], busiest["samples"]) == ("compute", 16, 40)
    assert busiest["seconds"]["max"] == pytest.approx(0.19708029)


@pytest.mark.parametrize("command", ["report", "report --format html", "top", "pattern", "place",
                                     "export --format io-json", "export --format perfetto"])
def test_each_command_reads_each_version(sonde, command):
    folders = sorted(RUNS.glob("format-*"))
    assert folders
    for folder in folders:
        result = sonde(*command.split(), folder).expect()
        assert result.stdout and "damaged" not in result.stderr

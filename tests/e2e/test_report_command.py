"""`sonde report` and `sonde export` as a user calls them, on a real recording."""

import csv
import io

import pytest

from support import OPENMPI
from support.site import held_back


@pytest.fixture(scope="module")
def ring(new_sonde):
    return new_sonde().record(OPENMPI.job("ring.c", ranks=3))


def table(recording, *options):
    return list(csv.DictReader(io.StringIO(recording.text("--format", "csv", *options))))


def test_text_views_fit_100_columns(ring):
    host = ring.report["by_node"][0]["host"]
    for options, expected in [
        ([], "in pass_round (ring.c:"),
        (["--all"], "MPI_Barrier"),
        (["--by", "node"], "\nNodes"),
        (["--by", "rank"], "\nRanks"),
        (["--node", host], f"\nNode {host}\n"),
        (["--rank", "2"], "\nRank 2 (finished)\n"),
        (["--section", "sizes"], "4 B to <16 B"),
    ]:
        text = ring.text(*options)
        assert expected in text
        assert max(map(len, text.splitlines())) <= 100


def test_summary_is_the_one_that_run_printed(ring):
    summary = ring.text("--summary")
    assert len(summary.splitlines()) <= 24
    assert summary in ring.result.stderr + ring.result.stdout


def test_every_null_section_has_a_reason(ring):
    reasons = {gap["what"] for gap in ring.report["not_measured"]}
    assert {"functions", "io", "gpu", "unfinished", "findings"} <= ring.report.keys()
    assert {key for key, value in ring.report.items() if value is None} <= reasons


def test_csv_tables(ring):
    calls = {row["name"]: row for row in table(ring)}
    assert (calls["MPI_Isend"]["count"], calls["MPI_Isend"]["bytes_sent"]) == ("30", "360")
    assert calls["MPI_Isend"]["sync_seconds_mean"] == ""
    assert float(calls["MPI_Isend"]["seconds_max"]) == ring.calls["MPI_Isend"]["seconds"]["max"]
    assert [row["rank"] for row in table(ring, "--by", "rank")] == ["0", "1", "2"]
    assert [row["on_node_bytes"] for row in table(ring, "--by", "node")] == ["360"]
    peers = table(ring, "--rank", "1", "--section", "peers")
    assert [(row["peer"], row["bytes_sent"], row["bytes_received"]) for row in peers] == [
        ("0", "0", "120"), ("2", "120", "0")]


def test_matrix(ring):
    assert ring.matrix == {(0, 1): (120, 10), (1, 2): (120, 10), (2, 0): (120, 10)}


@pytest.mark.parametrize("arguments", [
    ["--section", "sizes,mpi"], ["--section", "sizes", "--section", "mpi"]])
def test_several_sections(ring, arguments):
    text = ring.sonde("report", ring.folder, *arguments).expect().stdout
    assert "\nMPI calls" in text and "\nMessage sizes" in text and "Call sites" not in text


@pytest.mark.parametrize("waited, cpu, cautioned", [(6, 4, True), (1, 9, False), (6, 74, False)],
                         ids=["held back", "a little", "many threads"])
def test_a_caution_when_ranks_waited_for_cpus(sonde, waited, cpu, cautioned):
    recording = held_back(sonde, waited, cpu)
    assert bool(recording.report["verdict"]["caution"]) == cautioned
    words = "Caution: The average rank waited 6.00 s for a CPU, and had one for 4.00 s."
    assert (words in recording.text()) == (words in recording.text("--summary")) == cautioned


def test_the_summary_says_that_the_command_failed(sonde):
    assert "; exit status 3\n" in sonde.record(["sh", "-c", "exit 3"], status=3).result.stderr
    assert "exit status" not in sonde.record(["true"]).result.stderr


def test_no_table_of_sizes_without_a_request(sonde):
    text = sonde.record(["sh", "-c", ": > empty"]).text("--section", "io")
    assert "/empty" in text and "Sizes of I/O requests" not in text


def test_program_without_mpi(sonde):
    recording = sonde.record(["true"])
    assert recording.report["ranks"] == 1
    assert recording.report["mpi"] is None
    assert recording.report["by_rank"][0]["mpi_seconds"] is None
    assert recording.matrix == {}
    assert "no MPI call was recorded" in " ".join(recording.text().split())


@pytest.mark.parametrize("arguments, status, message", [
    (["report", "--format", "xml"], 2, '"xml" is not one of text|json|csv|html'),
    (["report", "--rank", "1", "--by", "node"], 2, "only one of"),
    (["report", "--from", "2", "--to", "1"], 2, "must be later than"),
    (["report", "--rank", "3"], 1, "the step has 3 ranks"),
    (["report", "--node", "nowhere"], 1, 'no node "nowhere"'),
    (["report", "--section", "site"], 2, "sites"),
    (["report", "--section", "mpi,site"], 2, 'no section "site"'),
    (["report", "--format", "csv", "--section", "mpi,sites"], 1, "one table"),
    (["export", "--format", "io-csv", "--follow", "--from", "1"], 2, "whole run"),
    (["report", "--format", "csv", "--section", "verdict"], 1, "has no table"),
    (["export", "--format", "xml"], 2, '"xml" is not one of matrix|'),
    (["export", "--format", "matrix", "--follow"], 2, "--follow"),
])
def test_a_refusal_leaves_the_output_file_alone(ring, tmp_path, arguments, status, message):
    output = tmp_path / "out"
    output.write_text("earlier")
    result = ring.sonde(*arguments, "-o", output, ring.folder).expect(status)
    assert message in result.stderr
    assert output.read_text() == "earlier"


def test_a_result_never_replaces_a_recording(ring, tmp_path):
    (recorded,) = ring.files
    before = recorded.read_bytes()
    (tmp_path / "link").symlink_to(recorded)
    for output in (recorded, tmp_path / "link", ring.folder / "new.sonde"):
        assert "hold recordings" in ring.sonde("report", ring.folder, "-o", output).expect(1).stderr
    assert ring.files == [recorded] and recorded.read_bytes() == before

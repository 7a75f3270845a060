"""A real program: Debian's LAMMPS, checked against Open MPI's own monitoring."""

import csv
import io
import re
import shutil

import pytest

from support import OPENMPI

MELT = "/usr/share/lammps/examples/melt/in.melt"
MONITORING = {"OMPI_MCA_pml_monitoring_enable": "2", "OMPI_MCA_pml_monitoring_enable_output": "3",
              "OMPI_MCA_pml_monitoring_filename": "monitor"}


@pytest.fixture(scope="module")
def melt(new_sonde):
    sonde = new_sonde()
    shutil.copy(MELT, sonde.directory)
    return sonde.record(OPENMPI.launch(4, "lmp", "-in", "in.melt"), env=MONITORING)


def monitored_matrix(directory):
    """The E rows are the program's own messages; the I rows are those inside collectives."""
    rows = [row for path in directory.glob("monitor.*.prof")
            for row in re.findall(r"^E\t(\d+)\t(\d+)\t(\d+) bytes\t(\d+) msgs", path.read_text(),
                                  re.MULTILINE)]
    return {(int(src), int(dst)): (int(size), int(messages)) for src, dst, size, messages in rows}


def thermodynamics(result):
    return re.search(r"^Step .*?(?=^Loop time)", result.stdout, re.MULTILINE | re.DOTALL)[0]


def test_matrix_equals_open_mpis_monitoring_to_the_byte(melt):
    expected = monitored_matrix(melt.sonde.directory)
    assert len(expected) >= 8
    assert melt.matrix == expected


def test_what_was_sent_arrived(melt):
    total = sum(size for size, _ in melt.matrix.values())
    sent, received = melt.totals("bytes_sent"), melt.totals("bytes_received")
    assert sent["MPI_Send"] + sent["MPI_Sendrecv"] == total
    assert received["MPI_Irecv"] + received["MPI_Sendrecv"] == total


def test_physics_is_unchanged(melt):
    alone = melt.sonde.execute(OPENMPI.launch(4, "lmp", "-in", "in.melt")).expect()
    assert thermodynamics(melt.result) == thermodynamics(alone)


def test_sites_in_a_library_without_debug_information_have_their_functions(melt):
    functions = [site["function"] or "" for site in melt.report["sites"]
                 if site["call"] == "MPI_Send"]
    assert any("LAMMPS_NS::CommBrick::forward_comm" in function for function in functions)


def test_summary_fits_one_screen(melt):
    lines = melt.result.stderr.splitlines()
    assert 5 <= len(lines) <= 30
    assert max(map(len, lines)) <= 100
    assert "MPI_Send" in melt.result.stderr


def test_report_has_the_promised_shape(melt):
    report = melt.report
    assert report.keys() >= {"ranks", "complete", "efficiency", "mpi", "functions", "unfinished",
                             "io", "gpu", "not_measured", "findings"}
    assert (report["ranks"], report["complete"], report["unfinished"]) == (4, True, [])
    assert all(0 < report["efficiency"][key] <= 1
               for key in ("load_balance", "communication", "parallel"))
    explained = {gap["what"] for gap in report["not_measured"] if gap["why"]}
    assert {key for key in ("functions", "io", "gpu") if report[key] is None} <= explained

    for call in report["mpi"]["calls"]:
        seconds = call["seconds"]
        assert 0 <= seconds["min"] <= seconds["mean"] <= seconds["max"]
        assert {seconds["min_rank"], seconds["max_rank"]} <= {0, 1, 2, 3}
        assert call["imbalance_seconds"] == pytest.approx(seconds["max"] - seconds["mean"])
    assert melt.calls["MPI_Send"]["sync_seconds"] is None
    assert melt.calls["MPI_Allreduce"]["sync_seconds"]["mean"] > 0


def test_text_and_csv_agree_with_json(melt):
    count = melt.counts["MPI_Send"]
    assert re.search(rf"MPI_Send\b.* ({count}|{count:,})\b", melt.text())
    rows = list(csv.reader(io.StringIO(melt.text("--format", "csv"))))
    assert len({len(row) for row in rows}) == 1
    assert any("MPI_Send" in row and str(count) in row for row in rows)

"""The report's page in Chromium, on real recordings."""

import csv
import io
import os
import re
import shutil
import sys

import pytest
from support import OPENMPI, compile_program, run
from support.gpu import GpuNode
from support.pages import drag, figures, page_url, write_page

MARKUP = "<img src=x onerror=alert(1)>"

# Makes three files with pauses, so that each has its own part of the timeline.
WRITER = """
import time
for name, size in (("early", 3), ("middle", 5), ("late", 7)):
    with open(name, "wb") as file:
        file.write(bytes(size * 10**6))
    time.sleep(0.5)
"""

NAMED_PROGRAM = r"""
#include <mpi.h>
#include <stdio.h>
void named(void) { MPI_Barrier(MPI_COMM_WORLD); }
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_name(MPI_COMM_WORLD, "@</script><!--");
    named();
    FILE *file = fopen(argv[1], "w");
    fputs("text", file);
    fclose(file);
    return MPI_Finalize();
}
"""

RENAME_HOST = ("import os, socket, sys; socket.sethostname(sys.argv[1]); "
               "os.execv(sys.argv[2], sys.argv[2:])")


def test_lammps(visit, sonde):
    shutil.copy("/usr/share/lammps/examples/melt/in.melt", sonde.directory)
    melt = sonde.record(OPENMPI.launch(2, "lmp", "-in", "in.melt"))
    page = visit(page_url(melt))
    assert page.text("h1") == "lmp -in in.melt"
    texts = page.every_tab()
    assert "LAMMPS_NS::" in texts["Time"] and "log.lammps" in texts["I/O"]
    assert "MPI_COMM_SELF" not in texts["Communication"]
    assert not re.search(r"NaN|undefined|Infinity", "".join(texts.values()))

    page.tab("Time")
    shown = {row["Call"]: row["Calls"] for row in page.rows("calls")}
    assert len(shown) >= 8 and shown == {name: f"{melt.counts[name]:,}" for name in shown}
    page.tab("Communication")
    assert {(int(row["From"]), int(row["To"])): row["Messages"] for row in page.rows("pairs")} == {
        pair: f"{messages:,}" for pair, (_, messages) in melt.matrix.items()}

    page.evaluate("() => { dispatchEvent(new Event('beforeprint')) }")
    assert page.locator(".scroll").evaluateAll(
        "all => all.filter(box => box.scrollWidth > box.clientWidth).length") == 0


def test_the_share_of_io_is_that_of_the_text(visit, sonde):
    script = 'open("early", "wb").write(bytes(10**7)); from mpi4py import MPI'
    recording = sonde.record(OPENMPI.launch(1, sys.executable, "-c", script))
    share = re.search(r"File I/O: (\S+) of the time", recording.text("--summary"))[1]
    assert f"{share} of the average rank" in visit(page_url(recording) + "#tab=io").text("main")


def test_io_and_health_share_an_axis_and_a_range(visit, sonde):
    writer = sonde.record([sys.executable, "-IS", "-c", WRITER], "--interval", "0.1")
    page = visit(page_url(writer) + "#tab=io")
    assert figures(page)["Written"] == "15.0 MB"
    spans = page.locator(".u-over").evaluateAll(
        "all => all.map(one => one.getBoundingClientRect()).map(box => `${box.x} ${box.width}`)")
    assert len(spans) >= 4 and len(set(spans)) == 1

    timeline = writer.report["io"]["timeline"]
    [middle] = [file for file in timeline["files"] if file["path"].endswith("/middle")]
    busy = [i for i, size in enumerate(middle["bytes_written"]) if size]
    step, length = timeline["bin_seconds"], writer.report["run"]["to_seconds"]
    drag(page, "CPU use over time", (busy[0] * step - 0.1) / length,
         ((busy[-1] + 1) * step + 0.1) / length)
    assert figures(page)["Written"] == "5.00 MB"
    files = {row["File"].split("\n")[0]: row["In range"] for row in page.rows("io-files")}
    assert files["middle"] == "5.00 MB" and not {"early", "late"} & set(files)
    for view, table in (("Phase", "io-phases"), ("Layer", "io-layers"), ("Rank", "io-ranks")):
        page.getByRole("radiogroup", name="By", exact=True).getByText(view).click()
        assert page.rows(table)


def test_gpus_of_a_stand_in_node(visit, sonde):
    node = GpuNode(sonde.directory)
    training = node.record(sonde, "0,1,2,3", "compute ring wait")
    page = visit(page_url(training) + "#tab=gpu")
    assert [row["Ranks"] for row in page.rows("gpus")] == ["0", "1", "2", "3"]
    assert page.rows("kernels")[0]["Kernel"] == training.report["gpu"]["kernels"][0]["name"]
    assert page.locator(".diagram .nvlink").count() == 6
    assert page.locator('[aria-label="Sent by its ranks over time"] canvas').count() == 1


def test_names_stay_text(visit, sonde):
    source = sonde.directory / "named.c"
    source.write_text(NAMED_PROGRAM)
    program = compile_program(source, "-g0", compilers={"c": [OPENMPI.tool("mpicc")]})
    renamed = sonde.directory / "renamed"
    run(["objcopy", "--redefine-sym", f"named=={MARKUP}", program, renamed]).expect()
    name = os.fsdecode(b"+\"'<!--<script>&amp;\xff\xe2\x80\xa8" + MARKUP.encode())
    named = sonde.record(OPENMPI.launch(2, renamed, name))

    page = visit(page_url(named))
    texts = page.every_tab()
    assert f"={MARKUP}" in texts["Time"]
    assert "@</script><!--" in texts["Communication"]
    assert "+\"'<!--<script>&amp;\\xff" in texts["I/O"]
    assert MARKUP in page.title()

    difference = visit(write_page(sonde, "diff", named.folder, named.folder).as_uri())
    assert MARKUP in difference.text() and difference.locator("img").count() == 0

    for section, expected in (("sites", f"'={MARKUP}"), ("communicators", "'@</script><!--")):
        table = csv.reader(io.StringIO(named.text("--format", "csv", "--section", section)))
        assert any(expected in row for row in table)


def test_a_hosts_name_stays_text_in_links(visit, sonde):
    own_name = ["unshare", "--user", "--map-root-user", "--uts"]
    if run([*own_name, "true"]).status:
        pytest.skip("renaming the host needs the privilege to make namespaces")
    host, folder = f"\"&rank=0#{MARKUP}", sonde.new_folder()
    sonde.execute([*own_name, sys.executable, "-c", RENAME_HOST, host,
                   sonde.path, "run", "-o", folder, "--", "true"]).expect()
    page = visit(page_url(sonde.open(folder)) + "#tab=nodes-and-ranks")
    page.locator('[data-table="nodes"]').getByRole("link", name=host).click()
    page.getByText(f"Time of the average rank on {host}").waitFor()
    assert page.locator("img").count() == 0


def test_a_long_list_of_files_is_cut_and_says_so(visit, sonde):
    many = sonde.record([sys.executable, "-IS", "-c",
                         "for i in range(2500): open(f'f{i}', 'w').write('x')"])
    assert len(many.report["io"]["files"]) >= 2500
    page = visit(page_url(many) + "#tab=io")
    assert f"holds 2,000 of {many.report['io']['file_count']:,}" in page.text("main")
    page.getByLabel("Filter the rows").fill("no such file")
    assert "No row matches" in page.text("main")

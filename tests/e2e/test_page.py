"""The report's page in Chromium, on made-up runs whose every figure is known."""

import json
import re

import pytest
from support import compile_program
from support.pages import drag, figures, page_data, page_url, state, write_page
from support.site import held_back, synthetic

FACE = 32768


def cells(blocks):
    flat = blocks["cells"]
    return {(flat[i], flat[i + 1]): (flat[i + 2], flat[i + 3]) for i in range(0, len(flat), 4)}


@pytest.fixture(scope="module")
def solver(new_sonde):
    """100 iterations of 0.1 s on a 4 x 4 x 4 grid. All wait a fifth of the time for rank 21."""
    return synthetic(new_sonde(), "--ranks", "64", "--per-node", "16", "--late-rank", "21")


@pytest.fixture(scope="module")
def url(solver):
    return page_url(solver)


def test_first_screen_has_the_reports_figures_and_links_to_evidence(visit, solver, url):
    page = visit(url)
    assert page.text(".verdict h2") == solver.report["verdict"]["headline"] == "Imbalanced"
    assert figures(page)["Elapsed"] == "10.0 s"
    efficiency = solver.report["efficiency"]
    assert page.locator(".meters b").allInnerTexts() == [
        f"{efficiency[key]:.1%}" for key in ("parallel", "load_balance", "communication")]
    assert f"{solver.report['time']['computation']['mean']:.2f} s" in page.text(".split")

    finding = page.locator('[data-code="uneven-computation"]')
    assert "rank 21" in finding.innerText()
    assert finding.boundingBox()["y"] < 700
    finding.getByRole("link", name="See the evidence").click()
    page.locator(".revealed").waitFor()
    assert (page.rows("ranks")[0]["Rank"], page.rows("ranks")[0]["Computation"]) == ("21", "9.00 s")


def test_tables_sort_by_keyboard_and_keep_their_order_in_the_url(visit, url):
    page = visit(url + "#tab=time")
    assert [(row["Call"], row["Calls"]) for row in page.rows("calls")] == [
        ("MPI_Allreduce", "6,400"), ("MPI_Sendrecv", "38,400"), ("MPI_Bcast", "6,400")]
    assert page.rows("calls")[1]["Sync"] == "–"

    calls = page.locator('[data-table="calls"]')
    calls.getByRole("button", name="Sent").focus()
    assert "payload" in page.text(".tooltip")
    page.keyboard.press("Enter")
    assert page.rows("calls")[0]["Sent"] == "1.26 GB"
    page.keyboard.press("Enter")
    page.reload()
    assert [row["Sent"] for row in page.rows("calls")] == ["800 B", "51.2 kB", "1.26 GB"]

    page.locator('[data-table="sites"]').getByRole("button", name="Details").first().click()
    assert "rank 21 (100%)" in page.text("tr.detail")
    page.locator('[data-table="sites"] .strip').first().hover(position={"x": 43, "y": 10})
    assert page.text(".tooltip") == "Rank 21: 10.0 ms"


def test_brushing_filters_the_views(visit, url):
    page = visit(url + "#tab=time")
    drag(page, "Rank by time", 0.2, 0.6)
    assert [float(state(page)[end]) for end in ("from", "to")] == pytest.approx([2.06, 6.18],
                                                                                abs=0.05)
    for label, value in (("From second", "2.25"), ("To second", "7.25")):
        page.getByLabel(label).fill(value)
    page.keyboard.press("Enter")
    page.getByText("2.25 s to 7.25 s").first().waitFor()
    assert figures(page)["Sent"] == "629 MB"
    assert {row["Call"]: row["In range"] for row in page.rows("calls")}["MPI_Sendrecv"] == "250 ms"
    assert "whole run" in page.text('[data-keys="sizes"] h2')

    page.getByRole("button", name="Whole run").click()
    page.until(lambda: figures(page)["Sent"] == "1.26 GB", "the whole run")


def test_matrix_by_measure_node_and_operation_and_its_zoom(visit, url):
    page = visit(url + "#tab=communication")
    area = page.locator(".matrix-area").first()

    def tip_at(row, column, side):
        size = area.boundingBox()["width"] / side
        area.hover(position={"x": (column + 0.5) * size, "y": (row + 0.5) * size})
        return page.text(".tooltip").split()

    assert tip_at(5, 21, 64)[:7] == ["Rank", "5", "→", "21", "Bytes", "3.28", "MB"]
    area.press("+")
    page.reload()
    assert tip_at(0, 1, 32)[:4] == ["Rank", "16", "→", "17"]
    area.press("0")
    assert "matrix.zoom" not in state(page)

    page.getByRole("radiogroup", name="By", exact=True).getByText("Node").click()
    assert tip_at(0, 1, 4)[1:7] == ["node00000", "→", "node00001", "Bytes", "52.4", "MB"]
    page.getByRole("radiogroup", name="Show").getByText("Messages").click()
    assert "Messages (log scale)\n1,600" in page.text('[data-keys~="peers"] .legend')
    page.getByRole("radiogroup", name="Operation").getByText("MPI_Bcast").click()
    assert {row["From"] for row in page.rows("pairs")} == {"node00000"}


def test_pattern_is_drawn_as_its_grid(visit, solver, url):
    page = visit(url + "#tab=communication")
    assert page.text(".expression") == solver.report["pattern"]["expression"]
    numbers = page.locator('[data-keys="pattern"] .diagram .rank').allTextContents()
    assert sorted(map(int, numbers)) == list(range(64))


def test_placement_before_and_after(visit, solver, url):
    page = visit(url + "#show=placement")
    placement = solver.report["placement"]
    nodes = page.locator('[data-keys="placement"] .rank').allTextContents()
    sides = ["before"] + ["after"] * (not placement["already_good"])
    assert list(map(int, nodes)) == [node for side in sides for node in placement["grid"][side]]
    assert page.rows("placements")[0]["On node"] == "66.7%"


def test_drill_down_and_back(visit, url):
    page = visit(url + "#tab=nodes-and-ranks")
    page.locator('[data-table="nodes"]').getByRole("link", name="node00001").click()
    page.getByText("Time of the average rank on node00001").waitFor()
    assert sorted(int(row["Rank"]) for row in page.rows("ranks")) == list(range(16, 32))
    page.locator('[data-table="ranks"]').getByRole("link", name="21", exact=True).click()
    page.getByText("Time of rank 21").waitFor()
    assert state(page)["rank"] == "21"
    assert sorted(int(row["Peer"]) for row in page.rows("rank-peers")) == [5, 17, 20, 22, 25, 37]
    page.goBack()
    page.getByText("Time of the average rank on node00001").waitFor()


def test_a_mangled_address_still_gives_a_page(visit, url):
    page = visit(url + "#tab=x&from=9&to=z&matrix.zoom=1e999_a&calls.sort=%3Cb%3E&by=toString")
    assert "MPI_Allreduce" in page.every_tab()["Time"]
    page.goto(url + "#tab=nodes-and-ranks&rank=64")
    page.getByText("No rank 64 on this page").waitFor()


def test_dark_print_and_a_phones_width(visit, url):
    page = visit(url, colorScheme="dark", viewport={"width": 390, "height": 800})
    background = "() => getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(15, 19, 26)"
    for tab in ("Time", "Communication", "Nodes and ranks"):
        page.tab(tab)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 390

    page.evaluate("() => { dispatchEvent(new Event('beforeprint')) }")
    assert page.evaluate(background) == "rgb(244, 245, 247)"
    assert all(title in page.text() for title in ("Findings", "Call sites", "Who talks to whom"))
    assert page.locator(".chart:not(:has(canvas))").count() == 0
    page.evaluate("() => { dispatchEvent(new Event('afterprint')) }")
    page.getByRole("button", name="Light / dark").click()
    assert (page.evaluate(background), state(page)["theme"]) == ("rgb(244, 245, 247)", "light")


def test_what_was_not_measured_says_why_and_how(visit, solver, url):
    page = visit(url + "#show=gpu")
    why = {gap["what"]: gap["why"] for gap in solver.report["not_measured"]}["gpu"]
    assert f"Not measured: {why}" in page.text("main") and "sonde doctor" in page.text("main")


def test_a_section_without_a_module_shows_plainly(visit, solver):
    path = write_page(solver.sonde, "report", solver.folder)
    extra = {"note": "new", "rows": [{"name": "a", "wait_seconds": 0.25, "lost_bytes": None}]}
    path.write_text(path.read_text().replace(
        'id="sonde-data">{', f'id="sonde-data">{{"later_topic":{json.dumps(extra)},'))
    page = visit(path.as_uri() + "#show=later_topic")
    assert page.rows("later_topic.rows") == [
        {"Name": "a", "Wait seconds": "250 ms", "Lost bytes": "–"}]


def test_page_data_is_the_report_and_the_exact_matrix(solver):
    data = page_data(write_page(solver.sonde, "report", solver.folder))
    assert set(data) == {*solver.report, "page"}
    layers = {layer["name"]: layer for layer in data["page"]["matrix"]}
    assert cells(layers["point_to_point"]["by_rank"]) == solver.matrix
    assert cells(layers["MPI_Allreduce"]["by_rank"]) == {
        (a, b): (800, 100) for a in range(64) for b in range(64) if a != b}
    assert cells(layers["MPI_Bcast"]["by_node"])[0, 0] == (15 * 800, 15 * 100)


def test_a_large_run_is_aggregated_without_loss(visit, sonde):
    large = synthetic(sonde, "--ranks", "5000", "--seconds", "2", "--late-rank", "4321")
    path = write_page(sonde, "report", large.folder, "--rank", "2501")
    data = page_data(path)
    assert path.stat().st_size < 4e6
    blocks = data["page"]["matrix"][0]["by_rank"]
    assert blocks["block"] > 1
    assert sum(size for size, _ in cells(blocks).values()) == 5000 * 6 * 20 * FACE
    assert max(data["page"]["spreads"]["time"][0]["max"]) == 1.8

    page = visit(path.as_uri())
    assert "Time of rank 2501" in page.text("main")
    texts = page.every_tab()
    assert "consecutive ranks" in texts["Communication"]
    assert re.search(r"holds 1,024 of 5,000", texts["Nodes and ranks"])


def test_a_wait_for_cpus_stands_above_the_verdict(visit, sonde):
    assert "waited 6.00 s for a CPU" in visit(page_url(held_back(sonde, 6, 4))).text(".banner")


def test_one_rank_killed_and_empty_runs_render(visit, sonde):
    alone = visit(page_url(synthetic(sonde, "--ranks", "1", "--seconds", "1"))).every_tab()
    assert "MPI_Allreduce" in alone["Time"]

    page = visit(page_url(synthetic(sonde, "--ranks", "8", "--killed")))
    assert "8 of 8 ranks did not finish" in page.text(".banner")
    assert page.rows("unfinished")[0]["Rank"] == "7"
    killed = page.every_tab()

    source = sonde.directory / "unseen.c"
    source.write_text("int main(void) { return 0; }\n")
    empty = visit(page_url(sonde.record([compile_program(source, "-static")]))).every_tab()
    assert "Nothing recorded" in empty["Overview"] and "sonde doctor" in empty["Overview"]
    for text in (*alone.values(), *killed.values(), *empty.values()):
        assert not re.search(r"NaN|undefined|\bnull\b|Infinity", text)


def test_diff_shows_its_cautions(visit, solver):
    sonde = solver.sonde
    runs = held_back(sonde, 6, 4).folder, held_back(sonde, 0, 10).folder
    page = visit(write_page(sonde, "diff", *runs).as_uri())
    assert page.text("main > .banner.warning").startswith("Caution. Run A. The average rank waited")


def test_diff_shows_both_runs(visit, solver):
    sonde = solver.sonde
    longer = synthetic(sonde, "--ranks", "64", "--per-node", "16", "--seconds", "15")
    page = visit(write_page(sonde, "diff", solver.folder, longer.folder).as_uri())
    assert page.text(".verdict h2") == "B takes 50.0% more time"
    assert figures(page) == {"Elapsed in A": "10.0 s", "Elapsed in B": "15.0 s",
                             "Speed-up": "0.667×"}
    assert page.locator(".meters").count() == page.locator("canvas").count() == 2
    row = {row["Name"]: row for row in page.rows("calls")}["MPI_Sendrecv"]
    assert (row["A"], row["B"], row["Change"]) == ("500 ms", "750 ms", "+250 ms")
    memory = {row["Name"]: row for row in page.rows("totals")}["Peak memory of a rank"]
    assert memory["A"].endswith(" MiB")

"""Predictions from made-up runs, whose times are known, against sums done by hand."""

import json
import sys

import pytest
from pytest import approx
from support.machines import (BYTE, FIRST_RELEASE, GPU, OFF, ON, link, machine, parts, predict,
                              synthetic_run)
from support.pages import figures, write_page

FACE = 32768 * BYTE
STEPS = 100


@pytest.fixture(scope="module")
def run(new_sonde):
    """10 s on a periodic 4 x 4 x 4 grid, a plane a node. Each face has its own MPI_Sendrecv."""
    return synthetic_run(new_sonde(), "--ranks", "64", "--per-node", "16")


def test_the_components_add_up_to_the_recorded_time(sonde, run):
    [row] = predict(sonde, run, "--ranks", "64")["predictions"]
    time = sonde.open(run).report["time"]
    found = row["components"]
    assert (row["seconds"], row["efficiency"]) == (approx(10), approx(1))
    assert sum(found.values()) == approx(10)
    assert found["computation"] == approx(time["computation"]["mean"])
    assert found["halo"] == approx(STEPS * (2 * OFF + 2 * 16 * FACE + 4 * (ON + FACE)))
    allreduce = 4 * (ON + 8 * BYTE) + 2 * (OFF + 16 * 8 * BYTE)
    broadcast = 4 * (ON + 8 * BYTE) + 2 * (OFF + 8 * BYTE)
    assert found["collectives"] == approx(STEPS * (allreduce + broadcast))
    assert found["waiting"] == approx(time["imbalance_seconds"])


def test_no_other_option_gives_a_table_its_limit_and_the_assumptions(sonde, run):
    result = sonde("predict", run, "--machine", machine(sonde), "--ranks", "128,4096").expect()
    for words in ("Weak scaling", "8x4x4", "16x16x16", "Efficiency", "Halo", "Assumptions"):
        assert words in result.stdout
    assert "Warnings" not in result.stdout and not result.stderr
    assert max(map(len, result.stdout.splitlines())) <= 100
    rows = predict(sonde, run)["predictions"]
    assert [row["ranks"] for row in rows] == [64 << i for i in range(11)]
    assert all(row["low_seconds"] < row["seconds"] < row["high_seconds"] for row in rows)


def test_strong_scaling_shrinks_work_and_faces_until_it_stops_paying(sonde, run):
    found = predict(sonde, run, "--scaling", "strong", "--ranks", "64,512")
    small, large = (row["components"] for row in found["predictions"])
    assert large["computation"] == approx(small["computation"] / 8)
    assert large["halo"] == approx(STEPS * (3 * OFF + 3 * 16 * FACE / 4 + 3 * (ON + FACE / 4)))
    limit = found["limit"]["ranks"]
    rows = predict(sonde, run, "--scaling", "strong", "--ranks", f"{limit},{2 * limit}")
    assert [row["efficiency"] >= 0.5 for row in rows["predictions"]] == [True, False]
    assert found["limit"]["fastest_ranks"] > limit


def test_the_limit_has_a_range_too(sonde, run):
    options = [run, "--scaling", "strong", "--ranks"]
    limit = predict(sonde, *options, "64")["limit"]
    least = limit["least_ranks"]
    rows = predict(sonde, *options, f"{least},{2 * least}")["predictions"]
    assert [row["efficiency"] * row["seconds"] / row["high_seconds"] >= 0.5 for row in rows] == [
        True, False]
    assert least < limit["ranks"] and f"paying after {least:,} ranks" in limit["text"]


def test_several_runs_show_the_kind_of_scaling_and_the_serial_part(sonde):
    # A step takes 1 / rate: 0.25 s, 0.1 s, and so by Amdahl's law 0.05 s + 3.2 s / ranks.
    runs = [synthetic_run(sonde, "--ranks", ranks, "--rate", rate, "--imbalance", "0")
            for ranks, rate in (("16", "4"), ("64", "10"))]
    found = predict(sonde, *runs, "--ranks", "64,640")
    small, large = (row["components"]["computation"] for row in found["predictions"])
    assert found["scaling"] == "strong" and large / small == approx(0.55, abs=0.005)
    contrary = predict(sonde, *runs, "--ranks", "640", "--scaling", "weak")
    assert sum("disagree" in warning for warning in contrary["warnings"]) == 2
    [row] = contrary["predictions"]
    assert row["high_seconds"] > 1.5 * row["seconds"]


def test_ranks_that_are_late_by_turns_cost_more_at_scale_and_one_slow_rank_does_not(sonde, run):
    def growth(folder):
        small, large = predict(sonde, folder, "--ranks", "64,65536")["predictions"]
        return large["components"]["waiting"] / small["components"]["waiting"]

    assert growth(run) < 1.05 and growth(synthetic_run(sonde, "--late-rank", "-1")) > 1.5


def test_the_range_allows_for_what_ranks_on_a_node_cost_each_other(sonde, run):
    def ends(per_node):
        [row] = predict(sonde, run, "--ranks", "64", "--per-node", per_node, "--term", "halo=0",
                        "--term", "collectives=0", "--term", "waiting=0", "--term",
                        "other=0")["predictions"]
        return row["low_seconds"] / row["seconds"], row["high_seconds"] / row["seconds"]

    assert ends("16") == approx((0.97, 1.03), abs=0.005)
    assert ends("32") == approx((0.97, 1.18), abs=0.005)
    assert ends("8") == approx((0.84, 1.03), abs=0.005)
    assert "had 16 ranks a node" in predict(sonde, run, "--per-node", "8")["warnings"][0]


def test_another_network(sonde, run):
    slow = machine(sonde, off_node=link(10 * OFF, 0.01 / BYTE))
    moved = predict(sonde, run, "--ranks", "64", "--machine", slow, "--recorded-on", machine(sonde))
    [row] = moved["predictions"]
    assert row["components"]["halo"] == approx(STEPS * (20 * OFF + 3200 * FACE + 4 * (ON + FACE)))
    assert not moved["warnings"]
    scaled = parts(sonde, run, "--ranks", "64", "--latency", "10", "--bandwidth", "0.01")
    assert scaled == approx(row["components"])

    unsaid = predict(sonde, run, "--ranks", "64", "--machine", slow)
    assert "--recorded-on" in unsaid["warnings"][0]
    assert unsaid["predictions"][0]["low_seconds"] < 10 < unsaid["predictions"][0]["seconds"]


def test_a_network_that_was_not_measured_is_said_and_widens_the_range(sonde, run):
    found = predict(sonde, run, "--ranks", "512", "--machine", machine(sonde, off_node=None))
    [row] = found["predictions"]
    assert "between nodes was not measured" in found["warnings"][0]
    assert row["high_seconds"] - row["seconds"] > 5 * row["components"]["halo"]


def test_staging_through_the_host(sonde, run):
    found = parts(sonde, run, "-n", "512", "--machine", machine(sonde, GPU), "--staging", "host")
    assert found["copies"] == approx(STEPS * 6 * 2 * (5e-6 + 32768 / 1e10))


def test_a_check_scores_a_run_that_the_model_has_not_seen(sonde, run):
    slower = synthetic_run(sonde, "--ranks", "256", "--per-node", "8", "--rate", "5")
    found = predict(sonde, run, "--check", slower)
    [check] = found["checks"]
    [row] = predict(sonde, run, "--ranks", "256", "--per-node", "8")["predictions"]
    assert (check["ranks"], check["nodes"], check["within_range"]) == (256, 32, False)
    assert (check["seconds"], check["measured_seconds"]) == (approx(row["seconds"]), approx(20))
    assert check["error"] == approx(row["seconds"] / 20 - 1) == -found["mean_error"]
    text = sonde("predict", run, "--machine", machine(sonde), "--check", slower).expect().stdout
    assert f"{check['error']:+.1%}" in text


def test_a_run_of_other_steps_is_scaled_openly_and_not_against_the_users_word(sonde, run):
    shorter = synthetic_run(sonde, "--ranks", "128", "--seconds", "5")
    found = predict(sonde, run, "--check", shorter)
    assert found["checks"][0]["step_factor"] == 2 and "multiplied by 2" in found["warnings"][0]
    [told] = predict(sonde, run, "--check", shorter, "--iterations", "100")["checks"]
    assert (told["step_factor"], told["measured_seconds"]) == (1, approx(5))


def test_a_run_without_a_steady_step_is_not_to_be_relied_on(sonde, run):
    few = synthetic_run(sonde, "--rate", "1", "--seconds", "1")
    [reason] = predict(sonde, few)["unreliable_because"]
    assert "no steady step" in reason
    assert not predict(sonde, few, "--iterations", "1")["unreliable_because"]
    assert not predict(sonde, run)["unreliable_because"]


@pytest.mark.parametrize("per_node, overhead, formula, allreduce", [
    (4, 820, "22.1us * nodes + 146us", {4: 168.1, 8: 190.2, 16: 234.4}),
    (2, 1001, "max(0, 66.4us * nodes - 68us)", {2: 0, 4: 64.8, 8: 197.6}),
], ids=["Lassen", "Bridges"])
def test_the_published_equations(sonde, per_node, overhead, formula, allreduce):
    found = sonde.json("predict", "--ranks", ",".join(map(str, allreduce)), "--per-node", per_node,
                       "--term", f"overhead={overhead}us", "--term", "kernels=5ms", "--term",
                       "halo=0.1ms", "--term", f"allreduce={formula}", "--format", "json")
    assert {row["ranks"]: row["seconds"] * 1e6 for row in found["predictions"]} == approx(
        {ranks: overhead + 5100 + time for ranks, time in allreduce.items()})
    assert found["predictions"][0]["low_seconds"] is None


def test_a_term_replaces_one_part_in_every_step(sonde, run):
    formula = "halo = -2^2 * -1ms + sqrt(per_node) * log2(ranks) / ceil(1.5) * min(1us, 2) - 2e-6"
    assert parts(sonde, run, "--ranks", "512", "--term", formula) == approx(
        {**parts(sonde, run, "--ranks", "512"), "halo": STEPS * 4016e-6})


def test_four_million_ranks_take_no_more_memory_than_a_few(sonde, run):
    def peak_kilobytes(ranks):
        script = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
                  "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
        return int(sonde.execute([sys.executable, "-c", script, sonde.path, "predict", run, "-m",
                                  machine(sonde), "-n", ranks]).expect().stdout.split()[-1])

    assert peak_kilobytes("4194304") < peak_kilobytes("64") + 4000
    assert parts(sonde, run, "--grid", "128,128,128")["halo"] == approx(
        STEPS * (4 * OFF + (4 * 16 + 2) * FACE + 2 * (ON + FACE)))


def test_the_first_releases_machine_file_still_opens(sonde, run):
    found = parts(sonde, run, "--ranks", "512", "--per-node", "4", "--machine", FIRST_RELEASE)
    # Its links carry 12.5 GB/s, of which SMPI gives messages of this size about two thirds.
    assert found["halo"] / STEPS == approx(18 * 32768 / 8.3e9 + 5 * 3.5e-6, rel=0.05)
    assert parts(sonde, run, "-n", "512", "--machine", FIRST_RELEASE, "--staging", "host")["copies"]


@pytest.mark.parametrize("options, status, cause", [
    ("--ranks 1,024", 2, "--ranks takes"), ("--ranks 4194305", 2, "4194304"),
    ("--ranks 8 --grid 4,4", 2, "16 ranks"), ("--grid 4,4", 1, "3 axes"),
    ("--term halo=2*", 2, "at the end"), ("--term halo=rank", 2, "at 'rank'"),
    ("--term halo=1h", 2, "an operator"), ("--term hallo=1", 2, "starts with"),
    ("--term halo=" + "(" * 5000, 2, "brackets"), ("--term halo=1-nodes", 1, "max(0"),
    ("--term halo=1 --term halo=2", 2, "twice"), ("--algorithm allreduce=x", 2, "ring"),
    ("--placement blok", 2, "cyclic"), ("--placement absent -n 8", 1, "absent"),
    ("--staging host", 1, "calibrate gpu"), (f"--gpu {FIRST_RELEASE}", 1, "no GPU kernel"),
], ids=range(16))
def test_bad_options_are_refused_with_their_cause(sonde, run, options, status, cause):
    result = sonde("predict", run, "--machine", machine(sonde), *options.split()).expect(status)
    assert cause in result.stderr and not result.stdout


@pytest.mark.parametrize("document, cause", [
    ({"ranks": 4}, "no machine file"), ({"gpu": GPU}, "calibrate network"),
    ({"schema": 2, "network": {}}, "schema"),
    ({"network": {"on_node": {"latency": 1}}}, "network.on_node.one_way"),
    ({"network": {"off_node": link(-1)}}, "latency_seconds"),
    ({"network": {"off_node": link(0, "12.5 GB/s")}}, "bytes_per_second"),
], ids=range(6))
def test_a_bad_machine_file_is_refused_with_its_cause(sonde, run, document, cause):
    (sonde.directory / "bad.json").write_text(json.dumps(document))
    said = sonde("predict", run, "--machine", "bad.json").expect(1).stderr
    assert "bad.json" in said and cause in said


def test_runs_that_cannot_support_a_prediction_are_refused(sonde, run):
    def refusal(*arguments):
        return sonde("predict", *arguments, "--machine", machine(sonde)).expect(1).stderr

    assert "incomplete" in refusal(synthetic_run(sonde, "--killed"))
    alone = sonde.record(["true"]).folder
    assert "one rank" in refusal(alone)
    assert "runs disagree" in refusal(run, alone)
    assert "runs disagree" in refusal(run, "--check", alone)
    assert "cannot check" in refusal(run, "--check", run)
    assert "--machine" in sonde("predict", run).expect(2).stderr


def test_the_page_charts_the_same_figures(sonde, run, visit):
    check = synthetic_run(sonde, "--ranks", "128").rename(sonde.directory / "<i>large")
    arguments = [run, "--machine", machine(sonde, off_node=None), "--ranks", "64,512,4096",
                 "--check", check]
    found = predict(sonde, *arguments)
    page = visit(write_page(sonde, "predict", *arguments).as_uri())
    assert [row["Ranks"] for row in page.rows("predictions")] == ["64", "128", "512", "4,096"]
    assert figures(page)["At 4,096 ranks"] == f"{found['predictions'][-1]['seconds']:.1f} s"
    assert page.rows("checks")[0]["Run"] == str(check)
    assert page.text(".banner.warning") == found["warnings"][0]
    for chart in ("Time", "Share of the time", "Efficiency"):
        page.locator(f'[aria-label="{chart}"] canvas').waitFor()

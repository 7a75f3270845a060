"""How real programs' messages grow. Only their counts and sizes matter here, not their times."""

import itertools
import math
import os
import sys

import pytest
from pytest import approx
from support.gpu import GpuNode
from support.machines import BYTE, GPU, OFF, ON, machine, parts, predict
from support.mpi import OPENMPI
from support.paths import ROOT

INCLUDE = f"-I{ROOT / 'include'}"
UNTIMED = ["--recorded-on", "unknown", "--iterations", "10"]
STEPS = 10
EDGE = 24


@pytest.fixture(scope="module")
def solver(new_sonde):
    """Gives the arguments for a run of the benchmarks' 27-point solver."""
    program = OPENMPI.compile(ROOT / "bench" / "programs" / "fe_solver.c", INCLUDE)
    runs = {}

    def arguments(ranks, scaling="weak"):
        if (ranks, scaling) not in runs:
            runs[ranks, scaling] = new_sonde().record(
                OPENMPI.launch(ranks, program, scaling, EDGE, 0, STEPS, 0)).folder
        return [runs[ranks, scaling], "--region", "solve", *UNTIMED]

    return arguments


@pytest.fixture(scope="module")
def shapes(new_sonde):
    return new_sonde().record(OPENMPI.launch(16, OPENMPI.compile("growing.c", INCLUDE))).folder


def halo_by_every_message(dims, edges, node_of, periodic=False):
    """The slowest rank's time. A node's ranks share its adapter."""
    cells = list(itertools.product(*map(range, dims)))
    nodes = {cell: node_of(rank, cell) for rank, cell in enumerate(cells)}
    leaving, staying = dict.fromkeys(nodes.values(), 0), dict.fromkeys(cells, 0)
    for cell, offset in itertools.product(cells, itertools.product((-1, 0, 1), repeat=3)):
        peer = tuple((at + step) % length if periodic else at + step
                     for at, step, length in zip(cell, offset, dims))
        size = 8 * math.prod(1 if step else edge for step, edge in zip(offset, edges))
        if peer != cell and nodes.get(peer) == nodes[cell]:
            staying[cell] += size
        elif peer != cell and peer in nodes:
            leaving[nodes[cell]] += size
    return STEPS * max(OFF + max(leaving.values()) * BYTE, ON + max(staying.values()) * BYTE)


@pytest.mark.parametrize("options, dims, node_of", [
    ("--ranks 512", (8, 8, 8), lambda rank, _: rank // 8),
    ("--ranks 360 --per-node 7", (10, 6, 6), lambda rank, _: rank // 7),
    ("--grid 2,5,12 --per-node 4", (2, 5, 12), lambda rank, _: rank // 4),
    ("--ranks 216 --placement cyclic", (6, 6, 6), lambda rank, _: rank % 27),
    ("--ranks 512 --placement tiles", (8, 8, 8), lambda _, cell: tuple(at // 2 for at in cell)),
    ("--ranks 64 --placement order", (4, 4, 4), lambda rank, _: rank * 13 % 64 // 8),
], ids=["block", "uneven", "grid", "cyclic", "tiles", "listed"])
def test_a_grid_of_eight_grows_to_all_26_neighbours(sonde, solver, options, dims, node_of):
    (sonde.directory / "order").write_text(",".join(str(slot * 5 % 64) for slot in range(64)))
    [row] = predict(sonde, *solver(8), *options.split())["predictions"]
    assert tuple(row["dims"]) == dims
    assert row["components"]["halo"] == approx(halo_by_every_message(dims, [EDGE] * 3, node_of))


def test_two_runs_show_strong_scaling_by_their_messages(sonde, solver):
    found = predict(sonde, solver(4, "strong")[0], *solver(8, "strong"), "--ranks", "96")
    assert found["scaling"] == "strong"
    assert found["predictions"][0]["components"]["halo"] == approx(
        halo_by_every_message((6, 4, 4), (4, 6, 6), lambda rank, _: rank // 8))


def test_a_grid_too_small_to_show_its_axes_is_said_to_be(sonde, solver):
    arguments = [*solver(4, "strong"), "--ranks", "64", "--per-node", "1"]
    found = predict(sonde, *arguments)
    assert found["predictions"][0]["dims"] == [8, 8] and "--axes" in found["warnings"][0]
    told = predict(sonde, *arguments, "--axes", "3", "--term", "computation=0")
    assert told["predictions"][0]["dims"] == [4, 4, 4] and not told["warnings"]
    assert found["predictions"][0]["high_seconds"] > told["predictions"][0]["seconds"]


def test_two_ranks_of_a_declared_periodic_grid_show_all_its_faces(sonde):
    halo = sonde.directory / "halo"
    sonde.execute([OPENMPI.tool("mpicc"), INCLUDE, *(ROOT / "examples" / "halo").glob("*.c"),
                   "-o", halo, "-lm"]).expect()
    run = sonde.record(OPENMPI.launch(2, halo, "--periodic", "--size", "16,8,8", "--steps", STEPS))
    found = predict(sonde, run.folder, *UNTIMED, "--ranks", "64", "--per-node", "1",
                    "--term", "computation=0")
    [row] = found["predictions"]
    face = run.matrix[0, 1][0] / 2
    assert row["dims"] == [4, 4, 4] and not found["warnings"]
    assert row["components"]["halo"] == approx(STEPS * OFF + 6 * face * BYTE)


def test_a_run_that_failed_is_said_to_have(sonde):
    job = OPENMPI.launch(2, OPENMPI.compile("ring.c"))
    run = sonde.record(["sh", "-c", '"$@"; exit 3', "-", *job], status=3)
    assert any("status 3" in text for text in predict(sonde, run.folder, *UNTIMED)["warnings"])


def test_a_recording_that_was_short_of_cpus_is_not_to_be_relied_on(sonde):
    cpu = min(os.sched_getaffinity(0))
    program = OPENMPI.compile(ROOT / "bench" / "programs" / "fe_solver.c", INCLUDE)
    run = sonde.record(OPENMPI.launch(4, "taskset", "-c", cpu, program, "weak", EDGE, 0, 2000, 0))
    text = sonde("predict", run.folder, "--machine", machine(sonde)).expect().stdout
    assert text.startswith("Do not rely on this prediction\n")
    assert "was short of CPUs" in " ".join(text.split())


def test_a_loop_that_is_counted_differently_at_two_sizes_does_not_scale_a_check(sonde):
    """mpi4py's allreduce of objects is sends, and makes more of them on more ranks."""
    script = ROOT / "bench" / "programs" / "spectral.py"
    small, large = (sonde.record(OPENMPI.launch(ranks, sys.executable, script, 256, 15))
                    for ranks in (2, 4))
    found = predict(sonde, small.folder, "--check", large.folder, "--scaling", "strong")
    assert found["checks"][0]["step_factor"] == 1
    assert not any("multiplied" in text or "axes" in text for text in found["warnings"])


MESSAGE = 1000 * BYTE
NEAR, FAR, CROWDED = ON + MESSAGE, OFF + MESSAGE, OFF + 16 * MESSAGE


@pytest.mark.parametrize("region, options, part, seconds", [
    ("ring", "", "halo", FAR),
    ("in_turn", "--per-node 1", "halo", 2 * FAR),
    ("together", "--per-node 1", "halo", OFF + 2 * MESSAGE),
    ("butterfly", "", "halo", 4 * NEAR + 4 * CROWDED),
    ("transpose", "", "halo", 15 / 16 * CROWDED + NEAR / 16),
    ("everybody", "", "halo", 15 * (ON + MESSAGE / 16) + 240 * (OFF + MESSAGE)),
    ("master", "", "halo", ON + OFF + 255 * MESSAGE),
    ("rows", "--algorithm broadcast=tree", "collectives", 4 * NEAR),
    ("columns", "--algorithm broadcast=tree", "collectives", 4 * FAR),
    ("alltoall", "--algorithm alltoall=linear", "collectives", OFF + 16 * 240 * MESSAGE / 16),
    ("allreduce", "--algorithm allreduce=recursive-doubling", "collectives", 4 * (NEAR + CROWDED)),
    ("allreduce", "--algorithm allreduce=ring", "collectives", 2 * 255 * (OFF + MESSAGE / 256)),
    ("allreduce", "--algorithm allreduce=tree", "collectives", 8 * (NEAR + FAR)),
    ("allreduce", "--algorithm allreduce=two-level", "collectives", 8 * NEAR + 4 * FAR),
], ids=range(14))
def test_each_shape_on_16_nodes_of_16(sonde, shapes, region, options, part, seconds):
    found = parts(sonde, shapes, *UNTIMED, "--region", region, "--ranks", "256", *options.split())
    assert found[part] == approx(STEPS * seconds)


def test_an_unknown_pattern_is_said_to_be(sonde, shapes):
    found = predict(sonde, shapes, *UNTIMED, "--region", "irregular", "--ranks", "256",
                    "--term", "computation=0", "--term", "waiting=0")
    [row] = found["predictions"]
    assert "pattern is unknown" in found["warnings"][0] and row["dims"] is None
    assert row["high_seconds"] > 5 * row["seconds"] > 0


def test_a_butterfly_on_eight_ranks_is_not_silently_a_grid(sonde):
    run = sonde.record(OPENMPI.launch(8, OPENMPI.compile("crowd.c"), "butterfly"))
    for options, warnings in ([], 1), (["--axes", "3"], 0):
        found = predict(sonde, run.folder, *UNTIMED, "--ranks", "64", *options)
        assert sum("also a butterfly" in text for text in found["warnings"]) == warnings


def test_four_ranks_that_all_talk_are_not_taken_for_a_ring(sonde):
    run = sonde.record(OPENMPI.launch(4, OPENMPI.compile("crowd.c")))
    found = predict(sonde, run.folder, *UNTIMED, "--ranks", "64")
    assert found["predictions"][0]["dims"] is None
    assert "pattern is unknown" in found["warnings"][0]


@pytest.fixture(scope="module")
def on_gpus(new_sonde):
    """On stand-ins for CUDA and NCCL: a ring whose bytes are copied each way, and one kernel."""
    sonde = new_sonde()
    return GpuNode(sonde.directory).record(sonde, "0,1,2,3", "communicate stage").folder


def test_gpu_aware_mpi_saves_the_staging_that_the_run_shows(sonde, on_gpus):
    assert parts(sonde, on_gpus, "--ranks", "64")["copies"] == approx(2e-6)
    assert parts(sonde, on_gpus, "--ranks", "64", "--staging", "gpu-aware")["copies"] < 1e-9


def test_another_gpu(sonde, on_gpus):
    faster = machine(sonde, {**GPU, "name": "Faster", "dram_bytes_per_second": 32e11,
                             "to_host_bytes_per_second": 2e10})
    arguments = [on_gpus, "--ranks", "64", "--machine", machine(sonde, GPU), "--gpu", faster]
    guess = predict(sonde, *arguments)
    found = guess["predictions"][0]["components"]
    assert (found["kernels"], found["copies"]) == approx((10e-6 / 4, 1e-6))
    assert any("no counters" in warning for warning in guess["warnings"])

    counters = {"inst_fp_32": 0, "inst_fp_64": 1, "flop_count_dp_fma": 0, "inst_compute_ld_st": 1,
                "inst_executed": 1, "dram_read_transactions": 1e6, "dram_write_transactions": 0}

    def profile(name):
        (sonde.directory / "kernels.csv").write_text(
            '"Device","Kernel","Invocations","Metric Name","Min","Max","Avg"\n' + "".join(
                f'"Old (0)","{name}",3,"{metric}",0,0,{value}\n'
                for metric, value in counters.items()))
        return [*arguments, "--kernels", "kernels.csv"]

    before, after = 2e-6 + 32e6 / 8e11, 2e-6 + 32e6 / 32e11
    assert parts(sonde, *profile("void fe::matvec<int>(double *)"))["kernels"] == approx(
        10e-6 * after / before)
    assert parts(sonde, *profile("matvec"), "--model", "counters")["kernels"] == approx(after)
    assert "none of the run's kernels" in sonde("predict", *profile("dot")).expect(1).stderr

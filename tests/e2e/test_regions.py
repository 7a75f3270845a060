"""Marked regions, limiting a report to one or to a time, and finding the loop without any."""

import json
import shutil

import pytest

from support.mpi import OPENMPI
from support.paths import BUILD
from support.programs import compile_program

INCLUDE = f"-I{BUILD / 'include'}"
HALO = BUILD.parent / "examples" / "halo"
LIQUID = BUILD.parent / "bench" / "programs" / "in.liquid"


def visits(report):
    return {region["path"]: region["visits"]["max"] for region in report["regions"]}


def calls(report):
    return {call["name"]: call["count"] for call in report["mpi"]["calls"]
            if call["name"] not in ("MPI_Init", "MPI_Finalize")}


@pytest.mark.parametrize("flags", [["-no-pie"], ["-static"], ["-DSONDE_DISABLE"]])
def test_marks_do_nothing_without_sonde(sonde, flags):
    result = sonde.execute([compile_program("sampled.c", INCLUDE, *flags), "disorder"]).expect()
    assert result.stdout == "errno 0\n"


@pytest.mark.parametrize("language", [["gcc", "-xc", "-std=c89"], ["g++", "-xc++", "-std=c++98"]])
def test_the_header_suits_strict_compilers(sonde, language):
    sonde.execute([*language, "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", INCLUDE,
                   "-"], stdin="#include <sonde.h>\n#include <unistd.h>\n").expect()


def test_disorderly_marks_harm_nothing(sonde):
    report = sonde.compare([compile_program("sampled.c", INCLUDE, "-no-pie"), "disorder"]).report
    found = visits(report)
    assert (found["outer"], found["outer/left open"], found["child"]) == (1, 1, 1)
    assert 0 < found["shared"] <= 80000
    assert max(region["depth"] for region in report["regions"]) == 63
    assert any("not open" in gap["why"] for gap in report["not_measured"])


def test_pcontrol(sonde, mpi):
    program = mpi.compile("functions.c", INCLUDE)
    run = sonde.record(mpi.launch(2, program, "levels"))
    assert visits(run.report) == {"pcontrol": 3, "pcontrol-7": 1}
    assert calls(run.read("--region", "pcontrol")) == {"MPI_Barrier": 12}
    run = sonde.record(mpi.launch(2, program, "names"), "--pcontrol", "names")
    assert visits(run.report) == {"halo": 1}
    assert calls(run.read("--region", "halo")) == {"MPI_Barrier": 2}


@pytest.mark.mpi_with("mpif.h")
def test_fortran(sonde, mpi, tmp_path):
    module = tmp_path / "sonde.o"
    sonde.execute(["gfortran", "-std=f2008", "-Wall", "-Werror", "-c",
                   BUILD / "include" / "sonde.f90"]).expect()
    run = sonde.compare(mpi.launch(2, mpi.compile("regions.f90", f"-I{tmp_path}", module)))
    assert visits(run.report) == {"solve": 1, "pcontrol": 1}
    assert calls(run.read("--region", "solve")) == {"MPI_Barrier": 2}


def test_every_view_obeys_the_selection(sonde):
    job = OPENMPI.launch(2, OPENMPI.compile("functions.c", INCLUDE), "phases")
    run = sonde.record(job, "--interval", "0.05", "--collective-messages")
    early = ["MPI_Sendrecv_replace", "MPI_Bcast", '"assemble"']
    late = ['"MPI_Recv"', "MPI_Barrier", '"solve"']
    # Midway through the second for which the ranks sleep between their two phases.
    pause = float(run.result.stdout.split("awake at ")[1].split()[0]) - 0.5
    pause -= run.report["run"]["started"]
    selections = [(["--region", "late"], late, early, 4), (["--from", f"{pause}"], late, early, 4),
                  (["--to", f"{pause}"], early, late, 8)]
    for flags, present, absent, size in selections:
        for view in ([], ["--rank", "1"], ["--by", "node"], ["--by", "rank"]):
            report = run.read(*flags, *view)
            report.pop("unfinished")
            text = json.dumps(report)
            assert all(name in text for name in present), (flags, view)
            assert not [(key, name) for key, part in report.items() for name in absent
                        if name in json.dumps(part)], (flags, view)
        matrix = sonde("export", run.folder, "--format", "matrix", *flags).expect().stdout
        assert f"\n0,1,{size},1\n" in matrix


def test_a_loop_with_several_exchanges_in_a_step(sonde, mpi):
    loop = sonde.record(mpi.job("internals.c", "steps")).report["loop"]
    assert loop["iterations"] == 60
    assert {site["call"]: site["calls_per_iteration"] for site in loop["sites"]} == {
        "MPI_Sendrecv": 4, "MPI_Allreduce": 1, "MPI_Barrier": 0.2}


def test_a_loop_that_exchanges_on_both_sides_of_a_request(sonde):
    assert sonde.record(OPENMPI.job("internals.c", "requests")).report["loop"]["iterations"] == 60


def test_a_loop_whose_one_site_serves_every_neighbour(sonde):
    assert sonde.record(OPENMPI.job("internals.c", "line")).report["loop"]["iterations"] == 60


def test_calls_around_the_loop_are_no_part_of_it(sonde):
    loop = sonde.record(OPENMPI.job("internals.c", "framed")).report["loop"]
    assert loop["iterations"] == 60
    assert {site["call"]: site["calls_per_iteration"] for site in loop["sites"]} == {
        "MPI_Sendrecv": 4, "MPI_Allreduce": 1, "MPI_Barrier": 0.2}


@pytest.mark.parametrize("mode", ["burst", "phases"])
def test_no_loop(sonde, mode):
    assert sonde.record(OPENMPI.job("internals.c", mode)).report["loop"] is None


@pytest.mark.parametrize("ranks, check_every", [(2, 10), (4, 1)])
def test_the_loop_of_the_halo_example(sonde, ranks, check_every):
    program = OPENMPI.compile(HALO / "main.c", *(set(HALO.glob("*.c")) - {HALO / "main.c"}), "-lm")
    job = OPENMPI.launch(ranks, program, "--size", "40,40,40", "--steps", "120", "--check-every",
                         str(check_every))
    assert sonde.record(job).report["loop"]["iterations"] == 120


@pytest.mark.parametrize("steps, neighbours", [(99, "every 20 delay 0 check no"),
                                               (150, "every 1 delay 0 check yes")])
def test_the_loop_of_lammps(sonde, steps, neighbours):
    assert shutil.which("lmp"), "LAMMPS is missing: run ./dev test"
    report = sonde.record(OPENMPI.launch(2, "lmp", "-in", LIQUID, "-log", "none", "-var", "steps",
                                         steps, "-var", "neighbours", neighbours)).report
    assert report["loop"]["iterations"] == steps
    # Where neighbour lists are built whenever needed, that takes about as long as the forces.
    leading = report["functions"][:2 if "check yes" in neighbours else 1]
    assert any(row["name"].startswith("LAMMPS_NS::PairLJCut::compute") for row in leading)

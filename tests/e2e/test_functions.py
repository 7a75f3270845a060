"""Function sampling, on programs whose functions take a known CPU time."""

import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from support.mpi import OPENMPI
from support.paths import BUILD
from support.programs import compile_program

INCLUDE = f"-I{BUILD / 'include'}"
SAMPLERS = ["perf", "timer"]


def about(seconds):
    """The timer expires only at the kernel's tick, which a thread that shares a core can miss."""
    return pytest.approx(seconds, rel=0.3, abs=0.1)


def functions(report):
    return {function["name"]: function for function in report["functions"]}


def most(report, name):
    return functions(report)[name]["seconds"]["max"]


def gaps(report):
    return {gap["what"]: gap["why"] for gap in report["not_measured"]}


def timer_is_harmless():
    return " posix_cpu_timers_work\n" in Path("/proc/kallsyms").read_text()


@pytest.fixture(scope="module")
def program():
    return compile_program("sampled.c", INCLUDE)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_imbalance_and_time_inside_mpi(sonde, mpi, sampler):
    job = mpi.launch(2, mpi.compile("functions.c", INCLUDE), "uneven", "copies")
    run = sonde.record(job, "--sampler", sampler)
    found = functions(run.report)
    solve = found.pop("solve")
    assert (solve["seconds"]["min"], solve["seconds"]["max"]) == (about(0.2), about(0.6))
    assert solve["seconds"]["max_rank"] == 1
    assert (solve["imbalance_seconds"], solve["imbalance_percent"]) == (about(0.2), about(66.7))
    assert 0 < solve["error_seconds"] < 0.1
    assert found.pop("assemble")["seconds"]["mean"] == about(0.2)
    # The library's own memcpy, for as long again, is not the program's.
    copy = found.pop("memcpy")
    assert copy["seconds"]["mean"] == about(0.3)
    assert copy["caller"] == ("copy_fields" if sampler == "perf" else None)
    assert not [name for name in found if "MPI" in name or "progress" in name or "yield" in name]
    assert run.report["sampling"]["method"] == sampler
    assert run.report["sampling"]["mpi_seconds"]["min"] > 0.2

    inside = run.read("--region", "assembly")
    assert most(inside, "assemble") == about(0.2) and "solve" not in functions(inside)
    assert "\nsolve," in run.text("--format", "csv", "--section", "functions")


def test_ranks_that_share_a_core(sonde):
    job = OPENMPI.launch(2, OPENMPI.compile("functions.c", INCLUDE), "uneven")
    report = sonde.record(["taskset", "-c", min(os.sched_getaffinity(0)), *job]).report
    assert most(report, "solve") == about(0.6)
    assert report["sampling"]["run_queue_seconds"]["max"] > 0.2


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_new_threads_and_children(sonde, program, sampler):
    report = sonde.record([program, "family"], "--sampler", sampler).report
    assert (most(report, "in_thread"), most(report, "in_child")) == (about(0.3), about(0.3))


def test_a_library_opened_by_a_process_that_is_killed(sonde, program):
    plugin = compile_program("sampled.c", INCLUDE, "-shared")
    run = sonde.record([program, "plugin"], env={"PLUGIN": str(plugin)}, status=None)
    assert run.result.status in (-signal.SIGKILL, 128 + signal.SIGKILL)
    assert most(run.report, "in_plugin") == about(0.3)
    assert functions(run.report)["in_plugin"]["module"] == str(plugin)


def test_cxx_names(sonde):
    report = sonde.record([compile_program("regions.cpp", INCLUDE)]).report
    assert report["functions"][0]["name"] == "heat::Grid<double>::relax(double)"
    assert [region["name"] for region in report["regions"]] == ["relax"]


def test_a_stripped_program_gives_the_function_s_offset(sonde, program, tmp_path):
    sonde.execute(["strip", "-o", "stripped", program]).expect()
    symbols = sonde.execute(["nm", program]).expect().stdout.splitlines()
    start = next(int(line.split()[0], 16) for line in symbols if line.endswith(" solve"))
    top = sonde.record([tmp_path / "stripped", "solve"]).report["functions"][0]
    assert top["name"] == f"stripped+{start:#x}" and "stripped" in top["note"]
    assert top["seconds"]["max"] == about(0.3)


def test_a_rebuilt_program_gets_no_wrong_name(sonde, program, tmp_path):
    shutil.copy(program, tmp_path / "app")
    shutil.copy(compile_program("sampled.c", INCLUDE, "-Dsolve=wrong"), tmp_path / "new")
    report = sonde.record([tmp_path / "app", "replaced"], env={"REPLACEMENT": "new"}).report
    top = report["functions"][0]
    assert top["name"].startswith("app+0x") and "rebuilt" in top["note"]
    assert "wrong" not in functions(report)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_program_notices_nothing(sonde, program, sampler):
    modes = ["sleeps"] if sampler == "perf" or timer_is_harmless() else []
    run = sonde.compare([program, *modes, "handlers"], "--sampler", sampler,
                        "--sample-rate", "2000")
    assert "0 handlers found, 1 caught" in run.result.stdout
    assert ("later samples" in gaps(run.report)) == (sampler == "timer")


def test_the_timer_does_not_outlive_exec(sonde, program):
    assert sonde.record([program, "exec"], "--sampler", "timer").result.status == 0


@pytest.mark.parametrize("verdict", ["refuse", "kill"])
def test_where_perf_events_are_forbidden(sonde, program, verdict):
    def report(*flags):
        folder = sonde.new_folder()
        sonde.execute([compile_program("without_perf.c"), verdict, sonde.path, "run", "-o", folder,
                       *flags, "--", program, "solve"]).expect()
        return sonde.open(folder).report

    refused = report("--sampler", "perf")
    assert refused["functions"] is None and "--sampler timer" in gaps(refused)["functions"]
    default = report()
    if timer_is_harmless():
        assert default["sampling"]["method"] == "timer" and most(default, "solve") == about(0.3)
    else:
        assert default["functions"] is None


def test_sampling_can_be_turned_off(sonde, program):
    report = sonde.record([program], "--sampler", "off").report
    assert report["functions"] is None and "--sampler off" in gaps(report)["functions"]


def test_an_ordinary_user_with_no_locked_memory_of_their_own(sonde, program):
    become = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.getuid() == 0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        for part in ("bin", "lib", "libexec"):
            shutil.copytree(BUILD / part, folder / part)
        shutil.copy(program, folder)
        sonde.execute(["prlimit", "--memlock=0", *become, folder / "bin" / "sonde", "run", "-o",
                       "run", "--", "./sampled", "family"], cwd=folder, env={"HOME": name}).expect()
        report = sonde.open(folder / "run").report
    assert most(report, "in_thread") == about(0.3)

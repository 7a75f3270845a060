"""Reading synthetic runs of 10,000 and 100,000 ranks, and one of 24 hours.

The runs are sonde-synth's molecular dynamics, which holds what a recording of LAMMPS does: 10 s at
32 ranks a node, and a day on 64 ranks. The floor is reading and decompressing the same frames once,
on one thread. Goals are held to wall time; CPU time, of all threads, is shown beside it.
"""

import os
import shutil
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import harness
from harness import SONDE, Bench, BenchError, Command, paired_ratio

SYNTH = SONDE.parents[1] / "tools" / "sonde-synth"
FLOOR = "decompressing"
REPORTS = ("report", "report as HTML")
DAY_RANKS = 64


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_bytes: int


def cost_of(command: Command) -> Cost:
    with tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        with harness.start(command, stderr=errors) as process:
            assert process.stdout
            process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - began
        if status:
            errors.seek(0)
            raise BenchError(f"{command[0]} {command[1]} failed:\n{errors.read()}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def write_run(bench: Bench, ranks: int, seconds: int) -> Path:
    folder = Path(bench.new_folder().name)  # short, since each of its files is an argument
    harness.run([SYNTH, "--program", "dynamics", "-n", str(ranks), "--seconds", str(seconds),
                 folder])
    return folder


def stored_bytes(run: Path) -> int:
    return sum(file.stat().st_size for file in run.iterdir())


def commands(run: Path, unpack: Path) -> dict[str, Command]:
    return {
        FLOOR: [unpack, *sorted(run.iterdir())],
        "report": [SONDE, "report", run],
        "report as HTML": [SONDE, "report", run, "--format", "html"],
        "pattern": [SONDE, "pattern", run],
        "place": [SONDE, "place", run],
        "top": [SONDE, "top", run, "--once"],
        "diff": [SONDE, "diff", run, run],
    }


def time_all(bench: Bench, variants: dict[str, Command]) -> dict[str, list[Cost]]:
    """The runs were just written, so they are in the page cache with no warming up."""
    return harness.interleave({name: partial(cost_of, command)
                               for name, command in variants.items()},
                              bench.rounds(3), warm_up=False)


def show(bench: Bench, what: str, costs: list[Cost]) -> None:
    bench.figure(what, f"{median(cost.wall for cost in costs):.2f} s, "
                       f"{median(cost.cpu for cost in costs):.2f} s of CPU, "
                       f"{max(cost.peak_bytes for cost in costs) / 2**20:.0f} MiB")


def compare(bench: Bench, what: str, costs: list[Cost], base: list[Cost],
            at_most: float | None) -> None:
    wall = paired_ratio([cost.wall for cost in costs], [cost.wall for cost in base])
    cpu = paired_ratio([cost.cpu for cost in costs], [cost.cpu for cost in base])
    if at_most:
        bench.goal(what, wall, at_most=at_most)
    else:
        bench.figure(what, f"{wall:.2f}")
    bench.figure("  in CPU time", f"{cpu:.2f}")


def measure_ranks(bench: Bench, unpack: Path) -> None:
    small, large = sizes = (200, 2000) if bench.quick else (10_000, 100_000)
    runs = {ranks: write_run(bench, ranks, 10) for ranks in sizes}
    lines = {ranks: commands(run, unpack) for ranks, run in runs.items()}
    costs = time_all(bench, {f"{name}, {ranks:,} ranks": lines[ranks][name]
                             for name in lines[large] for ranks in sizes})
    for ranks, run in runs.items():
        bench.figure(f"the run of {ranks:,} ranks", f"{stored_bytes(run) / 1e6:.0f} MB")
        shutil.rmtree(run)
    for what, samples in costs.items():
        show(bench, what, samples)

    def of(name: str, ranks: int) -> list[Cost]:
        return costs[f"{name}, {ranks:,} ranks"]

    for name in lines[large]:
        compare(bench, f"{name}, ten times the ranks", of(name, large), of(name, small),
                None if name == FLOOR else 12)
    for name in REPORTS:
        for ranks in sizes:
            compare(bench, f"{name} / {FLOOR}, {ranks:,} ranks", of(name, ranks),
                    of(FLOOR, ranks), 5)
        bench.goal(f"{name}, memory at {large:,} ranks",
                   max(cost.peak_bytes for cost in of(name, large)) / 2**30, at_most=2, unit=" GiB")


def measure_day(bench: Bench, unpack: Path) -> None:
    hours, ranks = (1, 8) if bench.quick else (24, DAY_RANKS)
    run = write_run(bench, ranks, hours * 3600)
    size = stored_bytes(run) / 1e6
    bench.figure(f"{hours} hours of {ranks} ranks", f"{size:.0f} MB, {size / ranks:.1f} MB a rank")
    lines = commands(run, unpack)
    costs = time_all(bench, {name: lines[name] for name in (FLOOR, "report", "top")})
    for name, samples in costs.items():
        show(bench, f"{name}, {hours} hours", samples)
    compare(bench, f"report / {FLOOR}, {hours} hours", costs["report"], costs[FLOOR], None)


def measure(bench: Bench) -> None:
    unpack = harness.compile_program("unpack", "-lzstd", mpi=False)
    measure_ranks(bench, unpack)
    measure_day(bench, unpack)


if __name__ == "__main__":
    harness.main(measure, __doc__)

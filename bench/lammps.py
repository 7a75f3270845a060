"""How much Sonde slows LAMMPS: a Lennard-Jones liquid of 4,000 atoms on 2 ranks.

So few atoms make MPI calls frequent. The goal is held to LAMMPS's own loop time; the whole command
is shown too, though in so short a run it mostly repeats the startup benchmark.
"""

import re
import time
from dataclasses import dataclass

import harness
from harness import Bench, BenchError, Command, estimate, paired_ratio


@dataclass(frozen=True)
class Seconds:
    loop: float
    whole: float


def time_lammps(command: Command) -> Seconds:
    began = time.perf_counter()
    output = harness.run(command, {"OMP_NUM_THREADS": "1"})
    whole = time.perf_counter() - began
    loop = re.search(r"^Loop time of (\S+) on 2 procs", output, re.MULTILINE)
    if not loop:
        raise BenchError(f"LAMMPS printed no loop time for 2 ranks:\n{output}")
    return Seconds(float(loop[1]), whole)


def measure(bench: Bench) -> None:
    job = [*harness.mpiexec(2), *harness.liquid(steps=100 if bench.quick else 1500)]
    folder = bench.new_folder()
    first = time_lammps(bench.recorded(job, folder=folder))
    calls = sum(bench.call_counts(folder).values())
    bench.figure("MPI calls a second a rank", f"{calls / 2 / first.loop:.0f}")

    runs = harness.interleave({"alone": lambda: time_lammps(job),
                               "with Sonde": lambda: time_lammps(bench.recorded(job))},
                              bench.rounds(21), warm_up=False)
    loops = {name: [seconds.loop for seconds in times] for name, times in runs.items()}
    wholes = {name: [seconds.whole for seconds in times] for name, times in runs.items()}
    for name, samples in loops.items():
        bench.figure(f"loop {name}, s", f"{estimate(samples):.3f}")
    whole = paired_ratio(wholes["with Sonde"], wholes["alone"]).excess_percent()
    loop = paired_ratio(loops["with Sonde"], loops["alone"]).excess_percent()
    bench.figure("slowdown of the whole command, %", f"{whole:.2f}")
    bench.goal("slowdown of the loop, %", loop, at_most=1)


if __name__ == "__main__":
    harness.main(measure, __doc__)

"""How much Sonde slows LAMMPS: a Lennard-Jones liquid of 4,000 atoms on 2 ranks.

So few atoms make MPI calls frequent. The goal is held to LAMMPS's own loop time; the whole command
is shown too, though in so short a run it mostly repeats the startup benchmark.
"""

import re
import time
from dataclasses import dataclass

import harness
from harness import Bench, BenchError, Command, estimate, paired_ratio

INPUT = """
units lj
lattice fcc 0.8442
region cube block 0 10 0 10 0 10
create_box 1 cube
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 1 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
neigh_modify every 20 delay 0 check no
fix move all nve
thermo 50
run {steps}
"""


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
    (bench.scratch / "in.liquid").write_text(INPUT.format(steps=100 if bench.quick else 1500))
    job = [*harness.mpiexec(2), "lmp", "-in", "in.liquid", "-log", "none", "-nocite"]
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

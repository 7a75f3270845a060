"""The error of `sonde predict` on LAMMPS, GROMACS, HPCC, a Fortran solver and an mpi4py script.

Each prediction is made from one recording of 2 ranks, and scored by `--check` on another recording.
Slurm starts them on hosts that are network namespaces, whose links carry 50 Mbit/s. The calibration
has 2 ranks too: on one host, and then on two. With more ranks than CPUs, links must set the time,
so the problems are small. The predictions that Sonde says not to rely on are shown, and left out of
the means. HPCC, which has no steady step, should be the only one.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import harness
from harness import ROOT, SONDE, Bench, BenchError

sys.path.append(str(ROOT / "tests" / "e2e"))
from testbed import Cluster, Slurm, Unavailable  # type: ignore[import]  # noqa: E402

PROGRAMS = ROOT / "bench" / "programs"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "GMX_MAXBACKUP": "-1"}

WATER_TOPOLOGY = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""
WATER_SETTINGS = """dt = 0.002
coulombtype = reaction-field
rcoulomb = 0.9
rvdw = 0.9
tcoupl = v-rescale
tc-grps = system
tau-t = 0.1
ref-t = 300
"""


@dataclass(frozen=True)
class Job:
    hosts: int
    per_host: int = 1

    @property
    def ranks(self) -> int:
        return self.hosts * self.per_host

    def launcher(self) -> list[str]:
        return ["srun", "--mpi=pmix", f"-N{self.hosts}", f"--ntasks-per-node={self.per_host}"]


@dataclass(frozen=True)
class Case:
    name: str
    seen: Job
    checked: Job
    steps: int = 1  # times a program's own; runs that cross no link need more to last a while


ONE_RANK = Case("2 ranks to 1", Job(1, 2), Job(1), steps=8)
USUAL = (ONE_RANK, Case("1 host to 2", Job(1, 2), Job(2)), Case("2 hosts to 4", Job(2), Job(4)))
EIGHT_HOSTS = Case("2 hosts to 8", Job(2), Job(8))


@dataclass(frozen=True)
class Program:
    name: str
    command: Callable[[int, int], list[str | Path]]  # for so many ranks, and a case's `steps`
    options: str
    cases: tuple[Case, ...] = USUAL


def lammps(cells: list[int], steps: int) -> list[str | Path]:
    return harness.liquid(x=cells[0], y=cells[1], z=cells[2], steps=40 * steps)


def gromacs(_: int, steps: int) -> list[str | Path]:
    return [*"gmx_mpi -quiet mdrun -s water.tpr -pin off -dlb no -noconfout -nsteps".split(),
            str(60 * steps)]


def hpcc(ranks: int, _: int) -> list[str | Path]:
    """Its values go by position: here N = 300 in blocks of 60, on a row of ranks."""
    values = (f"title title HPL.out 8 1 300 1 60 0 1 1 {ranks} 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 "
              "0 1 8 ##### 0 1200 0 40")
    Path("hpccinf.txt").write_text("\n".join(values.split()) + "\n")
    return ["hpcc"]


SUBJECTS = [
    Program("LAMMPS, weak", lambda ranks, steps: lammps(
        [16 if ranks > least else 8 for least in (4, 2, 1)], steps), "--scaling weak",
        (*USUAL, EIGHT_HOSTS)),
    Program("LAMMPS, strong", lambda _, steps: lammps([12] * 3, steps), "--scaling strong",
            (*USUAL, EIGHT_HOSTS)),
    # Two ranks cannot show that its box wraps around, and a warning asks.
    Program("GROMACS, strong", gromacs, "--scaling strong --boundaries periodic"),
    Program("Fortran waves, weak", lambda _, steps: ["./waves", "400", str(400 * steps)],
            "--scaling weak"),
    Program("mpi4py FFTs, strong", lambda _, steps: [
        sys.executable, PROGRAMS / "spectral.py", "256", str(15 * steps)], "--scaling strong"),
    Program("HPCC, strong", hpcc, "--scaling strong", (ONE_RANK,)),
]


def prepare_inputs() -> None:
    harness.run(["mpifort.openmpi", "-O2", PROGRAMS / "waves.f90", "-o", "waves"])
    Path("topol.top").write_text(WATER_TOPOLOGY)
    Path("grompp.mdp").write_text(WATER_SETTINGS)
    harness.run("gmx -quiet solvate -cs spc216.gro -box 3.724 -p topol.top -o conf.gro".split())
    harness.run("gmx -quiet grompp -o water.tpr".split())


def score(bench: Bench, slurm: Slurm, program: Program, errors: dict[str, list[float]]) -> int:
    """Adds to the errors by case, and returns how many runs were within the predicted range."""
    folders: dict[tuple[Job, int], Path] = {}

    def recording(job: Job, steps: int) -> Path:
        if (job, steps) not in folders:
            folder = folders[job, steps] = bench.new_folder()
            command = [*job.launcher(), *program.command(job.ranks, steps)]
            harness.run(slurm.command(*bench.recorded(command, folder=folder)), ONE_THREAD)
        return folders[job, steps]

    within = 0
    for case in program.cases[:1] if bench.quick else program.cases:
        found = json.loads(harness.run([
            SONDE, "predict", recording(case.seen, case.steps), "--machine", "machine.json",
            "--check", recording(case.checked, case.steps), *program.options.split(),
            "--format", "json"]))
        [check] = found["checks"]
        if check["step_factor"] != 1:
            raise BenchError(f"{program.name}: runs of the same steps were counted differently")
        bench.figure(f"{program.name}, {case.name}",
                     f"{check['measured_seconds']:.2f} s; predicted {check['seconds']:.2f} s, "
                     f"{check['error']:+.1%}{'' if check['within_range'] else ', out of range'}")
        for reason in found["unreliable_because"]:
            print(f"    not to be relied on: {reason.partition('. ')[0]}")
        if not found["unreliable_because"]:
            errors[case.name].append(abs(check["error"]))
            within += check["within_range"]
    return within


def validate(bench: Bench, slurm: Slurm) -> None:
    prepare_inputs()
    for job in Job(1, 2), Job(2):
        harness.run(slurm.command(SONDE, "calibrate", "network", "-o", "machine.json", "--compiler",
                                  "mpicc.openmpi", *["--quick"] * bench.quick, "--",
                                  *job.launcher()))
    errors: dict[str, list[float]] = defaultdict(list)
    within = sum(score(bench, slurm, program, errors) for program in SUBJECTS)
    every = [error for some in errors.values() for error in some]
    if not every:
        raise BenchError("no prediction could be relied on; is the machine busy?")
    bench.figure("within the range", f"{within} of {len(every)}")
    for name, some in [*errors.items(), ("all", every)]:
        bench.figure(f"mean error, {name}", f"{mean(some):.1%}, worst {max(some):.1%}")


def measure(bench: Bench) -> None:
    try:
        with Cluster(hosts=2 if bench.quick else 8) as cluster, Slurm(cluster) as slurm:
            cluster.limit_rate("50mbit", burst="3kb", queue="2s")
            validate(bench, slurm)
    except Unavailable as reason:
        print(f"  not measured: {reason}")


if __name__ == "__main__":
    harness.main(measure, __doc__)

"""The error of `sonde predict` against a simulation: SimGrid's SMPI at 64 to 1,024 ranks.

The simulated cluster has 4 ranks a node, one switch and 100 Gbit/s links, with SMPI's own protocol
steps and MPICH's choice of collective algorithms. `sonde calibrate network` runs on two of its
nodes. The probe cannot run inside SMPI, so the messages come from a real recording of 8 ranks, and
the kernels' time is given as a term: this tests the growth of the pattern and its pricing.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
from harness import ROOT, SONDE, Bench
from harness.programs import usable_cores
from harness.scaling import Problem, Scores, step_times

PER_NODE = 4
NODES = 256
# Strong scaling ends at 512 ranks, beyond which one step takes SMPI minutes.
PROBLEMS = [(Problem("weak", 80, 4e-10), [64, 128, 216, 512, 1024]),
            (Problem("strong", 480, 4e-10), [64, 120, 256, 512])]
PLATFORM = f"""<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="1-{NODES}" speed="1Gf" core="{PER_NODE}"
           bw="12.5GBps" lat="0.5us" sharing_policy="SPLITDUPLEX"
           loopback_bw="40GBps" loopback_lat="0.2us"/>
</platform>
"""


def simulated(ranks: int) -> list[str]:
    return ["smpirun", "-platform", "platform.xml", "-hostfile", "hosts", "-np", str(ranks),
            "--cfg=smpi/simulate-computation:no", "--cfg=smpi/coll-selector:mpich",
            "--log=root.thres:warning"]


def measure(bench: Bench) -> None:
    Path("platform.xml").write_text(PLATFORM)
    Path("hosts").write_text("".join(f"node{i}:{PER_NODE}\n" for i in range(1, NODES + 1)))
    include = f"-I{ROOT / 'include'}"
    real = harness.compile_program("fe_solver", include)
    harness.run(["smpicc", "-O2", include, "-DSONDE_DISABLE", "-o", "solver",
                 ROOT / "bench" / "programs" / "fe_solver.c"])
    harness.run([SONDE, "calibrate", "network", "-o", "machine.json", "--compiler", "smpicc",
                 *(["--quick"] if bench.quick else []), "--", *simulated(2 * PER_NODE)])
    predictions = []
    for problem, sizes in PROBLEMS:
        folder = bench.new_folder()
        harness.run(bench.recorded([*harness.mpiexec(8), real, *problem.arguments(1, 20)],
                                   folder=folder))
        kernels = f"{problem.seconds_a_point} * {problem.edge}^3"
        if problem.scaling == "strong":
            kernels += " / ranks"
        for row in problem.predict(folder, sizes[:1] if bench.quick else sizes, "--recorded-on",
                                   "unknown", "--per-node", str(PER_NODE), "--iterations", "20",
                                   "--term", f"computation={kernels}", "--term", "waiting=0"):
            predictions.append((problem, row))

    scores = Scores(bench)
    with ThreadPoolExecutor(usable_cores()) as pool:
        runs = [(problem, row, pool.submit(
            harness.run, [*simulated(row["ranks"]), "./solver", *problem.arguments(0, 1)],
            timeout=3600)) for problem, row in predictions]
        for problem, row, output in runs:
            scores.add(problem, row, *step_times(output.result()))
    scores.finish(goal=10)


if __name__ == "__main__":
    harness.main(measure, __doc__)

"""The error of `sonde predict` against real MPI on 4, 8 and 16 hosts with slow links.

The program is miniFE's communication with timed waits for kernels, on 4 ranks a host. The model
sees one calibration and one recording of each problem, all on 2 hosts. The larger runs come after
the predictions, are not recorded, and are timed by the program itself.

The hosts are network namespaces. Their links carry 20 Mbit/s, save up no credit and drop nothing.
A rank that waits sleeps 1 ms at a time, so that 64 can share this machine's CPUs.
"""

import sys
from statistics import median

import harness
from harness import ROOT, SONDE, Bench
from harness.scaling import Problem, Scores, step_times

sys.path.append(str(ROOT / "tests" / "e2e"))
from testbed import Cluster, Unavailable  # type: ignore[import]  # noqa: E402

PER_HOST = 4
PROBLEMS = [Problem("weak", 48, 2e-6), Problem("strong", 144, 2e-6)]
NAPPING = [str(ROOT / "bench" / "programs" / "nap.c"), "-rdynamic"]


def validate(bench: Bench, cluster: Cluster, sizes: list[int]) -> None:
    def launcher(hosts: int) -> list[str]:
        chosen = ",".join(f"{host}:{PER_HOST}" for host in cluster.hosts[:hosts])
        return [*cluster.openmpi()[:-1], chosen]

    solver = harness.compile_program("fe_solver", f"-I{ROOT / 'include'}", *NAPPING)
    harness.run(cluster.on("node1", SONDE, "calibrate", "network", "-o", "machine.json",
                           *(["--quick"] if bench.quick else []),
                           "--compiler", " ".join(["mpicc.openmpi", *NAPPING]), "--", *launcher(2)))
    scores = Scores(bench)
    for problem in PROBLEMS:
        folder = bench.new_folder()
        harness.run(cluster.on("node1", *bench.recorded(
            [*launcher(2), solver, *problem.arguments(2, 12)], folder=folder)))
        for row in problem.predict(folder, [hosts * PER_HOST for hosts in sizes]):
            command = cluster.on("node1", *launcher(row["nodes"]), solver,
                                 *problem.arguments(2, 10))
            times = [step_times(harness.run(command)) for _ in range(bench.rounds(1))]
            scores.add(problem, row, median(seconds for seconds, _ in times), times[0][1])
    scores.finish(goal=5)


def measure(bench: Bench) -> None:
    sizes = [4] if bench.quick else [4, 8, 16]
    try:
        cluster = Cluster(hosts=sizes[-1])
    except Unavailable as reason:
        print(f"  not measured: {reason}")
        return
    with cluster:
        cluster.limit_rate("20mbit", burst="3kb", queue="2s")
        validate(bench, cluster, sizes)


if __name__ == "__main__":
    harness.main(measure, __doc__)

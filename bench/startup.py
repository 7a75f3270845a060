"""What Sonde adds to the start and end of a 2-rank hello world, the summary aside."""

import harness
from harness import Bench, estimate, wall_seconds


def measure(bench: Bench) -> None:
    job = [*harness.mpiexec(2), str(harness.compile_program("hello"))]
    folder = bench.new_folder()
    harness.run(bench.recorded(job, folder=folder))
    if bench.report(folder)["ranks"] != 2:
        raise harness.BenchError("Sonde did not record both ranks")

    seconds = harness.interleave({"alone": lambda: wall_seconds(job),
                                  "with Sonde": lambda: wall_seconds(bench.recorded(job))},
                                 bench.rounds(21))
    for name, samples in seconds.items():
        bench.figure(f"{name}, s", f"{estimate(samples):.3f}")
    ratio = harness.paired_ratio(seconds["with Sonde"], seconds["alone"])
    bench.goal("added time, %", ratio.excess_percent(), at_most=25)


if __name__ == "__main__":
    harness.main(measure, __doc__)

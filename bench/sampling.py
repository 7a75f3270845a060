"""What function sampling costs one busy thread: its interruptions, and the agent's CPU time.

Both are counted, as if the agent had to share the thread's core. The agent's is taken once the
program is under way, and so leaves out the reading of symbols at the start.
"""

import time
from pathlib import Path

import harness
from harness import Bench, BenchError, estimate


def agent_seconds(folder: Path) -> float:
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_text(errors="replace").split("\0")
            if words[0].endswith("sonde-agent") and str(folder) in words:
                return int((process / "schedstat").read_text().split()[0]) / 1e9
        except OSError:
            continue
    raise BenchError(f"no agent is recording {folder}")


def lost_share(bench: Bench, program: Path, sampler: str) -> float:
    window = 0.2 if bench.quick else 1.0
    folder = bench.new_folder()
    command = bench.recorded([program, str(window + 0.6)], "--sampler", sampler, folder=folder)
    with harness.start(command) as job:
        time.sleep(0.5)
        before = agent_seconds(folder)
        time.sleep(window)
        agent = agent_seconds(folder) - before
        output = job.communicate()[0]
    method = (bench.report(folder).get("sampling") or {"method": "off"})["method"]
    if method != sampler:
        raise BenchError(f"the {sampler} sampler is not available here")
    return float(output) + agent / window


def measure(bench: Bench) -> None:
    program = harness.compile_program("interruptions", mpi=False)
    shares = harness.interleave({"off": lambda: lost_share(bench, program, "off"),
                                 "perf": lambda: lost_share(bench, program, "perf"),
                                 "timer": lambda: lost_share(bench, program, "timer")},
                                bench.rounds(7), warm_up=False)
    for sampler in ("perf", "timer"):
        costs = [100 * (share - base) for share, base in zip(shares[sampler], shares["off"])]
        bench.goal(f"cost of sampling with {sampler}, %", estimate(costs), at_most=0.5)


if __name__ == "__main__":
    harness.main(measure, __doc__)

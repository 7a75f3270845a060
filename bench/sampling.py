"""What function sampling costs one busy thread: its interruptions, and the agent's CPU time.

Both are counted, as if the agent had to share the thread's core. The agent's is taken once the
program is under way, and so leaves out the reading of symbols at the start.
"""

import time
from pathlib import Path

import harness
from harness import Bench, BenchError, estimate

FAST_RATE = 997  # a sample's cost then stands clear of the machine's own interruptions
SETTLING = 1.3  # seconds: the first frame, by which the symbols have been read, is written at 1


def agent_seconds(folder: Path) -> float:
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_text(errors="replace").split("\0")
            if words[0].endswith("sonde-agent") and str(folder) in words:
                return int((process / "schedstat").read_text().split()[0]) / 1e9
        except OSError:
            continue
    raise BenchError(f"no agent is recording {folder}")


def lost_share(bench: Bench, program: Path, sampler: str, *options: str) -> float:
    window = 0.2 if bench.quick else 1.0
    folder = bench.new_folder()
    command = bench.recorded([program, str(SETTLING + window + 0.1)], "--sampler", sampler,
                             *options, folder=folder)
    with harness.start(command) as job:
        time.sleep(SETTLING)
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
                                 "timer": lambda: lost_share(bench, program, "timer"),
                                 "fast": lambda: lost_share(bench, program, "perf", "--sample-rate",
                                                            str(FAST_RATE))},
                                bench.rounds(7), warm_up=False)
    for sampler in ("perf", "timer"):
        costs = [100 * (share - base) for share, base in zip(shares[sampler], shares["off"])]
        bench.goal(f"cost of sampling with {sampler}, %", estimate(costs), at_most=0.5)
    each = [1e6 * (share - base) / FAST_RATE for share, base in zip(shares["fast"], shares["off"])]
    bench.figure(f"a perf sample at {FAST_RATE} Hz, us", f"{estimate(each):.1f}")


if __name__ == "__main__":
    harness.main(measure, __doc__)

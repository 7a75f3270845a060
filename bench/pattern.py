"""`sonde pattern` on large stencil files, against awk summing one of their columns."""

import json
import math
import os
import random
import subprocess
from pathlib import Path

import harness
from harness import SONDE, Bench, estimate, wall_seconds

SIDE = 48
LARGE_SIDE = 100
NEIGHBOURS = 6


def write_stencil(path: Path, side: int, shuffle: bool) -> Path:
    """A periodic cube whose axes have different sizes of message, each with 5% of noise."""
    draw = random.Random(side)
    ranks = list(range(side ** 3))
    if shuffle:
        draw.shuffle(ranks)
    noise = [draw.uniform(0.95, 1.05) for _ in range(1009)]
    axes = [(1, 2_400_000), (side, 1_000_000), (side * side, 600_000)]
    with path.open("w") as file:
        file.write("src,dst,bytes,messages\n")
        for cell, rank in enumerate(ranks):
            for stride, size in axes:
                position = cell // stride % side
                for step in (1, -1):
                    peer = ranks[cell + ((position + step) % side - position) * stride]
                    file.write(f"{rank},{peer},{int(size * noise[(rank + 7 * peer) % 1009])},220\n")
    return path


def check_answer(path: Path, side: int) -> None:
    result = json.loads(harness.run([SONDE, "pattern", path, "--format", "json"]))
    if [term.get("dims") for term in result["terms"]] != [[side] * 3]:
        raise harness.BenchError(f"{path.name} was taken for {result['expression']}")


def cost_an_edge(path: Path, side: int) -> tuple[float, float]:
    """CPU nanoseconds, and bytes of peak memory."""
    with subprocess.Popen([SONDE, "pattern", path], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        text = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    if not text.startswith(f"stencil({side}x{side}x{side}, periodic"):
        raise harness.BenchError(f"{path.name} was taken for {text.partition(chr(10))[0]}")
    edges = NEIGHBOURS * side ** 3
    return 1e9 * (usage.ru_utime + usage.ru_stime) / edges, 1024 * usage.ru_maxrss / edges


def against_awk(bench: Bench, path: Path) -> harness.Estimate:
    check_answer(path, SIDE)
    seconds = harness.interleave(
        {"awk": lambda: wall_seconds(["awk", "-F,", "{ sum += $3 } END { print sum }", path]),
         "sonde": lambda: wall_seconds([SONDE, "pattern", path])}, bench.rounds(7), warm_up=False)
    for name, samples in seconds.items():
        bench.figure(f"{path.stem}: {name}, s", f"{estimate(samples):.3f}")
    return harness.paired_ratio(seconds["sonde"], seconds["awk"])


def measure(bench: Bench) -> None:
    plain = write_stencil(Path("in order.csv"), SIDE, shuffle=False)
    bench.goal(f"{SIDE ** 3:,} ranks in order, times awk", against_awk(bench, plain), at_most=5)
    shuffled = write_stencil(Path("renumbered.csv"), SIDE, shuffle=True)
    bench.figure("the same renumbered, times awk", f"{against_awk(bench, shuffled):.2f}")

    side = math.ceil(SIDE * 1.25) if bench.quick else LARGE_SIDE
    large = write_stencil(Path("large.csv"), side, False)
    costs = harness.interleave({"large": lambda: cost_an_edge(large, side),
                                "small": lambda: cost_an_edge(plain, SIDE)},
                               bench.rounds(7), warm_up=False)
    large_ns, small_ns = ([ns for ns, _ in costs[name]] for name in ("large", "small"))
    large_bytes = max(peak for _, peak in costs["large"])
    bench.figure(f"{side ** 3:,} ranks, CPU ns an edge", f"{estimate(large_ns):.0f}")
    bench.goal(f"time an edge, over that at {SIDE ** 3:,} ranks",
               harness.paired_ratio(large_ns, small_ns), at_most=1.2)
    bench.goal("peak memory, bytes an edge", large_bytes, at_most=100)


if __name__ == "__main__":
    harness.main(measure, __doc__)

"""Nanoseconds that the probe adds to an 8-byte MPI call.

One process alternates blocks of calls through the tool and past it. One rank, sending to itself,
shows the tool's own work; between two ranks some of it hides behind the message, or delays both.
A peer runs with MPIP=-k0 unless MPIP is set, which for mpiP means without call sites.
"""

import json
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, median

import harness
from harness import Bench, BenchError, estimate, paired_ratio

SHARE_OF_PEER = 0.5
TIMES_TWO_CLOCK_READS = 2.2


@dataclass(frozen=True)
class Blocks:
    """One pattern in one launch. `pairs` holds nanoseconds a call: bare, then through the tool."""

    pattern: str
    intercepted: bool
    repeats: int
    pairs: list[tuple[float, float]]

    @property
    def added(self) -> list[float]:
        return [wrapped - bare for bare, wrapped in self.pairs]


Launch = dict[str, Blocks]


def parse(output: str) -> Launch:
    lines = (line for line in output.splitlines() if line.startswith('{"pattern"'))
    return {blocks.pattern: blocks for blocks in (Blocks(**json.loads(line)) for line in lines)}


def launch_sonde(bench: Bench, ranks: int, program: list[str]) -> Launch:
    folder = bench.new_folder()
    launch = parse(harness.run(bench.recorded([*harness.mpiexec(ranks), *program], folder=folder)))
    counts = bench.call_counts(folder)
    for pattern, blocks in launch.items():
        for call in pattern.split("/"):
            counted, made = counts.get(f"MPI_{call}", 0), ranks * blocks.repeats
            if counted != made:
                raise BenchError(f"Sonde counted {counted} of {made} calls of MPI_{call}")
    return launch


def launch_peer(peer: Path, ranks: int, program: list[str]) -> Launch:
    command = [*harness.mpiexec(ranks), "-x", f"LD_PRELOAD={peer}", *program]
    return parse(harness.run(command, {"MPIP": os.environ.get("MPIP", "-k0")}))


def show_added(bench: Bench, tool: str, launches: list[Blocks]) -> list[float]:
    """The mean is shown too, since a median of blocks would hide rare, slow calls."""
    added = [median(blocks.added) for blocks in launches]
    mean = median(fmean(blocks.added) for blocks in launches)
    bench.figure(f"  {tool} adds, ns", f"{estimate(added):.1f}; mean {mean:.1f}")
    return added


def compare(bench: Bench, ranks: int, program: list[str], clock_ns: float) -> None:
    variants = {str(peer): partial(launch_peer, peer, ranks, program) for peer in bench.peers}
    variants["Sonde"] = partial(launch_sonde, bench, ranks, program)
    peers = harness.interleave(variants, bench.rounds(21), warm_up=False)
    sonde = peers.pop("Sonde")

    for pattern in sonde[0]:
        bare = median(pair[0] for launch in sonde for pair in launch[pattern].pairs)
        bench.figure(f"{pattern}, {ranks} rank{'s' * (ranks > 1)}", f"{bare:.1f} ns a call alone")
        added = show_added(bench, "Sonde", [launch[pattern] for launch in sonde])
        peer_costs = []
        for path, launches in peers.items():
            blocks = [launch[pattern] for launch in launches]
            if blocks[0].intercepted:
                peer_costs.append(show_added(bench, Path(path).name, blocks))
            else:
                bench.figure(f"  {Path(path).name}", "not measured: it wraps no MPI_Sendrecv")
        clocks, cheapest = median(added) / clock_ns, min(peer_costs, key=median, default=[0.0])
        if min(cheapest) > 0:
            bench.figure("  Sonde / two clock reads", f"{clocks:.2f}")
            bench.goal("  Sonde / peer", paired_ratio(added, cheapest), at_most=SHARE_OF_PEER)
        else:
            bench.goal("  Sonde / two clock reads", clocks, at_most=TIMES_TWO_CLOCK_READS)


def measure(bench: Bench) -> None:
    program = [str(harness.compile_program("call_cost", "-ldl")), "10" if bench.quick else "150"]
    clock_ns = harness.two_clock_reads()
    bench.figure("two clock reads", f"{clock_ns:.1f} ns")
    for ranks in (1, 2):
        compare(bench, ranks, program, clock_ns)


if __name__ == "__main__":
    harness.main(measure, __doc__)

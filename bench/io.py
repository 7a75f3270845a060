"""What recording every I/O event costs: the probe's time and memory, the agent's time, and disk.

One process alternates blocks of 8-byte pwrites through the tool and past it, in bursts of which
none may be folded. A peer runs with Darshan's DXT turned on.
"""

import json
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

import harness
from footprint import cpu_seconds, find_agent
from harness import Bench, BenchError, estimate

SHARE_OF_PEER = 1 / 3
TIMES_TWO_CLOCK_READS = 3.5


def check_kept(bench: Bench, folder: Path, calls: int) -> None:
    section = bench.report(folder)["io"] or {"files": [], "folded": 0}
    writes = sum(file["writes"] for file in section["files"] if file["layer"] == "posix")
    if writes != calls or section["folded"]:
        raise BenchError(f"Sonde counted {writes} of {calls} writes and folded {section['folded']}")


def added(result: Any) -> list[float]:
    return [wrapped - bare for bare, wrapped in result["pairs"]]


def launch_sonde(bench: Bench, command: list[str]) -> list[float]:
    folder = bench.new_folder()
    result = json.loads(harness.run(bench.recorded(command, folder=folder)))
    check_kept(bench, folder, result["calls"])
    return added(result)


def launch_peer(bench: Bench, peer: Path, command: list[str]) -> list[float]:
    """Darshan stops tracing when DXT's memory is full, so it is given enough."""
    settings = bench.scratch / "darshan.conf"
    settings.write_text("MODMEM 256\n")
    return added(json.loads(harness.run(command, {
        "LD_PRELOAD": str(peer), "DARSHAN_ENABLE_NONMPI": "1", "DXT_ENABLE_IO_TRACE": "1",
        "DARSHAN_CONFIG_PATH": str(settings), "DARSHAN_LOGFILE": f"{bench.new_folder()}.darshan"})))


def time_wrappers(bench: Bench, program: str) -> None:
    command = [program, "blocks", "10" if bench.quick else "100"]
    variants = {peer.name: partial(launch_peer, bench, peer, command) for peer in bench.peers}
    variants["Sonde"] = partial(launch_sonde, bench, command)
    costs = {}
    for tool, launches in harness.interleave(variants, bench.rounds(5), warm_up=False).items():
        cost = estimate([median(blocks) for blocks in launches])
        mean = median(fmean(blocks) for blocks in launches)
        bench.figure(f"{tool} adds to a pwrite, ns", f"{cost:.1f}; mean {mean:.1f}")
        costs[tool] = cost.value
    own, clock_ns = costs.pop("Sonde"), harness.two_clock_reads()
    bench.figure("two clock reads", f"{clock_ns:.1f} ns")
    if costs and min(costs.values()) > 0:
        bench.figure("Sonde / two clock reads", f"{own / clock_ns:.2f}")
        bench.goal("Sonde / peer", own / min(costs.values()), at_most=SHARE_OF_PEER)
    else:
        bench.goal("Sonde / two clock reads", own / clock_ns, at_most=TIMES_TWO_CLOCK_READS)


def run_paced(bench: Bench, program: str, rate: int) -> tuple[Path, Any, float]:
    """Returns the run, the program's result, and the agent's whole CPU time, start-up included.

    Functions are not sampled, since naming them would count as the cost of events.
    """
    folder = bench.new_folder()
    seconds = 1 if bench.quick else 10 if rate > 1000 else 3
    job = ["sh", "-c", '"$@" && sleep 1.5 && echo drained && sleep 0.5', "sh", program, "paced",
           str(rate), str(seconds)]
    with harness.start(bench.recorded(job, "--sampler", "off", folder=folder)) as process:
        assert process.stdout
        line, _ = process.stdout.readline(), process.stdout.readline()
        agent_seconds = cpu_seconds(find_agent(folder))
    result = json.loads(line)
    check_kept(bench, folder, result["calls"])
    return folder, result, agent_seconds


def measure(bench: Bench) -> None:
    program = str(harness.compile_program("io_cost", "-ldl", mpi=False))
    time_wrappers(bench, program)

    _, result, _ = run_paced(bench, program, 1000)
    bench.goal("shared memory at 1,000 events a second", result["shared_kib"] / 1024, at_most=4,
               unit=" MiB")
    folder, result, agent_seconds = run_paced(bench, program, 100_000)
    bench.goal("shared memory at 100,000 events a second", result["shared_kib"] / 1024, at_most=16,
               unit=" MiB")
    bench.goal("the agent's CPU an event", 1e9 * agent_seconds / result["calls"], at_most=200,
               unit=" ns")
    stored = sum(path.stat().st_size for path in folder.glob("*.sonde"))
    bench.goal("on disk an event, at random offsets", stored / result["calls"], at_most=16,
               unit=" bytes")


if __name__ == "__main__":
    harness.main(measure, __doc__)

"""Sweeps and discovery against ibqueryerrors, and growth to 20,000 hosts, on simulated fabrics.

The fabric is ibsim with a real opensm, so the times are those of a simulator on this machine.
A steady sweep is the time from one line of `sonde fabric watch --data-only` to the next, which
includes its rates and rules. Growth compares topology files of 2,000 and 20,000 hosts.
"""

import json
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import median

import harness
from harness import ROOT, SONDE, Bench, BenchError, Command, estimate, paired_ratio

sys.path.append(str(ROOT / "tests" / "e2e"))
from testbed import ibsim  # type: ignore[import]  # noqa: E402

SWEEPS = 12
COUNTERS: Command = [SONDE, "fabric", "counters", "--format", "json"]


def steady_sweep(env: Mapping[str, str], ports: int) -> float:
    command: Command = [SONDE, "fabric", "watch", "--data-only", "--interval", "1ms",
                        "--rediscover", "1h", "--count", str(SWEEPS), "--format", "json"]
    with harness.start(command, env) as watch:
        assert watch.stdout
        lines = [(time.perf_counter(), json.loads(line)) for line in watch.stdout]
    if [(line["ports"], line["unanswered"]) for _, line in lines] != [(ports, 0)] * SWEEPS:
        raise BenchError("a sweep did not read every port")
    return (lines[-1][0] - lines[0][0]) / (SWEEPS - 1)


def check_sweep(env: Mapping[str, str], ports: int) -> None:
    read = json.loads(harness.run(COUNTERS, env))["ports"]
    if sum(None not in (port["bytes_sent"], port["symbol_errors"]) for port in read) != ports:
        raise BenchError("the full sweep did not read every port")


def peer_seconds(env: Mapping[str, str]) -> float:
    try:
        return harness.wall_seconds([ibsim.tool("ibqueryerrors"), "--counters"], env)
    except harness.Killed as killed:
        raise harness.SpoiltRound(
            f"ibqueryerrors itself crashed under the simulator's shim ({killed.cause})") from None


def measure_sweeps(bench: Bench) -> None:
    with ibsim.Simulator(ibsim.fabric_2016()) as fabric:
        env, ports = fabric.variables(), 2 * fabric.network.link_count
        check_sweep(env, ports)
        bench.figure("2,016 hosts", f"{len(fabric.network.switches)} switches, {ports:,} ports")
        seconds = harness.interleave({
            "steady sweep of the data counters": lambda: steady_sweep(env, ports),
            "ibqueryerrors --counters": lambda: peer_seconds(env),
            "discovery and a full sweep": lambda: harness.wall_seconds(COUNTERS, env),
        }, bench.rounds(9), warm_up=not bench.quick)
    for name, samples in seconds.items():
        bench.figure(f"{name}, s", f"{estimate(samples):.3f}")
    steady, theirs, whole = seconds.values()
    bench.goal("steady sweep, times faster", paired_ratio(theirs, steady), at_least=8)
    bench.goal("discovery and a full sweep, times faster", paired_ratio(theirs, whole), at_least=1)


def shape(hosts: int) -> ibsim.Network:
    return ibsim.three_tiers(hosts, per_leaf=25, leaves_a_pod=20, uplinks=12, cores=4)


def write_topology(network: ibsim.Network, path: Path) -> None:
    """As ibnetdiscover prints it."""
    nodes = {**network.switches, **network.adapters}
    lids = {name: lid for lid, name in enumerate(nodes, 1)}
    ids = {name: f'"{"S" if name in network.switches else "H"}-{lid:016x}"'
           for name, lid in lids.items()}
    with path.open("w") as file:
        for name, count in nodes.items():
            own = f"lid {lids[name]} lmc 0"
            if name in network.switches:
                print(f'\nSwitch\t{count} {ids[name]}\t\t# "{name}" base port 0 {own}', file=file)
                own = ""
            else:
                print(f'\nCa\t{count} {ids[name]}\t\t# "{name}"', file=file)
            for port, (peer, peer_port, rate) in network.links[name].items():
                print(f'[{port}]\t{ids[peer]}[{peer_port}]\t\t# {own} "{peer}" lid {lids[peer]} '
                      f'{rate}', file=file)


def cost(command: Command) -> tuple[float, float]:
    """Seconds, and megabytes at the peak."""
    seconds = harness.wall_seconds(["time", "-f", "%M", "-o", "peak", *command])
    return seconds, int(Path("peak").read_text()) / 1000


def report_growth(bench: Bench, what: str, costs: Mapping[str, list[tuple[float, float]]]) -> None:
    for hosts, samples in costs.items():
        bench.figure(f"{what}, {hosts} hosts", f"{estimate([s for s, _ in samples]):.3f} s, "
                     f"{median(peak for _, peak in samples):.0f} MB")
    small, large = (list(zip(*samples)) for samples in costs.values())
    bench.goal(f"{what}, growth of time", paired_ratio(large[0], small[0]), at_most=12)
    bench.goal(f"{what}, growth of memory", paired_ratio(large[1], small[1]), at_most=10)


def measure_growth(bench: Bench) -> None:
    small, large = shape(2000), shape(20000)

    def discover(name: str) -> Command:
        return [SONDE, "fabric", "discover", "--from", name, "--format", "json"]

    for name, network in ("small", small), ("large", large):
        write_topology(network, Path(name))
        if len(json.loads(harness.run(discover(name)))["links"]) != network.link_count:
            raise BenchError("the file's links were not all read")
    report_growth(bench, "from a file", harness.interleave(
        {"2,000": lambda: cost(discover("small")), "20,000": lambda: cost(discover("large"))},
        bench.rounds(9), warm_up=False))


def measure(bench: Bench) -> None:
    measure_sweeps(bench)
    measure_growth(bench)


if __name__ == "__main__":
    harness.main(measure, __doc__)

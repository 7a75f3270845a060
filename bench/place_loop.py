"""How much faster a job runs with the placement that Sonde advises, on four hosts with slow links.

The hosts are network namespaces that share this machine's CPUs, and their links carry 100 Mbit/s.
Both problems are thin slabs, whose largest faces rank order cuts; a cube would gain nothing.
"""

import json
import re
import sys

import harness
from harness import ROOT, SONDE, Bench, BenchError, Command, estimate, paired_ratio

sys.path.append(str(ROOT / "tests" / "e2e"))
from testbed import Cluster, Unavailable  # type: ignore[import]  # noqa: E402


def close_loop(bench: Bench, cluster: Cluster, name: str, program: Command, timer: str) -> None:
    launcher = cluster.openmpi(slots=2)
    folder = bench.new_folder()
    harness.run(cluster.on("node1", *bench.recorded([*launcher, *program], folder=folder)))
    plan = json.loads(harness.run([SONDE, "place", folder, "--format", "json"]))
    before, after = (row["off_node_bytes"] for row in plan["placements"][-2:])
    bench.figure(f"{name}: off-node MB, predicted", f"{before / 1e6:.1f} to {after / 1e6:.1f}")

    # A rankfile would also bind the ranks, which the hosts' shared CPUs would make unfair.
    harness.run([SONDE, "place", folder, "--format", "slurm", "-o", "hosts"])
    placed = [*launcher[:-2], "--mca", "rmaps", "seq", "--hostfile", "hosts"]

    def timed(command: list[str]) -> tuple[float, int]:
        start = cluster.link_bytes()
        output = harness.run(cluster.on("node1", *command, *program), {"OMP_NUM_THREADS": "1"})
        seconds = re.search(timer, output)
        if not seconds:
            raise BenchError(f"{name} printed no time:\n{output}")
        return float(seconds[1]), sum(sent - start[host][0]
                                      for host, (sent, _) in cluster.link_bytes().items())

    runs = harness.interleave({"default": lambda: timed(launcher), "placed": lambda: timed(placed)},
                              bench.rounds(3), warm_up=False)
    (slow, sent_before), (fast, sent_after) = (zip(*runs[key]) for key in ("default", "placed"))
    bench.figure("  on the links", f"{estimate(sent_before).value / 1e6:.1f} to "
                                   f"{estimate(sent_after).value / 1e6:.1f}")
    bench.figure("  speed-up", f"{paired_ratio(slow, fast):.2f}")
    saved = [found["seconds"] for found in bench.report(folder)["findings"]
             if found["code"] == "placement"]
    bench.figure("  seconds saved; the finding's estimate",
                 f"{estimate(slow).value - estimate(fast).value:.2f}; "
                 + (f"{saved[0]:.2f}" if saved else "no finding"))


def measure(bench: Bench) -> None:
    halo = harness.compile_program("examples/halo")
    try:
        cluster = Cluster(hosts=4, rate="100mbit")
    except Unavailable as reason:
        print(f"  not measured: {reason}")
        return
    with cluster:
        close_loop(bench, cluster, "halo", [halo, "--grid", "2,2,2", "--size", "32,128,128",
                                            "--steps", "150"], r"solved in (\S+) s")
        close_loop(bench, cluster, "LAMMPS",
                   harness.liquid(x=4, y=28, z=28, grid="2 2 2", steps=40), r"Loop time of (\S+)")


if __name__ == "__main__":
    harness.main(measure, __doc__)

"""The off-node bytes and the time of `sonde place`, beside scotch_gpart and gpmetis.

The peers are asked for exact balance. Where one misses it, its figure is marked * and is no goal.
"""

import argparse
import csv
import itertools
import math
import random
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import ROOT, SONDE, Bench, BenchError, Command

Pairs = dict[tuple[int, int], int]  # directed
SHARED = ROOT.parent / "shared" / "data" / "matrices"


def torus(*dims: int) -> Pairs:
    pairs = {}
    for axis, length in enumerate(dims):
        stride = math.prod(dims[axis + 1:])
        for rank in range(math.prod(dims)):
            other = rank + stride * (1 if rank // stride % length + 1 < length else 1 - length)
            pairs[rank, other] = pairs[other, rank] = 1000
    return pairs


def mesh(ranks: int, axes: int, degree: int, spread: float) -> Pairs:
    """Random points that talk to those nearby, as the parts of an unstructured mesh do."""
    chance = random.Random(ranks + axes)
    radius = (degree / ranks / (math.pi if axes == 2 else 4 * math.pi / 3)) ** (1 / axes)
    points = [[chance.random() / radius for _ in range(axes)] for _ in range(ranks)]
    cells = defaultdict(list)
    for rank, point in enumerate(points):
        cells[tuple(map(int, point))].append(rank)
    pairs = {}
    for cell, members in cells.items():
        around = itertools.product(*((at - 1, at, at + 1) for at in cell))
        for a, b in itertools.product(members, [b for key in around for b in cells.get(key, ())]):
            if a < b and math.dist(points[a], points[b]) < 1:
                pairs[a, b] = pairs[b, a] = 1 + int(100 * chance.lognormvariate(0, spread))
    return pairs


def hubs(ranks: int) -> Pairs:
    """Preferential attachment: a few ranks talk to very many, as in graph analytics."""
    chance = random.Random(ranks)
    ends, pairs = [0], {}
    for rank in range(1, ranks):
        for other in chance.choices(ends, k=3):
            pairs[rank, other] = chance.randint(1, 1000)
            ends += [rank, other]
    return pairs


def ranks_of(pairs: Pairs) -> int:
    return 1 + max(max(pair) for pair in pairs)


def read_pairs(path: Path) -> Pairs:
    with path.open() as file:
        return {(int(row["src"]), int(row["dst"])): int(row["bytes"])
                for row in csv.DictReader(file)}


@dataclass(frozen=True)
class Result:
    share: float  # of the bytes, off the node
    exact: bool
    seconds: float
    peak_bytes: int


def timed(command: Command) -> tuple[float, int]:
    """Wall seconds and peak memory. Standard output goes to the file "out"."""
    with open("out", "w") as out:
        done = subprocess.run(["time", "-f", "%e %M", *command], stdout=out, text=True,
                              stderr=subprocess.PIPE)
    if done.returncode:
        raise BenchError(f"{command[0]} failed: {done.stderr}")
    seconds, kibibytes = done.stderr.split()[-2:]
    return max(float(seconds), 0.01), int(kibibytes) * 1024


class Case:
    """One matrix in each tool's format, in the current folder."""

    def __init__(self, pairs: Pairs, per_node: int) -> None:
        self.pairs = {pair: size for pair, size in pairs.items() if pair[0] != pair[1] and size}
        self.ranks = ranks_of(pairs)
        self.per_node = per_node
        self.nodes = self.ranks // per_node
        Path("matrix.csv").write_text("src,dst,bytes,messages\n" + "".join(
            f"{a},{b},{size},1\n" for (a, b), size in pairs.items()))

    def write_graphs(self) -> None:
        rows: list[Counter[int]] = [Counter() for _ in range(self.ranks)]
        for (a, b), size in self.pairs.items():
            rows[a][b] += size
            rows[b][a] += size
        scale = min(1.0, 2**27 / sum(self.pairs.values()))  # both peers sum in 32 bits
        edges = [[(b, math.ceil(size * scale)) for b, size in sorted(row.items())] for row in rows]
        arcs = sum(map(len, edges))
        Path("scotch.grf").write_text(f"0\n{self.ranks} {arcs}\n0 010\n" + "".join(
            f"{len(row)} {' '.join(f'{w} {b}' for b, w in row)}\n" for row in edges))
        Path("metis.graph").write_text(f"{self.ranks} {arcs // 2} 001\n" + "".join(
            " ".join(f"{b + 1} {w}" for b, w in row) + "\n" for row in edges))

    def result(self, node_of: list[int], cost: tuple[float, int]) -> Result:
        off = sum(size for (a, b), size in self.pairs.items() if node_of[a] != node_of[b])
        exact = max(Counter(node_of).values()) <= self.per_node
        return Result(off / sum(self.pairs.values()), exact, *cost)

    def sonde(self, *flags: str) -> Result:
        cost = timed([SONDE, "place", "matrix.csv", "--per-node", str(self.per_node), *flags])
        node_of = [0] * self.ranks
        order = list(map(int, Path("out").read_text().replace(",", " ").split()))
        if sorted(order) != list(range(self.ranks)):
            raise BenchError("sonde place did not list each rank once")
        for slot, rank in enumerate(order):
            node_of[rank] = slot // self.per_node
        return self.result(node_of, cost)

    def scotch(self) -> Result:
        cost = timed(["scotch_gpart", str(self.nodes), "scotch.grf", "-b0", "-cbq", "-Cd"])
        numbers = list(map(int, Path("out").read_text().split()))[1:]
        return self.result([node for _, node in sorted(zip(numbers[::2], numbers[1::2]))], cost)

    def metis(self) -> Result:
        """The better of its two methods, an exact one before any other."""
        results = []
        for method in ("rb", "kway"):
            cost = timed(["gpmetis", f"-ptype={method}", "-ufactor=1", "metis.graph",
                          str(self.nodes)])
            parts = Path(f"metis.graph.part.{self.nodes}").read_text().split()
            results.append(self.result(list(map(int, parts)), cost))
        return min(results, key=lambda result: (not result.exact, result.share))


def small_cases() -> Iterator[tuple[str, Pairs, int]]:
    if not SHARED.is_dir():
        print("  ../shared is absent, so its measured matrices are left out")
    for path in sorted(SHARED.glob("[!d]*.csv")):
        pairs = read_pairs(path)
        ranks = ranks_of(pairs)
        for per_node in (6, 12) if ranks == 36 else (8, 16):
            yield path.stem, pairs, per_node
    yield "2-D mesh of 256", mesh(256, 2, 8, 1), 16
    yield "3-D mesh of 1,024", mesh(1024, 3, 14, 0.5), 32
    yield "2-D mesh of 4,096", mesh(4096, 2, 8, 2), 128
    yield "hubs of 2,048", hubs(2048), 64


def compare(bench: Bench, name: str, case: Case) -> tuple[Result, Result]:
    case.write_graphs()
    ours = case.sonde(*(["--no-scotch"] if bench.options.no_scotch else []))
    peers = [case.scotch(), case.metis()]
    shares = ", ".join(f"{100 * peer.share:.2f}{'' if peer.exact else '*'}" for peer in peers)
    missed = any(peer.exact and ours.share > peer.share * (1 + 1e-12) for peer in peers)
    bench.missed += missed
    bench.figure(f"{name}, {case.per_node} a node",
                 f"{100 * ours.share:.2f}; {shares}: {'MISSED' if missed else 'met'}")
    return ours, peers[0]


def large_case(bench: Bench, name: str, case: Case, tiling: float | None) -> None:
    ours, scotch = compare(bench, name, case)
    if tiling:
        bench.goal("  against the best tiling", 100 * ours.share, at_most=tiling, unit="%")
    bench.goal(f"  time over Scotch's ({ours.seconds:.2f} s, {scotch.seconds:.2f} s)",
               ours.seconds / scotch.seconds, at_most=1 if tiling else 3)


def million(bench: Bench) -> None:
    for dims in (50, 50, 40), (100, 100, 100):
        case = Case(torus(*dims), 125)
        ours = case.sonde()
        bench.figure(f"torus of {case.ranks:,}, 125 a node",
                     f"{100 * ours.share:.2f}% in {ours.seconds:.1f} s, "
                     f"{ours.peak_bytes / len(case.pairs):.0f} bytes of memory a pair")


def measure(bench: Bench) -> None:
    print("  Percent of the bytes that leave a node: Sonde; Scotch, METIS")
    for name, pairs, per_node in small_cases():
        compare(bench, name, Case(pairs, per_node))
    large: list[tuple[str, Callable[[], Pairs], int, float | None]] = [
        ("torus of 32 x 32 x 32", lambda: torus(32, 32, 32), 64, 25.0),
        ("torus of 32 x 32 x 35", lambda: torus(32, 32, 35), 56, 29.77),
        ("3-D mesh of 32,768", lambda: mesh(32768, 3, 14, 0.5), 64, None)]
    for name, make, per_node, tiling in large[:1] if bench.quick else large:
        large_case(bench, name, Case(make(), per_node), tiling)
    if bench.options.million:
        million(bench)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-scotch", action="store_true",
                        help="let Sonde take no starting point from Scotch")
    parser.add_argument("--million", action="store_true", help="also place a million ranks")


if __name__ == "__main__":
    harness.main(measure, __doc__, add_options)

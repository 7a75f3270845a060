"""The size of a 100,000-rank run's page, and its time to draw against a 64-rank page's."""

import json
from pathlib import Path

import harness
from harness import ROOT, SONDE, Bench, estimate

SYNTH = SONDE.parents[1] / "tools" / "sonde-synth"
SMALL = 64


def write_page(bench: Bench, ranks: int) -> Path:
    folder, page = bench.new_folder(), bench.scratch / f"{ranks}.html"
    harness.run([SYNTH, "--ranks", str(ranks), folder])
    harness.run([SONDE, "report", folder, "--format", "html", "-o", page])
    return page


def measure(bench: Bench) -> None:
    large = 10_000 if bench.quick else 100_000
    pages = [write_page(bench, ranks) for ranks in (SMALL, large)]
    bench.figure(f"{SMALL} ranks, MB", f"{pages[0].stat().st_size / 1e6:.2f}")
    bench.goal(f"{large:,} ranks, MB", pages[1].stat().st_size / 1e6, at_most=10)

    # The pages take turns in one browser, and the first pair only warms it up.
    visits = json.loads(harness.run(["node", ROOT / "web" / "tools" / "draw_time.mjs",
                                     *pages * (bench.rounds(9) + 1)]))[2:]
    for visit in visits:
        if visit["errors"] or visit["tabs"] < 2:
            raise harness.BenchError(f"a page did not draw: {visit['errors']}")
    for key, what in (("first", "first screen"), ("all", "every tab")):
        small, big = ([visit[key] for visit in visits[side::2]] for side in (0, 1))
        bench.figure(f"{what}, {SMALL} ranks, s", f"{estimate(small):.3f}")
        bench.figure(f"{what}, {large:,} ranks, s", f"{estimate(big):.3f}")
        bench.goal(f"{what}, ratio", harness.paired_ratio(big, small), at_most=3)


if __name__ == "__main__":
    harness.main(measure, __doc__)

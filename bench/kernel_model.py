"""The kernel models' errors against measured V100 times. Nothing is timed.

It reads gpuroofperf's files from ../shared/data/gpu-model. No model sees a kernel's measured time.
"Held out" chooses the overlap exponent and launch cost on three programs, and scores the fourth.
"""

import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import harness
from harness import Bench

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data" / "gpu-model"
CHOICES = list(product([1.0, 1.25, 1.5, 2.0, 3.0, 8.0], [0.0, 1e-6, 2e-6, 3e-6, 4e-6, 5e-6]))


@dataclass(frozen=True)
class Kernel:
    measured: float
    roofline: float
    counters: float
    compute: float
    memory: float
    launches: int

    def variant(self, exponent: float, launch: float) -> float:
        both = float((self.compute**exponent + self.memory**exponent)**(1 / exponent))
        return self.launches * launch + both


def predict(path: Path, model: str) -> Any:
    return json.loads(harness.run([
        str(ROOT / "build/bin/sonde"), "predict", "--kernels", str(path), "--model", model,
        "--gpu", str(DATA / "gpu_params/tesla_v100.csv"), "--format", "json"]))["kernels"]


def kernels_of(folder: Path) -> list[Kernel]:
    return [Kernel(new["measured_seconds"], old["seconds"], new["seconds"], new["compute_seconds"],
                   max(new["dram_seconds"], new["l2_seconds"]), new["launches"])
            for path in sorted(folder.rglob("*.*")) if "compute_ops" in path.read_text()
            for old, new in zip(predict(path, "roofline"), predict(path, "counters"))]


def error(kernels: list[Kernel], predicted: list[float]) -> float:
    return fmean(abs(time / kernel.measured - 1) for kernel, time in zip(kernels, predicted))


def error_with(kernels: list[Kernel], choice: tuple[float, float]) -> float:
    return error(kernels, [kernel.variant(*choice) for kernel in kernels])


def measure(bench: Bench) -> None:
    if not DATA.is_dir():
        bench.figure("kernel errors", "not measured: ../shared is absent")
        return
    programs = {folder.name: kernels_of(folder) for folder in (DATA / "kernel_params").iterdir()}
    means = []
    for name, kernels in sorted(programs.items()):
        others = [each for other, each in programs.items() if other != name]
        choice = min(CHOICES, key=lambda one: sum(error_with(each, one) for each in others))
        errors = (error(kernels, [kernel.roofline for kernel in kernels]),
                  error(kernels, [kernel.counters for kernel in kernels]),
                  error_with(kernels, choice))
        means.append(errors)
        bench.figure(f"{name}, {len(kernels)} kernels",
                     "roofline {:.1%}, counters {:.1%}, held out {:.1%}".format(*errors))
    roofline, counters, held_out = (fmean(column) for column in zip(*means))
    bench.figure("mean of the programs",
                 f"roofline {roofline:.1%}, counters {counters:.1%}, held out {held_out:.1%}")
    bench.goal("held out / roofline", held_out / roofline, at_most=1)


if __name__ == "__main__":
    harness.main(measure, __doc__)

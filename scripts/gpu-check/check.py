"""Compares Sonde's record of a GPU program with CUDA's events and nvidia-smi.

Usage: check.py SONDE WORKLOAD
"""

from __future__ import annotations

import importlib.util
import json
import subprocess
import sys
import tempfile
from statistics import median
from typing import Any

ROUNDS = 3
TORCH_PRODUCTS = 50
TORCH = f"""
import torch
matrix = torch.ones(2048, 2048).cuda()
for _ in range({TORCH_PRODUCTS}):
    matrix @ matrix
torch.cuda.synchronize()
"""


class Checks:
    def __init__(self) -> None:
        self.passed = 0
        self.failed = 0

    def add(self, what: str, holds: bool, detail: str) -> None:
        print(f"{'ok  ' if holds else 'FAIL'}  {what}: {detail}")
        self.passed += holds
        self.failed += not holds

    def near(self, what: str, recorded: float | None, true: float, tolerance: float = 0) -> None:
        holds = recorded is not None and abs(recorded - true) <= tolerance * true
        self.add(what, holds, f"Sonde {recorded}, reference {true}")


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def record(sonde: str, *command: str) -> tuple[str, Any]:
    """The command's output, and the report."""
    with tempfile.TemporaryDirectory() as folder:
        output = output_of(sonde, "run", "--quiet", "--interval", "0.2", "-o", folder, "--",
                           *command)
        return output, json.loads(output_of(sonde, "report", folder, "--format", "json"))


def is_traced(checks: Checks, what: str, report: Any) -> bool:
    traced = bool(report["gpu"] and report["gpu"]["kernels"])
    checks.add(what, traced, "kernels were recorded" if traced else str(report["not_measured"]))
    return traced


def check_work(checks: Checks, gpu: Any, truth: Any) -> None:
    spin: Any = next((kernel for kernel in gpu["kernels"] if "spin" in kernel["name"]), {})
    checks.near("kernel launches", spin.get("count"), truth["launches"])
    # Events also time the gaps between kernels.
    checks.near("kernel seconds", spin.get("total_seconds"), truth["kernel_seconds"], 0.05)
    work = gpu["work"]
    checks.near("bytes to the GPU", work["to_device"]["bytes"], truth["to_device_bytes"])
    checks.near("bytes to the host", work["to_host"]["bytes"], truth["to_host_bytes"])
    checks.near("copy seconds", work["to_device"]["total_seconds"], truth["to_device_seconds"], 0.1)


def check_devices(checks: Checks, gpu: Any) -> None:
    listing = output_of("nvidia-smi", "--query-gpu=uuid,memory.total",
                        "--format=csv,noheader,nounits")
    mebibytes = dict(line.split(", ") for line in listing.splitlines())
    whole = [device for device in gpu["devices"] if device["parent"] is None]
    checks.add("GPUs", {device["uuid"] for device in whole} == set(mebibytes), f"{len(whole)} seen")
    used = [device for device in whole if device["ranks"]]
    checks.near("GPUs in use", len(used), 1)
    for device in used:
        total = float(mebibytes[device["uuid"]]) * 2**20
        checks.near("memory", device["memory_bytes"], total, 0.01)
        if not device["mig"]:
            peak = max(value or 0 for value in device["series"]["utilisation"])
            checks.add("highest utilisation", peak >= 0.8, f"{peak:.0%}, expected 80% or more")
        query = device["query_seconds"]
        checks.add("a query", query is not None and query < 0.5e-3,
                   f"{query} s a GPU, goal 0.0005; PCIe's two 20 ms windows aside")


def check_torch(checks: Checks, sonde: str) -> None:
    if not importlib.util.find_spec("torch"):
        print("skip  PyTorch is not installed")
        return
    _, report = record(sonde, sys.executable, "-c", TORCH)
    if is_traced(checks, "PyTorch", report):
        checks.near("its matrix products", report["gpu"]["kernels"][0]["count"], TORCH_PRODUCTS)
        checks.near("its bytes", report["gpu"]["work"]["to_device"]["bytes"], 4 * 2048**2, 0.01)


def check_calibration(checks: Checks, sonde: str, truth: Any) -> None:
    gpu = json.loads(output_of(sonde, "calibrate", "gpu"))["gpu"]
    noisiest = max(gpu["spread"], key=gpu["spread"].get)
    checks.add("calibration is steady", gpu["spread"][noisiest] <= 0.2,
               f"{noisiest} varies most, by {gpu['spread'][noisiest]:.1%}; expected 20% at most")
    for faster, slower in (("fp32_per_second", "fp64_per_second"),
                           ("l2_bytes_per_second", "dram_bytes_per_second"),
                           ("dram_bytes_per_second", "to_device_bytes_per_second")):
        checks.add(f"{faster} is above {slower}", gpu[faster] > gpu[slower],
                   f"{gpu[faster]:.3g} and {gpu[slower]:.3g}")
    rate = truth["to_device_bytes"] / truth["to_device_seconds"]
    checks.add("calibrated copies are no slower than the workload's",
               gpu["to_device_bytes_per_second"] >= 0.8 * rate,
               f"{gpu['to_device_bytes_per_second']:.3g} and {rate:.3g} bytes a second")


def main() -> int:
    sonde, workload = sys.argv[1:]
    checks = Checks()
    ratios = []
    for _ in range(ROUNDS):
        bare = json.loads(output_of(workload))
        output, report = record(sonde, workload)
        truth = json.loads(output)
        ratios.append(truth["kernel_seconds"] / bare["kernel_seconds"])
    if is_traced(checks, "CUDA", report):
        check_work(checks, report["gpu"], truth)
        check_devices(checks, report["gpu"])
    overhead = median(ratios) - 1
    checks.add("overhead on kernels of 100 us", overhead <= 0.02, f"{overhead:.2%}, goal 2%")
    check_torch(checks, sonde)
    check_calibration(checks, sonde, bare)
    print(f"{checks.passed} passed, {checks.failed} failed")
    return 1 if checks.failed else 0


if __name__ == "__main__":
    sys.exit(main())

"""Records jobs on stand-ins for NVIDIA's libraries (tests/nvidia). No GPU is involved."""

import shlex
import sys
from functools import cache

from .paths import ROOT
from .programs import compile_program

NVIDIA = ROOT / "tests" / "nvidia"
FLAGS = [f"-I{ROOT / 'src'}", "-D_GNU_SOURCE"]

# Starts ranks as torchrun does. Arguments: each rank's device, separated by commas, and a command.
LAUNCHER = """
import os, subprocess, sys
devices = sys.argv[1].split(",")
ranks = [subprocess.Popen(sys.argv[2:], env=dict(
    os.environ, RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE=str(len(devices)),
    MASTER_ADDR="localhost", MASTER_PORT="29500", CUDA_VISIBLE_DEVICES=device))
    for rank, device in enumerate(devices)]
sys.exit(max(rank.wait() for rank in ranks))
"""


@cache
def _library(name, soname):
    return compile_program(NVIDIA / f"{name}.c", "-shared", f"-Wl,-soname,{soname}", *FLAGS)


class GpuNode:
    """A made-up node in `directory`: its libraries, its state and its part of /sys."""

    def __init__(self, directory, kind="mesh", fault="", without=()):
        self.directory = directory
        libraries = directory / "lib"
        libraries.mkdir()
        cuda = _library("cuda", "libcuda.so.1")
        nccl = _library("nccl", "libnccl.so.2")
        links = {"libcuda.so.1": cuda, "libcupti.so.13": cuda, "libnccl.so.2": nccl,
                 "libnvidia-ml.so.1": _library("nvml", "libnvidia-ml.so.1")}
        for name, target in links.items():
            if name not in without:
                (libraries / name).symlink_to(target)
        self.program = compile_program(NVIDIA / "training.c", cuda, nccl, *FLAGS)
        self.go = directory / "go"
        self.env = {"LD_LIBRARY_PATH": libraries, "STAND_IN_NODE": kind, "STAND_IN_FAULT": fault,
                    "STAND_IN_STATE": directory / "state", "GO": self.go}

    def system_root(self, cpus):
        """A root with the real /proc, where GPU i is near cpus[i] and an adapter is by GPU 0."""
        root = self.directory / "root"
        (root / "sys/bus/pci/devices").mkdir(parents=True)
        (root / "proc").symlink_to("/proc")
        places = [(f"0000:{i + 1}0:00.0", i // 2, near) for i, near in enumerate(cpus)]
        for address, socket, near in [*places, ("0000:11:00.0", 0, cpus[0])]:
            device = root / f"sys/devices/pci0000:0{socket}/0000:0{socket}:01.0/{address}"
            device.mkdir(parents=True)
            (device / "local_cpulist").write_text(near + "\n")
            (device / "numa_node").write_text(f"{socket}\n")
            (root / "sys/bus/pci/devices" / address).symlink_to(device)
        (root / "sys/class/infiniband/mlx5_0").mkdir(parents=True)
        (root / "sys/class/infiniband/mlx5_0/device").symlink_to(device)
        return root

    def command(self, devices, actions):
        return [sys.executable, "-c", LAUNCHER, devices, self.program, *shlex.split(actions)]

    def record(self, sonde, devices, actions, *flags, env=None):
        """Runs tests/nvidia/training.c, whose "wait" lasts until each GPU has six samples."""
        job, recording = sonde.start(self.command(devices, actions), "--interval", "0.05", *flags,
                                     env={**self.env, **(env or {})})
        with job:
            if "wait" in actions:
                recording.await_report(lambda report: _is_sampled(report, devices), "GPU samples")
            self.go.touch()
            recording.result = job.wait().expect()
        assert recording.result.stdout == "trained\n" * len(devices.split(","))
        return recording


def _is_sampled(report, devices):
    gpu = report["gpu"]
    return (gpu and gpu["devices"] and report["ranks"] == len(devices.split(","))
            and not report["run"]["missing_ranks"]
            and min(device["samples"] for device in gpu["devices"]) >= 6)

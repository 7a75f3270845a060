"""Holds what Sonde assumes of NVML, CUPTI and NCCL against NVIDIA's headers.

./dev nvidia-check runs this, with their folders in SONDE_INTERNAL_NVIDIA_INCLUDE.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = [Path(name) for name in os.environ["SONDE_INTERNAL_NVIDIA_INCLUDE"].split(":")]


def header(name):
    return next(folder / name for folder in FOLDERS if (folder / name).exists()).read_text()


def parameters(text, function):
    """The parameters of a function's declaration, or of a pointer of that name."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.S)
    found = re.search(rf"\b{function}\)?\s*\(([^)]*)\)\s*;", text)
    assert found, f"{function} is not declared"
    return [part.strip() for part in found[1].split(",") if part.strip() not in ("", "void")]


def latest(structure):
    versions = re.findall(rf"}}\s*{structure}(\d*);", header("cupti_activity.h"))
    return structure + max(versions, key=lambda version: int(version or 0))


def test_constants_and_layouts(tmp_path):
    structures = {"KERNEL": "Kernel", "COPY": "Memcpy", "PEER_COPY": "MemcpyPtoP",
                  "SYNCHRONISATION": "Synchronization"}
    flags = [f"-DLATEST_{own}={latest('CUpti_Activity' + real)}"
             for own, real in structures.items()]
    subprocess.run(["cc", "-x", "c", ROOT / "tests/nvidia/headers.c.in", f"-I{ROOT / 'src'}",
                    *(f"-isystem{folder}" for folder in FOLDERS), *flags, "-o", tmp_path / "check"],
                   check=True)
    assert subprocess.run([tmp_path / "check"]).returncode == 0


@pytest.mark.parametrize("own, prefix, real", [
    ("src/agent/gpu/nvml.h", "nvml", ["nvml.h"]),
    ("src/cuda/cupti_api.h", "", ["cupti_activity.h", "cupti_result.h"])])
def test_functions_have_as_many_parameters(own, prefix, real):
    ours = (ROOT / own).read_text()
    theirs = "".join(header(name) for name in real)
    names = re.findall(r"\(\*(\w+)\)\(", ours)
    assert len(names) >= 7
    for name in names:
        assert len(parameters(ours, name)) == len(parameters(theirs, prefix + name)), name


def test_nccl_wrappers_have_the_real_parameters():
    declared = {"elements": "size_t", "type": "ncclDataType_t", "comm": "ncclComm_t",
                "nccl_id": "ncclUniqueId", "root": "int root", "peer": "int peer",
                "made": "ncclComm_t", "size": "int nranks", "colour": "int color"}
    rows = re.findall(r"^nccl.*", (ROOT / "src/probe/gpu/nccl_calls.txt").read_text(), re.M)
    assert len(rows) > 15
    for name, *ours in (row.split() for row in rows):
        theirs = parameters(header("nccl.h"), name)
        assert len(ours) == len(theirs), name
        for own, real in zip(ours, theirs):
            assert real.startswith(declared.get(own, "")), (name, own, real)


@pytest.mark.parametrize("unit", [
    r"THROUGHPUT_DATA_TX .* in KiB", r"THROUGHPUT_RAW_RX .* in KiB", r"GET_SPEED .* in MBps",
    r"MBPS_COMMON .* in MBps", r"COUNT_XMIT_BYTES .*bytes", r"throughput in KB/s",
    r"power usage for this GPU in milliwatts"])
def test_units(unit):
    assert re.search(unit, header("nvml.h"))

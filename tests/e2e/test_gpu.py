"""The whole GPU path, against stand-ins for NVML, CUDA, CUPTI and NCCL."""

import os

import pytest
from support.gpu import GpuNode

GIB = 2**30
MOVED = 2**37  # by "ring"


def uuid(number, kind="GPU"):
    return f"{kind}-00010203-0405-0607-0809-0a0b0c0d0e{number:02x}"


def findings(recording):
    return {finding["code"]: finding for finding in recording.report["findings"]
            if finding["code"].startswith("gpu-")}


def gaps(recording):
    return {gap["what"]: gap["why"] for gap in recording.report["not_measured"]}


@pytest.fixture(scope="module")
def healthy(new_sonde):
    sonde = new_sonde()
    node = GpuNode(sonde.directory)
    root = node.system_root(["0-4095"] * 4)
    return node.record(sonde, "3,2,1,0", "compute children communicate wait", "--system-root", root)


def test_ranks_are_matched_to_gpus_by_uuid(healthy):
    gpu = healthy.report["gpu"]
    assert [(use["rank"], use["uuid"], use["peak_memory_bytes"]) for use in gpu["ranks"]] == [
        (rank, uuid(3 - rank), GIB) for rank in range(4)]
    assert [device["ranks"] for device in gpu["devices"]] == [[3], [2], [1], [0]]


def test_levels_are_in_plain_units(healthy):
    device = healthy.report["gpu"]["devices"][0]
    expected = {"watts": 250, "sm_mhz": 1500, "memory_mhz": 1200, "peak_memory_bytes": 2 * GIB,
                "memory_bytes": 16 * GIB, "pcie_sent_per_second": 1024000, "throttled": 0,
                "pcie_received_per_second": 3072000, "pcie_bytes_per_second": 31.508e9}
    assert {key: device[key] for key in expected} == pytest.approx(expected, rel=1e-4)
    assert max(filter(None, device["series"]["utilisation"])) == pytest.approx(0.9)
    assert device["celsius"] is None  # the stand-in lacks that function


def test_topology(healthy):
    gpu = healthy.report["gpu"]
    device = gpu["devices"][2]
    assert (device["pci"], device["pci_path"], device["numa"]) == (
        "0000:30:00.0", "pci0000:01/0000:01:01.0", 1)
    assert [(each["device"], len(each["links"]), each["bytes_per_second"])
            for each in device["nvlink"]] == [(0, 2, 50e9), (1, 2, 50e9), (3, 2, 50e9)]
    assert [(each["name"], each["pci"]) for each in gpu["adapters"]] == [("mlx5_0", "0000:11:00.0")]
    text = healthy.text("--node", gpu["devices"][0]["host"])
    assert "PCIe 4 x16" in text and "NVLink x2" in text and "MPI and NCCL sent" in text


def test_kernels_copies_and_waits_are_exact(healthy):
    gpu = healthy.report["gpu"]
    [kernel] = gpu["kernels"]
    assert (kernel["name"], kernel["count"]) == ("forward(float*, int)", 40000)
    assert kernel["seconds"]["mean"] == pytest.approx(1.0)
    moved = {name: work["bytes"] for name, work in gpu["work"].items() if work.get("bytes")}
    assert moved == {"to_device": 4 * 4096, "to_host": 4 * 512, "between_devices": 4 * 64}
    assert gpu["work"]["host_wait"]["seconds"]["max"] == pytest.approx(0.007)


def test_nccl_is_counted_in_world_ranks(healthy):
    assert healthy.totals("bytes_sent") == {
        "ncclAllReduce": 4 * 3 * 400, "ncclSend": 4 * 3 * 8000 + 2 * 4, "ncclBroadcast": 2 * 40,
        "ncclAllGather": 4 * 20}
    ring = {(rank, (rank + 1) % 4): (24000, 3) for rank in range(4)}
    assert healthy.matrix == {**ring, (0, 2): (4, 1), (1, 3): (4, 1)}
    roots = {row["root"] for row in healthy.report["collectives"] if row["call"] == "ncclBroadcast"}
    assert roots == {2, 3}


def test_nccl_traffic_has_a_pattern(healthy):
    terms = healthy.report["pattern"]["terms"]
    assert [(term["text"], term["calls"], term["bytes"]) for term in terms] == [
        ("24.0 kB * ring(by +1)", None, 4 * 24000),
        ("1.20 kB * many-to-many", "ncclAllReduce", 12 * 1200),
        ("40 B * broadcast(2 groups of 2)", "ncclBroadcast", 2 * 40),
        ("20 B * many-to-many(2 groups of 2)", "ncclAllGather", 4 * 20)]


def test_a_healthy_job_has_no_gpu_finding(healthy):
    assert healthy.report["complete"]
    assert findings(healthy) == {}


def test_a_ring_uses_links_one_way(sonde):
    recording = GpuNode(sonde.directory).record(sonde, "0,1,2,3", "wait ring")
    links = recording.report["gpu"]["devices"][0]["nvlink"]
    assert [(each["bytes_sent"], each["bytes_received"]) for each in links] == [
        (MOVED, 0), (0, 0), (0, MOVED)]
    assert links[0]["wire_bytes_sent"] == MOVED * 9 / 8
    assert [link["bytes_sent"] for link in links[0]["links"]] == [MOVED / 2] * 2
    assert sum(links[0]["series"]["bytes_sent"]) == pytest.approx(MOVED)
    assert "GPU 0 sends 137 GB to GPU 1" in findings(recording)["gpu-links-one-way"]["text"]


def test_rings_both_ways_are_fine(sonde):
    assert findings(GpuNode(sonde.directory).record(sonde, "0,1,2,3", "wait ring back")) == {}


def test_eight_gpus_behind_a_switch(sonde):
    recording = GpuNode(sonde.directory, "switch").record(sonde, "0,1,2,3,4,5,6,7", "wait ring")
    devices = recording.report["gpu"]["devices"]
    assert len(devices) == 8
    for device in devices:
        [link] = device["nvlink"]
        assert (link["to"], link["bytes_per_second"]) == ("switch", 150e9)
        assert (link["bytes_sent"], link["bytes_received"]) == (MOVED, MOVED)
        assert link["wire_bytes_sent"] is None
    assert findings(recording) == {}


def test_mig_slices_are_not_called_idle_or_crowded(sonde):
    recording = GpuNode(sonde.directory, "mig").record(sonde, "101,100", "compute wait")
    gpu = recording.report["gpu"]
    assert [use["uuid"] for use in gpu["ranks"]] == [uuid(101, "MIG"), uuid(100, "MIG")]
    assert [(each["ranks"], each["utilisation"]) for each in gpu["devices"]] == [
        ([0, 1], None), ([1], None), ([0], None)]
    assert "MIG" in gaps(recording)["GPU utilisation"]
    assert findings(recording) == {}


@pytest.mark.parametrize("fault, devices, actions, code, names", [
    ("", "1,1,1", "compute wait", "gpu-crowded", "Ranks 0-2 all use GPU 1"),
    ("starved", "2", "compute wait", "gpu-idle", "GPU 2"),
    ("hot", "0,1", "compute wait", "gpu-throttled", "GPU 1 is slowed by heat"),
    ("", "0", "compute copy", "gpu-copies", "3.00 s"),
    ("", "0,1,2,3", "uneven", "gpu-uneven", "rank 2"),
])
def test_findings(sonde, fault, devices, actions, code, names):
    found = findings(GpuNode(sonde.directory, fault=fault).record(sonde, devices, actions))
    assert list(found) == [code]
    assert names in found[code]["text"]


def test_allocated_gpus_without_a_rank_are_idle(sonde):
    recording = GpuNode(sonde.directory).record(sonde, "0", "compute wait",
                                                env={"SLURM_GPUS_ON_NODE": "4"})
    assert "3 of the job's 4 GPUs are mostly idle" in findings(recording)["gpu-idle"]["text"]


def test_a_rank_far_from_its_gpu(sonde):
    node = GpuNode(sonde.directory)
    elsewhere = str(max(os.sched_getaffinity(0)) + 1)
    root = node.system_root(["0-4095", elsewhere, elsewhere, elsewhere])
    recording = node.record(sonde, "0,1", "copy wait", "--system-root", root)
    assert "Rank 1 runs on CPUs" in findings(recording)["gpu-far"]["text"]


def test_unsupported_counters_are_null_and_accuse_nobody(sonde):
    recording = GpuNode(sonde.directory, fault="unsupported").record(sonde, "0", "compute wait")
    device = recording.report["gpu"]["devices"][0]
    for key in "utilisation", "watts", "peak_memory_bytes", "throttled", "pcie_sent_per_second":
        assert device[key] is None
    assert device["nvlink"][0]["bytes_sent"] is None
    assert "Not Supported" in gaps(recording)["GPU utilisation"]
    assert findings(recording) == {}


def test_a_lost_gpu_stops_nothing(sonde):
    recording = GpuNode(sonde.directory, fault="lost").record(sonde, "0,1", "compute wait")
    assert "GPU 1 is lost" in gaps(recording)["a GPU"]
    assert recording.report["gpu"]["devices"][0]["watts"] == pytest.approx(250)


@pytest.mark.parametrize("fault, why", [("no-driver", "Driver Not Loaded"),
                                        ("hang", "before NVML had started")])
def test_kernels_are_counted_without_nvml(sonde, fault, why):
    recording = GpuNode(sonde.directory, fault=fault).record(sonde, "0", "compute")
    assert why in gaps(recording)["gpu"]
    assert recording.report["gpu"]["devices"] == []
    assert recording.report["gpu"]["kernels"][0]["count"] == 10000


@pytest.mark.parametrize("fault, flags, why", [
    ("cupti-taken", [], "MULTIPLE_SUBSCRIBERS"), ("", ["--cupti", "/absent"], "was not found")])
def test_ranks_are_matched_to_gpus_without_cupti(sonde, fault, flags, why):
    recording = GpuNode(sonde.directory, fault=fault).record(sonde, "2", "compute wait", *flags)
    assert why in gaps(recording)["GPU kernels and copies"]
    assert recording.report["gpu"]["kernels"] is None
    assert recording.report["gpu"]["ranks"][0]["uuid"] == uuid(2)


def test_dropped_records_are_admitted(sonde):
    recording = GpuNode(sonde.directory, fault="dropped").record(sonde, "0", "compute")
    assert "undercounted" in gaps(recording)["some GPU work"]


def test_a_profiler_that_the_program_starts_gets_its_records_and_the_gap_is_admitted(sonde):
    """The program aborts at "profiled" if its profiler has got nothing."""
    recording = GpuNode(sonde.directory).record(sonde, "0", "compute profile compute profiled")
    assert [kernel["count"] for kernel in recording.report["gpu"]["kernels"]] == [10000]
    assert "only until then" in gaps(recording)["later GPU work"]


def test_a_profiler_that_starts_before_cuda_is_left_alone(sonde):
    node = GpuNode(sonde.directory)
    node.env["PROFILE_FIRST"] = "1"
    recording = node.record(sonde, "0", "compute profiled")
    assert "profiler of its own" in gaps(recording)["GPU kernels and copies"]


def test_switched_off(sonde):
    recording = GpuNode(sonde.directory).record(sonde, "0", "compute", "--gpu", "off")
    assert recording.report["gpu"] is None
    assert "--gpu off" in gaps(recording)["gpu"]


def test_the_rank_that_never_entered_an_nccl_collective_is_named(sonde):
    node = GpuNode(sonde.directory)
    job, recording = sonde.start(node.command("0,1,2,3", "behind hang"), "--interval", "0.05",
                                 env=node.env)
    with job:
        report = recording.await_report(lambda report: report["stuck"]["text"], "the stuck job")
    assert "rank 2" in report["stuck"]["text"].lower()
    assert "ncclAllReduce" in report["stuck"]["text"]

"""Node health in a recording: of this machine, below another root, and turned off."""

import os

import pytest


def test_every_run_has_its_nodes_health(sonde):
    recording = sonde.record(["sleep", "0.5"], "--interval", "0.1", "--health", "cores")
    health = recording.report["health"]
    (node,) = health["nodes"]
    assert 0 <= node["mean"]["iowait"] <= node["peak"]["iowait"] + 0.01
    assert node["mean"]["memory_used"] > 0
    assert len(node["series"]["dirty"]) == health["bins"]
    assert len(node["cores"]) == os.cpu_count()
    assert "iowait" in recording.text("--node", node["host"])


def test_health_is_read_below_the_system_root(sonde):
    proc = sonde.directory / "root" / "proc"
    proc.mkdir(parents=True)
    (proc / "stat").write_text("cpu  1 0 1 1 1 0 0 0 0 0\nprocs_blocked 6\n")
    report = sonde.record(["sleep", "0.2"], "--system-root", proc.parent).report
    (node,) = report["health"]["nodes"]
    assert node["mean"]["blocked"] == pytest.approx(6)
    assert node["mean"]["dirty"] is None and node["cores"] is None
    assert "pressure stall" in [gap["what"] for gap in report["not_measured"]]


def test_health_can_be_turned_off(sonde):
    report = sonde.record(["true"], "--health", "off").report
    assert report["health"] is None
    assert any("--health off" in gap["why"] for gap in report["not_measured"])

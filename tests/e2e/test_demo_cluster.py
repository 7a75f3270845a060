"""What `./dev demo cluster` runs once everything is built."""

import signal
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from support.paths import ROOT
from support.process import descendants, is_alive, kill, start, wait_until
from support.server import Client


@pytest.mark.mpi_with("openmpi", "debian")
def test_the_demo_shows_its_jobs_traffic_and_cleans_up(mpi, cluster):
    """`cluster` is only here to skip without namespaces."""
    shift = mpi.compile(ROOT / "examples" / "shift" / "main.c")
    with start([sys.executable, "-B", ROOT / "scripts" / "demo" / "cluster.py", shift]) as demo:
        link = urlsplit(demo.await_output("#page=fabric").strip())
        assert "SIMULATED" in demo.stderr
        client = Client(f"http://{link.netloc}")
        login = client.request("GET", f"{link.path}?{link.query}")
        client.headers["Cookie"] = login.headers["Set-Cookie"].partition(";")[0]
        wait_until(lambda: [job["state"] for job in client.jobs()] == ["running"] * 3, "three jobs")
        wait_until(lambda: client.get("fabric")["fabrics"], "the fabric")
        wait_until(lambda: any(rate and rate > 1e5 for rate in client.get(
            "fabric/load", fabric="simulated")["forward"]), "their traffic")
        started = descendants(demo.pid)
        folder = Path(f"/proc/{started[0]}/cwd").resolve()
        kill([demo.pid], signal.SIGINT)
        demo.wait().expect()
    wait_until(lambda: not any(map(is_alive, started)), "the demo's processes to end")
    assert folder.name.startswith("sonde-demo-") and not folder.exists()

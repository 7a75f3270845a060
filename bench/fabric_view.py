"""The network view's data, against nginx serving the same bytes from static files.

The fabric is simulated by ibsim, with 114 switches and 1,428 hosts. Every port's counters are moved
between two real sweeps. A view is the two documents that the page fetches when it opens, the
topology and the latest load, each read whole by one client over a kept connection on loopback.
"""

import contextlib
import http.client
import json
import os
import random
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

import harness
from harness import SONDE, Bench, BenchError, estimate

sys.path.insert(0, str(harness.ROOT / "tests" / "e2e"))
from testbed.ibsim import Simulator, fabric_1428  # type: ignore[import]  # noqa: E402

TOKEN = "the-benchmarks-own-administrator"
VIEW = ["/api/v1/fabric/topology", "/api/v1/fabric/load"]
VIEWS_A_ROUND = 50

NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off; sendfile on; keepalive_requests 1000000; keepalive_timeout 600;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; root static; }}
}}
"""


@contextlib.contextmanager
def sonde_server() -> Iterator[str]:
    with subprocess.Popen([SONDE, "serve", "--listen", "127.0.0.1:0", "--data", "data"], text=True,
                          env={**os.environ, "SONDE_ADMIN_TOKEN": TOKEN}, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            yield urlsplit(server.stdout.readline()).netloc
        finally:
            server.terminate()


@contextlib.contextmanager
def nginx(folder: Path) -> Iterator[str]:
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        raise BenchError("nginx is missing: install nginx-light")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "nginx.conf").write_text(NGINX.format(port=port))
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as server:
        try:
            while not (folder / "nginx.pid").exists() and server.poll() is None:
                time.sleep(0.01)
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


def fetch(connection: http.client.HTTPConnection, path: str) -> bytes:
    connection.request("GET", path, headers={"Authorization": f"Bearer {TOKEN}"})
    answer = connection.getresponse()
    if answer.status != 200:
        raise BenchError(f"{path} gave status {answer.status}")
    return answer.read()


def timer(address: str, paths: list[str], times: int) -> Callable[[], float]:
    def milliseconds() -> float:
        with contextlib.closing(http.client.HTTPConnection(address)) as connection:
            fetch(connection, paths[-1])
            start = time.perf_counter()
            for path in paths * times:
                fetch(connection, path)
            return (time.perf_counter() - start) * 1000 / times

    return milliseconds


def sweep_twice(address: str) -> None:
    generator = random.Random(1)
    with Simulator(fabric_1428()) as fabric:
        for most in (1, 10**9):
            fabric.console(*(
                fabric.counter_command(node, port, "PortXmitData", generator.randrange(most))
                for node, ports in fabric.network.links.items() for port in ports))
            subprocess.run([SONDE, "fabric", "watch", "--count", "1",
                            "--server", f"http://{address}"],
                           env={**fabric.env(), "SONDE_TOKEN": TOKEN}, cwd=fabric.folder,
                           stdout=subprocess.DEVNULL, check=True)


def measure(bench: Bench) -> None:
    with sonde_server() as sonde, nginx(bench.scratch) as static:
        sweep_twice(sonde)
        with contextlib.closing(http.client.HTTPConnection(sonde)) as connection:
            documents = [fetch(connection, path) for path in VIEW]
        topology, load = map(json.loads, documents)
        if sum(bool(rate) for rate in load["forward"]) < 0.99 * len(topology["links"]):
            raise BenchError("the view does not hold every link's traffic")
        for path, document in zip(VIEW, documents):
            file = bench.scratch / "static" / path.lstrip("/")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(document)
        bench.figure("the view", f"{len(topology['nodes']):,} nodes, {len(topology['links']):,} "
                     f"links, {sum(map(len, documents)) / 1000:.0f} kB")
        past = [f"{VIEW[1]}?from={load['from']}&to={load['to']}"]
        times = harness.interleave({"static files": timer(static, VIEW, VIEWS_A_ROUND),
                                    "Sonde": timer(sonde, VIEW, VIEWS_A_ROUND),
                                    "a step of playback, from the store": timer(sonde, past, 5)},
                                   bench.rounds(31))
    for name, samples in times.items():
        bench.figure(f"{name}, ms", f"{estimate(samples):.3f}")
    bench.goal("Sonde / static files", harness.paired_ratio(times["Sonde"], times["static files"]),
               at_most=2)


if __name__ == "__main__":
    harness.main(measure, __doc__)

"""Lets a Cluster's hosts, which have no route out, reach a server on this machine's loopback."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Iterable

from .cluster import Cluster

TIMEOUT = 120


class Relay:
    """127.0.0.1:`port` on each of `hosts` leads to the same address outside, by a Unix socket."""

    def __init__(self, cluster: Cluster, port: int, hosts: Iterable[str]) -> None:
        path = cluster.directory / f"relay-{port}"
        listen = f"TCP4-LISTEN:{port},bind=127.0.0.1,reuseaddr,fork"
        self._processes: list[subprocess.Popen[bytes]] = []
        try:
            self._start(["socat", f"UNIX-LISTEN:{path},fork,backlog=64", f"TCP4:127.0.0.1:{port}"])
            for host in hosts:
                self._start(cluster.on(host, "socat", listen, f"UNIX-CONNECT:{path}"))
            deadline = time.monotonic() + TIMEOUT
            while not path.exists():
                if time.monotonic() > deadline or self._processes[0].poll() is not None:
                    raise RuntimeError("socat did not start")
                time.sleep(0.01)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Relay:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._processes:
            process = self._processes.pop()
            process.terminate()
            process.wait()

    def _start(self, command: list[str]) -> None:
        self._processes.append(subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True))

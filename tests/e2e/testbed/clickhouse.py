"""Debian's ClickHouse on loopback: one server, or the shards of a cluster."""

from __future__ import annotations

import shutil
import socket
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import ExitStack
from pathlib import Path

START_SECONDS = 120
CLUSTER = "shards"
USER, PASSWORD = "keeper", "p@ss: w%rd/+"

CONFIGURATION = """<yandex>
<logger><level>warning</level><console>1</console></logger>
<listen_host>127.0.0.1</listen_host>
<http_port>{http}</http_port><tcp_port>{tcp}</tcp_port>
<path>{folder}/data/</path><tmp_path>{folder}/tmp/</tmp_path>
<users_config>{folder}/users.xml</users_config>
<mark_cache_size>268435456</mark_cache_size>
<remote_servers><{cluster}>{shards}</{cluster}></remote_servers>
</yandex>
"""
SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"
USERS = f"""<yandex>
<profiles><default></default></profiles><quotas><default></default></quotas>
<users><default><password></password><networks><ip>127.0.0.1</ip></networks>
<profile>default</profile><quota>default</quota></default>
<{USER}><password>{PASSWORD}</password><networks><ip>127.0.0.1</ip></networks>
<profile>default</profile><quota>default</quota></{USER}></users>
</yandex>
"""


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


class ClickHouse:
    """Use it in `with`. After stop(), which is SIGKILL, start() brings back the same data."""

    def __init__(self, folder: Path, shards: int = 1) -> None:
        ports = _free_ports(2 * shards)
        self.urls = [f"http://127.0.0.1:{port}" for port in ports[:shards]]
        self.folders = [folder / f"shard{shard}" for shard in range(shards)]
        self._daemons: list[subprocess.Popen[bytes]] = []
        for shard, own in enumerate(self.folders):
            own.mkdir(parents=True)
            (own / "users.xml").write_text(USERS)
            (own / "config.xml").write_text(CONFIGURATION.format(
                http=ports[shard], tcp=ports[shards + shard], folder=own, cluster=CLUSTER,
                shards="".join(SHARD.format(port) for port in ports[shards:])))
        self.start()

    def __enter__(self) -> ClickHouse:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def flags_for(self, database: str) -> list[str]:
        """The options of `sonde serve`."""
        flags = [word for url in self.urls for word in ("--store", f"{url}/{database}")]
        return flags + (["--store-cluster", CLUSTER] if len(self.urls) > 1 else [])

    @property
    def flags(self) -> list[str]:
        return self.flags_for("sonde")

    def query(self, sql: str | bytes, shard: int = 0) -> str:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(self.urls[shard], sql.encode() if isinstance(sql, str) else sql,
                         START_SECONDS) as answer:
            return str(answer.read().decode().strip())

    def start(self) -> None:
        program = shutil.which("clickhouse-server") or "/usr/sbin/clickhouse-server"
        for own in self.folders:
            with open(own / "log", "ab") as log:
                self._daemons.append(subprocess.Popen(
                    ["setpriv", "--pdeathsig", "KILL", program, f"--config-file={own}/config.xml"],
                    cwd=own, stdin=subprocess.DEVNULL, stdout=log, stderr=log))
        deadline = time.monotonic() + START_SECONDS
        for shard, daemon in enumerate(self._daemons):
            while not self._answers(shard):
                if daemon.poll() is not None or time.monotonic() > deadline:
                    self.stop()
                    log_text = (self.folders[shard] / "log").read_text(errors="replace")
                    raise RuntimeError(f"ClickHouse did not start:\n{log_text[-4000:]}")
                time.sleep(0.05)

    def stop(self) -> None:
        for daemon in self._daemons:
            daemon.kill()
            daemon.wait()
        self._daemons = []

    def _answers(self, shard: int) -> bool:
        try:
            return self.query("SELECT 1", shard) == "1"
        except (urllib.error.URLError, ConnectionError):
            return False

"""Hosts with a name, a network interface and a /dev/shm of their own, joined by one switch.

Each host is a set of anonymous namespaces, kept by a process that ends when its Cluster does. So
any number of clusters can run at once, and none is left after a crash. There is no route out.
The hosts share all other files, the process table and the clock.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator, Union

Word = Union[str, int, Path]

NETWORK = "10.77.0"
LOGIN_PATH = "/usr/local/bin:/usr/bin:/bin"

SSH = """#!/bin/sh
# A stand-in for ssh. Like it, it runs a shell in the home folder, with a fresh environment.
# It works from one host to another.
while [ $# -gt 0 ]; do
    case $1 in
    -[oplFi]) shift 2 ;;
    -*) shift ;;
    *) break ;;
    esac
done
host=$1
shift
case $host in
{cases}
*) echo "ssh: Could not resolve hostname $host" >&2; exit 255 ;;
esac
exec env -i HOME={home} TMPDIR={home} PATH={path} SHELL=/bin/sh \\
    nsenter --target="$keeper" --net --uts --mount --wd={home} setsid -w /bin/sh -c "$*"
"""


class Unavailable(Exception):
    """This machine does not grant the privilege that is needed."""


def _network_of(pid: int | str) -> str | None:
    try:
        return os.readlink(f"/proc/{pid}/ns/net")
    except OSError:
        return None


class Cluster:
    """Hosts node1, node2..., whose links carry at most `rate` (as tc takes it) each way."""

    def __init__(self, hosts: int = 2, rate: str | None = None) -> None:
        self.hosts = [f"node{number}" for number in range(1, hosts + 1)]
        # Not pytest's folder, whose path is too long for the sockets that daemons make here.
        self.directory = Path(tempfile.mkdtemp(prefix="testbed-"))
        self.ssh = self.directory / "ssh"
        self._keepers: dict[str, subprocess.Popen[bytes]] = {}
        try:
            self._build()
            if rate:
                self.limit_rate(rate)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Cluster:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def address(self, host: str) -> str:
        return f"{NETWORK}.{self.hosts.index(host) + 1}"

    def on(self, host: str, *command: Word) -> list[str]:
        """The command line that runs `command` on `host`, in the caller's folder and environment.

        The command replaces it, so its process id is the command's.
        """
        # Launchers name their files for the host, and other clusters have the same names.
        return [*self._enter(host), "--wd=.", "env", f"TMPDIR={self.directory}", *map(str, command)]

    def openmpi(self, slots: int = 1, mpiexec: Word = "mpiexec.openmpi") -> list[str]:
        """Open MPI's launcher (4 or 5) with `slots` on each host. Run it `on` one of them."""
        parameters = {"plm_rsh_agent": self.ssh, "plm_rsh_no_tree_spawn": 1, "pml": "ob1",
                      "btl": "self,vader,tcp", "mpi_yield_when_idle": 1}
        words = [word for name, value in parameters.items() for word in ("--mca", name, str(value))]
        return [str(mpiexec), *words, "--bind-to", "none", "-H", self._host_list(slots)]

    def hydra(self, slots: int = 1, mpiexec: Word = "mpiexec.mpich") -> list[str]:
        """MPICH's launcher, likewise. Its ranks' data does not cross the links."""
        return [str(mpiexec), "-launcher", "rsh", "-launcher-exec", str(self.ssh),
                "-hosts", self._host_list(slots)]

    def limit_rate(self, rate: str, burst: str = "64kb", queue: str = "50ms") -> None:
        """An idle link passes `burst` at once, and drops what would wait longer than `queue`."""
        shaper = shlex.join(["root", "tbf", "rate", rate, "burst", burst, "latency", queue])
        for host in self.hosts:
            self._shell(host, f"tc qdisc replace dev eth0 {shaper}")
            self._shell("switch", f"tc qdisc replace dev {host} {shaper}")

    def set_link(self, host: str, up: bool) -> None:
        """Cuts the host's link at the switch, or mends it."""
        self._shell("switch", f"ip link set {host} {'up' if up else 'down'}")

    def connect(self, host: str, port: int) -> socket.socket:
        """A connection to a port of `host`, made from that host. It needs root."""
        def from_inside() -> socket.socket:
            with open(f"/proc/{self._keepers[host].pid}/ns/net") as network:
                if ctypes.CDLL(None).setns(network.fileno(), 0):
                    raise Unavailable("entering a network needs root")
            return socket.create_connection((self.address(host), port))

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(from_inside).result()

    def link_bytes(self) -> dict[str, tuple[int, int]]:
        """{host: (sent, received)} so far, headers included."""
        ports = json.loads(self._shell("switch", "ip -json -statistics link show"))
        return {port["ifname"]: (port["stats64"]["rx"]["bytes"], port["stats64"]["tx"]["bytes"])
                for port in ports if port["ifname"] in self.hosts}

    def shared_memory(self, host: str) -> list[str]:
        """The names in the host's /dev/shm."""
        return self._shell(host, "ls -A /dev/shm").splitlines()

    def processes(self, name: str | None = None) -> list[int]:
        """The live processes on any host, or those whose command has that name."""
        keepers = {keeper.pid for keeper in self._keepers.values()}
        networks = {_network_of(pid) for pid in keepers} - {None, _network_of("self")}
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            if int(entry.name) not in keepers and _network_of(entry.name) in networks:
                with contextlib.suppress(OSError):
                    if name in (None, (entry / "comm").read_text(errors="replace").strip()):
                        found.append(int(entry.name))
        return found

    @contextlib.contextmanager
    def system_root(self, host: str) -> Iterator[Path]:
        """A folder for --system-root whose proc/ shows the processes of that host alone."""
        proc = self.directory / f"root-{host}" / "proc"
        proc.mkdir(parents=True)
        for name in "stat", "meminfo":
            (proc / name).symlink_to(f"/proc/{name}")
        network, stopped = _network_of(self._keepers[host].pid), threading.Event()

        def follow() -> None:
            while not stopped.wait(0.05):
                for pid in filter(str.isdigit, os.listdir("/proc")):
                    if not (proc / pid).is_symlink() and _network_of(pid) == network:
                        (proc / pid).symlink_to(f"/proc/{pid}")

        with ThreadPoolExecutor(1) as thread:
            following = thread.submit(follow)
            try:
                yield proc.parent
            finally:
                stopped.set()
            following.result()

    def close(self) -> None:
        for pid in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for keeper in self._keepers.values():
            keeper.communicate()
        self._keepers.clear()
        shutil.rmtree(self.directory, ignore_errors=True)

    def _host_list(self, slots: int) -> str:
        return ",".join(f"{host}:{slots}" for host in self.hosts)

    def _enter(self, host: str) -> list[str]:
        user = ["--user", "--preserve-credentials"] if os.geteuid() else []
        return ["nsenter", f"--target={self._keepers[host].pid}", *user,
                "--net", "--uts", "--mount"]

    def _shell(self, host: str, script: str) -> str:
        path = f"{LOGIN_PATH}:/usr/sbin:/sbin"
        done = subprocess.run([*self._enter(host), "sh", "-ec", script], text=True,
                              env={"PATH": path}, capture_output=True)
        if done.returncode:
            raise RuntimeError(f"on {host}, `{script}` failed: {done.stderr}")
        return done.stdout

    def _keep(self, host: str, *unshare: str) -> None:
        keeper = subprocess.Popen(
            [*unshare, "--net", "--uts", "--mount", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            start_new_session=True)
        assert keeper.stdout
        if not keeper.stdout.readline():
            raise Unavailable(f"no namespaces: {keeper.communicate()[1].decode().strip()}")
        self._keepers[host] = keeper

    def _build(self) -> None:
        names = self.directory / "hosts"
        names.write_text("127.0.0.1 localhost\n"
                         + "".join(f"{self.address(host)} {host}\n" for host in self.hosts))
        self._keep("switch", "unshare", *(["--map-root-user"] if os.geteuid() else []))
        self._shell("switch", "ip link add fabric type bridge; ip link set fabric up")
        for host in self.hosts:
            self._keep(host, *self._enter("switch"), "unshare")
            self._shell("switch", f"""
                ip link add {host} type veth peer name eth0 netns {self._keepers[host].pid}
                ip link set {host} master fabric up""")
            self._shell(host, f"""
                hostname {host}
                mount --bind {shlex.quote(str(names))} /etc/hosts
                mount -t tmpfs tmpfs /dev/shm
                mount -t sysfs sysfs /sys
                ip link set lo up
                ip link set eth0 addrgenmode none
                ip address add {self.address(host)}/24 dev eth0
                ip link set eth0 up""")
        cases = (f"{host}|{self.address(host)}) keeper={self._keepers[host].pid} ;;"
                 for host in self.hosts)
        self.ssh.write_text(SSH.format(cases="\n".join(cases), path=LOGIN_PATH,
                                       home=shlex.quote(str(self.directory))))
        self.ssh.chmod(0o755)

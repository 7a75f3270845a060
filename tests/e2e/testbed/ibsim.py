"""A simulated InfiniBand fabric: ibsim, managed by a real opensm. It needs no privilege.

    with Simulator(fat_tree(["node1", "node2", "node3", "node4"], per_leaf=2, spines=2)) as fabric:
        fabric.set_counter("leaf000", 3, "PortXmitData", 1000)
        subprocess.run(["sonde", "fabric", "counters"], env=fabric.env(), cwd=fabric.folder)

No data crosses it: counters move by what is set, and by 72 words for each query through a port.
It takes ten clients at a time, opensm among them.
"""

from __future__ import annotations

import ctypes
import glob
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

TIMEOUT = 180
TOOL_PATH = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])
EXTENDED_COUNTERS = {"PortXmitData", "PortRcvData", "PortXmitPkts", "PortRcvPkts"}
PR_SET_PDEATHSIG = 1


@dataclass
class Network:
    """Nodes by name, in the order added. An adapter's name is its description."""

    switches: dict[str, int] = field(default_factory=dict)  # their numbers of ports
    adapters: dict[str, int] = field(default_factory=dict)
    links: dict[str, dict[int, tuple[str, int, str]]] = field(default_factory=dict)

    def link(self, a: str, b: str, rate: str = "4xEDR") -> None:
        """Joins the next free port of each."""
        near, far = self.links.setdefault(a, {}), self.links.setdefault(b, {})
        port, peer_port = len(near) + 1, len(far) + 1
        near[port], far[peer_port] = (b, peer_port, rate), (a, port, rate)

    def set_rate(self, node: str, port: int, rate: str) -> None:
        peer, peer_port, _ = self.links[node][port]
        self.links[node][port] = (peer, peer_port, rate)
        self.links[peer][peer_port] = (node, port, rate)

    @property
    def link_count(self) -> int:
        return sum(map(len, self.links.values())) // 2

    def text(self) -> str:
        """As ibsim reads it."""
        lines = []
        for kind, nodes in (("Hca", self.adapters), ("Switch", self.switches)):
            for name, ports in nodes.items():
                lines.append(f'{kind}\t{ports} "{name}"')
                lines += [f'[{port}]\t"{peer}"[{peer_port}]\t# lid 0 {rate}'
                          for port, (peer, peer_port, rate) in self.links.get(name, {}).items()]
                lines.append("")
        return "\n".join(lines) + "\n"


def fat_tree(hosts: int | Sequence[str], per_leaf: int, spines: int, uplinks: int | None = None,
             rate: str = "4xEDR") -> Network:
    """Hosts, by name or as node0000..., fill leaf000... from port 1. Each leaf's next ports are its
    uplinks, one for each of spine00... unless fewer are asked for; those are dealt out in turn."""
    names = [f"node{n:04}" for n in range(hosts)] if isinstance(hosts, int) else list(hosts)
    network = Network(adapters=dict.fromkeys(names, 1))
    leaves = [f"leaf{n:03}" for n in range(-(-len(names) // per_leaf))]
    tops = [f"spine{n:02}" for n in range(spines)]
    for number, name in enumerate(names):
        network.link(name, leaves[number // per_leaf], rate)
    next_top = itertools.cycle(tops)
    for leaf in leaves:
        for _ in range(spines if uplinks is None else uplinks):
            network.link(leaf, next(next_top), rate)
    network.switches = {name: max(len(network.links.get(name, {})), 8) for name in leaves + tops}
    return network


def three_tiers(hosts: int, per_leaf: int, leaves_a_pod: int, uplinks: int, cores: int) -> Network:
    """Pods of leaves, each with `uplinks` middle switches, and each of those with `cores` above."""
    network = fat_tree(hosts, per_leaf, spines=0)
    leaves = list(network.switches)
    for number, leaf in enumerate(leaves):
        for plane in range(uplinks):
            middle = f"middle{number // leaves_a_pod:02}-{plane:02}"
            if middle not in network.links:
                for core in range(cores):
                    network.link(middle, f"core{plane:02}-{core:02}")
            network.link(leaf, middle)
    network.switches = {name: max(len(ports), 8) for name, ports in network.links.items()
                        if name not in network.adapters}
    return network


def fabric_1428() -> Network:
    """The size of the fabric that INAM's authors timed: 114 switches and 1,428 hosts."""
    return fat_tree(1428, per_leaf=14, spines=12)


def fabric_2016() -> Network:
    """148 switches, 2,016 hosts and 7,392 linked ports."""
    return fat_tree(2016, per_leaf=18, spines=36, uplinks=15)


def tool(name: str) -> str:
    path = shutil.which(name, path=TOOL_PATH)
    if not path:
        raise RuntimeError(f"{name} is missing: see packaging/debian-packages/test-fabric.txt")
    return path


def _preload() -> str:
    found = sorted(glob.glob("/usr/lib*/**/umad2sim/libumad2sim.so")
                   + glob.glob("/usr/lib*/umad2sim/libumad2sim.so"))
    if not found:
        raise RuntimeError("libumad2sim.so is missing: install libumad2sim0")
    return found[0]


def _end_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Simulator:
    """Runs until closed. Clients attach to the network's last adapter unless they name another."""

    def __init__(self, network: Network, manager: bool = True) -> None:
        self.network = network
        self.folder = Path(tempfile.mkdtemp(prefix="sonde-ibsim-"))
        self._processes: list[subprocess.Popen[bytes]] = []
        self._marks = itertools.count()
        try:
            self._start_simulator()
            if manager:
                self._start_manager()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Simulator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._processes:
            process = self._processes.pop()
            process.kill()
            process.communicate()
        shutil.rmtree(self.folder, ignore_errors=True)

    def variables(self, host: str | None = None) -> dict[str, str]:
        """What a client needs in its environment. It also needs a folder that it can write."""
        return {"LD_PRELOAD": _preload(), "IBSIM_SOCKNAME": self.folder.name,
                "SIM_HOST": host or next(reversed(self.network.adapters))}

    def env(self, host: str | None = None) -> dict[str, str]:
        return {**os.environ, **self.variables(host)}

    def run(self, name: str, *arguments: object) -> str:
        """The output of one of the standard tools, such as ibnetdiscover."""
        return subprocess.run([tool(name), *map(str, arguments)], env=self.env(), cwd=self.folder,
                              capture_output=True, text=True, check=True, timeout=TIMEOUT).stdout

    def console(self, *lines: str) -> None:
        """Gives ibsim commands, and returns when it has carried them out."""
        mark = f"no-such-node-{next(self._marks)}"
        script, log = self.folder / "commands", self.folder / "ibsim.log"
        script.write_text("".join(f"{line}\n" for line in (*lines, f'Dump "{mark}"')))
        start, pipe = log.stat().st_size, self._processes[0].stdin
        assert pipe
        pipe.write(f"!{script}\n".encode())
        pipe.flush()

        def answered() -> bool:
            with log.open("rb") as file:
                file.seek(start)
                return mark.encode() in file.read()

        self._await(answered, "ibsim's console")

    @staticmethod
    def counter_command(node: str, port: int, counter: str, value: int) -> str:
        """For `console`. `counter` is named as perfquery prints it. Data is in 4-byte words."""
        group = "PortCountersExtended" if counter in EXTENDED_COUNTERS else "PortCounters"
        return f'PerformanceSet "{node}"[{port}] {group}.{counter}={value}'

    def set_counter(self, node: str, port: int, counter: str, value: int) -> None:
        self.console(self.counter_command(node, port, counter, value))

    def unlink(self, node: str, port: int) -> None:
        """opensm reroutes a moment later."""
        self.console(f'Unlink "{node}"[{port}]')

    def relink(self, node: str, port: int) -> None:
        self.console(f'ReLink "{node}"[{port}]')

    def _spawn(self, argv: list[str], log: str, env: dict[str, str]) -> None:
        with (self.folder / log).open("wb") as output:
            self._processes.append(subprocess.Popen(
                argv, env=env, cwd=self.folder, stdin=subprocess.PIPE, stdout=output,
                stderr=subprocess.STDOUT, start_new_session=True, preexec_fn=_end_with_parent))

    def _await(self, condition: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            if time.monotonic() > deadline or any(p.poll() is not None for p in self._processes):
                logs = "\n".join(path.read_text(errors="replace")[-2000:]
                                 for path in self.folder.glob("*.log"))
                raise RuntimeError(f"waited in vain for {what}:\n{logs}")
            time.sleep(0.005)

    def _start_simulator(self) -> None:
        network = self.network
        (self.folder / "net").write_text(network.text())
        nodes = len(network.switches) + len(network.adapters)
        ports = sum(network.switches.values()) + sum(network.adapters.values()) + nodes
        self._spawn([tool("stdbuf"), "-oL", tool("ibsim"), "-s", "-N", str(nodes + 8), "-S",
                     str(len(network.switches) + 8), "-P", str(ports + 64), "net"], "ibsim.log",
                    {**os.environ, "IBSIM_SOCKNAME": self.folder.name})
        self.console()

    def _start_manager(self) -> None:
        log = self.folder / "opensm.log"
        env = {**self.env(next(iter(self.network.adapters))), "OSM_CACHE_DIR": str(self.folder),
               "OSM_TMP_DIR": str(self.folder)}
        self._spawn([tool("opensm"), "-F", os.devnull, "-f", str(log), "-d2", "-t", "5000"],
                    "manager.log", env)
        self._await(lambda: log.exists() and b"SUBNET UP" in log.read_bytes(), "opensm")

"""Routes through a simulated fabric, as ibtracert follows them, to set counters along."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

from .ibsim import Simulator

Port = tuple[str, int]
Pair = tuple[str, str]


class Routes:
    def __init__(self, fabric: Simulator) -> None:
        self.fabric = fabric
        ports = re.findall(r"^CA +(\d+) .*?\( '([^']*)'", fabric.run("ibnetdiscover", "-p"), re.M)
        self._lids = {name: lid for lid, name in ports}

    def between(self, source: str, destination: str) -> list[Port]:
        """The ports that send, the source's first. CalledProcessError while there is no route."""
        trace = self.fabric.run("ibtracert", self._lids[source], self._lids[destination])
        ports, node = [], source
        for number in map(int, re.findall(r"^\[(\d+)\] ->", trace, re.MULTILINE)):
            ports.append((node, number))
            node = self.fabric.network.links[node][number][0]
        return ports

    def sharing_an_uplink(self, near: Sequence[str], far: Sequence[str]) -> tuple[Pair, Pair, Port]:
        """Two pairs of hosts from one leaf to another, and the leaf's port that both leave by."""
        uplinks = {host: self.between(near[0], host)[1] for host in far}
        one, other = next(hosts for hosts in itertools.combinations(far, 2)
                          if uplinks[hosts[0]] == uplinks[hosts[1]])
        return (near[0], one), (near[1], other), uplinks[one]

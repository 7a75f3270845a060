"""A server under test, and nodes that replay one node's real frames to it."""

import http.client
import json
import os
import re
import select
import socket
import struct
import subprocess
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .programs import SONDE, BenchError, start

TOKEN = "the-benchmarks-own-token"
HEADER_BYTES = 48
SECOND = 10**9


class Server:
    def __init__(self, folder: Path, flags: Sequence[str] = ()) -> None:
        self.folder = folder
        self._process = start([SONDE, "serve", "--data", folder, "--listen", "127.0.0.1:0", *flags],
                              {"SONDE_ADMIN_TOKEN": TOKEN}, stderr=subprocess.DEVNULL)
        assert self._process.stdout
        link = re.match(r"http://127.0.0.1:(\d+)/", self._process.stdout.readline())
        if not link:
            raise BenchError("sonde serve did not start")
        self.port = int(link[1])

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.communicate()

    def connect(self) -> socket.socket:
        link = socket.create_connection(("127.0.0.1", self.port))
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return link

    def get(self, path: str) -> Any:
        link = http.client.HTTPConnection("127.0.0.1", self.port)
        link.request("GET", f"/api/v1/{path}", headers={"Authorization": f"Bearer {TOKEN}"})
        document = json.load(link.getresponse())
        link.close()
        return document

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fetch(link: socket.socket, path: str) -> tuple[float, int]:
    """The seconds that a GET takes, and its body's length, with little of the client's own work."""
    request = f"GET {path} HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\n\r\n".encode()
    began = time.perf_counter()
    link.sendall(request)
    data = link.recv(1 << 16)
    head = data[:data.index(b"\r\n\r\n") + 4]
    length = int(head.partition(b"Content-Length: ")[2].split()[0])
    missing = len(head) + length - len(data)
    while missing:
        missing -= len(link.recv(min(missing, 1 << 20)))
    seconds = time.perf_counter() - began
    if not head.startswith(b"HTTP/1.1 200"):
        raise BenchError(f"{path} gave {data[:500]!r}")
    return seconds, length


def split_frames(data: bytes) -> list[bytes]:
    """Only whole ones, since the file may still be growing."""
    frames, at = [], 0
    while at + HEADER_BYTES <= len(data):
        end = at + HEADER_BYTES + struct.unpack_from("<I", data, at + 32)[0]
        if end > len(data):
            break
        frames.append(data[at:end])
        at = end
    return frames


class Node:
    """Sends recorded frames as a stream of its own: only their headers change."""

    def __init__(self, number: int, job: int) -> None:
        self.number = number
        self.sequence = 0
        self._head = (f"POST /api/v1/frames HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\n"
                      f"Sonde-Scheduler: slurm\r\nSonde-Job: {job}\r\nSonde-Owner: user{job % 97}"
                      "\r\nContent-Length: %d\r\n\r\n").encode()

    def stamp(self, frame: bytes, when: float) -> bytes:
        header = frame[:8] + struct.pack("<QQq", self.number + 1, self.sequence,
                                         int(when * SECOND)) + frame[32:40]
        self.sequence += 1
        checksum = 0xcbf29ce484222325
        for byte in header:
            checksum = (checksum ^ byte) * 0x100000001b3 & 0xffffffffffffffff
        return header + struct.pack("<Q", checksum) + frame[HEADER_BYTES:]

    def request(self, frames: Iterable[tuple[bytes, float]]) -> bytes:
        body = b"".join(self.stamp(frame, when) for frame, when in frames)
        return self._head % len(body) + body


class Links:
    """Connections with at most one request in flight each."""

    def __init__(self, server: Server, count: int) -> None:
        self.links = [server.connect() for _ in range(count)]
        self._places = {link.fileno(): place for place, link in enumerate(self.links)}
        self._poll = select.epoll()
        for link in self.links:
            self._poll.register(link, select.EPOLLIN)
        # The server soon hangs up on a new connection that stays silent.
        self.flood([Node(0, 0).request([])] * count)

    def __enter__(self) -> "Links":
        return self

    def __exit__(self, *_: object) -> None:
        self._poll.close()
        for link in self.links:
            link.close()

    def answered(self, timeout: float) -> list[int]:
        """The places of the connections whose request has been acknowledged."""
        places = [self._places[fd] for fd, _ in self._poll.poll(timeout)]
        for place in places:
            answer = self.links[place].recv(4096)
            while answer and not answer.endswith(b"}\n"):
                answer += self.links[place].recv(4096)
            if not answer.startswith(b"HTTP/1.1 200"):
                raise BenchError(f"the server refused frames: {answer!r}")
        return places

    def flood(self, requests: Sequence[bytes]) -> float:
        """Sends them as fast as they are acknowledged, and returns the seconds that it took."""
        began = time.perf_counter()
        free, sent, done = list(range(len(self.links))), 0, 0
        while done < len(requests):
            for place in free[:len(requests) - sent]:
                self.links[place].sendall(requests[sent])
                sent += 1
            free = self.answered(-1)
            done += len(free)
        return time.perf_counter() - began

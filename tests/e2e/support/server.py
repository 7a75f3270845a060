"""Runs `sonde serve` on loopback, and talks to it."""

import http.client
import ipaddress
import json
import os
import pwd
import re
import signal
import socket
import struct
from dataclasses import dataclass
from urllib.parse import quote, urlencode, urlsplit

from . import process
from .sonde import Sonde

ADMIN_TOKEN = "the-tests-own-administrator"
FRAME_HEADER_BYTES = 48


def free_port(host="127.0.0.1"):
    with socket.socket() as probe:
        probe.bind((host, 0))
        return probe.getsockname()[1]


def not_me(name):
    """For a user who must differ from the administrator, who has this process's login name."""
    return f"{name}2" if name == pwd.getpwuid(os.geteuid()).pw_name else name


def split_frames(data):
    """A node file's frames, each as it is stored."""
    frames, at = [], 0
    while at < len(data):
        end = at + FRAME_HEADER_BYTES + struct.unpack_from("<I", data, at + 32)[0]
        frames.append(data[at:end])
        at = end
    return frames


def sonde_headers(**values):
    """job_started=5 gives Sonde-Job-Started: 5."""
    return {"Sonde-" + name.title().replace("_", "-"): quote(str(value), errors="surrogateescape")
            for name, value in values.items()}


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def expect(self, status=200):
        assert self.status == status, f"expected {status}, got {self.status}: {self.body[:2000]!r}"
        return self

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        document = json.loads(self.body)
        assert document["schema"] == 1
        return document


class Client:
    """Sends requests with one credential. A path without a leading slash is below /api/v1."""

    def __init__(self, url, token=None, headers=None, tls=None):
        self.url = url
        self.token = token
        self.headers = {**({"Authorization": f"Bearer {token}"} if token else {}),
                        **(headers or {})}
        self.tls = tls

    def connect(self):
        place = urlsplit(self.url)
        # From here, the address of a test cluster's host would lead to the real network.
        assert place.hostname == "localhost" or ipaddress.ip_address(place.hostname).is_loopback, \
            f"{self.url} is not on loopback: connect from within the cluster"
        if place.scheme == "https":
            return http.client.HTTPSConnection(place.netloc, timeout=process.TIMEOUT,
                                               context=self.tls)
        return http.client.HTTPConnection(place.netloc, timeout=process.TIMEOUT)

    def request(self, method, path, body=None, headers=None, **query):
        """A dict as `body` goes as JSON. from_=1 gives the parameter from=1."""
        path = path if path.startswith("/") else f"/api/v1/{path}"
        if query:
            path += "?" + urlencode({name.rstrip("_"): value for name, value in query.items()})
        link = self.connect()
        try:
            link.request(method, path, json.dumps(body) if isinstance(body, dict) else body,
                         {**self.headers, **(headers or {})})
            answer = link.getresponse()
            return Answer(answer.status, answer.headers, answer.read())
        finally:
            link.close()

    def get(self, path, **query):
        return self.request("GET", path, **query).expect().json

    def post(self, path, body):
        return self.request("POST", path, body).expect().json

    def put(self, path, body):
        return self.request("PUT", path, body).expect().json

    def jobs(self, **query):
        return self.get("jobs", **query)["jobs"]

    def send(self, frames, **headers):
        """Posts frames. See sonde_headers."""
        return self.request("POST", "frames", frames, sonde_headers(**headers))

    def upload(self, folder, **headers):
        """Posts a run folder, as the run of the folder's name, and returns the job's id."""
        ids = {self.send(file.read_bytes(), **{"run": folder.name, **headers}).expect().json["job"]
               for file in sorted(folder.glob("*.sonde"))}
        assert len(ids) == 1
        return ids.pop()


class Server(Client):
    """A server with its data in `folder`, and its administrator's client. Use it in `with`.

    `flags` go to `sonde serve`, and `prefix` before the command. After stop() or kill(), start()
    brings it back on the same port.
    """

    def __init__(self, folder, *flags, env=None, listen="127.0.0.1:0", prefix=(), tls=None):
        super().__init__(None, ADMIN_TOKEN, tls=tls)
        self.folder = folder
        self.flags = list(flags)
        self.env = {"SONDE_ADMIN_TOKEN": ADMIN_TOKEN, "no_proxy": "*", **(env or {})}
        self.listen = listen
        self.prefix = list(prefix)
        self.job = None
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if self.job and not failure:
            self.stop()
        self.kill()

    def start(self):
        self.job = process.start([*self.prefix, Sonde.path, "serve", "--data", self.folder,
                                  "--listen", self.listen, *self.flags], env=self.env)

        def announced():
            assert self.job.running, self.job.wait()
            return re.search(r"^sonde: serving (\S+)\n", self.job.stderr, re.MULTILINE)

        self.url = process.wait_until(announced, "the server to listen")[1]
        self.listen = urlsplit(self.url).netloc

    def stop(self):
        """Asks it to end, which it must do cleanly."""
        process.kill([self.job.pid], signal.SIGTERM)
        self.job.wait().expect()
        self.kill()

    def kill(self):
        if self.job:
            self.job.__exit__()
        self.job = None

    @property
    def link(self):
        """The printed link, which logs in as an administrator."""
        return process.wait_until(lambda: self.job.stdout.strip(), "the link")

    def client(self, token=None, headers=None):
        return Client(self.url, token, headers, self.tls)

    def user(self, name, role="user"):
        """A client with a new token, which is its `token`."""
        return self.client(self.post("tokens", {"user": name, "role": role})["token"])

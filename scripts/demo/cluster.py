"""A cluster on one machine: `./dev demo cluster`.

The hosts are network namespaces and the jobs are real. Their data crosses virtual Ethernet links,
and what each host sends there is added to the simulator's counters along ibtracert's route.
"""

import contextlib
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "e2e"))

from testbed import Cluster, Unavailable  # type: ignore[import]  # noqa: E402
from testbed.ibsim import Simulator, fat_tree  # type: ignore[import]  # noqa: E402
from testbed.relay import Relay  # type: ignore[import]  # noqa: E402
from testbed.routes import Port, Routes  # type: ignore[import]  # noqa: E402

SONDE = str(ROOT / "build" / "bin" / "sonde")
HOSTS, PER_LEAF, SPINES = 12, 4, 2
RANKS_A_HOST = 2

# The slowest that InfiniBand has, 250 MB/s, so that one machine's traffic can fill a link.
LINK_RATE = "1xSDR"
PACKET_BYTES = 2048
TICK_SECONDS = 0.05
FAULT_SECONDS = 120
JOB_SECONDS = 24 * 3600


@dataclass
class Job:
    """Each host sends to the next."""

    name: str
    hosts: list[str]
    megabytes_a_host: float


def say(text: str) -> None:
    print(f"demo: {text}", file=sys.stderr, flush=True)


@contextlib.contextmanager
def running(command: list[str], log: Path, env: dict[str, str],
            output: int | None = None) -> Iterator["subprocess.Popen[str]"]:
    """In a session of its own, so that Ctrl-C reaches only the demo, which ends things in order."""
    with log.open("w") as file:
        process = subprocess.Popen(command, env=env, cwd=log.parent, text=True, stderr=file,
                                   stdin=subprocess.DEVNULL, stdout=output or file,
                                   start_new_session=True)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


class Traffic:
    """Moves the simulator's counters by what the hosts really send."""

    def __init__(self, cluster: Cluster, routes: Routes, jobs: list[Job]) -> None:
        self.cluster, self.routes, self.fabric = cluster, routes, routes.fabric
        self.partners = {host: job.hosts[(i + 1) % len(job.hosts)]
                         for job in jobs for i, host in enumerate(job.hosts)}
        self.paths: dict[str, list[Port]] = {}
        self.sent = cluster.link_bytes()
        self.totals: Counter[Port] = Counter()
        self.follow_routes()

    def follow_routes(self) -> None:
        for host, partner in self.partners.items():
            # While opensm is rerouting, the old route stands.
            with contextlib.suppress(subprocess.CalledProcessError):
                self.paths[host] = self.routes.between(host, partner)

    def advance(self) -> None:
        before, self.sent = self.sent, self.cluster.link_bytes()
        for host, path in self.paths.items():
            for port in path:
                self.totals[port] += self.sent[host][0] - before[host][0]
        lines = []
        for (node, number), total in self.totals.items():
            peer, peer_number, _ = self.fabric.network.links[node][number]
            for end, way in (((node, number), "Xmit"), ((peer, peer_number), "Rcv")):
                lines += [Simulator.counter_command(*end, f"Port{way}Data", total // 4),
                          Simulator.counter_command(*end, f"Port{way}Pkts", total // PACKET_BYTES)]
        self.fabric.console(*lines)


def plan(hosts: list[str], routes: Routes) -> tuple[list[Job], Port]:
    """Two jobs that share an uplink, a third among the other hosts, and that uplink."""
    heavy, light, uplink = routes.sharing_an_uplink(hosts[:PER_LEAF], hosts[PER_LEAF:2 * PER_LEAF])
    return [Job("heavy-shift", list(heavy), 170), Job("light-shift", list(light), 50),
            Job("small-shift", [hosts[2], *hosts[2 * PER_LEAF:][:3]], 4)], uplink


def launch(cluster: Cluster, job: Job, program: str, url: str) -> list[str]:
    launcher = cluster.openmpi(mpiexec=shutil.which("mpiexec.openmpi") or "mpiexec")
    launcher[-1] = ",".join(f"{host}:{RANKS_A_HOST}" for host in job.hosts)
    return [*cluster.on(job.hosts[0], SONDE, "run", "--quiet", "--server", url, "-o", job.name),
            "--", *launcher, program, str(RANKS_A_HOST), str(job.megabytes_a_host / RANKS_A_HOST),
            str(JOB_SECONDS)]


def drive(traffic: Traffic, faulty: Port, parts: dict[Path, "subprocess.Popen[str]"]) -> None:
    """Runs until a part ends. One uplink counts errors, and is unplugged now and then."""
    fabric, began, second, unplugged = traffic.fabric, time.monotonic(), 0, False
    while True:
        traffic.advance()
        time.sleep(TICK_SECONDS)
        if time.monotonic() - began < second + 1:
            continue
        second += 1
        for log, process in parts.items():
            if process.poll() is not None:
                raise RuntimeError(f"{log.stem} has ended:\n{log.read_text(errors='replace')}")
        fabric.set_counter(*faulty, "SymbolErrorCounter", second // 4)
        phase = second % (3 * FAULT_SECONDS)
        if unplugged != (FAULT_SECONDS <= phase < 2 * FAULT_SECONDS):
            unplugged = not unplugged
            (fabric.unlink if unplugged else fabric.relink)(*faulty)
            say(f"{faulty[0]} port {faulty[1]} is {'unplugged' if unplugged else 'plugged in'}")
        if second >= FAULT_SECONDS and phase % FAULT_SECONDS < 10:
            traffic.follow_routes()


def demonstrate(stack: contextlib.ExitStack, program: str) -> None:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sonde-demo-")))
    token = secrets.token_urlsafe(24)
    env = {**{name: value for name, value in os.environ.items() if not name.startswith("SONDE_")},
           "SONDE_TOKEN": token}
    parts: dict[Path, subprocess.Popen[str]] = {}

    def start(name: str, command: list[str], more: dict[str, str],
              output: int | None = None) -> "subprocess.Popen[str]":
        log = folder / f"{name}.log"
        parts[log] = stack.enter_context(running(command, log, {**env, **more}, output))
        return parts[log]

    server = start("server", [SONDE, "serve", "--listen", "127.0.0.1:0", "--data", "data"],
                   {"SONDE_ADMIN_TOKEN": token}, subprocess.PIPE)
    link = server.stdout.readline().strip() if server.stdout else ""
    if not link:
        raise RuntimeError((folder / "server.log").read_text(errors="replace"))
    address = urlsplit(link)
    url = f"http://{address.netloc}"

    cluster = stack.enter_context(Cluster(hosts=HOSTS))
    network = fat_tree(cluster.hosts, PER_LEAF, SPINES, rate=LINK_RATE)
    fabric = stack.enter_context(Simulator(network))
    routes = Routes(fabric)
    jobs, uplink = plan(cluster.hosts, routes)
    traffic = Traffic(cluster, routes, jobs)
    stack.enter_context(Relay(cluster, address.port or 0, traffic.partners))
    start("watch", [SONDE, "fabric", "watch", "--server", url, "--subnet", "simulated",
                    "--interval", "5", "--rediscover", "5", "--timeout", "20"], fabric.variables())
    # Told to end together, before each is waited for.
    for launcher in [start(job.name, launch(cluster, job, program, url), {}) for job in jobs]:
        stack.callback(launcher.terminate)
    stack.callback(say, "stopping")

    faulty = ("leaf002", PER_LEAF + 1)
    say("THE FABRIC IS SIMULATED (ibsim, routed by a real opensm). The MPI jobs are real, on")
    say(f"{HOSTS} hosts that are namespaces of this machine; what they send moves the counters.")
    say(f"{jobs[0].name} and {jobs[1].name} share {uplink[0]} port {uplink[1]}. {faulty[0]} port "
        f"{faulty[1]} is given errors,")
    say(f"and is unplugged after {FAULT_SECONDS} s. Traffic shows within 15 s. Ctrl-C ends it all.")
    print(f"{link}#page=fabric", flush=True)
    drive(traffic, faulty, parts)


def main() -> None:
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in endings:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in endings:
        signal.signal(number, interrupt)
    try:
        with contextlib.ExitStack() as stack:
            demonstrate(stack, str(Path(sys.argv[1]).resolve()))
    except KeyboardInterrupt:
        say("everything has been stopped and removed")
    except Unavailable as reason:
        sys.exit(f"demo: its hosts need root or unprivileged user namespaces: {reason}")
    except RuntimeError as failure:
        sys.exit(f"demo: {failure}")


if __name__ == "__main__":
    main()

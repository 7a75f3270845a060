"""A real Slurm on a Cluster: the controller on its first host, and a slurmd on each."""

from __future__ import annotations

import os
import subprocess
import time
from typing import Callable

from .cluster import LOGIN_PATH, Cluster, Unavailable, Word

START_SECONDS = 60

CONFIGURATION = """\
ClusterName=testbed
SlurmctldHost={controller}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdSpoolDir={folder}/spool-%n
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmdLogFile={folder}/slurmd-%n.log
TmpFS={folder}/tmp-%n
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1
MailProg=/bin/true
MpiDefault=none
ReturnToService=2
KillWait=10
NodeName={hosts} CPUs={cpus}
PartitionName=main Nodes=ALL Default=YES State=UP
{extra}
"""

# Open MPI's ranks get no options from srun.
RANK_ENVIRONMENT = ["OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader,tcp",
                    "OMPI_MCA_mpi_yield_when_idle=1"]


class Slurm:
    """Open MPI needs `srun --mpi=pmix`, and MPICH `--mpi=pmi2`. `extra` goes into slurm.conf."""

    def __init__(self, cluster: Cluster, cpus: int = 8, extra: str = "") -> None:
        if os.geteuid():
            raise Unavailable("slurmd needs root")
        self.cluster = cluster
        self.directory = cluster.directory / "slurm"
        self.configuration = self.directory / "slurm.conf"
        self.munge_socket = self.directory / "munge.socket"
        self._daemons: list[subprocess.Popen[bytes]] = []
        try:
            self._configure(cpus, extra)
            self._start()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Slurm:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def command(self, *command: Word, host: str | None = None) -> list[str]:
        """The command line that runs `command` where Slurm's commands reach this Slurm."""
        return self.cluster.on(host or self.cluster.hosts[0], "env",
                               f"SLURM_CONF={self.configuration}", *RANK_ENVIRONMENT, *command)

    def output(self, *command: Word) -> str:
        """What a short command such as squeue prints."""
        return subprocess.run(self.command(*command), check=True, text=True,
                              stdout=subprocess.PIPE, timeout=START_SECONDS).stdout

    def close(self) -> None:
        """Stops the daemons. What jobs still run ends with the cluster."""
        for daemon in self._daemons:
            daemon.kill()
            daemon.wait()
        self._daemons.clear()

    def _configure(self, cpus: int, extra: str) -> None:
        hosts = self.cluster.hosts
        for name in ["state", *(f"{kind}-{host}" for host in hosts for kind in ("spool", "tmp"))]:
            (self.directory / name).mkdir(parents=True)
        self.configuration.write_text(CONFIGURATION.format(
            controller=hosts[0], folder=self.directory, hosts=",".join(hosts), cpus=cpus,
            extra=extra))
        (self.directory / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        key = self.directory / "munge.key"
        key.write_bytes(os.urandom(128))
        key.chmod(0o600)

    def _daemon(self, host: str, *command: Word) -> None:
        with open(self.directory / "daemons.log", "ab") as log:
            self._daemons.append(subprocess.Popen(
                self.cluster.on(host, "setpriv", "--pdeathsig", "KILL", *command),
                env={"PATH": f"{LOGIN_PATH}:/usr/sbin", "SLURM_CONF": str(self.configuration)},
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True))

    def _await(self, ready: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if time.monotonic() > deadline or any(d.poll() is not None for d in self._daemons):
                log = (self.directory / "daemons.log").read_text(errors="replace")
                raise RuntimeError(f"{what} did not start:\n{log[-4000:]}")
            time.sleep(0.05)

    def _is_listening(self) -> bool:
        return bool(self.output("ss", "--no-header", "--listening", "--tcp", "sport = 6817"))

    def _is_idle(self) -> bool:
        return set(self.output("sinfo", "--noheader", "--Node", "--format=%t").split()) == {"idle"}

    def _start(self) -> None:
        folder, controller = self.directory, self.cluster.hosts[0]
        self._daemon(controller, "munged", "--foreground", "--force",
                     f"--socket={self.munge_socket}", f"--key-file={folder}/munge.key",
                     f"--pid-file={folder}/munged.pid", f"--seed-file={folder}/munged.seed")
        self._await(self.munge_socket.exists, "munged")
        self._daemon(controller, "slurmctld", "-D", "-c")
        self._await(self._is_listening, "slurmctld")
        for host in self.cluster.hosts:
            self._daemon(host, "slurmd", "-D", "-N", host)
        self._await(self._is_idle, "slurmd")

"""A cluster on one machine: hosts in namespaces, a stand-in for ssh, and a real Slurm.

It needs only the standard library, so benchmarks can use it too. For pytest, see `fixtures`.

    with Cluster(hosts=3, rate="100mbit") as cluster, Slurm(cluster) as slurm:
        subprocess.run(cluster.on("node1", *cluster.openmpi(slots=2), "./app"))
        subprocess.run(slurm.command("srun", "--mpi=pmix", "-N3", "./app"))
"""

from .cluster import Cluster, Unavailable
from .slurm import Slurm

__all__ = ["Cluster", "Slurm", "Unavailable"]

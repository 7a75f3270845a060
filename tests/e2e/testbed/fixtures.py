"""The testbed as pytest fixtures. conftest.py offers them to every test."""

import contextlib

import pytest

from . import Cluster, Slurm, Unavailable


@contextlib.contextmanager
def _started(kind, *arguments, **options):
    try:
        made = kind(*arguments, **options)
    except Unavailable as reason:
        pytest.skip(f"missing privilege: {reason}")
    with made:
        yield made


@pytest.fixture(scope="session")
def cluster():
    """Two hosts, node1 and node2, shared by the session's tests."""
    with _started(Cluster) as made:
        yield made


@pytest.fixture
def new_cluster():
    """Makes a Cluster for one test, as in new_cluster(hosts=4, rate="100mbit")."""
    with contextlib.ExitStack() as stack:
        yield lambda **options: stack.enter_context(_started(Cluster, **options))


@pytest.fixture(scope="session")
def slurm(cluster):
    """Slurm on `cluster`, with 8 CPUs a node."""
    with _started(Slurm, cluster) as made:
        yield made

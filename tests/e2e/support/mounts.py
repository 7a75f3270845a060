"""Mounts of a command's own, for small disks that a test can fill."""

import contextlib
import errno
import functools
from pathlib import Path

import pytest

from .process import run


@functools.cache
def _find_namespace_command():
    for options in ["--mount", "--ipc"], ["--map-root-user", "--mount", "--ipc"]:
        if run(["unshare", *options, "mount", "-t", "tmpfs", "tmpfs", "/dev/shm"]).status == 0:
            return ["unshare", *options]
    return None


def namespace_command():
    """Words that give a command mounts and System V IPC of its own. Skips the test without."""
    return _find_namespace_command() or pytest.skip("no privilege to make a mount namespace")


def on_small_disk(folder, size):
    """Words before a command, which then finds a disk of that size at `folder`."""
    folder.mkdir()
    script = 'mount -t tmpfs -o "size=$1,mode=700" tmpfs "$2" && shift 2 && exec "$@"'
    return [*namespace_command(), "sh", "-c", script, "sh", size, folder]


@contextlib.contextmanager
def filled(pid, folder):
    """Leaves no room on the disk that process `pid` has at `folder`."""
    filler = Path(f"/proc/{pid}/root{folder}/.filler")
    with open(filler, "wb", buffering=0) as file, pytest.raises(OSError) as failure:
        while file.write(bytes(1 << 16)):
            pass
    assert failure.value.errno == errno.ENOSPC
    try:
        yield
    finally:
        filler.unlink(missing_ok=True)

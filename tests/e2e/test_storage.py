"""Bad disks cost one warning, damaged files give what is readable, and nothing is left behind."""

import shlex
import shutil

import pytest

from support import OPENMPI
from support.mounts import namespace_command

MAGIC = b"SNDF"
RING_OUTPUT = ["total 3"] * 2


def in_namespace(sonde, before, command, after="true"):
    """Runs `command` between two scripts, with mounts and System V IPC of their own."""
    script = f'set -e; {before}; set +e; "$@"; status=$?; {after}; exit $status'
    return sonde.execute([*namespace_command(), "sh", "-c", script, "sh", *command])


def recording_to(sonde, folder, command, *flags):
    return [sonde.path, "run", "-o", folder, *flags, "--", *command]


def check_one_warning(result, cause, output=RING_OUTPUT):
    assert result.expect().lines == output
    assert len(result.notices) == 1, result
    assert cause in result.notices[0]


SMALL_DISK = "mkdir disk; mount -t tmpfs -o size=64k tmpfs disk"
FILL = "cat /dev/zero >disk/filler 2>/dev/null || true"


def test_read_only_disk(sonde, mpi):
    result = in_namespace(sonde, "mkdir disk; mount -t tmpfs -o ro tmpfs disk",
                          recording_to(sonde, "disk/run", mpi.job("ring.c")))
    check_one_warning(result, "Read-only file system")


def test_full_disk(sonde, mpi):
    result = in_namespace(sonde, f"{SMALL_DISK}; {FILL}",
                          recording_to(sonde, "disk/run", mpi.job("ring.c")))
    check_one_warning(result, "No space left on device")


def test_full_disk_under_a_launcher(sonde, mpi):
    command = mpi.launch(2, *recording_to(sonde, "disk/run", [mpi.compile("ring.c")]))
    check_one_warning(in_namespace(sonde, f"{SMALL_DISK}; {FILL}", command),
                      "No space left on device")


def test_disk_that_fills_during_the_job_keeps_the_start(sonde, mpi):
    ring = shlex.join(map(str, mpi.job("ring.c")))
    report = f"{shlex.quote(str(sonde.path))} report disk/run --format json"
    # The job goes on until it has surely outgrown the file's last page.
    script = (f"{ring}; until {report} 2>&1 | grep -q MPI_Finalize; do sleep 0.02; done; {FILL}; "
              "for i in $(seq 100); do sleep 0.01; done")
    command = recording_to(sonde, "disk/run", ["sh", "-c", script], "--interval", "0.01")
    result = in_namespace(sonde, SMALL_DISK, command, after="cp -r disk/run kept")
    check_one_warning(result, "No space left on device")
    steps = sonde.open(sonde.directory / "kept")
    assert steps.counts["MPI_Isend"] == 20


def test_folder_that_cannot_be_made(sonde, mpi):
    (sonde.directory / "file").touch()
    result = sonde.execute(recording_to(sonde, "file/run", mpi.job("ring.c")))
    check_one_warning(result, "Not a directory")


def test_folder_unusable_on_one_rank(sonde, mpi):
    (sonde.directory / "file").touch()
    ring = [mpi.compile("ring.c")]
    result = sonde.execute([*mpi.launch(1, *recording_to(sonde, "run", ring)),
                            ":", "-n", "1", *recording_to(sonde, "file/run", ring)])
    assert result.expect().lines == RING_OUTPUT
    assert len([notice for notice in result.notices if "Not a directory" in notice]) == 1
    assert sonde.open(sonde.directory / "run").counts["MPI_Isend"] == 10


def test_folder_removed_during_the_job(sonde, mpi):
    script = 'rm -rf run; exec "$@"'
    result = sonde.execute(recording_to(sonde, "run", ["sh", "-c", script, "sh",
                                                       *mpi.job("ring.c")]))
    assert result.expect().lines == RING_OUTPUT
    assert len(result.notices) <= 1, result


@pytest.mark.parametrize("limit", ["-f 1", "-n 12", "-v 30000"])
def test_tight_resource_limits_do_not_end_the_program(sonde, limit):
    script = f'ulimit {limit}; exec sh -c "echo survived"'
    assert sonde.compare(["sh", "-c", script]).result.stdout == "survived\n"


LIST_SHARED_MEMORY = "ls -A /dev/shm; tail -n +2 /proc/sysvipc/shm"


def test_nothing_is_left_in_shared_memory(sonde, mpi):
    result = in_namespace(sonde, "mount -t tmpfs tmpfs /dev/shm",
                          recording_to(sonde, "run", mpi.job("ring.c")), LIST_SHARED_MEMORY)
    assert result.expect().lines == RING_OUTPUT


def test_nothing_is_in_shared_memory_for_a_kill_to_leave(sonde):
    command = recording_to(sonde, "run", ["sh", "-c", f"{LIST_SHARED_MEMORY}; kill -KILL $$"])
    result = in_namespace(sonde, "mount -t tmpfs tmpfs /dev/shm", command, LIST_SHARED_MEMORY)
    assert result.expect(137).stdout == ""


@pytest.fixture(scope="module")
def intact(new_sonde):
    """A run of many frames, whose 20 calls a rank are spread over them."""
    return new_sonde().record(OPENMPI.job("late.c", "turns"), "--interval", "0.05")


def frame_starts(content):
    return [at for at in range(len(content)) if content.startswith(MAGIC, at)]


def damaged_copy(sonde, intact, damage):
    (original,) = intact.files
    folder = sonde.new_folder()
    folder.mkdir()
    (folder / original.name).write_bytes(damage(original.read_bytes()))
    return sonde.open(folder)


def allreduces(recording):
    return recording.counts.get("MPI_Allreduce", 0)


def says_what_is_unreadable(recording):
    result = recording.sonde("report", recording.folder).expect()
    return recording.files[0].name in result.stdout + result.stderr


def test_moved_run_needs_neither_its_place_nor_its_program(sonde, mpi, tmp_path):
    program = shutil.copy(mpi.compile("ring.c"), tmp_path / "program")
    recording = sonde.record(mpi.launch(2, program))
    before = recording.report["mpi"]
    program.unlink()
    assert sonde.open(recording.folder.rename(tmp_path / "elsewhere")).report["mpi"] == before


def test_torn_file_gives_its_whole_frames(sonde, intact):
    content = intact.files[0].read_bytes()
    starts = frame_starts(content)
    counts = []
    for start in starts[1:]:
        whole = damaged_copy(sonde, intact, lambda content: content[:start])
        torn = damaged_copy(sonde, intact, lambda content: content[:start + 30])
        if sonde("report", whole.folder).status != 0:  # no process had been recorded yet
            assert not counts
            continue
        assert torn.counts == whole.counts
        assert says_what_is_unreadable(torn)
        assert allreduces(torn) == 40 or torn.report["complete"] is False
        counts.append(allreduces(torn))
    assert counts == sorted(counts)
    assert any(0 < count < 40 for count in counts)


@pytest.mark.parametrize("offset", [0, 20, 55], ids=["magic", "header", "body"])
def test_corrupt_frame_costs_only_itself(sonde, intact, offset):
    starts = frame_starts(intact.files[0].read_bytes())
    counts = {start: allreduces(damaged_copy(sonde, intact, lambda content: content[:start]))
              for start in starts[len(starts) // 2:]}
    # A frame with calls in it, but not the first such frame, which defines their site.
    start, end = next((start, end) for start, end in zip(counts, list(counts)[1:])
                      if 2 <= counts[start] < counts[end])

    def flip(content):
        at = start + offset
        return content[:at] + bytes([content[at] ^ 0x10]) + content[at + 1:]

    corrupt = damaged_copy(sonde, intact, flip)
    assert allreduces(corrupt) == 40 - (counts[end] - counts[start])
    assert corrupt.report["complete"] is False
    assert says_what_is_unreadable(corrupt)


def test_zeros_after_the_last_frame_lose_nothing(sonde, intact):
    padded = damaged_copy(sonde, intact, lambda content: content + bytes(4096))
    assert padded.counts == intact.counts
    assert says_what_is_unreadable(padded)


@pytest.mark.parametrize("content", [b"", b"not a recording\n" * 100], ids=["empty", "text"])
def test_file_with_no_frame_is_a_clear_failure(sonde, intact, content):
    recording = damaged_copy(sonde, intact, lambda _: content)
    result = sonde("report", recording.folder).expect(1)
    assert result.stdout == ""
    assert recording.folder.name in result.stderr

"""`sonde run` on one host: how it treats its command, and how it chooses the folder."""

import os
import shlex
import shutil
import signal
import socket
import subprocess

import pytest
from support import (BUILD, OPENMPI, compile_program, environment, is_alive, run, start,
                     wait_until)
from testbed.checks import assert_whole_ring, messages, mpi_steps, names_in, summaries

OWN_FILE = f"{socket.gethostname()}.sonde"


def line(command):
    return shlex.join(map(str, command))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_program_without_mpi_keeps_its_input_output_and_status(sonde):
    recording = sonde.record(["sh", "-c", "cat; echo oops >&2; exit 42"], stdin="in\n", status=42)
    assert recording.result.stdout == "in\n"
    assert recording.result.stderr.startswith("oops\n")
    assert summaries(recording.result) == 1
    assert recording.report["ranks"] == 1
    assert names_in(recording.folder) == [OWN_FILE]


def test_quiet_prints_nothing(sonde):
    assert sonde.record(["true"], "--quiet").result.stderr == ""


@pytest.mark.parametrize("name", ["TERM", "KILL", "SEGV", "PIPE"])
def test_it_dies_of_the_signal_that_killed_the_command(sonde, name):
    command = [sonde.path, "run", "--", "sh", "-c", f"ulimit -c 0; kill -{name} $$"]
    done = subprocess.run(command, cwd=sonde.directory, env=environment(), capture_output=True)
    assert done.returncode == -signal.Signals[f"SIG{name}"]


@pytest.mark.parametrize("program, status, cause", [("no-such-program", 127, "command not found"),
                                                    ("/etc/passwd", 126, "Permission denied")])
def test_a_command_that_cannot_run(sonde, program, status, cause):
    result = sonde("run", "--", program).expect(status)
    assert result.stderr == f"sonde: cannot run {program}: {cause}\n"
    assert names_in(sonde.directory) == []


def test_the_command_inherits_descriptors_and_signal_settings_and_nothing_else(sonde):
    show = "ls /proc/self/fd; grep -E 'SigBlk|SigIgn' /proc/self/status"
    setting = ["env", "--ignore-signal=CHLD,HUP", "--block-signal=USR2"]

    def inherited(*wrapper):
        outputs = []
        for command in show.split("; "):
            script = f"exec {line([*setting, *wrapper])} {command} 7</dev/null"
            outputs.append(run(["sh", "-c", script], cwd=sonde.directory).expect().stdout)
        return outputs

    assert inherited(sonde.path, "run", "-q", "--") == inherited()


def test_closed_standard_descriptors_stay_closed(sonde):
    check = "test ! -e /proc/self/fd/0 && test ! -e /proc/self/fd/2"
    script = f"{sonde.path} run -o run -- sh -c '{check}' <&- 2>&-"
    run(["sh", "-c", script], cwd=sonde.directory).expect()
    assert sonde.open(sonde.directory / "run").report["complete"]


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to sonde", "to the group"])
def test_a_signal_arrives_exactly_once(sonde, send):
    job, _ = sonde.start([compile_program("signal_counter.c")])
    with job:
        job.await_output("ready")
        send(job.pid, signal.SIGRTMIN)
        os.kill(job.pid, signal.SIGRTMIN + 1)  # passed on after the first, if that is
        job.await_output("signal 1")
        os.kill(job.pid, signal.SIGUSR1)
        assert job.wait().expect().stdout == "ready\nsignal 0\nsignal 1\n"


def test_killing_sonde_kills_the_command(sonde):
    job, _ = sonde.start(["sh", "-c", "echo $$; exec sleep 100"])
    with job:
        pid = int(job.await_output("\n"))
        os.kill(job.pid, signal.SIGKILL)
        wait_until(lambda: not is_alive(pid), "the command to end", timeout=20)


def test_a_background_process_does_not_hold_sonde_back(sonde):
    recording = sonde.record(["sh", "-c", "sleep 100 & echo $!"], timeout=50)
    os.kill(int(recording.result.stdout), signal.SIGKILL)
    assert summaries(recording.result) == 1


def test_the_summary_names_a_script_and_not_its_interpreter(sonde):
    script = sonde.directory / "job.sh"
    script.write_text("#!/usr/bin/env sh\n")
    script.chmod(0o755)
    assert "Sonde: job.sh, 1 rank" in sonde.record([script]).result.stderr


def test_default_folders_are_fresh(sonde):
    for _ in range(2):
        assert messages(sonde("run", "--", "true", env={"PBS_JOBID": "77.head"}).expect()) == []
    assert names_in(sonde.directory) == ["sonde-77.head", "sonde-77.head-2"]


def test_an_empty_folder_is_used(sonde):
    (sonde.directory / "run").mkdir()
    assert messages(sonde("run", "-o", "run/", "--", "true").expect()) == []
    assert names_in(sonde.directory / "run") == [OWN_FILE]


@pytest.mark.parametrize("occupant", ["run", "other files", "a file"])
def test_a_taken_folder_is_left_alone(sonde, occupant):
    taken = sonde.directory / "out"
    if occupant == "run":
        sonde("run", "-o", "out", "--", "true").expect()
    elif occupant == "other files":
        taken.mkdir()
        (taken / "thesis.tex").write_text("precious")
    else:
        taken.write_text("precious")
    read = taken.read_bytes if taken.is_file() else lambda: contents(taken)
    before = read()
    result = sonde("run", "-o", "out/", "--", "true").expect()
    assert messages(result) == ["sonde: out/ is taken; recording in out-2"]
    assert read() == before
    assert names_in(sonde.directory / "out-2") == [OWN_FILE]


def test_simultaneous_runs_get_a_folder_each(sonde):
    script = f"for i in 1 2 3 4 5 6; do {sonde.path} run -q -o out -- echo $i & done; wait"
    run(["sh", "-c", script], cwd=sonde.directory).expect()
    reports = [sonde.open(folder).report for folder in sonde.directory.iterdir()]
    commands = [report["run"]["command"] for report in reports]
    assert sorted(commands) == [f"echo {number}" for number in range(1, 7)]


@pytest.mark.parametrize("folder", ["missing/run", "/proc/run"])
def test_an_unusable_folder_costs_one_warning(sonde, folder):
    result = sonde("run", "-o", folder, "--", "sh", "-c", "echo ran; exit 3").expect(3)
    assert result.stdout == "ran\n"
    assert len(result.stderr.splitlines()) == 1 and folder in result.stderr


@pytest.mark.parametrize("options", ["ro", "size=4k"])
def test_a_read_only_or_full_disk_costs_one_warning_under_a_launcher(sonde, cluster, options):
    job = OPENMPI.launch(2, sonde.path, "run", "-o", "disk/run", "--", OPENMPI.compile("hello.c"))
    script = (f"mkdir disk; mount -t tmpfs -o {options} tmpfs disk; "
              f"(head -c 4096 /dev/zero >disk/filler) 2>/dev/null; {line(job)}")
    result = run(cluster.on("node1", "unshare", "--mount", "sh", "-c", script), cwd=sonde.directory)
    assert result.expect().lines == ["rank 0 of 2", "rank 1 of 2"]
    assert len(result.stderr.splitlines()) == 1, result


def test_the_job_id_is_recorded_and_a_token_is_not(sonde):
    recording = sonde.record(["env", "SONDE_TOKEN=first-secret", "true", "x=second-secret", "a b"],
                             env={"LSB_JOBID": "815", "SONDE_TOKEN": "second-secret"})
    assert recording.report["run"]["command"] == "env SONDE_TOKEN=... true x=... 'a b'"
    assert recording.report["run"]["job_id"] == "815"


def test_the_users_preloads_come_first(sonde):
    result = sonde.record(["printenv", "LD_PRELOAD"], env={"LD_PRELOAD": "libm.so.6"}).result
    assert result.stdout == f"libm.so.6:{BUILD.resolve()}/lib/sonde/libsonde.so\n"


def test_an_installation_with_a_blank_and_a_colon_in_its_path(sonde):
    prefix = sonde.directory / "my tools:1"
    for part in ["bin/sonde", "lib/sonde/libsonde.so", "libexec/sonde/sonde-agent"]:
        (prefix / part).parent.mkdir(parents=True)
        shutil.copy(BUILD / part, prefix / part)
    folder = sonde.directory / "a run: 'one'"
    result = run([prefix / "bin/sonde", "run", "-q", "-o", folder, "--", *OPENMPI.job("ring.c")],
                 env={"XDG_CACHE_HOME": sonde.directory / "cache"}).expect()
    assert result.stderr == ""
    assert_whole_ring(sonde.open(folder), 2)


def test_a_nested_run_joins_the_outer_one(sonde):
    inner = OPENMPI.launch(2, sonde.path, "run", "--", OPENMPI.compile("ring.c"))
    recording = sonde.record(inner)
    assert summaries(recording.result) == 1
    assert names_in(sonde.directory) == [recording.folder.name]
    assert_whole_ring(recording, 2)


def test_a_nested_run_with_a_folder_of_its_own_keeps_it(sonde):
    outer = sonde.record([sonde.path, "run", "-o", "inner", "--", *OPENMPI.job("ring.c")])
    assert_whole_ring(sonde.open(sonde.directory / "inner"), 2)
    assert not outer.result.stderr.count("is taken")


def test_a_script_with_several_launches_gives_several_steps(sonde, mpi):
    script = "; ".join(line(mpi.job("hello.c", ranks=ranks)) for ranks in (2, 1, 2))
    # With one port for all of them, only Sonde tells Hydra's launches apart.
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    recording = sonde.record(["sh", "-ec", script],
                             env={"MPIEXEC_PORT_RANGE": f"{port}:{port + 20}"})
    steps = mpi_steps(recording)
    assert [(ranks, calls["MPI_Barrier"]) for ranks, calls in steps] == [(2, 2), (1, 1), (2, 2)]


def test_copies_under_a_launcher_share_a_folder_but_two_launches_do_not(sonde, mpi):
    job = mpi.launch(2, sonde.path, "run", "-o", "out", "--", mpi.compile("ring.c"))
    first = run(job, cwd=sonde.directory).expect()
    before = contents(sonde.directory / "out")
    second = run(job, cwd=sonde.directory).expect()
    assert (summaries(first), messages(first)) == (1, [])
    assert (summaries(second), messages(second)) == (1, ["sonde: out is taken; recording in out-2"])
    assert contents(sonde.directory / "out") == before and list(before) == [OWN_FILE]
    for name in ["out", "out-2"]:
        assert_whole_ring(sonde.open(sonde.directory / name), 2)


def test_a_copy_that_starts_after_the_others_have_ended_joins_them(sonde):
    def copy(rank):
        variables = {"PMIX_NAMESPACE": "job", "PMIX_RANK": rank}
        return sonde("run", "--", "true", env=variables).expect()

    assert [summaries(copy(rank)) for rank in (1, 0)] == [1, 0]
    (folder,) = sonde.directory.iterdir()
    assert sonde.open(folder).report["run"]["measured_ranks"] == 2


def test_each_sonde_run_of_one_rank_is_a_run_of_its_own(sonde):
    script = "; ".join(f"{sonde.path} run -q -o out -- echo {word}" for word in ["one", "two"])
    run(OPENMPI.launch(2, "sh", "-c", script), cwd=sonde.directory).expect()
    reports = [sonde.open(sonde.directory / name).report for name in names_in(sonde.directory)]
    assert [report["run"]["command"] for report in reports] == ["echo one", "echo two"]
    assert [report["run"]["measured_ranks"] for report in reports] == [2, 2]


def test_a_partly_measured_job_finishes_and_has_a_summary(sonde, mpi):
    ring = mpi.compile("ring.c")
    job = [*mpi.launch(1, ring), ":", "-n", "1", sonde.path, "run", "-o", "out", "--", ring]
    assert summaries(run(job, cwd=sonde.directory).expect()) == 1
    recording = sonde.open(sonde.directory / "out")
    assert recording.counts["MPI_Isend"] == 10
    assert (recording.report["ranks"], recording.report["complete"]) == (2, False)


def test_a_killed_launch_leaves_only_the_nodes_file(sonde):
    job = OPENMPI.launch(2, sonde.path, "run", "-o", "out", "--", OPENMPI.compile("endings.c"),
                         "deadlock")
    folder = sonde.directory / "out"
    with start(job, cwd=sonde.directory) as running:
        running.await_output("ready", 2)
        wait_until(lambda: names_in(folder) == [OWN_FILE], "the marker to go", timeout=20)
    assert names_in(folder) == [OWN_FILE]


def test_barrier_sync_is_refused_under_a_launcher(sonde):
    job = OPENMPI.launch(2, sonde.path, "run", "--sync", "barrier", "--", "echo", "ran")
    result = run(job, cwd=sonde.directory).expect(2)
    assert "wrap the whole launch" in result.stderr and "ran" not in result.stdout
    assert names_in(sonde.directory) == []


def test_a_node_whose_agent_was_killed_after_its_last_rank_counts_as_finished(sonde):
    other = sonde.record(["true"], env={"PMIX_NAMESPACE": "job", "PMIX_RANK": 1}).files[0]
    without_end = f'head -c -1 {other} >"$SONDE_RUN/other.sonde"'
    assert messages(sonde.record(["sh", "-c", without_end]).result) == []


def test_the_summary_says_when_a_rank_is_still_at_work(sonde):
    def copy(rank, script):
        return start([sonde.path, "run", "--", "sh", "-c", script], cwd=sonde.directory,
                     env={"PMIX_NAMESPACE": "job", "PMIX_RANK": rank})

    with copy(0, "echo ready; until [ -e go ]; do sleep 0.1; done; exit 1") as leader:
        leader.await_output("ready")
        with copy(1, "echo ready; exec sleep 100") as late:
            late.await_output("ready")
            (sonde.directory / "go").touch()
            result = leader.wait().expect(1)
    assert summaries(result) == 1 and "1 node had not finished" in result.stderr

"""`sonde run` across hosts, with launchers that reach them through a stand-in for ssh."""

import shlex

import pytest
from support import OPENMPI, available_mpis, run
from testbed.checks import (assert_left_clean, assert_whole_ring, messages, mpi_steps, names_in,
                            summaries)

SHOW = ["sh", "-c", 'echo "$(hostname) $MINE $LD_PRELOAD $SONDE_INTERVAL $SONDE_TOKEN" "$@"', "sh"]


def launcher(cluster, mpi, slots=1):
    return (cluster.openmpi if mpi.has("openmpi") else cluster.hydra)(slots, mpi.tool("mpiexec"))


def record(sonde, cluster, command, *flags, folder="run", **options):
    wrapped = cluster.on("node1", sonde.path, "run", "-o", folder, *flags, "--", *command)
    recording = sonde.open(sonde.directory / folder)
    recording.result = run(wrapped, cwd=sonde.directory, **options).expect()
    return recording


def remote_view(sonde, cluster, command, **variables):
    """What SHOW prints on node2, as words."""
    env = {"MINE": "kept", "SONDE_TOKEN": "secret", **variables}
    result = record(sonde, cluster, command, "-q", "--interval", "2", env=env).result
    assert "sonde" not in result.stderr
    return result.lines[-1].split()


def probe(sonde):
    return str(sonde.path.resolve().parent.parent / "lib/sonde/libsonde.so")


def test_around_a_launcher(sonde, cluster, mpi):
    recording = record(sonde, cluster, [*launcher(cluster, mpi), mpi.compile("ring.c")],
                       folder="a run, with 100% $odd 'marks\"")
    assert (summaries(recording.result), messages(recording.result)) == (1, [])
    assert_whole_ring(recording, 2)
    assert_left_clean(cluster, recording)


def test_under_a_launcher_an_mpmd_job_shares_the_default_folder(sonde, cluster, mpi):
    parts = [["-n", "1", sonde.path, "run", "--", mpi.compile("ring.c", *flags)]
             for flags in ([], ["-O1"])]
    command = cluster.on("node1", *launcher(cluster, mpi), *parts[0], ":", *parts[1])
    result = run(command, cwd=sonde.directory).expect()
    assert (summaries(result), messages(result)) == (1, [])
    (name,) = names_in(sonde.directory)
    assert_whole_ring(sonde.open(sonde.directory / name), 2)
    assert_left_clean(cluster, sonde.open(sonde.directory / name))


def test_a_script_with_two_launches(sonde, cluster, mpi):
    launch = shlex.join([*launcher(cluster, mpi), str(mpi.compile("ring.c"))])
    recording = record(sonde, cluster, ["sh", "-ec", f"{launch}; {launch}"])
    assert [(ranks, calls["MPI_Isend"]) for ranks, calls in mpi_steps(recording)] == [(2, 20)] * 2
    assert_left_clean(cluster, recording)


def test_a_program_without_mpi(sonde, cluster, mpi):
    recording = record(sonde, cluster, [*launcher(cluster, mpi), "hostname"])
    assert recording.result.lines == cluster.hosts
    assert recording.report["ranks"] == 2
    assert_left_clean(cluster, recording)


# Even without Sonde, Debian's MPICH cannot spawn, and MPICH 5 not across the testbed's hosts.
@pytest.mark.parametrize("library", [mpi for mpi in available_mpis()
                                     if mpi.has("openmpi") or mpi.name == "mpich5"], ids=str)
def test_a_spawned_job_is_a_step(sonde, cluster, library):
    across_hosts = library.has("openmpi")
    mpiexec = launcher(cluster, library, slots=2) if across_hosts else library.launcher
    recording = record(sonde, cluster, [*mpiexec, "-n", "1", library.compile("spawner.c")])
    assert recording.result.stdout == "the child got 42\n"
    (parents, sent), (children, received) = mpi_steps(recording)
    assert (parents, sent["MPI_Send"]) == (1, 1)
    assert (children, received["MPI_Recv"], received["MPI_Barrier"]) == (2, 1, 2)
    if across_hosts:
        assert_left_clean(cluster, recording)


@pytest.mark.mpi_with("openmpi")
@pytest.mark.parametrize("way", ["-x", "list", "site list", "tune"])
def test_open_mpis_own_forwarding_still_works(sonde, cluster, mpi, way):
    (sonde.directory / "site").write_text("mca_base_env_list = MINE\n")
    (sonde.directory / "tune").write_text("-x MINE\n")
    options = {"-x": ["-x", "MINE"], "list": ["--mca", "mca_base_env_list", "MINE"],
               "site list": [], "tune": ["--tune", sonde.directory / "tune"]}[way]
    site = sonde.directory / "site" if way == "site list" else None
    seen = remote_view(sonde, cluster, [*launcher(cluster, mpi), *options, *SHOW],
                       OMPI_MCA_mca_base_param_files=site)
    assert seen == ["node2", "kept", probe(sonde), "2", "secret"]


@pytest.mark.parametrize("way", ["option", "variable", "file"])
def test_the_users_own_daemon_command_is_kept(sonde, cluster, way):
    daemon = "env MINE=daemon orted"
    (sonde.directory / "site").write_text(f"orte_launch_agent = {daemon}\n")
    options = ["--mca", "orte_launch_agent", daemon] if way == "option" else []
    variables = {"variable": {"OMPI_MCA_orte_launch_agent": daemon}, "option": {},
                 "file": {"OMPI_MCA_mca_base_param_files": sonde.directory / "site"}}[way]
    seen = remote_view(sonde, cluster, [*cluster.openmpi(), *options, *SHOW], **variables)
    assert seen == ["node2", "daemon", probe(sonde), "2", "secret"]


@pytest.mark.mpi_with("mpich")
@pytest.mark.parametrize("options", ["-genvlist MINE", "-envlist=MINE", "-genvnone -env MINE kept"])
def test_hydras_lists_let_the_probe_through(sonde, cluster, mpi, options):
    command = [*launcher(cluster, mpi), *options.split(), *SHOW, "-genvlist", "X"]
    assert remote_view(sonde, cluster, command) == ["node2", "kept", probe(sonde), "2", "secret",
                                                    "-genvlist", "X"]


def test_a_preload_given_to_the_launcher_is_joined(sonde, cluster, mpi):
    options = "-x LD_PRELOAD=libm.so.6" if mpi.has("openmpi") else "-genv LD_PRELOAD libm.so.6"
    seen = remote_view(sonde, cluster, [*launcher(cluster, mpi), *options.split(), *SHOW])
    assert f"libm.so.6:{probe(sonde)}" in seen


def test_the_token_is_on_no_command_line(sonde, cluster):
    show = ["sh", "-c", "tr '\\0' ' ' </proc/$PPID/cmdline; echo"]
    result = record(sonde, cluster, [*cluster.openmpi(), *show], env={"SONDE_TOKEN": "hush"}).result
    assert "LD_PRELOAD" in result.stdout and "hush" not in result.stdout


def test_the_testbeds_links_are_counted_and_limited(new_cluster):
    cluster = new_cluster(hosts=3, rate="100mbit")
    run(cluster.on("node1", *cluster.openmpi(), OPENMPI.compile("ring.c"))).expect()
    assert all(sent > 120 and received > 120 for sent, received in cluster.link_bytes().values())
    shaper = run(cluster.on("node3", "/sbin/tc", "qdisc", "show", "dev", "eth0")).expect()
    assert "rate 100Mbit" in shaper.stdout

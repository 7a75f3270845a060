"""Record, place and rerun, on four hosts with slow links, with the commands that Sonde prints."""

import re
import shlex

import pytest
from support import OPENMPI, ROOT, run
from testbed import Cluster, Slurm, Unavailable

# So thin a slab has its largest faces across x, which rank order cuts.
PROBLEM = ["--grid", "2,2,2", "--size", "16,96,96", "--steps", "100", "--check-every", "100"]
WHERE = "sh -c 'echo ${OMPI_COMM_WORLD_RANK:-$PMI_RANK} $(hostname)'"


@pytest.fixture(scope="module")
def hosts():
    try:
        made = Cluster(hosts=4, rate="200mbit")
    except Unavailable as reason:
        pytest.skip(f"missing privilege: {reason}")
    with made:
        yield made


@pytest.fixture(scope="module")
def slurm(hosts):
    try:
        made = Slurm(hosts)
    except Unavailable as reason:
        pytest.skip(f"missing privilege: {reason}")
    with made:
        yield made


def on_links(hosts, action):
    """What `action` returns, and the bytes that the hosts sent meanwhile."""
    before = hosts.link_bytes()
    result = action()
    return result, sum(sent - before[host][0] for host, (sent, _) in hosts.link_bytes().items())


def record(sonde, hosts, launch):
    """`launch` makes a command line of the words that go before the launcher."""
    folder = sonde.new_folder()
    command = launch([sonde.path, "run", "-o", folder, "--"])
    _, sent = on_links(hosts, lambda: run(command, cwd=sonde.directory).expect())
    return sonde.open(folder), sent


@pytest.fixture(scope="module")
def first(hosts, new_sonde):
    """The run in rank order: its Sonde, its recording, its bytes on the links and its plan."""
    sonde = new_sonde()
    halo = sonde.directory / "halo"
    run([OPENMPI.tool("mpicc"), "-O2", *sorted((ROOT / "examples" / "halo").glob("*.c")),
         "-o", halo, "-lm"]).expect()
    recording, sent = record(
        sonde, hosts, lambda words: hosts.on("node1", *words, *hosts.openmpi(2), halo, *PROBLEM))
    return sonde, recording, sent, sonde.json("place", recording.folder, "--format", "json")


def printed_command(sonde, recording, form, *options):
    result = sonde("place", recording.folder, "--format", form, "-o", form, *options).expect()
    return shlex.split(re.search(r"^  # .*\n  (.*)", result.stderr, re.MULTILINE)[1])


def planned_hosts(plan):
    return [plan["placements"][-1]["nodes"][node]["host"] for node in plan["node_of_rank"]]


def assert_as_predicted(first, recording, sent):
    sonde, _, sent_before, plan = first
    again = sonde.json("place", recording.folder, "--format", "json")
    assert planned_hosts(again) == planned_hosts(plan)
    assert again["already_good"] and again["present"] == "as-run"
    before, after = (plan["placements"][row]["off_node_bytes"] for row in (-2, -1))
    assert again["placements"][-2]["off_node_bytes"] == after == before * 2 / 7
    # The links also carry headers, acknowledgements and the launch.
    assert sent_before - sent == pytest.approx(before - after, rel=0.1)
    assert after < sent < 1.25 * after
    assert "placement" not in [finding["code"] for finding in recording.report["findings"]]


def test_the_report_advises_it(first):
    _, recording, _, plan = first
    (finding,) = [found for found in recording.report["findings"] if found["code"] == "placement"]
    assert "71.4% less" in finding["text"] and "--format openmpi4" in finding["next_step"]
    assert recording.report["placement"]["after"]["node_of_rank"] == plan["node_of_rank"]


def test_larger_hosts_are_not_bound_as_the_recorded_ones(first):
    sonde, recording, _, _ = first
    text = sonde("place", recording.folder, "--hosts", "large", "--threads", "1024", "--format",
                 "openmpi4").expect().stdout
    assert set(re.findall(r"slot=(\d+)", text)) == {str(1024 * rank) for rank in range(8)}


def open_mpi_options(hosts, mpi):
    """The testbed's launcher, without its own binding and hosts."""
    words = hosts.openmpi(2, mpi.tool("mpiexec"))
    return words[:words.index("--bind-to")]


def test_rerun_under_open_mpi(first, hosts):
    sonde, recording, _, _ = first
    _, *rest = printed_command(sonde, recording, "openmpi4")
    launcher = open_mpi_options(hosts, OPENMPI)
    assert_as_predicted(first, *record(
        sonde, hosts, lambda words: hosts.on("node1", *words, *launcher, *rest)))


def test_rerun_under_slurm(first, hosts, slurm):
    sonde, recording, _, _ = first
    variable, srun, *rest = printed_command(sonde, recording, "slurm")
    assert_as_predicted(first, *record(sonde, hosts, lambda words: slurm.command(
        "salloc", "-N4", "--exclusive", "env", variable, *words, srun, "--mpi=pmix", *rest)))


def test_a_run_under_srun_is_advised_for_srun(first, slurm):
    sonde = first[0]
    srun = ["srun", "--mpi=pmix", "-N2", "--ntasks-per-node=2"]
    job = ["./halo", "--grid", "2,2,1", "--size", "8,48,24", "--steps", "5"]
    for command in ([*srun, sonde.path, "run", "-o", "under", "--", *job],
                    [sonde.path, "run", "-o", "around", "--", *srun, *job]):
        run(slurm.command(*command), cwd=sonde.directory).expect()
    advice = sonde("report", "under", "--section", "placement").expect().stdout
    assert "sonde place under --format slurm" in " ".join(advice.split())
    said = sonde("place", "around", "--format", "slurm").expect().stderr
    assert "srun --mpi=pmix -n 4" in said
    assert "lose shared memory" not in " ".join(said.split())


def hosts_of_ranks(result):
    return [host for _, host in sorted(line.split() for line in result.stdout.splitlines())]


def test_each_launcher_takes_its_file(first, hosts, mpi):
    sonde, recording, _, plan = first
    if mpi.has("mpich"):
        form, launcher = "hydra", hosts.hydra(mpiexec=mpi.tool("mpiexec"))[:-2]
    else:
        form = "openmpi4" if mpi.has("debian") else "openmpi5"
        launcher = open_mpi_options(hosts, mpi)
    _, *rest = printed_command(sonde, recording, form, "--program", WHERE)
    result = run(hosts.on("node1", *launcher, *rest), cwd=sonde.directory).expect()
    assert hosts_of_ranks(result) == planned_hosts(plan)

"""`sonde place` and `sonde grid-order` on matrices and made-up runs."""

import collections
import itertools
import math
import random
import re
import shlex
import shutil

import pytest
from support import BUILD, OPENMPI

TOPOLOGY = "package:2 core:2 pu:2"
# Ranks 1 and 2 belong together, and 0 and 3. The order 1,2,3,0 is not its own inverse.
CROSSED = {(1, 2): 1000, (3, 0): 1000, (0, 1): 1}


def write(sonde, pairs):
    (sonde.directory / "m.csv").write_text("src,dst,bytes,messages\n" + "".join(
        f"{a},{b},{size},1\n" for (a, b), size in pairs.items()))
    return "m.csv"


def numbers(text):
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    return [int(item) for line in lines for item in line.split(",")]


def off_node(pairs, order, per_node):
    node = {rank: slot // per_node for slot, rank in enumerate(order)}
    return sum(size for (a, b), size in pairs.items() if node[a] != node[b])


def torus(*dims):
    cells = {cell: rank for rank, cell in enumerate(itertools.product(*map(range, dims)))}
    return {(rank, cells[(*cell[:axis], (cell[axis] + step) % length, *cell[axis + 1:])]): 1000
            for cell, rank in cells.items() for axis, length in enumerate(dims) for step in (-1, 1)}


def plan(sonde, source, *options):
    document = sonde.json("place", source, "--format", "json", *options)
    return document, {row["name"]: row for row in document["placements"]}


def synthetic(sonde, *options):
    folder = sonde.new_folder()
    sonde.execute([BUILD / "tools" / "sonde-synth", "--seconds", "2", *options, folder]).expect()
    return folder


@pytest.mark.parametrize("name, per_node, scotch", [
    ("lammps-96", 16, 0.2953), ("lulesh-64", 8, 0.3592), ("npb-lu-32", 8, 0.2001),
    ("npb-bt-36", 6, 0.5001)])
def test_measured_matrices(sonde, shared, name, per_node, scotch):
    _, rows = plan(sonde, shared / "data" / "matrices" / f"{name}.csv", "--per-node", str(per_node))
    assert 1 - rows["optimised"]["on_node_share"] <= scotch


@pytest.mark.parametrize("dims, per_node, share", [
    ((32, 32, 32), 64, 0.25), ((7, 11, 13), 48, 0.31)])
def test_grids_are_tiled(sonde, dims, per_node, share):
    pairs = torus(*dims)
    result = sonde("place", write(sonde, pairs), "--per-node", str(per_node)).expect()
    order = numbers(result.stdout)
    assert sorted(order) == list(range(math.prod(dims)))
    assert off_node(pairs, order, per_node) <= share * sum(pairs.values())


def test_the_result_repeats_and_is_the_tables(sonde):
    chance = random.Random(1)
    pairs = {(a, chance.randrange(150)): chance.randint(1, 10**12) for a in [*range(150)] * 3}
    first, second = (sonde("place", write(sonde, pairs), "--per-node", "16") for _ in range(2))
    assert (first.stdout, first.stderr) == (second.stdout, second.stderr)
    document, rows = plan(sonde, "m.csv", "--per-node", "16")
    assert document["order"] == numbers(first.stdout)
    assert rows["optimised"]["off_node_bytes"] == off_node(pairs, document["order"], 16)
    assert [node["rank_count"] for node in rows["optimised"]["nodes"]] == [16] * 9 + [6]


def test_the_usual_orders_and_a_file(sonde):
    (sonde.directory / "order").write_bytes(b"\xef\xbb\xbf# mine\r\n1-3, # three\r\n0,\r\n")
    document, rows = plan(sonde, write(sonde, CROSSED), "--per-node", "2", "--evaluate", "order")
    assert {name: row["off_node_bytes"] for name, row in rows.items()} == {
        "smp": 2000, "round-robin": 2001, "folded": 1, "file": 1, "optimised": 1}
    assert (rows["smp"]["busiest_node_bytes"], rows["smp"]["node_pairs"]) == (1000, 1)
    assert rows["smp"]["max_load"] is None and not document["already_good"]


@pytest.mark.parametrize("pairs", [{(0, 1): 9, (2, 3): 9, (1, 2): 1}, {(3, 3): 5}])
def test_a_good_placement_is_kept(sonde, pairs):
    result = sonde("place", write(sonde, pairs), "--per-node", "2").expect()
    assert result.stdout == "0,1\n2,3\n" and "already as good" in result.stderr


@pytest.mark.parametrize("text, cause", [
    ("0,1,1,7-9", "missing: 2-3; repeated: 1; out of range: 7-9"), ("", "missing: 0-3"),
    ("0,1\n3-2", "order:2: the range 3-2 falls"), ("0,-1,2,3", '"-1" is neither'),
    ("0 -3", '"-3" is neither'), ("0-4000000000", "out of range: 4-4000000000")])
def test_bad_orders_are_refused(sonde, text, cause):
    (sonde.directory / "order").write_text(text)
    result = sonde("place", write(sonde, CROSSED), "--per-node", "2", "--evaluate", "order")
    assert cause in result.expect(1).stderr and not result.stdout


@pytest.mark.parametrize("options, status, cause", [
    ([], 2, "give --per-node"), (["--per-node", "0"], 2, "neither a count"),
    (["--per-node", "2,1"], 1, "does not fit"), (["--hosts", "a:1,b:2"], 1, "does not fit"),
    (["--per-node", "1", "--nodes", "3"], 1, "does not fit"),
    (["--per-node", "4", "-t", "3", "--topology", TOPOLOGY], 1, "need 12 CPUs"),
    (["--hosts", "a;b"], 2, "host name"), (["--topology", "core:99999999"], 1, "at most"),
    (["--per-node", "2", "--balance", "memory"], 1, "a matrix does not hold"),
    (["--per-node", "2", "--io-ranks", "4"], 2, "--io-ranks"),
    (["--per-node", "2", "--io-ranks", "auto"], 1, "no rank looks like")])
def test_impossible_requests_are_refused(sonde, options, status, cause):
    result = sonde("place", write(sonde, CROSSED), *options, "-o", "kept")
    assert cause in result.expect(status).stderr
    assert not (sonde.directory / "kept").exists()


@pytest.mark.parametrize("form, text, command", [
    ("cray", "0,3\n1,2\n", "aprun -n 4 -N 2 -d 2 ./program"),
    ("openmpi4", "rank 0=a slot=0-1\nrank 1=b slot=0-1\nrank 2=b slot=2-3\nrank 3=a slot=2-3\n",
     "mpirun --rankfile 'my file' -n 4"),
    ("openmpi5", "rank 0=a slot=0-1\nrank 1=b slot=0-1\nrank 2=b slot=2-3\nrank 3=a slot=2-3\n",
     "--map-by rankfile:FILE='my file' --host a:2,b:2 -n 4 -x OMP_NUM_THREADS"),
    ("slurm", "a\nb\nb\na\n", "--distribution=arbitrary --cpu-bind=mask_cpu:0xf,0xf0"),
    ("hydra", "a:1\nb:2\n", "mpiexec -f 'my file' -bind-to user:0+1+2+3,4+5+6+7 -n 4"),
    ("intel", "a:1\nb:2\na:1\n", "I_MPI_PIN_DOMAIN '[f,f0]'"),
    ("pals", "0 0 0,1,2,3\n1 1 0,1,2,3\n2 1 4,5,6,7\n3 0 4,5,6,7\n", "--rankfile 'my file'")])
def test_launchers(sonde, form, text, command):
    result = sonde("place", write(sonde, CROSSED), "--hosts", "a,b", "--threads", "2", "--topology",
                   TOPOLOGY, "--format", form, "-o", "my file").expect()
    assert (sonde.directory / "my file").read_text() == text
    assert command in result.stderr and not result.stdout


def test_hydra_warns_of_lost_shared_memory(sonde):
    pairs = {(0, 2): 9, (1, 4): 9, (3, 5): 9}
    result = sonde("place", write(sonde, pairs), "--hosts", "a,b,c", "--format", "hydra").expect()
    assert "lose shared memory" in " ".join(result.stderr.split()) and "-rankmap" in result.stderr


def test_unequal_nodes_and_the_allocation(sonde):
    pairs = {(0, 5): 9, (1, 2): 9, (2, 4): 9, (3, 3): 1}
    result = sonde("place", write(sonde, pairs), "--per-node", "2,3,1", "--format", "slurm",
                   env={"SLURM_JOB_NODELIST": "n[1-3]"}).expect()
    assert result.stdout.split() == ["n1", "n2", "n2", "n3", "n2", "n1"]


@pytest.mark.parametrize("text, ranks", [
    ("a slots=1\nb slots=3\na slots=2\n", {"a": 3, "b": 3}),
    ("a slots=2 max_slots=8\nb max_slots=4\n", {"a": 2, "b": 4}),
    ("a 4\nb,2\n", {"a": 4, "b": 2}),
    ("a SLOTS=4\nb cpu=2\n", {"a": 4, "b": 2}),
    ("7 8 9\n", {"7": 2, "8": 2, "9": 2}),
    ("a:2\nb\nb\nc\na\n", {"a": 3, "b": 2, "c": 1})])
def test_host_files(sonde, text, ranks):
    (sonde.directory / "hosts").write_text(text)
    result = sonde("place", write(sonde, torus(6)), "--hostfile", "hosts", "--format", "slurm")
    assert collections.Counter(result.expect().stdout.split()) == ranks


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_topology_that_went_through_windows(sonde, encoding):
    xml = sonde.execute(["lstopo-no-graphics", "-i", TOPOLOGY, "--of", "xml"]).expect().stdout
    (sonde.directory / "node.xml").write_bytes(xml.replace("\n", "\r\n").encode(encoding))
    saved, described = (plan(sonde, write(sonde, CROSSED), "--topology", topology)[0]["binding"]
                        for topology in ("node.xml", TOPOLOGY))
    assert saved == described and {rank["socket"] for rank in saved["ranks"]} == {0, 1}


@pytest.mark.parametrize("nodes, ranks", [(3, [3, 3, 2]), (5, [2, 2, 2, 1, 1]), (9, [1] * 8)])
def test_all_the_nodes_asked_for_are_used(sonde, nodes, ranks):
    result = sonde("place", write(sonde, torus(8)), "--nodes", str(nodes)).expect()
    assert [len(numbers(line)) for line in result.stdout.splitlines()] == ranks


def test_the_report_and_place_agree_on_a_part_filled_node(sonde):
    folder = synthetic(sonde, "-n", "18", "--per-node", "8")
    _, rows = plan(sonde, folder)
    for row in sonde.open(folder).report["placement"]["placements"][:4]:
        assert row["off_node_bytes"] == rows[row["name"]]["off_node_bytes"]


def test_fuller_nodes_that_do_worse_than_the_run_are_said_to(sonde):
    folder = synthetic(sonde, "-n", "48", "--per-node", "16")
    for per_node, warnings in ("20", 1), ("16", 0):
        document, _ = plan(sonde, folder, "--balance", "memory", "--per-node", per_node)
        assert sum("worse than the run's" in text for text in document["warnings"]) == warnings


def test_each_program_of_a_run_keeps_its_ranks(sonde):
    ring = OPENMPI.compile("ring.c")
    other = shutil.copy(ring, sonde.directory / "the other")
    folder = sonde.record(OPENMPI.launch(2, ring, ":", "-n", "1", other)).folder

    def said(launcher, *options):
        return sonde("place", folder, "--per-node", "2", "-f", launcher, *options).expect().stderr

    for launcher in "openmpi4", "openmpi5", "hydra", "intel", "pals":
        assert f" -n 2 {ring} : -n 1 '{other}'\n" in said(launcher)
    assert " -n 3 ./mine\n" in said("hydra", "--program", "./mine")
    assert "several programs" in said("cray") and "aprun" not in said("cray")

    # What srun would start, with programs that only say their names.
    script = shlex.split(re.search(" sh -c (.*)", said("slurm"))[1])[0].replace("exec", "exec echo")
    assert [sonde.execute(["env", f"SLURM_PROCID={rank}", "sh", "-c", script]).expect().stdout
            for rank in range(3)] == [f"{ring}\n", f"{ring}\n", f"{other}\n"]


def test_switches(sonde):
    pairs = {(0, 1): 99, (2, 3): 99, (4, 5): 99, (6, 7): 99, (0, 4): 5, (2, 6): 5, (0, 2): 1}
    _, rows = plan(sonde, write(sonde, pairs), "--hosts", "n[1-4]", "--switch", "n1,n4",
                   "--switch", "n[2-3]")
    assert (rows["smp"]["off_switch_bytes"], rows["optimised"]["off_switch_bytes"]) == (11, 1)


def test_io_servers(sonde):
    pairs = {**torus(4, 4), **{(rank, 16 + rank // 4): 100 for rank in range(16)}}
    document, _ = plan(sonde, write(sonde, pairs), "--per-node", "5", "--io-ranks", "auto")
    assert document["io_ranks"] == [16, 17, 18, 19]
    assert sorted(document["node_of_rank"][16:]) == [0, 1, 2, 3]
    result = sonde("place", "m.csv", "--per-node", "8", "--io-layout", "gather").expect()
    assert result.stdout.splitlines()[2:] == ["16,17", "18,19"]
    assert "aprun -n 16 -N 8 -d 1 ./program : -n 4 -N 2 -d 1 ./program" in result.stderr


def test_shapes(sonde):
    document, _ = plan(sonde, write(sonde, torus(8, 8)), "--per-node", "4", "--shapes")
    assert [(shape["per_node"], shape["threads"], shape["same_nodes"]["bytes"],
             shape["same_nodes"]["off_node_bytes"], shape["same_ranks"]["off_node_bytes"])
            for shape in document["shapes"]] == [
        (4, 1, 256e3, 128e3, 128e3), (2, 2, 192e3, 128e3, 192e3), (1, 4, 128e3, 128e3, 256e3)]


def test_the_reports_section_is_bounded(sonde):
    report = sonde.open(synthetic(sonde, "-n", "8000", "--per-node", "8")).report
    section = report["placement"]
    assert section["placements"][-1]["on_node_share"] == 0.5
    for state in section["before"], section["after"]:
        assert (len(state["nodes"]), len(state["node_of_rank"])) == (256, 4096)
        assert len(state["matrix"]["bytes"]) == 32
    assert sum(sum(row[at:]) for at, row in enumerate(section["after"]["matrix"]["bytes"])) == \
        section["placements"][-1]["off_node_bytes"]
    assert math.prod(section["grid"]["shown"]) == len(section["grid"]["after"]) <= 4096
    # The halo exchange takes 5% of the 2 s, and the 20% of imbalance is none of its doing.
    assert 0 < section["estimated_seconds"] < 0.1


def test_balancing_a_run(sonde):
    folder = synthetic(sonde, "-n", "10", "--per-node", "4", "--imbalance", "0.8")
    document, rows = plan(sonde, folder, "--balance", "computation")
    assert document["load"] == "computation_seconds"
    assert document["node_of_rank"][0] == 2  # the slow rank gets the part-filled node
    assert rows["optimised"]["max_load"] < rows["smp"]["max_load"]


def test_grid_order_matches_crays(sonde, shared):
    link = sonde.directory / "grid_order"
    link.symlink_to(sonde.path)
    for cell, grid in ("32", "4,4,4"), ("128", "8,8,4"):
        crays = (shared / "data" / "rank-order" / f"grid_order-R-c{cell}-g{grid}.txt").read_text()
        assert sonde("grid-order", "-R", "-c", cell, "-g", grid).expect().stdout == crays
        assert sonde.execute([link, "-R", "-c", cell, "-g", grid]).expect().stdout == crays


@pytest.mark.parametrize("options, lines", [
    ("-R -g 2,6 -c 2,2", ["0,1,6,7", "2,3,8,9", "4,5,10,11"]),
    ("-C -g 6,2 -c 2,2 -n 6", ["0,1,6,7,2,3", "8,9,4,5,10,11"]),
    ("-R -g 2,3 -c 1,1 -n 6", ["0,3,1,4,2,5"]), ("-R -P -g 2,3 -c 1,1 -n 6", ["0,3,4,1,2,5"]),
    ("-R -g 3,3 -c 2,2", ["0,1,3,4", "6,7", "2,5", "8"]),
    ("-R -g 2,4 -c 2,2 -m 6", ["0,1,4,5", "2,3"])])
def test_grid_order(sonde, options, lines):
    text = sonde("grid-order", *options.split()).expect().stdout
    assert [line for line in text.splitlines() if not line.startswith("#")] == lines


@pytest.mark.parametrize("walk, dims", [("-H", (8, 8)), ("-H", (4, 4, 4)), ("-P", (3, 4, 5))])
def test_each_cell_of_a_curve_touches_the_last(sonde, walk, dims):
    grid = ",".join(map(str, dims))
    order = numbers(sonde("grid-order", "-R", walk, "-g", grid, "-c", "1").expect().stdout)
    cells = list(itertools.product(*map(range, dims)))
    assert sorted(order) == list(range(len(cells)))
    assert {math.dist(cells[a], cells[b]) for a, b in zip(order, order[1:])} == {1}


@pytest.mark.parametrize("options", [
    "-g 4 -c 2", "-R -C -g 4 -c 2", "-R -c 2", "-R -g 4,0 -c 2", "-R -g 4 -c 2,2",
    "-R -P -H -g 4 -c 2", "-R -g 65536,65536 -c 2"])
def test_grid_order_refuses(sonde, options):
    assert not sonde("grid-order", *options.split()).expect(2).stdout

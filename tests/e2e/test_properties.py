"""What holds for any input, tried on seeded random ones: round trips, permutations and totals."""

import collections
import math
import random

import pytest
from support import BUILD


@pytest.fixture(params=range(12))
def chance(request):
    return random.Random(request.param)


def random_matrix(chance):
    """Shifts, noise and self-sends. Some ranks are silent, but never the last."""
    ranks = chance.randint(2, 40)
    pairs = collections.Counter({(ranks - 1, 0): 8})
    for _ in range(chance.randint(0, 3)):
        shift, size = chance.randrange(ranks), chance.randint(1, 2**chance.randint(1, 40))
        pairs.update({(rank, (rank + shift) % ranks): size for rank in range(ranks)})
    for _ in range(chance.randint(0, 2 * ranks)):
        pairs[chance.randrange(ranks), chance.randrange(ranks)] += chance.randint(1, 10**6)
    return ranks, pairs


def edge_list(pairs):
    return "src,dst,bytes\n" + "".join(f"{a},{b},{size}\n" for (a, b), size in pairs.items())


def order_in(text):
    return [int(rank) for line in text.splitlines() if not line.startswith("#")
            for rank in line.split(",")]


def test_a_matrix_reads_the_same_in_each_form(sonde, chance):
    ranks, pairs = random_matrix(chance)
    shuffled = dict(chance.sample(sorted(pairs.items()), len(pairs)))
    dense = "".join(" ".join(str(pairs[a, b]) for b in range(ranks)) + "\n" for a in range(ranks))
    market = (f"%%MatrixMarket matrix coordinate integer general\n{ranks} {ranks} {len(pairs)}\n"
              + "".join(f"{a + 1} {b + 1} {size}\n" for (a, b), size in shuffled.items()))
    first, *others = (sonde.json("pattern", "-", "--format", "json", stdin=text)
                      for text in (edge_list(pairs), edge_list(shuffled), dense, market))
    assert others == [first] * 3
    between = sum(size for (a, b), size in pairs.items() if a != b)
    assert first["explained"] == pytest.approx(1 - first["residual_bytes"] / between, abs=1e-9)


def test_a_placement_is_a_permutation_that_keeps_every_byte(sonde, chance):
    ranks, pairs = random_matrix(chance)
    room = []
    while sum(room) < ranks:
        room.append(chance.randint(1, 9))
    (sonde.directory / "m.csv").write_text(edge_list(pairs))
    place = ["place", "m.csv", "--quick", "--per-node", ",".join(f"{each}*1" for each in room)]
    sonde(*place, "-o", "order").expect()
    order = order_in((sonde.directory / "order").read_text())
    assert sorted(order) == list(range(ranks))

    node = dict(zip(order, (number for number, each in enumerate(room) for _ in range(each))))
    leaving = sum(size for (a, b), size in pairs.items() if node[a] != node[b])
    between = sum(size for (a, b), size in pairs.items() if a != b)
    rows = {row["name"]: row for row in
            sonde.json(*place, "--evaluate", "order", "--format", "json")["placements"]}
    assert rows["file"]["off_node_bytes"] == leaving <= rows["smp"]["off_node_bytes"]
    for row in rows.values():
        assert row["on_node_bytes"] + row["off_node_bytes"] == between
        for side in ("bytes_sent", "bytes_received"):
            assert sum(each[side] for each in row["nodes"]) == row["off_node_bytes"]


def test_a_grid_order_is_a_permutation(sonde, chance):
    cell = [chance.randint(1, 3) for _ in range(chance.randint(1, 4))]
    grid = [side * chance.randint(1, 4) for side in cell]
    text = sonde("grid-order", chance.choice(["-R", "-C"]), chance.choice(["-Z", "-P", "-H"]),
                 "-g", ",".join(map(str, grid)), "-c", ",".join(map(str, cell))).expect().stdout
    assert sorted(order_in(text)) == list(range(math.prod(grid)))


def test_a_runs_parts_add_up_to_its_totals(sonde, chance):
    seconds, rate, ranks = chance.randint(2, 9), chance.randint(1, 9), chance.randint(2, 30)
    recording = sonde.open(sonde.new_folder())
    sonde.execute([BUILD / "tools" / "sonde-synth", "--ranks", ranks, "--seconds", seconds,
                   "--rate", rate, "--per-node", chance.randint(1, 8), recording.folder]).expect()
    report = recording.report
    assert recording.counts["MPI_Allreduce"] == ranks * seconds * rate
    assert sum(size for size, _ in recording.matrix.values()) == sum(
        size for name, size in recording.totals("bytes_sent").items() if "send" in name.lower())
    spent = report["time"]
    assert spent["computation"]["mean"] + spent["mpi"]["mean"] == pytest.approx(
        spent["elapsed"]["mean"])
    assert sum(rank["count"] for rank in report["by_rank"]) == sum(
        count for name, count in recording.counts.items()
        if name not in ("MPI_Init", "MPI_Finalize"))
    for parts in (report["by_rank"], report["by_node"]):
        assert sum(part["on_node_bytes"] + part["off_node_bytes"] for part in parts) == sum(
            size for size, _ in recording.matrix.values())


def test_imported_bytes_survive_export_and_import(sonde, chance):
    rows, expected = [], collections.Counter()
    for number in range(chance.randint(1, 200)):
        op, file = chance.choice(["read", "write"]), chance.randrange(6)
        size = chance.randint(1, 2**40)
        expected[f"/data/{file}", op] += size
        rows.append(f"POSIX,{op},{chance.randrange(5)},/data/{file},{file + 1},{size},0.001,"
                    f"{1700000000 + number / 8}\n")
    chance.shuffle(rows)
    text = "#module,op,rank,file,record_id,seg:len,seg:dur,seg:timestamp\n" + "".join(rows)
    for form in ("io-json", "io-csv", "io-json"):
        folder = sonde.new_folder()
        sonde("import", "-", "-o", folder, stdin=text).expect()
        found = collections.Counter()
        for file in sonde.open(folder).report["io"]["files"]:
            found.update({(file["path"], "read"): file["bytes_read"],
                          (file["path"], "write"): file["bytes_written"]})
        assert +found == expected
        text = sonde("export", folder, "--format", form).expect().stdout

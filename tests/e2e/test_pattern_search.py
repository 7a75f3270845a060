"""`sonde pattern` on measured matrices, and on generated families of known patterns."""

import math
from collections import Counter
from random import Random

import pytest

from support import matrices as m
from support.paths import SHARED


@pytest.fixture
def explain(sonde):
    def run(matrix, *options):
        path = sonde.directory / "matrix.csv"
        path.write_text(m.as_csv(matrix))
        return sonde.json("pattern", path, "--format", "json", *options)
    return run


def summary(result):
    """The terms, in a form to compare with what a matrix was made of."""
    return sorted((term["kind"], term.get("root", -1), term.get("dims", []), term["scale"])
                  for term in result["terms"])


def assert_grid(result, dims, periodic, explained=0.95, ordered=True):
    why = result["expression"]
    assert result["terms"], why
    term = result["terms"][0]
    wraps = periodic if isinstance(periodic, list) else [periodic] * len(dims)
    assert term["kind"] == "stencil", why
    arrange = list if ordered else sorted
    assert arrange(zip(term["dims"], term["periodic"])) == arrange(zip(dims, wraps)), why
    assert result["explained"] >= explained, why


def by_axis(offset):
    """Like a real halo: each axis has its own size, and edges and corners are small."""
    return math.prod(40 + 15 * axis for axis, step in enumerate(offset) if not step) * 8


def hexagonal(side):
    """The multipartition scheme of NAS BT and SP."""
    offsets = [(0, 1), (1, 0), (1, -1), (0, -1), (-1, 0), (-1, 1)]
    return m.stencil([side, side], True, lambda o: 7000 if o in offsets[:3] else 2000, offsets)


MEASURED = [("lammps-96", [4, 4, 6], True, 6), ("lulesh-64", [4, 4, 4], False, 26),
            ("minife-64", [4, 4, 4], False, 26), ("npb-lu-32", [4, 8], False, 4),
            ("npb-bt-36", [6, 6], True, 6), ("npb-mg-64", [4, 4, 4], True, 6),
            ("npb-bt-9", [3, 3], True, 6), ("minife-16", [2, 4, 2], False, 26),
            ("lammps-27", [3, 3, 3], True, 6)]


@pytest.mark.parametrize("name, dims, periodic, neighbours", MEASURED)
def test_measured_grids_in_any_numbering(explain, name, dims, periodic, neighbours):
    result = explain(m.measured(name))
    assert_grid(result, dims, periodic)
    assert len(result["terms"]) == 1 and result["terms"][0]["neighbours"] == neighbours
    for seed in range(3):
        assert_grid(explain(m.shuffled(m.measured(name), Random(seed))), dims, periodic,
                    ordered=False)


def test_measured_conjugate_gradient(explain):
    result = explain(m.measured("npb-cg-64"))
    assert summary(result) == [("butterfly", -1, [8, 8], 2918912),
                               ("transpose", -1, [8, 8], 2912000)]
    assert result["explained"] == 1


def test_measured_programs_on_few_ranks(explain):
    assert_grid(explain(m.measured("npb-mg-16")), [4, 2, 2], True)
    result = explain(m.measured("npb-cg-8"))
    assert [(term["kind"], term["dims"]) for term in result["terms"]] == [
        ("butterfly", [2, 4]), ("transpose", [2, 4])]
    assert result["explained"] == 1


@pytest.mark.parametrize("ranks, explained", [(12, 0.95), (27, 0.95), (24, 0.9)])
def test_bisection_into_thirds_is_no_grid(explain, ranks, explained):
    """miniFE cuts a block for three ranks along two axes, so their faces do not line up. The mesh
    of the 24 ranks is only 20 cells across, so its cuts are rounded far from their places."""
    result = explain(m.measured(f"minife-{ranks}"))
    (term,) = result["terms"]
    assert (term["kind"], term["member_count"]) == ("bisection", ranks) and "dims" not in term
    assert result["explained"] >= explained


def test_a_shuffled_bisection_gets_no_invented_grid(explain):
    assert explain(m.shuffled(m.measured("minife-24"), Random(1)))["expression"] == "unstructured"


@pytest.mark.parametrize("ranks, axes, larger_first", [(45, 2, True), (100, 3, False)])
def test_bisection_beside_a_broadcast(explain, ranks, axes, larger_first):
    result = explain(m.bisection(ranks, axes, larger_first) + m.broadcast(ranks, 0, 5000))
    assert [term["kind"] for term in result["terms"]] == ["bisection", "broadcast"]
    assert result["terms"][0]["text"].startswith(f"bisection({axes}-D, {ranks} blocks")
    assert result["explained"] > 0.999


@pytest.mark.parametrize("side, element", [(4, 1), (4, 2), (8, 1), (8, 2), (16, 1)])
def test_conjugate_gradient_at_other_sizes(explain, side, element):
    ranks = side * side * element
    matrix = m.butterfly(ranks, side * element, 5000) + m.transpose(side, 4900, element)
    for numbered in matrix, m.shuffled(matrix, Random(1)):
        result = explain(numbered)
        assert [(term["kind"], term["dims"]) for term in result["terms"]] == [
            ("butterfly", [side, side * element]), ("transpose", [side, side * element])]
        assert result["explained"] == 1


GRIDS = [([24], True, 1), ([17], False, 1), ([5, 7], False, 1), ([2, 9], False, 1),
         ([3, 3], True, 1), ([4, 4], True, 1), ([12, 10], [True, False], 2), ([6, 6], False, 2),
         ([2, 2, 2], False, 3), ([2, 2, 3], True, 1), ([2, 3, 4], True, 1), ([2, 4, 4], True, 1),
         ([4, 2, 2], False, 3), ([3, 3, 3], False, 3), ([3, 3, 3], True, 1), ([4, 4, 4], True, 3),
         ([5, 5, 5], False, 3), ([5, 6, 7], [True, False, True], 2), ([8, 4, 4], True, 1),
         ([3, 4, 5, 6], True, 1), ([4, 4, 4, 4], True, 1), ([3, 3, 4, 5], False, 2),
         ([12, 14, 16], True, 1), ([2, 3], False, 1), ([3, 2, 2], False, 3), ([3, 2, 2], True, 3)]


# With equal bytes, these are the very same matrix as a shorter pattern.
AMBIGUOUS = [[2, 2, 2], [2, 2, 3]]


@pytest.mark.parametrize("dims, periodic, steps, scale",
                         [(*grid, by_axis) for grid in GRIDS] +
                         [(*grid, 4096) for grid in GRIDS if grid[0] not in AMBIGUOUS],
                         ids=lambda value: getattr(value, "__name__", str(value)))
def test_stencils_in_any_numbering(explain, dims, periodic, steps, scale):
    matrix = m.stencil(dims, periodic, scale, m.box(len(dims), steps))
    assert_grid(explain(matrix), dims, periodic, explained=1)
    assert_grid(explain(m.shuffled(matrix, Random(1))), dims, periodic, explained=1, ordered=False)


def test_one_matrix_with_two_names_is_met_exactly(explain):
    cube = explain(m.stencil([2, 2, 2], False, 4096, m.box(3, 3)))
    assert (cube["expression"], cube["explained"]) == ("4.10 kB * many-to-many", 1)
    for dims, joined in ([2, 2, 3], [3, 4]), ([4, 2, 2], [4, 4]):
        matrix = m.stencil(dims, True, 4096)
        assert_grid(explain(matrix), dims, True, explained=1)
        assert_grid(explain(m.shuffled(matrix, Random(1))), joined, True, 1, ordered=False)


@pytest.mark.parametrize("dims", [[16, 16], [5, 4, 6]], ids=str)
def test_blocks_of_unequal_size(explain, dims):
    def side(pair, width):
        cells = [[rank // math.prod(dims[axis + 1:]) % dims[axis] for rank in pair]
                 for axis in range(len(dims))]
        return math.prod(width(axis, a) for axis, (a, b) in enumerate(cells) if a == b)

    links = m.stencil(dims, False, 1)
    matrix = Counter({pair: 80 * side(pair, lambda _, at: 6 + (at % 3 == 1)) for pair in links})
    result = explain(matrix)
    assert_grid(result, dims, False, explained=1)
    (term,) = result["terms"]
    assert "uneven blocks" in term["text"] and term["bytes"] == pytest.approx(matrix.total())
    for way in term["directions"]:
        for pair in m.stencil(dims, False, 1, [way["offset"]]):
            model = way["scale"] * side(pair, lambda axis, at: term["widths"][axis][at])
            assert model == pytest.approx(matrix[pair])
    assert "widths" not in explain(m.noisy(m.stencil(dims, False, 999), 0.3, Random(1)))["terms"][0]


@pytest.mark.parametrize("noise, stray", [(0.5, 0), (0.2, 6000)])
def test_a_renumbered_grid_survives_much_noise(explain, noise, stray):
    random = Random(1)
    matrix = m.noisy(m.stencil([8, 8], False, 10000), noise, random)
    matrix += m.scattered(64, 2, lambda: random.randint(0, stray), random)
    assert_grid(explain(m.shuffled(matrix, random)), [8, 8], False, explained=0.7)


@pytest.mark.parametrize("side", [3, 4, 5, 8, 11])
def test_diagonals_as_heavy_as_faces(explain, side):
    assert_grid(explain(hexagonal(side)), [side, side], True, explained=1)
    assert_grid(explain(m.shuffled(hexagonal(side), Random(2))), [side, side], True, explained=1)


@pytest.mark.parametrize("dims, stride", [([9, 10], 2), ([8, 8, 8], 2), ([16, 12], 3)])
def test_longer_strides(explain, dims, stride):
    faces = m.box(len(dims))
    matrix = m.stencil(dims, True, 900, faces + [[stride * x for x in face] for face in faces])
    result = explain(matrix)
    assert_grid(result, dims, True, explained=1)
    assert result["terms"][0]["neighbours"] == 4 * len(dims)


@pytest.mark.parametrize("dims, periodic, steps",
                         [([8, 12], False, 1), ([20, 20], True, 1), ([4, 4, 6], True, 1),
                          ([6, 7, 8], False, 1), ([5, 5, 6], False, 3), ([2, 6, 8], True, 1)],
                         ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_noise_missing_links_and_stray_pairs(explain, dims, periodic, steps, seed):
    random = Random(seed)
    matrix = m.stencil(dims, periodic, lambda o: 100 * by_axis(o), m.box(len(dims), steps))
    matrix = m.without_links(m.noisy(matrix, 0.1, random), 0.03, random)
    matrix += m.scattered(math.prod(dims), seed, lambda: random.randint(8, 200), random)
    assert_grid(explain(matrix), dims, periodic, explained=0.88)
    assert_grid(explain(m.shuffled(matrix, random)), dims, periodic, explained=0.88, ordered=False)


def test_a_faint_wrap_around_is_open(explain):
    matrix = m.stencil([6, 8], [True, False], 100000) + m.stencil([6, 8], True, 500)
    assert_grid(explain(matrix), [6, 8], [True, False])
    assert_grid(explain(m.shuffled(matrix, Random(3))), [6, 8], [True, False], ordered=False)


def test_coordinates_make_partners_neighbours(sonde):
    matrix = m.shuffled(m.stencil([5, 6, 7], False, 64), Random(4))
    (sonde.directory / "m.csv").write_text(m.as_csv(matrix))
    rows = sonde("pattern", "m.csv", "--format", "coordinates").expect().stdout.split()[1:]
    place = {int(row.split(",")[0]): [int(x) for x in row.split(",")[1:]] for row in rows}
    assert len({tuple(cell) for cell in place.values()}) == 210
    assert all(math.dist(place[src], place[dst]) == 1 for src, dst in matrix)


@pytest.mark.parametrize("dims, signs, corner", [([8, 2, 4], [1, -1, 1], [0, 1, 0]),
                                                 ([5, 9], [-1, -1], [4, 8]), ([20], [1], [0])])
def test_sweeps(explain, dims, signs, corner):
    (term,) = explain(m.sweep(dims, signs, 1024))["terms"]
    assert (term["kind"], term["dims"], term["corner"]) == ("sweep", dims, corner)
    both = m.sweep(dims, signs, 1024) + m.sweep(dims, [-sign for sign in signs], 300)
    assert_grid(explain(both), dims, False, explained=1)


SIMPLE = {
    "ring(by +1)": m.shift(30, 1, 64),
    "shift(by -7)": m.shift(30, 23, 64),
    "butterfly": m.butterfly(32, 32, 64),
    "transpose(7x7)": m.transpose(7, 64),
    "many-to-many": m.many_to_many(5, 64),
    "broadcast(root 5)": m.broadcast(8, 5, 64),
    "reduce(root 999)": m.reduce(1000, 999, 64),
    "tree(root 0, 2 children, from the root)": m.tree(31, lambda i: (i - 1) // 2, 64),
    "tree(root 9, 4 children, to the root)": m.reverse(m.tree(50, lambda i: (i - 1) // 4, 64, 9)),
    "tree(root 3, binomial, from the root)": m.tree(48, lambda i: i & i - 1, 64, 3),
    "many-to-many(each column of 6x5)": m.uniform(
        ((a, b) for a in range(30) for b in range(30) if a % 5 == b % 5), 64),
}


@pytest.mark.parametrize("text", SIMPLE)
def test_each_pattern_alone_and_on_a_subset(explain, text):
    result = explain(SIMPLE[text])
    assert (result["expression"], result["explained"]) == (f"64 B * {text}", 1)
    if result["ranks"] > 8:
        moved = explain(m.on_ranks(SIMPLE[text], range(10, 2000)))
        assert [term["kind"] for term in moved["terms"]] == [result["terms"][0]["kind"]]
        assert moved["explained"] == 1


TREES = {"2 children": lambda i: (i - 1) // 2, "9 children": lambda i: (i - 1) // 9,
         "binomial": lambda i: i & i - 1}


@pytest.mark.parametrize("ranks", [23, 64, 700])
@pytest.mark.parametrize("shape", TREES)
def test_trees_in_any_numbering(explain, shape, ranks):
    order = Random(ranks).sample(range(ranks), ranks)
    tree = m.on_ranks(m.tree(ranks, TREES[shape], 64), order)
    for way, matrix in ("from", tree), ("to", m.reverse(tree)):
        result = explain(matrix)
        assert (result["expression"], result["explained"]) == (
            f"64 B * tree(root {order[0]}, {shape}, {way} the root, renumbered)", 1)
    result = explain(tree + m.reverse(tree + tree))
    assert f"{shape}, both ways, renumbered" in result["expression"] and result["explained"] == 1


@pytest.mark.parametrize("ranks", [9, 30, 500])
def test_rings_in_any_numbering(explain, ranks):
    ring = m.shuffled(m.shift(ranks, 1, 6400), Random(1))
    result = explain(ring)
    (term,) = result["terms"]
    assert (term["text"], result["explained"]) == ("6.40 kB * ring(renumbered)", 1)
    step = term["directions"][0]["offset"][0]
    assert m.on_ranks(m.shift(ranks, step, 6400), term["members"]) == ring
    beside = explain(ring + m.broadcast(ranks, 0, 8))
    assert [term["kind"] for term in beside["terms"]] == ["ring", "broadcast"]


@pytest.mark.parametrize("ranks", [16, 24, 200])
def test_a_random_tree_is_no_known_one_and_has_no_servers(explain, ranks):
    for seed in range(130, 135):
        result = explain(m.tree(ranks, Random(seed).randrange, 64))
        assert result["expression"].endswith("unstructured")


@pytest.mark.parametrize("name, clients, servers", [("gromacs-16", [4, 3], [4]),
                                                    ("gromacs-32", [4, 3, 2], [4, 2])])
def test_measured_particle_and_mesh_ranks(explain, name, clients, servers):
    """Every fourth rank computes the mesh."""
    result = explain(m.measured(name))
    first, second, *links = result["terms"]
    assert [first["dims"], second["dims"]] == [clients, servers] and result["explained"] > 0.98
    assert second["members"] == list(range(3, result["ranks"], 4))
    assert [(term["kind"], term["group_size"]) for term in links] == [("reduce", 4),
                                                                      ("broadcast", 4)]
    assert explain(m.shuffled(m.measured(name), Random(1)))["explained"] > 0.98


def test_servers_with_unequal_numbers_of_clients(explain):
    writes = m.uniform(((rank, 30 + rank * 4 // 30) for rank in range(30)), 9000)
    result = explain(m.stencil([5, 6], True, 10000) + writes + m.reverse(writes) +
                     m.on_ranks(m.shift(4, 1, 11000), range(30, 34)))
    assert result["terms"][0]["dims"] == [5, 6] and result["explained"] == 1


@pytest.mark.parametrize("ranks, rings", [(4, 5), (6, 7), (8, 12)])
def test_dense_traffic_among_few_ranks_is_no_ring(explain, ranks, rings):
    """As in HPCC, which times rings in random orders."""
    for seed in range(5):
        matrix, random = m.many_to_many(ranks, 2000), Random(seed)
        for _ in range(rings):
            matrix += m.shuffled(m.stencil([ranks], True, 1000), random)
        result = explain(matrix)
        assert [term["kind"] for term in result["terms"]] == ["many-to-many"]
        assert result["ambiguous"] == ("too few" in result["meaning"]) == (ranks == 4)


def test_a_transpose_between_other_ranks(explain):
    result = explain(m.on_ranks(m.transpose(6, 6400), range(2, 38)) + m.broadcast(40, 0, 10))
    assert result["expression"] == "6.40 kB * transpose(6x6, ranks 2-37) + 10 B * broadcast(root 0)"


@pytest.mark.parametrize("servers", [[64, 65, 66, 67], [0, 1], list(range(0, 72, 9))], ids=str)
@pytest.mark.parametrize("written, reply", [(3000, 0), (50000, 16), (50000, 50000)])
def test_io_servers(explain, servers, written, reply):
    workers = [rank for rank in range(64 + len(servers)) if rank not in servers]
    writes = [(rank, servers[i * len(servers) // 64]) for i, rank in enumerate(workers)]
    matrix = (m.on_ranks(m.stencil([4, 4, 4], True, 20000), workers) +
              m.uniform(writes, written) + m.reverse(m.uniform(writes, reply)))
    result = explain(matrix)
    (grid,) = [term for term in result["terms"] if term["kind"] == "stencil"]
    assert (grid["dims"], grid["members"]) == ([4, 4, 4], workers)
    assert result["explained"] == 1 and len(result["terms"]) <= 3, result["expression"]


def test_the_mixture_that_defeats_a_greedy_search(explain):
    result = explain(m.broadcast(64, 0, 4096) + m.broadcast(64, 3, 512) + m.reduce(64, 2, 16) +
                     m.many_to_many(64, 1024))
    assert summary(result) == [("broadcast", 0, [], 4096), ("broadcast", 3, [], 512),
                               ("many-to-many", -1, [], 1024), ("reduce", 2, [], 16)]
    assert result["residual_bytes"] == 0


def test_two_grids_that_share_links_under_collectives(explain):
    result = explain(m.many_to_many(64, 1024) + m.broadcast(64, 0, 4096) + m.broadcast(64, 6, 512) +
                     m.reduce(64, 3, 16) + m.stencil([8, 8], True, 8192) +
                     m.stencil([16, 4], False, 1024))
    assert summary(result) == [("broadcast", 0, [], 4096), ("broadcast", 6, [], 512),
                               ("many-to-many", -1, [], 1024), ("reduce", 3, [], 16),
                               ("stencil", -1, [8, 8], 8192), ("stencil", -1, [16, 4], 1024)]
    assert result["residual_bytes"] == 0


def random_mixture(random):
    shapes = random.choice([[[4, 4], [2, 8]], [[6, 6], [3, 3, 4], [4, 9]], [[5, 12], [3, 4, 5]],
                            [[8, 8], [4, 4, 4], [16, 4], [8, 2, 4]], [[4, 4, 6], [8, 12]]])
    ranks = math.prod(shapes[0])
    roots, (dims, other) = random.sample(range(ranks), 3), random.sample(shapes, 2)
    makers = [
        lambda scale: m.many_to_many(ranks, scale),
        lambda scale: m.broadcast(ranks, roots[0], scale),
        lambda scale: m.broadcast(ranks, roots[1], scale),
        lambda scale: m.reduce(ranks, roots[2], scale),
        lambda scale: m.stencil(dims, [n > 2 and random.random() < 0.5 for n in dims], scale),
        lambda scale: m.sweep(other, [random.choice([1, -1]) for _ in other], scale),
        lambda scale: m.shift(ranks, 7, scale),
    ]
    return [make(random.randint(1, 2 ** random.randint(4, 18)))
            for make in random.sample(makers, random.randint(2, 5))]


@pytest.mark.parametrize("seed", [*range(60), 342, 1055, 1065])
def test_random_mixtures_come_apart_exactly(explain, seed):
    parts = random_mixture(Random(seed))
    result = explain(sum(parts[1:], parts[0]))
    assert result["residual_bytes"] == 0, result["expression"]
    assert [term["bytes"] for term in result["terms"]] == sorted(
        (part.total() for part in parts), reverse=True), result["expression"]


@pytest.mark.parametrize("ranks, degree", [(12, 3), (16, 4), (24, 12), (64, 1), (64, 3), (64, 8),
                                           (64, 40), (216, 6), (1000, 5)])
@pytest.mark.parametrize("alike", [False, True])
def test_random_traffic_gets_no_terms(explain, ranks, degree, alike):
    random = Random(ranks + degree)
    matrix = m.scattered(ranks, degree, lambda: 512 if alike else random.randint(1, 9999), random)
    result = explain(matrix)
    assert (result["expression"], result["explained"]) == ("unstructured", 0)
    senders = {src for src, _ in matrix}
    assert result["residual"]["mean_degree"] == pytest.approx(len(matrix) / len(senders))


@pytest.mark.parametrize("ranks", [36, 64, 240])
@pytest.mark.parametrize("alike", [False, True])
def test_an_irregular_mesh_gets_no_grid(explain, ranks, alike):
    random = Random(ranks)
    result = explain(m.mesh(ranks, 5, lambda: 512 if alike else random.randint(1, 9999), random))
    assert result["expression"] == "unstructured"
    assert result["residual"]["median_distance"] < ranks / 6


def test_dense_random_bytes_are_unstructured(explain):
    random = Random(5)
    result = explain(m.scattered(48, 48, lambda: random.randint(1, 9999), random))
    assert result["expression"] == "unstructured"


def test_public_dense_matrices(sonde):
    folder = SHARED / "data" / "matrices"
    if not folder.is_dir():
        pytest.skip("../shared is not there")
    for name in "dense-amg-64.csv", "dense-unnamed-64.mat":
        assert_grid(sonde.json("pattern", folder / name, "--format", "json"), [4, 4, 4], False)
    assert sonde.json("pattern", folder / "dense-btmz-64.csv", "--format", "json")["unstructured"]

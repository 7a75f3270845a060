"""Makes traffic matrices of known patterns, independently of Sonde's own generators.

A matrix is a Counter of bytes by (source, destination), so that `+` mixes patterns.
"""

import csv
import itertools
import math
from collections import Counter
from fractions import Fraction

from .paths import ROOT

MEASURED = ROOT / "tests" / "data" / "matrices"


def measured(name):
    with open(MEASURED / f"{name}.csv") as file:
        return Counter({(int(row["src"]), int(row["dst"])): int(row["bytes"])
                        for row in csv.DictReader(file)})


def as_csv(matrix):
    return "src,dst,bytes,messages\n" + "".join(
        f"{src},{dst},{size},1\n" for (src, dst), size in sorted(matrix.items()))


def box(axes, most_steps=1):
    """The offsets to faces; with 2 steps to edges too, and with 3 to corners."""
    return [offset for offset in itertools.product((-1, 0, 1), repeat=axes)
            if 0 < sum(map(abs, offset)) <= most_steps]


def stencil(dims, periodic, scale, offsets=None):
    """`periodic` is one value or one an axis; `scale` is bytes, or a function of the offset."""
    wraps = periodic if isinstance(periodic, (list, tuple)) else [periodic] * len(dims)
    rank_at = {cell: rank for rank, cell in enumerate(itertools.product(*map(range, dims)))}
    matrix = Counter()
    for offset in offsets or box(len(dims)):
        size = scale(offset) if callable(scale) else scale
        for cell, rank in rank_at.items():
            other = tuple((x + step) % length if wrap else x + step
                          for x, step, length, wrap in zip(cell, offset, dims, wraps))
            if other in rank_at and other != cell:
                matrix[rank, rank_at[other]] += size
    return matrix


def sweep(dims, signs, scale):
    offsets = [tuple(sign * (axis == i) for i in range(len(dims)))
               for axis, sign in enumerate(signs)]
    return stencil(dims, False, scale, offsets)


def uniform(pairs, scale):
    return Counter({(src, dst): scale for src, dst in pairs if src != dst})


def broadcast(ranks, root, scale):
    return uniform(((root, rank) for rank in range(ranks)), scale)


def reduce(ranks, root, scale):
    return reverse(broadcast(ranks, root, scale))


def many_to_many(ranks, scale):
    return uniform(itertools.permutations(range(ranks), 2), scale)


def shift(ranks, distance, scale):
    return uniform(((rank, (rank + distance) % ranks) for rank in range(ranks)), scale)


def butterfly(ranks, width, scale):
    return uniform(((rank, rank ^ 1 << bit) for rank in range(ranks)
                    for bit in range(int(math.log2(width)))), scale)


def transpose(side, scale, element=1):
    return uniform((((i * side + j) * element + k, (j * side + i) * element + k)
                    for i in range(side) for j in range(side) for k in range(element)), scale)


def tree(ranks, parent, scale, root=0):
    return uniform((((parent(i) + root) % ranks, (i + root) % ranks) for i in range(1, ranks)),
                   scale)


def bisection(ranks, axes, larger_first):
    """Ten million bytes for each unit of face that two blocks of the unit cube share."""
    def cut(count, block, axis):
        if count == 1:
            return [block]
        lower, (low, high) = (count + larger_first) // 2, block[axis]
        middle = low + (high - low) * Fraction(lower, count)
        return [part for share, span in [(lower, (low, middle)), (count - lower, (middle, high))]
                for part in cut(share, {**block, axis: span}, (axis + 1) % axes)]

    blocks, matrix = cut(ranks, dict.fromkeys(range(axes), (0, 1)), 0), Counter()
    for (i, a), (j, b) in itertools.permutations(enumerate(blocks), 2):
        overlaps = sorted(min(a[x][1], b[x][1]) - max(a[x][0], b[x][0]) for x in range(axes))
        if overlaps[0] == 0 < overlaps[1]:
            matrix[i, j] = round(10**7 * math.prod(overlaps[1:]))
    return matrix


def reverse(matrix):
    return Counter({(dst, src): size for (src, dst), size in matrix.items()})


def on_ranks(matrix, ranks):
    return Counter({(ranks[src], ranks[dst]): size for (src, dst), size in matrix.items()})


def shuffled(matrix, random):
    ranks = list(range(1 + max(map(max, matrix))))
    random.shuffle(ranks)
    return on_ranks(matrix, ranks)


def noisy(matrix, spread, random):
    return Counter({pair: round(size * random.uniform(1 - spread, 1 + spread))
                    for pair, size in matrix.items()})


def without_links(matrix, share, random):
    """Drops both directions of a share of the links."""
    links = sorted({tuple(sorted(pair)) for pair in matrix})
    lost = set(random.sample(links, max(1, round(share * len(links)))))
    return Counter({pair: size for pair, size in matrix.items() if tuple(sorted(pair)) not in lost})


def scattered(ranks, degree, size, random):
    """Random pairs; `size` gives each one's bytes."""
    return Counter({(src, dst): size() for src in range(ranks)
                    for dst in random.sample(range(ranks), degree) if src != dst})


def mesh(ranks, degree, size, random):
    """Random points of a square, numbered strip by strip, that talk to their nearest."""
    strips = round(math.sqrt(ranks))
    points = sorted(((random.random(), random.random()) for _ in range(ranks)),
                    key=lambda point: (int(point[0] * strips), point[1]))
    matrix = Counter()
    for rank, point in enumerate(points):
        for other in sorted(range(ranks), key=lambda i: math.dist(point, points[i]))[1:degree + 1]:
            matrix[rank, other] = matrix[other, rank] = size()
    return matrix

"""`sonde pattern`: its inputs, its outputs, and recorded runs."""

import shutil

import pytest

from support import OPENMPI
from support import matrices as m

MELT = "/usr/share/lammps/examples/melt/in.melt"
RANKS = 12
SWEEP = m.sweep([3, 4], [1, -1], 1500)
EXPRESSION = "1.50 kB * sweep(3x4, from corner 0,3)"


def edges(template):
    return "".join(template.format(src=src, dst=dst, size=size, row=src + 1, column=dst + 1)
                   for (src, dst), size in SWEEP.items())


def dense(separator, label=None):
    return "".join((label.format(src) + separator if label else "") +
                   separator.join(str(SWEEP[src, dst]) for dst in range(RANKS)) + "\n"
                   for src in range(RANKS))


def heading(corner, label):
    return ",".join([*corner, *map(label.format, range(RANKS))]) + "\n"


FILES = {
    "columns reordered": "Halo traffic\n\nBYTES;Dst;Src\r\n" + edges("{size};{dst};{src}\r\n"),
    "no header": edges("{src} {dst} {size}\n"),
    "repeats": "from\tto\tbytes\n" + 2 * edges("{src}\t{dst}\t750\n"),
    "grouped digits": "src;dst;bytes\n" + edges("{src};{dst};1.500\n"),
    "dense": dense(" "),
    "dense with numbers": heading([""], "{}") + dense(",", "{}"),
    "dense with tabs": heading([""], "{}").replace(",", "\t") + dense("\t", "{}"),
    "dense with a corner": heading(["rank"], "{}") + dense(",", "{}"),
    "dense with names": heading(["to"], "r{}") + dense(",", "r{}"),
    "dense under numbers": heading([], "{}") + dense(","),
    "dense beside numbers": dense(",", "{}"),
    "market": f"%%MatrixMarket matrix coordinate real general\n% note\n12 12 {len(SWEEP)}\n" +
              edges("{row} {column} {size:e}\n"),
    "market under a title": "Halo\n%%MatrixMarket matrix coordinate integer general\n" +
                            f"12 12 {len(SWEEP)}\n" + edges("{row} {column} {size}\n"),
    "market array": "%%MatrixMarket matrix array integer general\n12 12\n" +
                    "".join(f"{SWEEP[src, dst]}\n" for dst in range(12) for src in range(12)),
    "monitoring": "# POINT TO POINT\n" + edges("E\t{src}\t{dst}\t{size} bytes\t2 msgs sent\t0,2\n"
                                               "I\t{dst}\t{src}\t99 bytes\t1 msgs sent\n"),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_every_format_gives_the_same_answer(sonde, name, encoding):
    (sonde.directory / "matrix").write_bytes(FILES[name].encode(encoding))
    result = sonde.json("pattern", "matrix", "--format", "json")
    assert (result["expression"], result["explained"], result["ranks"]) == (EXPRESSION, 1, RANKS)


MARKET = "%%MatrixMarket matrix coordinate integer general\n"


@pytest.mark.parametrize("text, message", [
    ("src,dst,bytes\n0,1,5\n1,x,5\n", 'm:3: column "dst": "x" is not a number'),
    ("src,dst,bytes\n#REF!,1,5\n", 'm:2: column "src": "#REF!" is not a number'),
    ("src,dst,bytes\n0,1,-5\n", "m:2: -5 bytes is negative"),
    ("src,dst,bytes\n0,4194304,5\n", "m:2: rank 4194304 is past the limit"),
    ("src,dst,seconds\n0,1,5\n", "m:1: the header has no column named bytes"),
    ("0 1 2 3 4\n1 0 2 3 4\n", "m:2: 2 rows of 5 cells are neither"),
    ("NaN,1,5\n" + 5 * "1,2,5\n", "m:1: an edge list's first column must hold"),
    ("0,1,1,1,1\n1,0,1\n", "m:2: the row has 3 cells, but the first has 5"),
    ("0,1,50\n1,2,50\n2,0,50\n", "m:1: this could be a 3 by 3 matrix or an edge list"),
    (MARKET + "3 3 2\n1 2 5\n", "m:3: the file ends after 1 of 2 entries"),
    (MARKET + "3 3 1\n0 2 5\n", "m:3: rows and columns are numbered from 1 to 3"),
    (MARKET + "3 4 1\n", "m:2: the matrix is 3 by 4"),
    (MARKET + "9 9 999999999999\n", "m:2: 999999999999 entries is past the limit"),
    ("# POINT TO POINT\nE\t0\t1\tmany bytes\n", "m:2: expected"),
    ("", "m: the file has no rows"),
])
def test_a_broken_file_is_refused_with_its_line(sonde, text, message):
    (sonde.directory / "m").write_text(text)
    result = sonde("pattern", "m").expect(1)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize("rows", ["", "3,3,100,1\n", "0,1,0,5\n"])
def test_without_traffic_nothing_is_explained(sonde, rows):
    (sonde.directory / "m").write_text("src,dst,bytes,messages\n" + rows)
    result = sonde.json("pattern", "m", "--format", "json")
    assert (result["explained"], result["terms"], result["residual_bytes"]) == (None, [], 0)


def test_explained_follows_from_the_terms(sonde):
    observed = m.measured("lammps-96")
    del observed[0, 1]
    (sonde.directory / "m").write_text(m.as_csv(observed))
    result = sonde.json("pattern", "m", "--format", "json")
    (term,) = result["terms"]
    assert "widths" not in term
    scales = {tuple(way["offset"]): way["scale"] for way in term["directions"]}
    model = m.stencil(term["dims"], term["periodic"], scales.get, list(scales))
    residual = sum(abs(observed[pair] - model[pair]) for pair in {*observed, *model})
    assert (result["residual_bytes"], term["bytes"]) == (residual, model.total())
    assert result["explained"] == pytest.approx(1 - residual / observed.total())
    assert result["residual"]["largest"][0] == {"src": 0, "dst": 1, "observed": 0,
                                                "model": model[0, 1]}


def test_text_dot_and_the_time_limit(sonde):
    path = m.MEASURED / "npb-cg-64.csv"
    text = sonde("pattern", path).expect().stdout
    assert text.startswith("2.92 MB * butterfly(each row of 8x8) + 2.91 MB * transpose(8x8)\n")
    dot = sonde("pattern", path, "--format", "dot").expect().stdout
    chosen = [line for line in dot.splitlines() if "->" in line and "blue" in line]
    assert dot.startswith("digraph") and len(chosen) == 2 < dot.count("->")
    assert sonde("pattern", path, "--format", "dot").stdout == dot
    assert sonde.json("pattern", path, "--format", "json", "--time-limit", "1us")["timed_out"]
    assert "needs a run" in sonde("pattern", path, "--step", "1").expect(2).stderr


def test_collectives_on_rows_and_columns(sonde):
    run = sonde.record(OPENMPI.job("grid_collectives.c", ranks=6))
    result = sonde.json("pattern", run.folder, "--format", "json")
    assert [(term["text"], term["bytes"]) for term in result["terms"]] == [
        ("1.00 kB * many-to-many(each row of 2x3)", 12000),
        ("500 B * broadcast(each column of 2x3)", 1500),
        ("230 B * broadcast(root 4)", 1150),
        ("16 B * reduce(root 1)", 80)]
    assert result["explained"] == 1
    assert run.report["pattern"]["terms"] == result["terms"]
    assert "many-to-many(each row of 2x3)" in run.text()


def test_neighbourhood_one_sided_and_plane_traffic(sonde):
    run = sonde.record(OPENMPI.job("grid_exchanges.c", ranks=12))
    result = sonde.json("pattern", run.folder, "--format", "json")
    assert [(term["text"], term["bytes"]) for term in result["terms"]] == [
        ("5.00 kB * stencil(3x2x2, open, 6 neighbours)", 40 * 5000),
        ("900 B * shift(by +5)", 12 * 900),
        ("100 B * many-to-many(each plane of 3x2x2 along axes 1 and 2)", 36 * 100)]
    assert result["explained"] == 1


def test_lammps_recorded_and_monitored(sonde):
    shutil.copy(MELT, sonde.directory)
    (sonde.directory / "monitor").mkdir()
    monitoring = {"OMPI_MCA_pml_monitoring_enable": "2",
                  "OMPI_MCA_pml_monitoring_enable_output": "3",
                  "OMPI_MCA_pml_monitoring_filename": "monitor/melt"}
    run = sonde.record(OPENMPI.launch(8, "lmp", "-in", "in.melt"), env=monitoring)
    result = sonde.json("pattern", run.folder, "--format", "json")
    grid = result["terms"][0]
    assert (grid["kind"], grid["dims"], grid["periodic"]) == ("stencil", [2, 2, 2], [True] * 3)
    rooted = {(term["kind"], term["root"]) for term in result["terms"] if "root" in term}
    assert rooted == {("broadcast", 0), ("reduce", 0)} and result["explained"] > 0.95
    (monitored,) = sonde.json("pattern", "monitor", "--format", "json")["terms"]
    assert monitored["directions"] == grid["directions"]

"""Each limit of docs/architecture.md, under caps on memory and processor time.

Input at a limit is read. Input just past it, or without end, gets a refusal that names the limit.
"""

import shlex
import struct

import pytest
from support import ROOT, Sonde

RANKS, ENTRIES, LINE, DEPTH, LIDS, FRAME = 2**22, 2**28, 2**20, 64, 49151, 64 * 2**20
INPUTS = ROOT / "tests" / "fuzz" / "inputs"
KERNELS = f"predict --kernels {shlex.quote(str(INPUTS / 'kernels' / 'seed-raw'))}"
MARKET = "%%MatrixMarket matrix {} real general\n{}\n".format
TRACE = "#module,op,rank,file,seg:len,seg:dur,seg:timestamp\nPOSIX,write,{},/a,10,0.1,1700000000\n"


def capped(sonde, arguments, text=None, source="cat", mebibytes=256):
    """Runs `SOURCE | sonde ARGUMENTS`, which dies of a signal after ten seconds of CPU time."""
    return sonde.execute(["sh", "-c", f'{source} | prlimit --as={mebibytes << 20} --cpu=10 "$0" '
                          + arguments, Sonde.path], stdin=text)


def nested(depth):
    """A machine file."""
    text = (INPUTS / "gpu" / "seed-machine").read_text()
    return text.replace("{", '{"deep": ' + "[" * (depth - 1) + "]" * (depth - 1) + ",", 1)


def topology(lid):
    return (INPUTS / "topology" / "seed-records").read_text().replace("lid 4 ", f"lid {lid} ")


@pytest.mark.parametrize("arguments, text, limit, cause", [
    ("pattern -", lambda n: f"src,dst,bytes\n0,{n - 1},8\n", RANKS, "limit of 4194304 ranks"),
    ("pattern -", lambda n: MARKET("coordinate", f"{n} {n} 0"), RANKS, "limit of 4194304"),
    ("import - -o run", lambda n: TRACE.format(n - 1), RANKS, "limit of 4194304 ranks"),
    ("pattern -", lambda n: f"src,dst,bytes\n0,1,8\n{'#' * n}\n", LINE, "limit of 1 MiB"),
    (f"{KERNELS} --gpu -", nested, DEPTH, "limit of 64"),
    ("fabric discover --from -", topology, LIDS, "49151"),
], ids=["edges", "market", "import", "line", "json", "lids"])
def test_at_a_limit_and_just_past_it(sonde, arguments, text, limit, cause):
    assert cause in capped(sonde, arguments, text(limit + 1)).expect(1).stderr
    capped(sonde, arguments, text(limit)).expect()


@pytest.mark.parametrize("form, at, past", [("array", "16384 16384", "16385 16385"),
                                            ("coordinate", f"9 9 {ENTRIES}", f"9 9 {ENTRIES + 1}")])
def test_declared_entries_are_checked_and_never_allocated(sonde, form, at, past):
    assert f"limit of {ENTRIES}" in capped(sonde, "pattern -", MARKET(form, past)).expect(1).stderr
    assert f"{ENTRIES} entries" in capped(sonde, "pattern -", MARKET(form, at)).expect(1).stderr


ENDLESS_LINE = "yes 1 | tr -d '\\n'"


@pytest.mark.parametrize("source, arguments, cause", [
    (ENDLESS_LINE, "pattern -", "limit of 1 MiB"),
    (ENDLESS_LINE, "fabric discover --from -", "limit of 1 MiB"),
    (f"(echo {{; {ENDLESS_LINE})", "import - -o run", "limit of 1 MiB"),
    ("cat /dev/zero", "pattern -", "binary data"),
    ("""(echo '{"a":'; yes [)""", f"{KERNELS} --gpu -", "limit of 64"),
    ("""(echo '{"module": ['; yes 1, | head -n 400000)""", "import - -o run", "input:1: "),
], ids=["matrix", "topology", "trace", "zeros", "json", "message"])
def test_input_without_end(sonde, source, arguments, cause):
    assert cause in capped(sonde, arguments, source=source).expect(1).stderr


@pytest.mark.parametrize("arguments, cause", [
    ("grid-order -R -g 2048,2049 -c 1,1", str(RANKS)),
    (f"place - --per-node {RANKS + 1}", str(RANKS)),
    ("place - --hosts 'n[0-1048576]'", str(2**20)),
    ("place - --hosts 'a[0-99999]b[0-99999]c[0-99999]d[0-99999]'", str(2**20))])
def test_typed_sizes(sonde, arguments, cause):
    assert cause in capped(sonde, arguments, "src,dst,bytes\n0,1,8\n").expect(2).stderr


def frame_header(stored, content):
    header = struct.pack("<4sHHQQqII", b"SNDF", 1, 0, 1, 0, 0, stored, content)
    checksum = 0xcbf29ce484222325
    for byte in header:
        checksum = (checksum ^ byte) * 0x100000001b3 % 2**64
    return header + struct.pack("<Q", checksum)


@pytest.mark.parametrize("stored, content", [(FRAME + 1, 10), (10, FRAME + 1), (10, 2**32 - 1)])
def test_a_large_frame_costs_only_itself(sonde, server, stored, content):
    frame = frame_header(stored, content) + bytes(10)
    run = (ROOT / "tests" / "data" / "runs" / "format-1" / "node1.sonde").read_bytes()
    (sonde.directory / "node1.sonde").write_bytes(frame + run)
    text = " ".join(capped(sonde, "report .", mebibytes=60).expect().stdout.split())
    assert "limit of 64 MiB" in text and "MPI_Sendrecv" in text
    assert "limit of 64 MiB" in server.send(frame, run="large").expect(400).text

"""`sonde export` of I/O events, and `sonde import` of Darshan's and LDMS's forms."""

import csv
import io
import json
import os
import sys

import pytest
from support import process

KEYS = ("schema uid exe job_id rank ProducerName file record_id module type max_byte switches "
        "flushes cnt op seg").split()
SEGMENT_KEYS = ("pt_sel irreg_hslab reg_hslab ndims npoints off len start dur total "
                "timestamp").split()
EPOCH = 1700000000
ODD_NAME = 'a "b",\\c\n\u00e9'

WRITER = """
import os, sys
for _ in range(2):
    fd = os.open(sys.argv[1], os.O_RDWR | os.O_CREAT)
    os.pwrite(fd, b"x" * 100, 50)
    os.pread(fd, 10, 0)
    os.fsync(fd)
    os.close(fd)
"""


def message(op, at, length=-1, file="N/A", rank=0, record=2**64 - 5, module="POSIX", **more):
    """As the connector writes it, which escapes nothing."""
    fields = {"job": 7, "host": "n1", "flushes": -1, "dur": 0.001, **more}
    return (f'{{"schema":"N/A", "uid":1, "exe":"/bin/app","job_id":{fields["job"]},"rank":{rank},'
            f'"ProducerName":"{fields["host"]}","file":"{file}","record_id":{record},'
            f'"module":"{module}","type":"MOD","max_byte":-1,"switches":-1,'
            f'"flushes":{fields["flushes"]},"cnt":1,"op":"{op}","seg":[{{"off":0,"len":{length},'
            f'"start":{at:.6f},"dur":{fields["dur"]:.6f},"total":0.0,'
            f'"timestamp":{EPOCH + at + fields["dur"]:.6f}}}]}}')


def run_import(sonde, *texts, flags=()):
    names = [f"trace{number}" for number in range(len(texts))]
    for name, text in zip(names, texts):
        (sonde.directory / name).write_text(text, encoding="utf-8")
    folder = sonde.new_folder()
    return sonde("import", *names, "-o", folder, *flags), sonde.open(folder)


def imported(sonde, *texts):
    result, recording = run_import(sonde, *texts)
    result.expect()
    return recording


def totals(report):
    return {(file["path"], file["layer"]): (file["bytes_read"], file["bytes_written"])
            for file in report["io"]["files"] if file["bytes_read"] or file["bytes_written"]}


def export(recording, form):
    return recording.sonde("export", recording.folder, "--format", form).expect().stdout


@pytest.fixture(scope="module")
def written(new_sonde):
    return new_sonde().record([sys.executable, "-c", WRITER, ODD_NAME])


def test_messages_have_the_connectors_keys_and_counters(written):
    lines = export(written, "io-json").splitlines()
    assert all(line.startswith('{"schema":') and ', "uid":' in line for line in lines)
    messages = [json.loads(line) for line in lines]
    assert all(list(m) == KEYS and list(m["seg"][0]) == SEGMENT_KEYS for m in messages)
    opened = next(m for m in messages if m["file"] == f"{written.sonde.directory}/{ODD_NAME}")
    assert (opened["type"], opened["schema"], opened["uid"]) == ("MET", "darshan_data", os.getuid())
    ours = [m for m in messages if m["record_id"] == opened["record_id"]]
    assert [(m["op"], m["cnt"], m["max_byte"], m["switches"], m["seg"][0]["off"],
             m["seg"][0]["len"]) for m in ours] == [
        ("open", 1, -1, -1, -1, -1), ("write", 1, 149, 0, 50, 100), ("read", 1, 9, 1, 0, 10),
        ("close", 1, -1, -1, -1, -1),
        ("open", 2, -1, -1, -1, -1), ("write", 2, 149, 2, 50, 100), ("read", 2, 9, 3, 0, 10),
        ("close", 2, -1, -1, -1, -1)]
    assert ours[1]["file"] == ours[1]["exe"] == "N/A"
    changed = (written.sonde.directory / ODD_NAME).stat().st_mtime
    assert ours[5]["seg"][0]["timestamp"] == pytest.approx(changed, abs=5)


def test_the_csv_holds_the_same_messages(written):
    text = export(written, "io-csv")
    rows = list(csv.DictReader(io.StringIO(text.removeprefix("#"))))
    messages = [json.loads(line) for line in export(written, "io-json").splitlines()]
    assert text.startswith("#")
    assert ([(row["file"], row["op"], int(row["seg:len"])) for row in rows]
            == [(m["file"], m["op"], m["seg"][0]["len"]) for m in messages])


@pytest.mark.parametrize("form", ["io-json", "io-csv"])
def test_a_round_trip_keeps_every_files_bytes(sonde, written, form):
    assert totals(imported(sonde, export(written, form)).report) == totals(written.report)


def test_the_trace_has_named_tracks_whose_slices_do_not_overlap(written):
    events = json.loads(export(written, "perfetto"))["traceEvents"]
    tracks = {(e["pid"], e["tid"]): 0 for e in events if e["name"] == "thread_name"}
    slices = [e for e in events if e["ph"] == "X"]
    for event in slices:
        assert round(event["ts"] * 1000) >= tracks[event["pid"], event["tid"]]
        tracks[event["pid"], event["tid"]] = round((event["ts"] + event["dur"]) * 1000)
    ours = [e["name"] for e in slices if e["args"]["file"].endswith(ODD_NAME)]
    assert ours == ["open", "write", "read", "flush", "close"] * 2
    assert any(e["ph"] == "C" and e["name"] == "dirty pages" for e in events)


def test_follow_gives_events_while_the_job_runs_and_ends_with_it(sonde):
    script = "echo one > first; until [ -e go ]; do sleep 0.1; done; echo two > second"
    job, recording = sonde.start(["sh", "-c", script], "--interval", "0.1")
    follow = [sonde.path, "export", recording.folder, "--format", "io-json", "--follow"]
    with job, process.start(follow) as follower:
        follower.await_output('/first"')
        assert '/second"' not in follower.stdout
        (sonde.directory / "go").touch()
        job.wait().expect()
        followed = follower.wait().expect().stdout
    assert followed == export(recording, "io-json")


def test_names_are_joined_across_files_and_layers_stay_apart(sonde):
    odd = '/d/q"uo\\te'
    first = message("write", 2, 100) + message("write", 2, 100, module="MPIIO", dur=0.003)
    second = "\n".join([
        "the program's own output",
        "JSON Message: " + message("open", 1, file=odd),
        "JSON Message: " + message("open", 1, file=odd, module="MPIIO"),
        "JSON Message: " + message("read", 3, 7, record=2**64 - 6),
    ])
    report = imported(sonde, first, second).report
    assert totals(report) == {(odd, "posix"): (0, 100), (odd, "mpiio"): (0, 100),
                              (f"<record {2**64 - 6}>", "posix"): (7, 0)}
    assert report["io"]["seconds"]["max"] == pytest.approx(0.005)
    assert all(file.get("collective") is None for file in report["io"]["files"])


def test_early_messages_datasets_and_flushes(sonde):
    early = {"job_id": 7, "rank": 0, "ProducerName": "n1", "file": "/f.h5", "record_id": 1,
             "module": "H5D", "op": "opens_segment",
             "seg": [{"data_set": "/x", "len": -1, "dur": 0.1, "timestamp": EPOCH + 1.5}]}
    write = {**early, "file": "N/A", "op": "writes_segment_1",
             "seg": [{"ndims": 2, "npoints": 6, "reg_hslab": 1, "len": 48, "dur": 0.1,
                      "timestamp": EPOCH + 2.5}]}
    stdio = [message("open", 1, file="/log", module="STDIO"),
             message("write", 2, 0, module="STDIO", flushes=1)]
    report = imported(sonde, json.dumps([early, write], indent=2), "\n".join(stdio)).report
    (dataset,) = report["io"]["datasets"]
    keys = "path name ndims points regular_hyperslabs bytes_written".split()
    assert [dataset[key] for key in keys] == ["/f.h5", "/x", 2, 6, 1, 48]
    log = next(file for file in report["io"]["files"] if file["path"] == "/log")
    assert (log["flushes"], log["writes"]) == (1, 0)


def test_a_tidied_csv_with_clamped_ids(sonde):
    rows = [("<STDIN>", "STDIO", "open", -1), ("<STDOUT>", "STDIO", "open", -1),
            ("<STDERR>", "STDIO", "open", -1), ("/a", "POSIX", "open", -1),
            ("N/A", "POSIX", "write", 5), ("N/A", "POSIX", "close", -1),
            ("/b", "POSIX", "open", -1), ("N/A", "POSIX", "read", 9), ("N/A", "STDIO", "write", 3)]
    lines = [f"{EPOCH + at}.5,{op},{length},0.1,{file},9.22337E+18,{module},0,n1"
             for at, (file, module, op, length) in enumerate(rows)]
    header = "timestamp,op,len,dur,file,record_id,module,rank,ProducerName"
    report = imported(sonde, "\n".join([header, *reversed(lines)])).report
    assert totals(report) == {("/a", "posix"): (0, 5), ("/b", "posix"): (9, 0),
                              ("<STDOUT>", "stdio"): (0, 3)}
    assert "file names" in [gap["what"] for gap in report["not_measured"]]


DXT = """# darshan log version: 3.41
# exe: ./app -n 1
# jobid: 99
# start_time: 1700000000
# nprocs: 3
# run time: 2.0000
# mount entry:\t/scratch\tlustre

# DXT, file_id: 1, file_name: /scratch/a, b
# DXT, rank: 1, hostname: n1
# DXT, write_count: 1, read_count: 1
# DXT, mnt_pt: /scratch, fs_type: lustre
# DXT, Lustre OST obdidx: 7 8
 {module}       1  write        0  {offset}   4096      0.5000      0.6000  {tail}
 {module}       1   read        0  {offset}     10      0.1000      0.2000  {tail}
"""


@pytest.mark.parametrize("module, offset, tail", [
    ("X_POSIX", "0", ""), ("X_MPIIO", "", ""), ("X_POSIX", "0", "[  7] [  8]"),
    ("X_POSIX", "0", "[7] 139823019705024"), ("X_MPIIO", "0", "N/A"), ("X_POSIX", "0", "-1")])
def test_every_release_of_dxt_text(sonde, module, offset, tail):
    report = imported(sonde, DXT.format(module=module, offset=offset, tail=tail)).report
    assert totals(report) == {("/scratch/a, b", module[2:].lower()): (10, 4096)}
    assert (report["ranks"], report["complete"]) == (3, True)
    assert report["io"]["seconds"]["max"] == pytest.approx(0.2)
    (file,) = report["io"]["files"]
    assert (file["fs_type"], file["opens"]) == ("lustre", None)


GOOD_DXT = DXT.format(module="X_POSIX", offset="0", tail="")


def test_a_trace_without_a_start_time_has_no_date(sonde):
    recording = imported(sonde, GOOD_DXT.replace("# start_time: 1700000000\n", ""))
    assert recording.report["run"]["started"] is None and "1970" not in recording.text()


GOOD_JSON = message("write", 1, 10, file="/a") + "\n"
GOOD_CSV = f"#module,op,rank,file,seg:len,seg:dur,seg:timestamp\nPOSIX,write,0,/a,10,0.1,{EPOCH}\n"


@pytest.mark.parametrize("text, line, cause", [
    (GOOD_JSON + GOOD_JSON[:80] + "\n" + GOOD_JSON, 2, "message"),
    (GOOD_JSON + "nonsense\n", 2, "no connector message"),
    (GOOD_JSON + message("write", 1, 10, rank=-3), 2, "'rank' cannot be -3"),
    (GOOD_JSON + message("fly", 1), 2, "'fly'"),
    (GOOD_CSV + f"POSIX,write,0,/a,ten,0.1,{EPOCH}\n", 3, "ten"),
    (GOOD_CSV + "POSIX,write,0\n", 3, "missing"),
    (GOOD_DXT.replace("4096", "40x6"), 14, "'40x6' is no length"),
    (GOOD_DXT.replace("write_count: 1", "write_count: 5"), 11, "only 2 of its 6 rows"),
], ids=range(8))
def test_a_bad_line_is_named_and_can_be_skipped(sonde, text, line, cause):
    result, recording = run_import(sonde, text)
    result.expect(1)
    assert f"trace0:{line}: " in result.stderr and cause in result.stderr
    assert not recording.folder.exists()
    result, recording = run_import(sonde, text, flags=["--skip-bad-lines"])
    result.expect()
    assert any("bad lines" in gap["why"] for gap in recording.report["not_measured"])


def test_import_overwrites_nothing_and_counts_nothing_twice(sonde):
    recording = imported(sonde, GOOD_JSON)
    before = [file.read_bytes() for file in recording.files]
    assert "not empty" in sonde("import", "trace0", "-o", recording.folder).expect(1).stderr
    assert [file.read_bytes() for file in recording.files] == before
    assert "twice" in sonde("import", "trace0", "./trace0", "-o", "new").expect(1).stderr
    sonde("import", "trace0").expect(2)


def test_jobs_become_steps_and_the_analysis_runs_on_them(sonde):
    lines = [message("write", step / 10, 1 << 20, file="/out", rank=rank, host=f"n{rank}",
                     dur=0.09 if rank == 2 and 40 <= step < 70 else 0.005)
             for rank in range(3) for step in range(100)]
    lines.append(message("write", 1, 1, file="/o", job=8))
    recording = imported(sonde, "\n".join(lines))
    (finding,) = [f for f in recording.report["findings"] if f["code"] == "stalled-node"]
    assert "n2" in finding["text"] and finding["seconds"] == pytest.approx(30 * 0.085, 0.02)
    steps = [list(totals(recording.read("--step", step))) for step in "12"]
    assert sorted(steps) == [[("/o", "posix")], [("/out", "posix")]]


def test_hiccups_all_through_a_run_are_no_slow_phase(sonde):
    lines = [message("write", step / 100, 100, file="/out", dur=0.001 if step % 3 else 0.009)
             for step in range(1000)]
    assert imported(sonde, "\n".join(lines)).report["io"]["slow_phases"] == []


@pytest.mark.parametrize("slow, code", [({1}, "stalled-node"), ({0, 1, 2}, "slow-io-phase")])
def test_a_slow_stretch_is_one_nodes_or_everybodys(sonde, slow, code):
    lines = []
    for rank in range(3):
        at = 0
        for step in range(300):
            dur = 0.05 if rank in slow and 150 <= step < 200 else 0.01
            lines.append(message("write", at, 1 << 20, file=f"/out{rank}", rank=rank, record=rank,
                                 host=f"n{rank}", dur=dur))
            at += dur + 0.001
    report = imported(sonde, "\n".join(lines)).report
    (finding,) = [each for each in report["findings"]
                  if each["code"] in ("stalled-node", "slow-io-phase")]
    assert finding["code"] == code and finding["seconds"] == pytest.approx(2, rel=0.05)
    (phase,) = report["io"]["slow_phases"]
    assert phase["hosts"] == [f"n{rank}" for rank in sorted(slow)]


def test_a_long_list_of_files_keeps_every_path_and_byte(sonde):
    lines = [message("write", 1, size, file=f"/f{size}", record=size) for size in range(1, 2101)]
    report = imported(sonde, "\n".join(lines)).report
    assert totals(report) == {(f"/f{size}", "posix"): (0, size) for size in range(1, 2101)}


@pytest.mark.parametrize("name, key, expected", [
    ("dxt-example.txt", "bytes_written", {"posix": 120, "mpiio": 120}),
    ("met-open-2025.json", "opens", {"posix": 1}),
    ("store-doc-2022.csv", "opens", {"posix": 5, "mpiio": 2})])
def test_public_samples(sonde, shared, name, key, expected):
    report = imported(sonde, (shared / "data" / "darshan" / name).read_text()).report
    assert {file["layer"]: file[key] for file in report["io"]["files"]} == expected

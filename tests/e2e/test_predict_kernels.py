"""The kernel model, and the profilers' files that feed it."""

import csv
import io
import json
import shlex

import pytest
from support.gpu import GpuNode

OP = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum".format
TABLE = ('"GPU", "GFLOPS - SP", "GFLOPS - DP", "GIOPS - MAD", "GBSEC - DRAM", "GBSEC - L2", '
         '"GOPS - SHMEM", "GIOPS - ADD"\n"Small", 1000, 500, 1000, 100, 400, 250, 500\n')
NAME = "solve<double, 3>(double *, int)"

# One launch, by ncu's name, nvprof's name and value. Of 32e9 instruction slots, half are fp64 and
# a quarter loads and stores, so the roofline's compute time is
# 24e9 * (0.5 * 2 + 0.25 * 2 + 0.25 * 1) / (0.75 * 0.5 * 2 * 500e9) = 0.112 s, and DRAM's 0.064 s.
LAUNCH = [(OP("fp32"), "inst_fp_32", 1e6), (OP("fp64"), "inst_fp_64", 16e9),
          (OP("dfma"), "flop_count_dp_fma", 8e9), (OP("memory"), "inst_compute_ld_st", 8e9),
          ("smsp__inst_executed.sum", "inst_executed", 1e9),
          ("dram__sectors_read.sum", "dram_read_transactions", 15e7),
          ("dram__sectors_write.sum", "dram_write_transactions", 5e7)]
LEAD = ["ID", "Process ID", "Process Name", "Kernel Name", "Block Size", "Device"]


def quoted(rows):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
    return text.getvalue()


def lead(launch):
    return [launch, 77, "app", NAME, "(256, 1, 1)", 0]


def details(metrics=LAUNCH):
    rows = [[*lead(launch), "Command line profiler metrics", name, "", f"{value:,.0f}"]
            for launch in (0, 1) for name, _, value in metrics]
    header = [*LEAD, "Section Name", "Metric Name", "Metric Unit", "Metric Value"]
    return ("==PROF== Connected to process 77\nstep 1, residual 0.5\n" + quoted([header, *rows])
            + 'Traceback (most recent call last):\n  File "run.py", line 3\n')


def raw():
    names = [name.replace("smsp__sass", "sm__sass") for name, _, _ in LAUNCH[:5]]
    names += ["dram__bytes_read.sum", "dram__bytes_write.sum", "gpu__time_duration.sum", "other"]
    units = [""] * len(LEAD) + ["inst"] * 5 + ["Gbyte", "Kbyte", "us", "%"]
    values = [f"{value:,.0f}" for _, _, value in LAUNCH[:5]] + ["4.80", "1,600,000", "150000", ""]
    return quoted([LEAD + names, units, lead(0) + values, lead(1) + values])


def summary():
    header = [*LEAD[1:], "Invocations", "Section Name", "Metric Name", "Metric Unit", "Minimum",
              "Maximum", "Average"]
    return quoted([header] + [[*lead(0)[1:], 2, "", name, "", 0, 2 * value, f"{value:,.2f}"]
                              for name, _, value in LAUNCH])


def nvprof():
    start = f'"Small (0)","{NAME}",2'
    return "\n".join([
        "==77== Event result:",
        '"Device","Kernel","Invocations","Event Name","Min","Max","Avg","Total"',
        f'{start},"inst_executed",1,1,1000000000,2000000000', "==77== Metric result:",
        '"Device","Kernel","Invocations","Metric Name","Metric Description","Min","Max","Avg"',
        f'{start},"dram_utilization","Use","Low (3)","Low (3)","Low (3)"',
        *(f'{start},"{name}","A counter",0,0,{value:.0f}' for _, name, value in LAUNCH
          if name != "inst_executed")]) + "\n"


NVPROF_TIMES = f'''==77== Profiling result:
"Type","Time(%)","Time","Calls","Avg","Min","Max","Name"
,%,s,,ms,us,ms,
"GPU activities",90.5,0.3,2,150.0,1,1,"{NAME}"
"GPU activities",9.5,0.03,1,30.0,1,1,"[CUDA memcpy HtoD]"
"API calls",100.0,0.4,2,200.0,1,1,"cudaMalloc"
'''


def arguments(sonde, *texts, table=TABLE):
    (sonde.directory / "gpu.csv").write_text(table)
    for number, text in enumerate(texts):
        (sonde.directory / f"kernels{number}").write_text(text)
    return ["predict", "--gpu", "gpu.csv",
            *(word for number in range(len(texts)) for word in ("--kernels", f"kernels{number}"))]


def predict(sonde, *texts, flags=("--model", "roofline"), **options):
    return sonde.json(*arguments(sonde, *texts, **options), *flags, "--format", "json")["kernels"]


@pytest.mark.parametrize("layout", [details, raw, summary, nvprof])
def test_every_layout_gives_the_roofline_worked_out_by_hand(sonde, layout):
    [kernel] = predict(sonde, layout())
    assert (kernel["name"], kernel["launches"], kernel["bound"]) == (NAME, 2, "compute")
    assert kernel["seconds"] == pytest.approx(2 * 0.112)
    assert kernel["dram_seconds"] == pytest.approx(2 * 0.064)


def test_the_counters_model_adds_launches_the_cache_and_overlap(sonde):
    cache = [("lts__t_sectors_op_read.sum", "", 1.5e9), ("lts__t_sectors_op_write.sum", "", 0.5e9)]
    [kernel] = predict(sonde, details(LAUNCH + cache), flags=())
    assert (kernel["model"], kernel["bound"]) == ("counters", "memory")
    assert kernel["seconds"] == pytest.approx(2 * (2e-6 + (0.112**2 + 0.16**2)**0.5))


def test_no_break_spaces_are_spaces(sonde):
    pasted = details().replace(NAME, NAME.replace(" ", "\xa0"), 3).replace(" Name", "\xa0Name")
    table = TABLE.replace(" - ", "\xa0-\xa0")
    assert predict(sonde, pasted, table=table) == predict(sonde, details())


@pytest.mark.parametrize("wrapped", ["# saved by Ada\n{}\n", "```json\n{}\n```\n"],
                         ids=["comment", "fence"])
def test_json_may_be_wrapped(sonde, wrapped):
    kernels = json.dumps({"data": {"copy": {
        "compute_ops": 0, "dram_bytes": 5e9, "opmix_efficiency": 1, "mix_compute": 0,
        "mix_ldst": 1, "dominant_op": "fp_32"}}})
    speeds = ("fp32", "fp64", "integer_multiply_add", "integer_add", "load_store", "dram_bytes")
    machine = json.dumps({"gpu": {f"{speed}_per_second": 1e11 for speed in speeds}})
    [kernel] = predict(sonde, wrapped.format(kernels), table=wrapped.format(machine))
    assert kernel["seconds"] == pytest.approx(0.05)


def test_a_gpus_whole_name_chooses_it_among_longer_ones(sonde):
    header, small = TABLE.splitlines(keepends=True)
    other = '"Small{}", 2000, 1000, 2000, 200, 800, 500, 1000\n'.format
    [kernel] = predict(sonde, details(), table=header + other("er") + small + other("est"),
                       flags=("--model", "roofline", "--gpu-name", "small"))
    assert kernel["seconds"] == pytest.approx(2 * 0.112)


@pytest.mark.parametrize("times", [
    f'"Time(%)","Time","Calls","Avg","Name"\n%,s,,ms,\n90.5,0.3,2,150.0,"{NAME}"\n',
    f"Type\tTime(%)\tCalls\tAvg\tName\n\t%\t\tms\t\nGPU activities\t90.5\t2\t150.0\t{NAME}\n",
], ids=["without a type", "tabs"])
def test_units_that_start_with_a_percent_sign_are_no_comment(sonde, times):
    assert predict(sonde, nvprof(), times)[0]["measured_seconds"] == pytest.approx(0.3)


def test_measured_times_are_scaled(sonde):
    [same] = predict(sonde, nvprof(), NVPROF_TIMES, flags=())
    assert (same["model"], same["seconds"]) == ("scaled", pytest.approx(0.3))
    table = TABLE + '"Twice", 2000, 1000, 2000, 200, 800, 500, 1000\n'
    [faster] = predict(sonde, nvprof(), NVPROF_TIMES, table=table,
                       flags=("--gpu-name", "twice", "--profiled-on", "gpu.csv"))
    assert faster["seconds"] == pytest.approx(0.15, rel=1e-3)
    assert predict(sonde, raw())[0]["measured_seconds"] == pytest.approx(0.3)


@pytest.mark.parametrize("left_out", range(len(LAUNCH)))
def test_a_missing_counter_is_named_with_the_command(sonde, left_out):
    result = sonde(*arguments(sonde, details(LAUNCH[:left_out] + LAUNCH[left_out + 1:]))).expect(1)
    assert f"lacks the counter {LAUNCH[left_out][0]}" in " ".join(result.stderr.split())
    assert "ncu --csv" in result.stderr and OP("integer") in result.stderr
    assert "gpu__time_duration.sum PROGRAM" in result.stderr


@pytest.mark.parametrize("kernels, table, cause", [
    ("hello\n", TABLE, "not the CSV of ncu"),
    (details().replace("16,000,000,000", "many", 1), TABLE, "kernels0:5"),
    (raw().replace("Gbyte", "furlong"), TABLE, "unit"),
    ('{"data": {"k": {"dominant_op": "fp_64"}}}', TABLE, "kernel k: compute_ops is missing"),
    (details(), TABLE.replace(" 100,", " 0,"), "GBSEC - DRAM"),
    (details(), TABLE + TABLE.splitlines()[1], "--gpu-name"),
    (details(), '{"network": {}}', "calibrate gpu"),
], ids=range(7))
def test_bad_input_is_refused_with_its_cause(sonde, kernels, table, cause):
    assert cause in sonde(*arguments(sonde, kernels, table=table)).expect(1).stderr


def test_half_precision_is_not_guessed(sonde):
    [kernel] = predict(sonde, details(LAUNCH + [(OP("fp16"), "", 1e11)]))
    assert kernel["seconds"] is None and "half precision" in kernel["not_predicted"]


def test_the_published_predictions_are_reproduced(sonde, shared):
    data = shared / "data" / "gpu-model"
    tables = {"v100": "tesla_v100.csv", "p100": "tesla_p100_2019-06.csv"}
    compared = 0
    for saved in sorted((data / "predictions").rglob("*.json")):
        stem, gpu = saved.stem.rsplit("-", 1)
        source = data / "kernel_params" / saved.parent.relative_to(data / "predictions")
        if not (source / f"{stem}.json").exists():
            continue
        kernels = sonde.json("predict", "--kernels", source / f"{stem}.json", "--model", "roofline",
                             "--gpu", data / "gpu_params" / tables[gpu], "-f", "json")["kernels"]
        [expected] = json.loads(saved.read_text()).values()
        assert {kernel["name"]: (kernel["seconds"], kernel["bound"]) for kernel in kernels} == {
            name: (pytest.approx(row["estimated_time"] / 1000, rel=1e-9), row["type"].lower())
            for name, row in expected.items()}
        compared += len(kernels)
    assert compared == 156


def test_a_real_export_without_the_counters_is_refused(sonde, shared):
    data = shared / "data" / "gpu-model"
    result = sonde("predict", "--kernels", data / "ncu-details.csv",
                   "--gpu", data / "gpu_params" / "tesla_v100.csv").expect(1)
    assert OP("fp32") in result.stderr and "ncu --csv" in result.stderr


def test_the_ncu_command_takes_the_main_kernels_of_one_step(sonde):
    node = GpuNode(sonde.directory)
    folder = node.record(sonde, "0,1", "steps").folder

    def chosen(*flags):
        words = shlex.split(sonde("predict", folder, "--ncu-command", *flags).expect().stdout)
        assert words[0] == "ncu" and words[-2:] == [str(node.program), "steps"]
        return [words[words.index(flag) + 1]
                for flag in ("--kernel-name", "--launch-skip", "--launch-count")]

    assert chosen() == ["regex:^(matvec|dot)$", "7", "3"]
    assert chosen("--kernel-share", "50") == ["regex:^(matvec)$", "3", "1"]

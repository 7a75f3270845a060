"""The probe includes no mpi.h, so its two tables are checked here against each real one."""

import importlib.util
import re
import sys

from support import BUILD, ROOT, run
from support.mpi import COMPILER_ENVIRONMENT

PROBE = ROOT / "src" / "probe" / "mpi"

# What each parameter that the probe decodes must be declared as.
DECLARED_AS = {
    r"comm": r"MPI_Comm",
    r"win": r"MPI_Win",
    r"op": r"MPI_Op",
    r"file": r"MPI_File",
    r"(send|recv|result_|target_)?type": r"MPI_Datatype",
    r"(send|recv)types": r"MPI_Datatype\*",
    r"requests?": r"MPI_Request\*",
    r"message": r"MPI_Message\*",
    r"status(es)?": r"MPI_Status\*",
    r"made|\w+_inout": r"MPI_(Comm|Win|File|Datatype)\*",
    r"dest|source|root|target|length|partitions": r"int",
    r"flag|index|done|indices": r"int\*",
    r"partition_count": r"MPI_Count",
    r"(send|recv)offsets": r"MPI_Aint\*",
    r"offset": r"MPI_Offset",
}
SMALL = {r"(send|recv|result_|target_|unit_)?count": r"int",
         r"(send|recv)(counts|displs)": r"int\*"}
LARGE = {r"(send|recv|result_|target_|unit_)?count": r"MPI_Count|MPI_Aint",
         r"(send|recv)(counts|displs)": r"(MPI_Count|MPI_Aint)\*"}


def table():
    spec = importlib.util.spec_from_file_location("generate", PROBE / "generate.py")
    generate = sys.modules["generate"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(generate)
    return generate.read_table(PROBE / "calls.txt")


def type_of(parameter):
    words = re.findall(r"\w+|\.\.\.", parameter.replace("const ", ""))
    return words[0] + "*" * (parameter.count("*") + parameter.count("["))


def prototypes(mpi):
    command = [mpi.tool("mpicc"), *(["-mpi-abi"] if mpi.has("abi") else []), "-E", "-x", "c", "-"]
    text = run(command, stdin="#include <mpi.h>\n", env=COMPILER_ENVIRONMENT).expect().stdout
    return {name: [] if parameters == "void" else [type_of(p) for p in parameters.split(",")]
            for name, parameters in re.findall(r"\bint\s+MPI_(\w+)\s*\(([^)]*)\)", text)}


def test_each_wrapper_has_the_real_parameters(mpi):
    real = prototypes(mpi)
    functions = table()
    if mpi.has("mpi4"):
        assert [function.name for function in functions if function.name not in real] == []
    checked = [function for function in functions if function.name in real]
    assert len(checked) > 180
    for function in checked:
        assert len(function.parameters) == len(real[function.name]), function.name
        rules = {**DECLARED_AS, **(LARGE if function.large else SMALL)}
        for parameter, declared in zip(function.parameters, real[function.name]):
            for pattern, expected in rules.items():
                if re.fullmatch(pattern, parameter):
                    assert re.fullmatch(expected, declared), (function.name, parameter, declared)


def test_the_abi_table_has_the_real_constants(mpi):
    row = "STANDARD" if mpi.has("abi") else "OPEN_MPI" if mpi.has("openmpi") else "MPICH"
    program = mpi.compile("abi_constants.c", f"-I{ROOT / 'src'}", f"-DROW=ABI_{row}",
                          PROBE / "abi.c")
    assert run(mpi.launch(1, program)).expect().stdout == "0 differences\n"


def test_the_probe_exports_nothing_that_programs_use_to_tell_libraries_apart():
    symbols = run(["nm", "-D", "--defined-only", BUILD / "lib/sonde/libsonde.so"]).expect().stdout
    assert " PMPI_Send\n" in symbols
    telling = r"MPI_(Get_version|Abi_\w+|\w+_(c2f|f2c|toint|fromint)|Initialized|Finalized|Wtime)\b"
    assert not re.search(telling, symbols)


def test_the_probe_links_libc_only():
    dynamic = run(["readelf", "-d", BUILD / "lib/sonde/libsonde.so"]).expect().stdout
    needed = set(re.findall(r"NEEDED.*\[([a-z0-9_-]+)\.so", dynamic))
    assert {name for name in needed if not name.startswith("ld-")} - {"libdl", "libpthread"} == {
        "libc"}


def test_large_count_calls_work_where_the_library_has_only_the_int_forms(sonde, mpi):
    recording = sonde.record(mpi.job("weak_large_counts.c"))
    assert recording.result.stdout == "right\n" * 2
    assert recording.totals("bytes_sent") == {
        "MPI_Sendrecv_c": 2 * 8, "MPI_Gatherv_c": 4 + 8, "MPI_Ialltoallv_c": 3 * 2 * 8}
    assert recording.matrix == {(0, 1): (8, 1), (1, 0): (8, 1)}

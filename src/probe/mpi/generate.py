"""Turns tables like calls.txt into the probe's wrappers: generate.py SOURCE HEADER TABLE..."""
import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Iterator

INT_PARAMETERS = {"dest", "source", "root", "target", "length", "partitions"}
ARRAY_SUFFIXES = ("counts", "displs")
HEADERS = ["collective", "errors", "file", "narrow", "payload", "point", "quick", "request", "rma",
           "startup"]

# Steps of which the quick body has a form of its own.
QUICK_STEPS = re.compile(r"\b(collective_done|request_made|(wait|test)_before|completed_all|"
                         r"completion_failed)\(")


@dataclass(frozen=True)
class Function:
    name: str
    parameters: list[str]
    family: str
    phases: dict[str, list[str]] = field(default_factory=dict)
    large: bool = False
    quick: bool = False
    sibling: str = ""  # called where the library lacks this one

    @property
    def is_nccl(self) -> bool:
        return self.name.startswith("nccl")

    @property
    def symbols(self) -> dict[str, str]:
        """The exported names, by the entry that each uses."""
        if self.is_nccl:
            return {"ENTRY_MPI": self.name}
        return {"ENTRY_MPI": "MPI_" + self.name, "ENTRY_PMPI": "PMPI_" + self.name}

    @property
    def persistent(self) -> bool:
        return "request" in self.parameters and self.name.removesuffix("_c").endswith("_init")


def is_count(parameter: str) -> bool:
    """Whether it is an int that the large-count form widens."""
    return parameter.endswith("count") and parameter != "partition_count"


def forms(base: Function, marks: list[str]) -> Iterator[Function]:
    found = [base]
    if "+i" in marks:
        found.append(replace(base, name="I" + base.name.lower(), family="OTHER_COLLECTIVE",
                             parameters=base.parameters + ["request"]))
    if "+init" in marks:
        found.append(replace(base, name=base.name + "_init", family="OTHER_COLLECTIVE",
                             parameters=base.parameters + ["info", "request"]))
    for function in found:
        yield replace(function, quick="+quick" in marks and function is base)
        if "+c" in marks:
            yield replace(function, name=function.name + "_c", large=True, sibling=function.name)


def read_table(path: Path) -> list[Function]:
    functions: list[Function] = []
    family = ""
    phases: dict[str, list[str]] = {}
    for line in path.read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        if line.startswith("["):
            family, phases = line.strip("[]"), {}
        elif re.match(r"[a-z]+:", line):
            phase, code = line.split(":", 1)
            phases.setdefault(phase, []).extend(part.strip() for part in code.split(";"))
        else:
            name, *words = line.split()
            marks = [word for word in words if word.startswith("+")]
            sibling = "".join(mark[len("+else="):] for mark in marks if mark.startswith("+else="))
            parameters = [word for word in words if word not in marks]
            base = Function(name, parameters, family, phases, sibling=sibling)
            functions.extend(forms(base, marks))
    return functions


def blocks(function: Function, side: str) -> str:
    large = str(function.large).lower()
    if side + "types" in function.parameters:
        return f"blocks_typed({side}counts, {side}types, {large})"
    if side + "counts" in function.parameters:
        return f"blocks_counted({side}counts, {side}type, {large})"
    return f"blocks_alike({side}count, {side}type)"


def decode(function: Function, code: str) -> str:
    """Gives the parameters in a line of the table their types."""
    code = code.replace("SEND_BLOCKS", blocks(function, "send"))
    code = code.replace("RECV_BLOCKS", blocks(function, "recv"))
    code = code.replace("PERSISTENT", str(function.persistent).lower())

    def typed(match: "re.Match[str]") -> str:
        name = match[1]
        if name not in function.parameters:
            return "0" if match[2] else name
        if name in INT_PARAMETERS or (is_count(name) and not function.large):
            return f"(int){name}"
        return f"(int64_t){name}" if name.endswith("count") else name

    return re.sub(r"\b(\w+)(\??)", typed, code)


def statements(function: Function, phase: str) -> str:
    lines = list(function.phases.get(phase, []))
    if "payload" in function.phases:
        synchronous = function.family != "OTHER_COLLECTIVE"
        ending = "done" if synchronous else "prepared" if function.persistent else "counted"
        payload = "".join(line + "; " for line in function.phases["payload"] if line)
        counting = f"{payload}collective_{ending}(&call);"
        lines += {
            "before": ["comm_before(&call, comm)"],
            "arrive": ["collective_arrive(&call, comm)"] if synchronous else [],
            "after": [f"if (collective_after(&call, comm)) {{ {counting} }}"],
        }.get(phase, [])
    if phase == "after" and "request" in function.parameters:
        lines.append(f"request_made{'_persistent' if function.persistent else ''}(&call, request)")
    return " ".join(decode(function, line) + ";" for line in lines)


def type_of(parameter: str) -> str:
    return "struct nccl_id" if parameter == "nccl_id" else "word"


def declare(parameters: list[str]) -> list[str]:
    return [f"{type_of(parameter)} {parameter}" for parameter in parameters]


def invoke(target: str, arguments: list[str]) -> str:
    types = ", ".join(type_of(argument) for argument in arguments) or "void"
    return f"((int (*)({types})){target})({', '.join(arguments)})"


def recorded(function: Function) -> str:
    """What follows once the call is known to be recorded."""
    succeeded = "nccl_accepted(outcome)" if function.is_nccl else "call_succeeded(&call, outcome)"
    return f"""    _Alignas(8) char own_status[ABI_LARGEST_STATUS];
    call.own_status = own_status;
    call_claim(&call, frame);
    {statements(function, "before")}
    call_begin(&call);
    {statements(function, "arrive")}
    int outcome = {invoke("next", function.parameters)};
    call_end(&call);
    if (LIKELY({succeeded})) {{ {statements(function, "after")} }}
    else {{ {statements(function, "failed")} }}
    call_leave(&call);
    if (outcome == 0) {{ {statements(function, "last")} }}
    return outcome;"""


def general_body(function: Function) -> str:
    forward = invoke("next", function.parameters)
    if function.family == "UNCOUNTED":
        return f"    (void)from; (void)frame;\n    return {forward};"
    return f"""    struct call call;
    if (!call_enter(&call, FUNCTION_{function.name}, false, from, frame))
        return {forward};
{recorded(function)}"""


def quick_tests(function: Function) -> Iterator[str]:
    """Those of quick.h that the function's parameters call for."""
    has = set(function.parameters).issuperset
    if has(["request"]):
        yield "quick_alone()"
    if has(["requests"]):
        yield f"quick_requests({'(int)length' if has(['length']) else 1}, requests)"
    yield f"quick_enter(&call, FUNCTION_{function.name}, next, from, frame)"
    if has(["comm"]):
        yield "quick_comm(&call, comm)"
    if has(["dest"]):
        yield "quick_destination(&call, (int)dest)"
    if has(["source"]):
        yield "quick_source(&call, (int)source)"
    if has(["type"]) and function.family != "RECEIVE":
        yield "quick_type(&call, (int)count, type)"
    if "payload" in function.phases:
        yield "quick_collective(&call)"


def quick_body(function: Function, entry: str, general: str) -> str:
    steps = QUICK_STEPS.sub(r"quick_\1(", recorded(function))
    return f"""    void *next = call_known_next(FUNCTION_{function.name}, {entry});
    struct call call;
    if (UNLIKELY(!({" && ".join(quick_tests(function))})))
        {general}
    struct quick_requests listed;
    call.listed = &listed;
{steps}"""


def wrapper(function: Function) -> str:
    name, parameters = function.name, function.parameters
    shared = ", ".join([*declare(parameters), "enum entry entry",
                        "const void *from", "const void *frame"])
    text = f"""__attribute__((noinline)) static int wrap_{name}({shared})
{{
    void *next = call_next(FUNCTION_{name}, entry);
    {statements(function, "always")}
{general_body(function)}
}}
"""
    for entry, symbol in function.symbols.items():
        signature = f"int {symbol}({', '.join(declare(parameters)) or 'void'})"
        general = f"return wrap_{name}({', '.join([*parameters, entry, 'from, frame'])});"
        text += f"""PROBE_EXPORT {signature};
{signature}
{{
    const void *from = __builtin_return_address(0), *frame = __builtin_frame_address(0);
{quick_body(function, entry, general) if function.quick else "    " + general}
}}
"""
    return text


def fallback(function: Function, sibling: Function) -> str:
    known = {name: name if name in function.parameters else "0"
             for name in ("comm", "sendbuf", "root", "request")}
    lengths = dict(zip(("send", "recv"), "".join(function.phases.get("lengths", [])).split()))
    lines = [f"(void){name};" for name in function.parameters if name not in sibling.parameters]
    for name in function.parameters if function.large else []:
        if is_count(name):
            lines.append(f"{name} = narrow_count(&narrowing, {name});")
        elif name.endswith(ARRAY_SUFFIXES):
            lines.append(f"{name} = narrow_array(&narrowing, {name}, LENGTH_{lengths[name[:4]]});")
    forward = invoke(f"call_next(FUNCTION_{sibling.name}, ENTRY_MPI)", sibling.parameters)
    return f"""static int fallback_{function.name}({", ".join(declare(function.parameters))})
{{
    struct narrowing narrowing = {{{known["comm"]}, {known["sendbuf"]}, (int){known["root"]}}};
    {" ".join(lines)}
    int outcome = narrowing.error ? narrowing.error : {forward};
    return narrow_finish(&narrowing, outcome, {known["request"]});
}}
"""


def source(functions: list[Function]) -> str:
    by_name = {function.name: function for function in functions}
    parts = ["/* Generated from probe/mpi/calls.txt. */"]
    parts += [f'#include "probe/mpi/{header}.h"' for header in HEADERS]
    parts.append('#include "probe/gpu/nccl.h"')
    parts += [wrapper(function) for function in functions]
    parts += [fallback(each, by_name[each.sibling]) for each in functions if each.sibling]
    parts.append("const struct function functions[FUNCTION_COUNT] = {")
    for function in functions:
        family = "OTHER" if function.family == "UNCOUNTED" else function.family
        stand_in = f"(void *)fallback_{function.name}" if function.sibling else "NULL"
        name = function.symbols["ENTRY_MPI"]
        parts.append(f'    {{"{name}", FAMILY_{family}, {stand_in}}},')
    return "\n".join(parts) + "\n};\n"


def header(functions: list[Function]) -> str:
    ids = "".join(f"    FUNCTION_{function.name},\n" for function in functions)
    return ("/* Generated from probe/mpi/calls.txt. */\n#pragma once\n"
            f"enum function_id {{\n{ids}    FUNCTION_COUNT\n}};\n")


def main() -> None:
    source_path, header_path, *tables = (Path(argument) for argument in sys.argv[1:])
    functions = [function for table in tables for function in read_table(table)]
    source_path.write_text(source(functions))
    header_path.write_text(header(functions))


if __name__ == "__main__":
    main()

"""embed_bundle.py OUTPUT NAME [FOLDER]: writes FOLDER/NAME.* as C strings; none without FOLDER."""

import sys
from pathlib import Path

FIELDS = {"page": "html", "script": "js", "style": "css"}
BYTES_A_LINE = 2000

# A question mark could start a trigraph.
SPELLING = [chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"
            for byte in range(256)]


def literal(data: bytes) -> str:
    lines = (data[at:at + BYTES_A_LINE] for at in range(0, len(data) or 1, BYTES_A_LINE))
    return "\n".join('"' + "".join(SPELLING[byte] for byte in line) + '"' for line in lines)


def main(output: str, name: str, folder: str = "") -> None:
    text = f'/* Generated from web/src/apps/{name}.ts. */\n#include "base/web_bundle.h"\n'
    members = []
    for field, suffix in FIELDS.items() if folder else ():
        text += f"static const char {field}[] =\n"
        text += literal(Path(folder, f"{name}.{suffix}").read_bytes()) + ";\n"
        members.append(f".{field} = {field}")
    text += f"const struct web_bundle web_bundle_{name} = {{{', '.join(members) or '0'}}};\n"
    Path(output).write_text(text, encoding="ascii")


if __name__ == "__main__":
    main(*sys.argv[1:])

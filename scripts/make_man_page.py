"""Usage: make_man_page.py [EMULATOR...] BINARY

Prints the man page. Its lists come from the binary, so that they cannot fall behind it.
"""

import os
import re
import string
import subprocess
import sys
from pathlib import Path

TEMPLATE = Path(__file__).resolve().parents[1] / "packaging/ncclpreflight.1.in"


def ask(*arguments: str) -> str:
    plain = {"PATH": os.environ["PATH"]}  # without the builder's NCCLPREFLIGHT_ defaults
    return subprocess.check_output([*sys.argv[1:], *arguments], env=plain, text=True)


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("`", r"\(ga")
    return "\n".join(r"\&" + line.strip() for line in escaped.strip().splitlines())


def table(text: str) -> str:
    """Rows of a term, two spaces and its description, which may go on in deeply indented lines."""
    rows = [re.split(r"\s{2,}", row.strip(), maxsplit=1) for row in re.sub(r"\n {8,}", " ", text).splitlines()]
    return "\n".join(f".TP\n\\fB{roff(row[0])}\\fR\n{roff(' '.join(row[1:]))}" for row in rows)


def main() -> None:
    description, *paragraphs = ask("--help").strip().split("\n\n")
    sections, notes = {}, []
    for paragraph in paragraphs:
        heading, _, body = paragraph.partition("\n")
        if heading in ("Usage:", "Options:", "Examples:"):
            sections[heading] = body
        else:
            notes.append(roff(paragraph))
    page = string.Template(TEMPLATE.read_text()).substitute(
        version=ask("--version").strip(),
        description=roff(description),
        usage=table(sections["Usage:"]),
        options=table(sections["Options:"]),
        examples=roff(sections["Examples:"]),
        notes="\n.PP\n".join(notes),
        profiles=table(ask("profile", "list")),
        checks=table(ask("list")),
    )
    print(page, end="")


if __name__ == "__main__":
    main()

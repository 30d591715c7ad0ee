"""The formats of the warnings that a libnccl can print, read from its x86-64 code."""

import functools
import re

from support import run

WARN_LEVEL = 2
INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\t(\S+) *(.*)$", re.M)
ADDRESS_LOAD = re.compile(r"\S+\(%rip\),%(\w+) +# ([0-9a-f]+)")
CONVERSION = re.compile(r"%[-+ #0-9.*]*(?:hh|h|ll|l|z|j|t)?([a-zA-Z%])")


def arguments_at(code, index_of, start):
    """The registers as the next call finds them. The compiler lets several warnings share one call."""
    while not code[start - 1][0].startswith(("j", "call", "ret")):
        start -= 1
    registers = {}
    for _ in range(100):
        operation, operands = code[start]
        start += 1
        if operation == "call":
            return registers, operands
        if operation == "jmp":
            start = index_of.get(operands.split()[0])
            if start is None:
                break
        elif load := operation == "lea" and ADDRESS_LOAD.match(operands):
            registers[load[1]] = int(load[2], 16)
        elif operation == "mov" and operands.startswith("$") and operands.endswith(",%edi"):
            registers["edi"] = int(operands[1:-5], 16)
    return {}, ""


@functools.cache
def warn_formats(library):
    """Pairs of a source file and a format."""
    listing = run("objdump", "-d", "--no-show-raw-insn", "-j", ".text", library, check=True).stdout
    rows = INSTRUCTION.findall(listing)
    code = [row[1:] for row in rows]
    index_of = {row[0]: index for index, row in enumerate(rows)}
    with open(library, "rb") as file:
        image = file.read(16 << 20)  # code and constants come first, each at its own address

    def text_at(address):
        return image[address : image.index(0, address)].decode(errors="replace")

    found = set()
    for index, (operation, operands) in enumerate(code):
        if operation != "lea" or not re.search(r"\(%rip\),%r[89] ", operands):
            continue
        registers, callee = arguments_at(code, index_of, index)
        format_register = "r9" if "ncclDebugLogInternal" in callee else "r8"
        if "ncclDebugLog" in callee and registers.get("edi") == WARN_LEVEL and format_register in registers:
            source = text_at(registers["rdx"]) if "rdx" in registers else "unknown.cc"
            found.add((source, text_at(registers[format_register])))
    return sorted(found)


def filled(text):
    """The format as it might be printed."""
    samples = {"s": "word", "c": "c", "p": "0x7f00", "f": "1.5", "g": "1.5", "%": "%"}
    return CONVERSION.sub(lambda conversion: samples.get(conversion[1], "7"), text)

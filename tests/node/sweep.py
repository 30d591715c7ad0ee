"""Runs on a simulated node: breaks each driver call or file in turn, and prints what the tool then reports."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

BINARY, WHAT, *OPTIONS = sys.argv[1:]
CHECK = [BINARY, "--format", "json", "--nnodes", "2", "--nproc-per-node", "8", *OPTIONS]
STATE = Path("/run/simnode/state")
ERRORS = {"nvml": 999, "cuda": 999, "verbs": 5}
NOT_SUPPORTED = {"nvml": 3, "cuda": 801, "verbs": 95}
BREAKAGES = {
    "absent": lambda path: None,
    "empty": Path.touch,
    "unreadable": lambda path: path.symlink_to("/proc/.kernel/self/clear_refs"),
    "garbled": lambda path: path.write_bytes(b"\xff-9999999999999999999999 :,=\x00\x1b[\n" * 9),
}
NEEDED_TO_START = re.compile(r"/(libc|libm|ld-linux[^/]*)\.so")


def judge(subject, fault, timeout=20):
    start = time.monotonic()
    done = subprocess.run([*CHECK, "--timeout", str(timeout)], capture_output=True, text=True)
    seconds = time.monotonic() - start
    # Each trial that hangs has its own timeout: the copies, the all-reduce, and each cure that the report names.
    cures = len(set(re.findall(r"with (\S+) the all-reduce hung", done.stdout)))
    allowed = timeout * (cures + 2 if cures else 1)
    print(json.dumps([subject, fault, seconds - allowed, json.loads(done.stdout or "null")]), flush=True)


def calls_of(command):
    trace = Path("/run/trace")
    trace.write_text("")
    subprocess.run(command, env=os.environ | {"SIMNODE_TRACE": str(trace)}, capture_output=True)
    return {tuple(line.split()) for line in trace.read_text().splitlines() if line.split()[0] in ERRORS}


def sweep_calls():
    """With --live, only those that a passive run does not make."""
    calls, patience = calls_of(CHECK), 0.4
    if "--live" in CHECK:
        calls, patience = calls - calls_of([word for word in CHECK if word != "--live"]), 2
    sound = STATE.read_text()
    for library, call in sorted(calls):
        faults = {"error": ERRORS[library], "not supported": NOT_SUPPORTED[library], "hang": "hang", "crash": "crash"}
        for fault, code in faults.items():
            STATE.write_text(f"{library}.calls.{re.sub(r'_v[0-9]$', '', call)}={code}\n{sound}")
            judge(f"{library} {call}", fault, patience if fault == "hang" else 20)


def changeable(path):
    """The kernel's files cannot be replaced, but the rig's links to their folders can become folders of links."""
    if not path.is_relative_to("/proc"):
        return path.resolve()
    for folder in reversed(path.parents):
        if folder.is_symlink():
            target = folder.readlink()
            folder.unlink()
            folder.mkdir()
            for name in os.listdir(target):
                (folder / name).symlink_to(target / name)
    return path


def files_read():
    """The files that the tool opens, gathered by their name."""
    strace = ["strace", "-ff", "-qq", "-z", "-e", "trace=openat", "-o", "/run/strace"]
    subprocess.run([*strace, *CHECK], capture_output=True)
    groups = {}
    for trace in Path("/run").glob("strace.*"):
        for path in map(Path, re.findall(r'"(/(?!run/|tmp/|dev/)[^"]*)"', trace.read_text())):
            already_unreadable = path.resolve().name == "clear_refs"
            if path.is_file() and not already_unreadable and not NEEDED_TO_START.search(str(path)):
                groups.setdefault(path.name, set()).add(changeable(path))
    return groups


def sweep_files():
    for name, paths in sorted(files_read().items()):
        originals = {path: path.rename(f"{path}.sound") for path in paths}
        for fault, spoil in BREAKAGES.items():
            for path in paths:
                path.unlink(missing_ok=True)
                spoil(path)
            judge(name, fault)
        for path, original in originals.items():
            original.replace(path)


for mount in ("/sys", "/proc", "/run"):
    subprocess.run(["mount", "-o", "remount,rw", mount], capture_output=True)
{"calls": sweep_calls, "files": sweep_files}[WHAT]()

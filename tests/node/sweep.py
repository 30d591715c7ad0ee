"""Runs on a simulated node: breaks each driver call or file in turn, and prints what the tool then reports."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

BINARY, WHAT = sys.argv[1:]
CHECK = [BINARY, "--format", "json", "--profile", "dgx-h200", "--nnodes", "2", "--nproc-per-node", "8"]
STATE = Path("/run/simnode/state")
NOT_SUPPORTED = {"nvml": 3, "cuda": 801, "verbs": 95}


def judge(subject, fault, timeout=20):
    start = time.monotonic()
    done = subprocess.run([*CHECK, "--timeout", str(timeout)], capture_output=True, text=True)
    seconds = time.monotonic() - start
    print(json.dumps([subject, fault, seconds - timeout, json.loads(done.stdout or "null")]), flush=True)


def sweep_calls():
    subprocess.run(CHECK, env=os.environ | {"SIMNODE_TRACE": "/run/trace"}, capture_output=True)
    sound = STATE.read_text()
    for line in sorted(set(Path("/run/trace").read_text().splitlines())):
        library, call = line.split()
        for fault in ("error", "not supported", "hang", "crash"):
            code = {"error": 999 if library != "verbs" else 5, "not supported": NOT_SUPPORTED[library]}.get(
                fault, fault
            )
            STATE.write_text(f"{library}.calls.{re.sub(r'_v[0-9]$', '', call)}={code}\n{sound}")
            judge(f"{library} {call}", fault, 0.4 if fault == "hang" else 20)


def files_read():
    """The node's files that the tool opens, gathered by their name."""
    subprocess.run(
        ["strace", "-ff", "-qq", "-z", "-e", "trace=openat", "-o", "/run/strace", *CHECK], capture_output=True
    )
    groups = {}
    for trace in Path("/run").glob("strace.*"):
        for path in re.findall(r'"(/(?:sys|proc|etc|opt|var)/[^"]*)"', trace.read_text()):
            real = Path(path).resolve()
            if real.is_file() and not re.search(r"\.kernel|\.so|/bin/|^/proc/\d", str(real)):
                groups.setdefault(real.name, set()).add(real)
    return groups


def sweep_files():
    breakages = {
        "absent": lambda path: None,
        "empty": Path.touch,
        "unreadable": lambda path: path.symlink_to("/proc/.kernel/self/clear_refs"),
        "garbled": lambda path: path.write_bytes(b"\xff-9999999999999999999999 :,=\x00\x1b[\n" * 9),
    }
    for name, paths in sorted(files_read().items()):
        originals = {path: path.read_bytes() for path in paths}
        for fault, spoil in breakages.items():
            for path in paths:
                path.unlink(missing_ok=True)
                spoil(path)
            judge(name, fault)
        for path, content in originals.items():
            path.write_bytes(content)


for mount in ("/sys", "/proc", "/run"):
    subprocess.run(["mount", "-o", "remount,rw", mount], capture_output=True)
{"calls": sweep_calls, "files": sweep_files}[WHAT]()

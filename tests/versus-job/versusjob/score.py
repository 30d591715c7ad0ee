"""Compares a binary's verdict on each recorded script with what really became of it."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from . import HOME
from .case import SCRIPT, Case, lay_out

SNAPSHOT = str(HOME / "node.json")
Report = dict[str, Any]
MISSES = {
    "false-no-go": "working jobs with a false no-go",
    "silent": "failing jobs with GO and no warning",
    "only-warned": "failing jobs with only a warning",
    "ranks-unknown": "working jobs with their ranks unknown",
    "ranks-wrong": "working jobs with their ranks wrong",
    "no-report": "runs with no report",
}
LEFT_OUT = {
    "site": "left out, as the site's ConstrainDevices decides",
    "program": "left out, as the program decides",
    "doubtful": "left out as doubtful",
}


def ask(binary: Path, case: Case) -> Report | None:
    command = [str(binary), "--from", SNAPSHOT, "--dry-run", "--format", "json", "--", "sbatch", SCRIPT]
    with tempfile.TemporaryDirectory() as folder:
        lay_out(case.files, Path(folder))
        env = {"PATH": "/usr/bin:/bin", "HOME": folder}
        try:
            done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=60)
            return dict(json.loads(done.stdout))
        except (subprocess.TimeoutExpired, ValueError):
            return None


def ids(report: Report, severity: str) -> str:
    return ", ".join(sorted({finding["id"] for finding in report["findings"] if finding["severity"] == severity}))


def miss(case: Case, report: Report | None) -> tuple[str, str] | None:
    """The kind of miss, and what the report said."""
    if report is None:
        return "no-report", "nothing"
    fails, warnings, ranks = ids(report, "fail"), ids(report, "warn"), report["plan"]["ranks"]
    if case.outcome.kind != "works":
        return None if fails else ("only-warned", warnings) if warnings else ("silent", "GO")
    if fails:
        return "false-no-go", fails
    if ranks != case.outcome.ranks:
        return "ranks-unknown" if ranks is None else "ranks-wrong", f"{ranks} ranks {warnings}".strip()
    return None


def score(binary: Path, folder: Path, min_rate: float) -> int:
    cases = [Case.load(path) for path in sorted(folder.glob("*.json"))]
    if not cases:
        sys.exit(f"no cases in {folder}")
    counts: Counter[str] = Counter()
    for case in cases:
        outcome = case.outcome
        if reason := "doubtful" if outcome.kind == "doubtful" else outcome.depends_on:
            counts[reason] += 1
            continue
        report = ask(binary, case)
        counts["warned"] += bool(report and outcome.kind == "works" and ids(report, "warn"))
        if found := miss(case, report):
            real = f"works with {outcome.ranks} ranks" if outcome.ranks else f"{outcome.kind} ({outcome.seen})"
            print(f"MISS {case.name} {found[0]} [{case.twist}]: really {real}; said {found[1]}")
        counts[found[0] if found else "passed"] += 1
    for key, words in (MISSES | {"warned": "working jobs with a warning, which is no miss"} | LEFT_OUT).items():
        print(f"{counts[key]:4} {words}")
    passed, failed = counts["passed"], sum(counts[key] for key in MISSES)
    print(f"{passed} passed, {failed} failed")
    return int(counts["false-no-go"] > 0 or passed < min_rate * (passed + failed))

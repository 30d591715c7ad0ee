"""What the Python tests share."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PREFLIGHT_BUILD", ROOT / "build"))
BINARY = BUILD / "ncclpreflight"
PLAIN_ENV = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}


def run(*command, check=False, **options):
    options.setdefault("timeout", 600)
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace", **options)
    assert not check or done.returncode == 0, f"{command}: {done.stdout[-2000:]}{done.stderr[-2000:]}"
    return done


def preflight(*arguments, env=None, **options):
    return run(BINARY, *arguments, env=PLAIN_ENV | (env or {}), **options)


def report_of(done):
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def alarms(report):
    """The severity of each warning and failure, by id."""
    return {f["id"]: f["severity"] for f in report["findings"] if f["severity"] != "info"}


def finding(report, check):
    return next(f for f in report["findings"] if f["id"] == check)


def status(report, check):
    return next(c["status"] for c in report["checks"] if c["id"] == check)


def assert_agreement(results):
    """Each result is our answer, the real one and a description of the case."""
    wrong = [f"predicted {ours}, but really {real}, for {case}" for ours, real, case in results if ours != real]
    assert not wrong, f"{len(wrong)} of {len(results)} cases disagree:\n" + "\n".join(wrong[:5])

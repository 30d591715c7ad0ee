"""Finds and runs the executable."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from importlib import metadata

from ncclpreflight._report import CheckError, Report

NAME = "ncclpreflight"


def find_binary(given: str | os.PathLike[str] | None) -> str:
    """The wheel's own comes before PATH, which lacks it in an environment that was never activated."""
    if given is not None:
        return os.fspath(given)
    try:
        installed = [str(file.locate()) for file in metadata.files(NAME) or [] if file.match(f"bin/{NAME}")]
    except metadata.PackageNotFoundError:
        installed = []
    found = next(filter(None, map(shutil.which, [*installed, NAME])), None)
    if found is None:
        raise CheckError(f"{NAME} is neither installed with this module nor on PATH")
    return found


def run_binary(command: list[str], environment: dict[str, str]) -> Report:
    try:
        done = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        raise CheckError(f"{command[0]} did not start: {error}") from error
    try:
        report: Report = json.loads(done.stdout)
    except json.JSONDecodeError:
        raise CheckError(done.stderr.strip() or f"{command[0]} gave no report (status {done.returncode})") from None
    return report


def goes_on_after_trouble(tool: list[str], environment: dict[str, str]) -> bool:
    """Whether the tool would still start a job, as with report-only. It alone knows where its options come from."""
    command = [*tool, "--", sys.executable, "-I", "-S", "-c", "print('started')"]
    try:
        done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return False
    return done.stdout.endswith(b"started\n")

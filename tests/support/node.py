"""Runs commands on a simulated node of the rig."""

import os
import sys
import tempfile
from pathlib import Path

from support import BINARY, ROOT, report_of, run
from support.nvidia import cuda_home

RIG = ROOT / "tests/rig"


def rig_environment():
    return os.environ | {"CUDA_HOME": str(cuda_home())}


class Node:
    def __init__(self, case, folder):
        self.folder = folder
        self.case = Path(tempfile.mkdtemp(dir=folder)) / "case.toml"
        self.case.write_text(case)

    def run(self, *command, **options):
        """Files that it writes in `folder` stay."""
        simnode = [sys.executable, RIG / "simnode", "--timeout=500", f"--share={self.folder}", self.case]
        return run(*simnode, "--", *command, env=rig_environment(), cwd=ROOT, **options)

    def preflight(self, *arguments, **options):
        return self.run(BINARY, *arguments, **options)

    def shell(self, script, **options):
        """The script has the binary as $0."""
        return self.run("/bin/bash", "-c", script, BINARY, **options)

    def report(self, *arguments):
        return report_of(self.preflight("--format", "json", *arguments))

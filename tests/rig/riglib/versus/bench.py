"""Runs real NCCL and the product on the node of a situation, and keeps their output in files."""

import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .. import RIG, RigError, report
from ..launch import RIG_FAILED, TIMED_OUT
from . import HarnessError
from .releases import Library
from .situation import Situation

SUBSYSTEMS = "NCCL_DEBUG_SUBSYS=INIT,GRAPH,NET,P2P,SHM,NVLS"


@dataclass
class Bench:
    binary: str
    library: Library
    folder: Path
    time_limit: float

    def _run(self, s: Situation, name: str, options: list[str], command: list[str]) -> subprocess.CompletedProcess[str]:
        case = self.folder / f"{name}.toml"
        s.write(case, self.library)
        line = [str(RIG / "simnode"), f"--timeout={self.time_limit:g}", *options, str(case)]
        line += ["--", *command]
        with (self.folder / "commands").open("a") as commands:
            print(shlex.join(line), file=commands)
        done = subprocess.run([sys.executable, *line], stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace")  # fmt: skip
        if done.returncode == RIG_FAILED:
            raise HarnessError(f"the rig failed: {done.stderr.strip()[-300:]}")
        return done

    def nccl(self, s: Situation, name: str, program: Literal["barrier", "training", "estimate"]) -> tuple[int, str]:
        """The exit status and the log."""
        last = "--estimate" if program == "estimate" else f"--then={program}"
        command = ["real-nccl", *s.harness_options(), last]
        done = self._run(s, name, [f"--setenv={SUBSYSTEMS}"], command)
        log = done.stdout + done.stderr
        (self.folder / f"{name}.{program}.log").write_text(log)
        if done.returncode == TIMED_OUT:
            raise HarnessError(f"real-nccl was still running after {self.time_limit:g} s")
        return done.returncode, log

    def product(self, s: Situation, name: str) -> report.Report:
        done = self._run(s, name, [], [self.binary, "--format=json", *s.product_options()])
        (self.folder / f"{name}.json").write_text(done.stdout)
        if done.returncode not in (0, 1):
            raise RigError(f"exit {done.returncode}: {done.stderr.strip()[-200:]}")
        return report.parse(done.stdout, done.returncode)

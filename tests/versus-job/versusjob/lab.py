"""Submits scripts to the cluster of slurm-cluster.sh. It runs inside that cluster's namespaces."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import HOME
from .case import SCRIPT, Files, Outcome, lay_out
from .outcome import Ending, Event, judge
from .sleep import Watch, processes

RECIPE = HOME / "slurm-cluster.sh"
EVENTS = Path("/run/versus-job/events")
TOOLS = Path("/usr/local/sbin")  # on bash's default PATH, so that a job which loses its PATH still finds Python
NODES = ("n1", "n2", "n3")
NEVER_STARTS = ("PartitionConfig", "PartitionNodeLimit", "BadConstraints")
TIME_LIMIT = 80  # seconds; below every time-out of the job's own


def inside() -> bool:
    return "SLURM_LAB_INSIDE" in os.environ


def events() -> list[Event]:
    return [json.loads(line) for line in EVENTS.read_text().split("\n")[:-1]]


class Lab:
    def __init__(self, torch: Path, launchers: Path, cold: bool) -> None:
        self.folder = Path(os.environ["LAB"])
        self.env = {"PATH": f"{TOOLS}:/usr/bin:/bin", "SLURM_CONF": os.environ["SLURM_CONF"], "USER": "root"}
        self.env |= {"PYTHONPATH": str(launchers), "DS_ACCELERATOR": "cuda", "HOME": str(self.folder)}
        self.env |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        EVENTS.parent.mkdir()
        (self.folder / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        subprocess.run(["mount", "--bind", self.folder / "nsswitch.conf", "/etc/nsswitch.conf"], check=True)
        shutil.copy(HOME / "node/taskprolog", self.folder / "hooks")
        server = [str(torch / "bin/python"), "-B", str(HOME / "node/server.py")]
        self._install(server if cold else [sys.executable, "-IS", str(HOME / "node/client.py")], torch)
        if not cold:
            for node in NODES:
                self._start(node, server)
        self.residents = processes()

    def _install(self, python: list[str], torch: Path) -> None:
        subprocess.run(["mount", "-t", "tmpfs", "tmpfs", TOOLS], check=True)
        shutil.copy(HOME / "node/nvidia-smi", TOOLS)
        for name, words in {
            "python": python,
            "python3": python,
            "torchrun": [*python, f"{torch}/bin/torchrun"],
            "accelerate": [*python, "-m", "accelerate.commands.accelerate_cli"],
            "deepspeed": [*python, "-m", "deepspeed.launcher.runner"],
        }.items():
            (TOOLS / name).write_text(f'#!/bin/sh\nexec {" ".join(words)} "$@"\n')
            (TOOLS / name).chmod(0o755)

    def _start(self, node: str, server: list[str]) -> None:
        slurmd = Path(f"/run/slurmd.{node}.pid").read_text().strip()
        command = ["nsenter", f"--target={slurmd}", "--net", "--uts", *server]
        started = subprocess.Popen(command, env=self.env | {"OMP_NUM_THREADS": "1"}, stdout=subprocess.PIPE)
        if not (started.stdout and started.stdout.readline()):
            sys.exit(f"PyTorch did not start on {node}")

    def _slurm(self, *command: str, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=folder, env=self.env, capture_output=True, text=True, timeout=60)

    def observe(self, files: Files) -> Outcome:
        """If a script fails, and works with a program that asks Slurm for what it lacks, the program decides."""
        outcome = self._run(files)
        if outcome.kind in ("crashed", "no-such-gpu") and not outcome.depends_on:
            forgiving = {"train.py": (HOME / "programs/train_slurm.py").read_text()}
            if not any(event.get("launcher") for event in events()) and self._run(files | forgiving).kind == "works":
                outcome.depends_on = "program"
        return outcome

    def _run(self, files: Files) -> Outcome:
        folder = Path(tempfile.mkdtemp(dir=self.folder / "out"))
        lay_out(files, folder)
        EVENTS.write_text("")
        submitted = self._slurm("sbatch", "--parsable", SCRIPT, folder=folder)
        if submitted.returncode:
            return Outcome("refused", submitted.stderr.strip().splitlines()[-1])
        job = submitted.stdout.strip()
        ending = self._follow(job)
        log = "".join(path.read_text(errors="replace") for path in sorted(folder.glob("*.out")))
        outcome = judge(ending, events(), log)
        self._clear(job)
        return outcome

    def _follow(self, job: str) -> Ending:
        watch, deadline = Watch(self.residents), time.monotonic() + TIME_LIMIT
        while time.monotonic() < deadline:
            time.sleep(0.5)
            state, reason = self._slurm("squeue", "-h", "--states=all", "-j", job, "-o", "%T|%r").stdout.split("|")
            if state == "PENDING" and reason.strip() in NEVER_STARTS:
                return "never-starts"
            if state in ("COMPLETED", "FAILED"):
                return "completed" if state == "COMPLETED" else "failed"
            if state == "RUNNING" and watch.asleep():
                return "asleep"
        return "out-of-time"

    def _clear(self, job: str) -> None:
        """Leaves no process, and so no port, to the next job."""
        self._slurm("scancel", "--full", "--signal=KILL", job)
        deadline = time.monotonic() + TIME_LIMIT
        while processes() - self.residents or self._slurm("sinfo", "-h", "-o", "%D%t").stdout != "3idle\n":
            for process in processes() - self.residents:  # Slurm does not know the servers' children
                with contextlib.suppress(OSError):
                    if str(HOME / "node") in (process / "cmdline").read_text():
                        os.kill(int(process.name), signal.SIGKILL)
            if time.monotonic() > deadline:
                sys.exit("the cluster did not come back to rest; run the same command again to go on")
            time.sleep(0.2)

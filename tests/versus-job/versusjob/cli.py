"""The command line."""

import argparse
import os
import sys
from pathlib import Path

from . import lab
from .case import Case, lay_out
from .draw import draw
from .score import score


def record(seed: int, cases: int, folder: Path, torch: Path, launchers: Path, cold: bool) -> int:
    if not lab.inside():
        os.execvp("bash", ["bash", str(lab.RECIPE), sys.executable, *sys.argv])
    folder.mkdir(parents=True, exist_ok=True)
    cluster = lab.Lab(torch.absolute(), launchers.absolute(), cold)
    for number in range(cases):
        name = f"{seed}-{number:03}"
        if not (folder / f"{name}.json").exists():
            twist, files = draw(seed, number)
            outcome = cluster.observe(files)
            Case(name, twist, outcome, files).save(folder)
            print(f"{name} {twist}: {outcome.kind}: {outcome.seen}", flush=True)
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="versus-job", description="See README.md beside this program.")
    commands = parser.add_subparsers(dest="command", required=True)
    recording = commands.add_parser("record", help="submit drawn scripts to a real Slurm, and keep what happens")
    recording.add_argument("--seed", type=int, required=True)
    recording.add_argument("--cases", type=int, required=True)
    torch = os.environ.get("TORCH_VENV")
    recording.add_argument("--torch", type=Path, default=torch, required=not torch, help="default: $TORCH_VENV")
    recording.add_argument("--launchers", type=Path, required=True, help="a folder with accelerate and DeepSpeed")
    recording.add_argument("--cold", action="store_true", help="import PyTorch anew in every process")
    recording.add_argument("folder", type=Path)
    scoring = commands.add_parser("score", help="compare a binary's verdicts with a recording")
    scoring.add_argument("binary", type=Path)
    scoring.add_argument("folder", type=Path)
    scoring.add_argument("--min-rate", type=float, default=1.0)
    unpacking = commands.add_parser("unpack", help="write out the files of one case")
    unpacking.add_argument("case", type=Path)
    unpacking.add_argument("folder", type=Path)
    args = parser.parse_args()

    if args.command == "record":
        return record(args.seed, args.cases, args.folder, args.torch, args.launchers, args.cold)
    if args.command == "score":
        return score(args.binary.absolute(), args.folder, args.min_rate)
    lay_out(Case.load(args.case).files, args.folder)
    return 0

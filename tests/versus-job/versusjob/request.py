"""How a script asks Slurm for nodes, tasks and GPUs."""

from dataclasses import dataclass

from . import CPUS, GPUS
from .dice import Dice

SHORT = {"nodes": "N", "ntasks": "n", "cpus-per-task": "c", "job-name": "J", "time": "t", "output": "o", "gpus": "G"}


@dataclass
class Request:
    """What the author has in mind, and the options that were written for it."""

    nodes: int
    gpus: int  # on each node
    launcher: str  # torchrun, accelerate or deepspeed; or srun or mpirun, with a task for each GPU
    options: dict[str, str]
    narrowed: bool = False  # srun must ask for fewer tasks than sbatch did

    @property
    def has_launcher(self) -> bool:
        return self.launcher not in ("srun", "mpirun")


def draw_request(dice: Dice) -> Request:
    nodes = dice.one(1, 2, 2, 2, 3)
    gpus = dice.one(1, 2, 2) if nodes == 3 else dice.one(GPUS, GPUS, GPUS, 2, 2, 3 if nodes == 1 else 1)
    launchers = ["torchrun"] * 5 + ["accelerate", "srun"] * 2 + ["mpirun"] + ["deepspeed"] * (4 if nodes == 1 else 0)
    request = Request(nodes, gpus, dice.choice(launchers), {"job-name": dice.one("train", "sft", "pretrain-1b")})
    options = request.options
    options["nodes"] = str(nodes)

    tasks = 1 if request.has_launcher else gpus
    request.narrowed = request.has_launcher and gpus > 1 and dice.has("srun-narrows-tasks")
    if request.narrowed or (gpus > 1 and dice.has("tasks-at-odds")):
        tasks = gpus if request.has_launcher else 1
    counts = [{"ntasks-per-node": str(tasks)}] * 3 + [{"ntasks-per-node": str(tasks), "ntasks": str(tasks * nodes)}]
    options |= dice.choice(counts + ([{"ntasks": str(nodes)}, {}] if tasks == 1 else []))
    options |= _gpus(dice, request, tasks)

    if dice.has("more-cpus-than-exist"):
        options["cpus-per-task"] = str(2 * CPUS // tasks)
    elif dice.chance(0.7):
        options["cpus-per-task"] = str(CPUS // tasks)
    extras = {"time": "04:00:00", "output": dice.one("%x-%j.out", "train_%j.out"), "mem": "0", "partition": "gpu"}
    options |= {name: value for name, value in extras.items() if dice.chance(0.5)}
    if request.gpus == GPUS and dice.chance(0.3):
        options["exclusive"] = ""
    return request


def _gpus(dice: Dice, request: Request, tasks: int) -> dict[str, str]:
    count = request.gpus
    if dice.has("no-gpus"):
        return {}
    if request.nodes > 1 and count > 1 and dice.has("gpus-for-whole-job"):
        return {"gpus": str(count)}
    if count > 1 and dice.has("too-few-gpus"):
        count = dice.one(1, count // 2)
    elif count < GPUS and dice.has("spare-gpus"):
        count = GPUS
    elif dice.has("more-gpus-than-exist"):
        count = 2 * GPUS
    forms = [{"gres": f"gpu:{count}"}] * 3 + [{"gpus-per-node": str(count)}] * 2
    if count % tasks == 0 and not request.narrowed and request.options.keys() & {"ntasks", "ntasks-per-node"}:
        forms.append({"gpus-per-task": str(count // tasks)})
    if count == GPUS or request.nodes == 1:
        forms.append({"gpus": str(count * request.nodes)})
    return dice.choice(forms)


def header(dice: Dice, request: Request) -> list[str]:
    short, joint = dice.one("", "", "", "-{} {}", "-{} {}", "-{}{}"), dice.one("=", "=", "=", " ")
    lines = []
    for name, value in request.options.items():
        long = f"--{name}{joint}{value}" if value else f"--{name}"
        lines.append("#SBATCH " + (short.format(SHORT[name], value) if short and name in SHORT else long))
    if dice.chance(0.2):
        lines[1] += "   # how many machines"
    if dice.has("directive-commented-out"):
        lines += ["", dice.one("##SBATCH --nodes=8", "# SBATCH --gres=gpu:1")]
    if dice.has("directive-repeated"):
        lines.insert(0, "#SBATCH --nodes=8")
    if dice.has("directive-below-commands"):
        lines += ["", 'echo "started at $(date)"', dice.one("#SBATCH --nodes=8", "#SBATCH --ntasks-per-node=8")]
    if dice.has("command-above-directives"):
        lines.insert(dice.one(0, 0, 2), dice.one("set -e", "export OMP_NUM_THREADS=1"))
    return [dice.one("#!/bin/bash", "#!/bin/bash", "#!/usr/bin/env bash"), *lines, ""]

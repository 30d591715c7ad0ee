"""Puts a whole script together: how the launch reaches the nodes, and which variables go with it."""

import re

from .case import SCRIPT, Files
from .dice import Dice
from .launch import Launch, accelerate, deepspeed, task_for_each_gpu, torchrun
from .request import Request, draw_request, header
from .values import EARLY, LATE, Values

LAUNCHERS = {"torchrun": torchrun, "accelerate": accelerate, "deepspeed": deepspeed}
OPENINGS = ("set -e", "set -eo pipefail", "set -euo pipefail", "set -x")
ASIDES = (
    "export OMP_NUM_THREADS=1",
    "export NCCL_DEBUG=WARN",
    "export NCCL_SOCKET_IFNAME=eth0",
    "export PYTHONUNBUFFERED=1",
    'echo "job $SLURM_JOB_ID on $SLURM_JOB_NODELIST"',
    'cd "$SLURM_SUBMIT_DIR"',
    "mkdir -p checkpoints",
    "nvidia-smi",
)


def draw(seed: int, number: int) -> tuple[str, Files]:
    """Draws scripts until one has room for the case's twist."""
    dice = Dice(seed, number)
    while True:
        files = _files(dice)
        if dice.twisted or dice.twist == "none":
            return dice.twist, files


def _files(dice: Dice) -> Files:
    request = draw_request(dice)
    values = Values(dice, request)
    launch = LAUNCHERS.get(request.launcher, task_for_each_gpu)(dice, values)
    srun = _srun(dice, request)
    text = " ".join([*launch.words, *launch.variables.values()])
    forms = {"plain", "array", "double", "single", "variables", "file", "written"}
    if LATE in text and srun:
        forms -= {"plain", "array"}
    if EARLY in text:
        forms -= {"single", "file"}
    if not srun:
        forms &= {"plain", "array", "file"}
    form = dice.choice(sorted(forms) + ["plain"] * (3 if "plain" in forms else 0))

    read_by_tasks = [name for name in values.names if re.search(rf"\$\{{?{name}\b", text)]
    needed = launch.inherited + (read_by_tasks if form in ("single", "file") else [])
    lines, passed = _exports(dice, values, needed, srun.startswith("srun"))
    if request.gpus > 1 and dice.has("one-gpu-visible"):
        launch.variables["CUDA_VISIBLE_DEVICES"] = "0"
    if srun and request.gpus > 1 and dice.has("visible-devices-before-srun"):
        lines.append("export CUDA_VISIBLE_DEVICES=0")

    start, files = _start(dice, launch, form, srun and f"{srun}{passed} ")
    opening = [dice.choice(OPENINGS)] if dice.chance(0.5) else []
    ending = dice.one("", "", "", " 2>&1 | tee -a train.log", '\necho "finished at $(date)"')
    body = [*header(dice, request), *opening, *dice.sample(ASIDES, dice.randint(0, 3)), *lines, "", start + ending]
    return {SCRIPT: "\n".join(body) + "\n"} | files


def _srun(dice: Dice, request: Request) -> str:
    if (
        request.nodes > 1
        and dice.has("srun-forgotten")
        or request.nodes == 1
        and request.has_launcher
        and dice.chance(0.6)
    ):
        return ""
    if request.launcher == "mpirun":
        return (
            "mpirun" + dice.one("", f" -np {request.nodes * request.gpus}", f" -N {request.gpus}") + " --bind-to none"
        )
    if request.narrowed:
        return dice.one("srun --ntasks=$SLURM_NNODES --ntasks-per-node=1", "srun --ntasks-per-node=1")
    if request.nodes > 1 and dice.has("srun-of-one-task"):
        return dice.one("srun -N1 -n1", "srun --nodes=1 --ntasks=1")
    flags = (
        "",
        "",
        "",
        " -l",
        " --kill-on-bad-exit=1",
        " --jobid $SLURM_JOBID",
        " --cpu-bind=none",
        " --export=ALL",
        " --wait=60",
    )
    return "srun" + dice.choice(flags)


def _exports(dice: Dice, values: Values, needed: list[str], srun: bool) -> tuple[list[str], str]:
    """The script's assignments with their exports, and an option for srun."""
    exported = list(values.names if dice.chance(0.5) else needed)
    if needed and dice.has("not-exported"):
        exported.remove(dice.choice(needed))
    elif needed and srun and dice.has("export-without-all"):
        return _exported_in_place(values, exported), " --export=NCCL_DEBUG=INFO"
    elif exported and srun and dice.chance(0.12):
        return list(values.lines), " --export=ALL," + ",".join(f'{name}="${name}"' for name in exported)
    if exported and dice.chance(0.2):
        return [*values.lines, "export " + " ".join(exported)], ""
    return _exported_in_place(values, exported), ""


def _exported_in_place(values: Values, names: list[str]) -> list[str]:
    return [f"export {line}" if line.partition("=")[0] in names else line for line in values.lines]


def _start(dice: Dice, launch: Launch, form: str, srun: str) -> tuple[str, Files]:
    """The lines that start the job, and any second script."""

    def spell(text: str, late: str = "$") -> str:
        return text.replace(LATE, late).replace(EARLY, "$")

    joint = dice.one(" ", " \\\n    ")
    command = joint.join([*launch.words, launch.program])
    if "\\" in joint and form in ("plain", "file") and dice.has("blank-after-backslash"):
        before, _, after = command.rpartition("\\\n")
        command = f"{before}\\ \n{after}"
    prefix = "".join(f"{name}={word} " for name, word in launch.variables.items())
    exports = "".join(f"export {name}={word}\n" for name, word in launch.variables.items())

    if form == "plain":
        return spell(f"{exports}{srun}{command}"), {}
    if form == "array":
        words = "".join(f"    {word}\n" for word in [*launch.words[1:], launch.program])
        return spell(f'{exports}ARGS=(\n{words})\n{srun}{launch.words[0]} "${{ARGS[@]}}"'), {}
    if form == "single":
        return spell(f"{srun}bash -c '{prefix}{command}'"), {}
    if form == "double":
        return spell(f'{srun}bash -c "{prefix}{command}"', "\\$"), {}
    if form == "variables":
        fixed = [word for word in launch.words if LATE not in word]
        own = "".join(f"{word} " for word in launch.words if LATE in word)
        lines = f'export LAUNCHER="{joint.join(fixed)}"\nexport CMD="{launch.program}"\n'
        if "$" not in prefix + own and EARLY not in prefix + own and dice.chance(0.5):
            return spell(f"{lines}{srun}bash -c '{prefix}$LAUNCHER {own}$CMD'"), {}
        return spell(f'{lines}{srun}bash -c "{prefix}$LAUNCHER {own}$CMD"', "\\$"), {}
    inner = f"#!/bin/bash\n{exports}{dice.one('', 'exec ')}{command}\n"
    if form == "file":
        return f"{srun}{dice.one('bash on_node.sh', './on_node.sh')}", {"on_node.sh": spell(inner)}
    return spell(f"cat > on_node.sh <<EOF\n{inner}EOF\n{srun}bash on_node.sh", "\\$"), {}

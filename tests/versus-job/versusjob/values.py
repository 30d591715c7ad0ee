"""How a script works out its head node, port, counts and ranks. Each method returns a word of shell.

In a word, LATE stands for a `$` that each task must expand for itself, and EARLY for one that the batch shell must.
"""

from . import GPUS
from .dice import Dice
from .request import Request

LATE, EARLY = "§", "¤"
FREE_PORT = """$(python -c 'import socket; s = socket.socket(); s.bind(("", 0)); print(s.getsockname()[1])')"""
DEVICE_COUNT = "$(python -c 'import torch; print(torch.cuda.device_count())')"


class Values:
    def __init__(self, dice: Dice, request: Request) -> None:
        self.dice, self.request = dice, request
        self.lines: list[str] = []
        self.names: list[str] = []  # the plain variables that the lines assign, and that the launch may need

    def keep(self, name: str, word: str) -> str:
        self.lines.append(f"{name}={word}")
        self.names.append(name)
        return self.dice.one(f"${name}", f"${name}", f"${{{name}}}")

    def head(self, name: str, c10d: bool = False) -> str:
        dice, several = self.dice, self.request.nodes > 1
        nodelist = dice.one("$SLURM_JOB_NODELIST", '"$SLURM_JOB_NODELIST"', "${SLURM_NODELIST}", "")
        hosts = f"scontrol show {dice.one('hostnames', 'hostnames', 'hostname')} {nodelist}".strip()
        if dice.has("localhost" if several else "localhost-on-one-node"):
            return self.keep(name, dice.one("localhost", "127.0.0.1", f"${{{name}:-localhost}}"))
        if several and dice.has("head-named-on-each-node"):
            return f"{LATE}(hostname)"
        if several and dice.has("head-1-forgotten"):
            return self.keep(name, f"$({hosts})")
        if several and dice.has("nodelist-as-address"):
            return self.keep(name, "$SLURM_JOB_NODELIST")
        if several and dice.has("last-node-under-c10d" if c10d else "last-node-as-head"):
            return self.keep(name, f"$({hosts} | tail -n 1)")
        if several and dice.has("localhost-replaced"):
            word = self.keep(name, "localhost")
            self.lines += ['if [ "$SLURM_NNODES" -gt 1 ]; then', f"    {name}=$({hosts} | head -n 1)", "fi"]
            return word
        if dice.chance(0.25):
            self.lines.append(dice.one(f"hosts=($({hosts}))", f"mapfile -t hosts < <({hosts})"))
            address = '$(srun --nodes=1 --ntasks=1 -w "${hosts[0]}" hostname --ip-address)'
            return self.keep(name, dice.one("${hosts[0]}", address))
        if dice.chance(0.1):  # as in PyTorch's examples, where the second array holds only the first name
            self.lines += [f"nodes=( $( {hosts} ) )", "nodes_array=($nodes)"]
            return self.keep(name, "${nodes_array[0]}")
        if dice.chance(0.1):
            return self.keep(name, dice.one("$(hostname -I | awk '{print $1}')", "$(hostname -I | cut -d' ' -f1)"))
        first = f"{hosts} | {dice.one('head -n 1', 'head -n 1', 'head -n1', 'head -1', 'sed -n 1p')}"
        own = dice.one("$(hostname)", "$(hostname -s)", "$(hostname -i)", "$SLURMD_NODENAME", "$HOSTNAME")
        return self.keep(name, dice.one(f"$({first})", f"$({first})", f"`{first}`", own))

    def port(self, name: str) -> str:
        dice = self.dice
        if self.request.nodes > 1 and dice.has("port-drawn-on-each-node"):
            return dice.one(f"{LATE}((20000 + RANDOM % 10000))", f"{LATE}(shuf -i 20000-29999 -n 1)")
        by_job = dice.one("$((10000 + SLURM_JOB_ID % 20000))", "$(expr 15000 + $SLURM_JOBID % 10000)")
        by_job = dice.one(by_job, by_job, "$(expr 10000 + $(echo -n $SLURM_JOBID | tail -c 4))")
        drawn = dice.one("$((20000 + RANDOM % 10000))", "$(shuf -i 20000-29999 -n 1)", FREE_PORT)
        return self.keep(name, dice.one("29500", "6000", "12355", f"${{{name}:-29400}}", by_job, drawn))

    def nodes(self) -> str:
        dice, name = self.dice, self.dice.one("NNODES", "NUM_NODES")
        if dice.has("nodes-at-odds"):
            return self.keep(name, str(dice.one(2 * self.request.nodes, self.request.nodes - 1 or 2)))
        if dice.has("variable-misspelt"):
            return self.keep(name, dice.one("$SLURM_NUM_NODES", "$SLURM_NODES", "${SLURM_JOB_NNODES:-1}"))
        slurm = dice.one("$SLURM_NNODES", "$SLURM_JOB_NUM_NODES", "${SLURM_NNODES:-1}")
        counted = '$(scontrol show hostnames "$SLURM_JOB_NODELIST" | wc -l)'
        return slurm if dice.chance(0.3) else self.keep(name, dice.one(slurm, slurm, str(self.request.nodes), counted))

    def gpus(self) -> str:
        dice, request = self.dice, self.request
        name = dice.one("GPUS_PER_NODE", "GPUS_PER_NODE", "NPROC")
        if "gpus-per-node" not in request.options and dice.has("variable-slurm-may-not-set"):
            return self.keep(name, "$SLURM_GPUS_PER_NODE")
        words = [str(request.gpus)] * 4 + ["$SLURM_GPUS_ON_NODE", f"${{{name}:-{request.gpus}}}"]
        words.append(dice.one("$(echo $CUDA_VISIBLE_DEVICES | tr ',' '\\n' | wc -l)", DEVICE_COUNT))
        if "gpus-per-node" in request.options:
            words += ["$SLURM_GPUS_PER_NODE"] * 2
        if request.gpus == GPUS:
            words += [
                f"$(nvidia-smi {dice.one('-L', '--list-gpus')} | wc -l)",
                "$(nvidia-smi --query-gpu=name --format=csv,noheader | wc -l)",
            ]
        return self.keep(name, dice.choice(words))

    def product(self, nodes: str, gpus: str) -> str:
        return self.dice.one(f"$(({nodes} * {gpus}))", f"$(( {gpus}*{nodes} ))", f"$(expr {nodes} \\* {gpus})")

    def rank(self, right: tuple[str, ...], wrong: str) -> str:
        dice, several = self.dice, self.request.nodes > 1
        if several and dice.has("rank-is-zero"):
            return dice.one("0", f"{LATE}{{NODE_RANK:-0}}") if self.request.has_launcher else "0"
        if several and dice.has("rank-from-wrong-variable"):
            return LATE + wrong
        if several and dice.has("rank-expanded-early"):
            return self.keep("MY_RANK", f"${right[0]}") if dice.chance(0.3) else EARLY + dice.choice(right)
        return LATE + dice.choice(right)

"""What each task is to run: a launcher, or the program itself."""

from dataclasses import dataclass, field

from .dice import Dice
from .values import EARLY, LATE, Values


@dataclass
class Launch:
    words: list[str]  # an option and its value count as one
    program: str
    variables: dict[str, str] = field(default_factory=dict)  # for each task to set first
    inherited: list[str] = field(default_factory=list)  # the batch shell's variables that are meant to reach it


def _arguments(dice: Dice) -> str:
    return dice.one("", " --epochs 3", " --lr 3e-4 --batch-size 16")


def torchrun(dice: Dice, values: Values) -> Launch:
    several = values.request.nodes > 1
    nodes, gpus = values.nodes(), values.gpus()
    if several and dice.has("total-taken-for-each-node"):
        gpus = values.keep("NUM_GPUS", values.product(nodes, gpus))
    elif dice.chance(0.08):
        gpus = "gpu"
    options = {"nnodes": nodes, "nproc-per-node": gpus}
    inherited = []
    address, port = dice.one(("MASTER_ADDR", "MASTER_PORT"), ("MASTER_ADDR", "MASTER_PORT"), ("head_node", "port"))
    if dice.has("standalone-left-in") if several else dice.chance(0.5):
        options = {"standalone": ""} | options
        if several and not dice.chance(0.3):
            del options["nnodes"]
    elif dice.chance(0.5):
        if not (several and dice.has("backend-forgotten")):
            options["rdzv-backend"] = "c10d"
        options["rdzv-endpoint"] = f"{values.head(address, c10d=True)}:{values.port(port)}"
        if several and dice.has("id-drawn-on-each-node"):
            options["rdzv-id"] = f"{LATE}RANDOM"
        elif dice.chance(0.7):
            options["rdzv-id"] = dice.one("$SLURM_JOB_ID", "$SLURM_JOBID", f"{EARLY}RANDOM", "101")
        if several and dice.has("early-rank-under-c10d"):
            options["node-rank"] = f"{EARLY}SLURM_NODEID"
        if several and dice.has("localhost-beside-endpoint"):
            options["master-addr"] = "localhost"
    else:
        options["node-rank"] = values.rank(("SLURM_PROCID", "SLURM_NODEID", "{SLURM_NODEID}"), "SLURM_LOCALID")
        options |= {"master-addr": values.head(address), "master-port": values.port(port)}
        if several and address == "MASTER_ADDR" and dice.has("address-only-exported"):
            del options["master-addr"], options["master-port"]
            inherited = [address, port]
    if dice.chance(0.15):
        options |= {"max-restarts": "0", "tee": "3"}
    dash, joint = dice.one("-", "_", "_"), dice.one("=", " ")
    words = [f"--{name.replace('-', dash)}{joint}{value}" if value else f"--{name}" for name, value in options.items()]
    modules = ["python -m torch.distributed.run", "python -u -m torch.distributed.launch --use_env"]
    launcher = dice.choice(["torchrun"] * 8 + modules)
    return Launch([launcher, *words], "train.py" + _arguments(dice), inherited=inherited)


def accelerate(dice: Dice, values: Values) -> Launch:
    nodes, gpus = values.nodes(), values.gpus()
    options = {"num_machines": nodes, "num_processes": values.keep("NUM_PROCESSES", values.product(nodes, gpus))}
    address, port = dice.one(("MASTER_ADDR", "MASTER_PORT"), ("head_node", "port"))
    if values.request.nodes > 1:
        options["machine_rank"] = values.rank(("SLURM_PROCID", "SLURM_NODEID"), "SLURM_LOCALID")
        options |= {"main_process_ip": values.head(address), "main_process_port": values.port(port)}
    joint = dice.one("=", " ")
    words = ["--multi_gpu", *(f"--{name}{joint}{value}" for name, value in options.items())]
    return Launch(["accelerate launch", *words], "train.py" + _arguments(dice))


def deepspeed(dice: Dice, values: Values) -> Launch:
    """On one node: for more it needs ssh or a file of hosts."""
    words = [f"--num_gpus={values.gpus()}"] if dice.chance(0.7) else []
    if dice.chance(0.5):
        words.append(f"--master_port={values.port('MASTER_PORT')}")
    return Launch(["deepspeed", *words], "train.py" + _arguments(dice))


def task_for_each_gpu(dice: Dice, values: Values) -> Launch:
    launch = Launch([dice.one("python", "python -u", "python3")], "train.py" + _arguments(dice))
    options = values.request.options
    by_mpirun = values.request.launcher == "mpirun"
    if not by_mpirun and dice.has("address-left-to-program"):
        values.lines.append("MASTER_ADDR=$(scontrol show hostnames $SLURM_JOB_NODELIST | head -n 1)")
        return Launch(launch.words, "train_slurm.py")
    counted = options.keys() & {"ntasks", "ntasks-per-node"} and dice.chance(0.5)
    size = dice.one("$SLURM_NTASKS", "$SLURM_NPROCS") if counted else values.product(values.nodes(), values.gpus())
    values.keep("WORLD_SIZE", size)
    for name, word in {"MASTER_ADDR": values.head("MASTER_ADDR"), "MASTER_PORT": values.port("MASTER_PORT")}.items():
        if LATE in word:
            launch.variables[name] = word
    launch.inherited = [name for name in ("WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT") if name in values.names]
    if by_mpirun:
        rank = values.rank(("OMPI_COMM_WORLD_RANK",), dice.one("OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"))
        launch.variables |= {"RANK": rank, "LOCAL_RANK": f"{LATE}OMPI_COMM_WORLD_LOCAL_RANK"}
        return launch
    if dice.chance(0.25):
        launch.program = launch.program.replace("train.py", "train_slurm.py")
        return launch
    launch.variables["RANK"] = values.rank(
        ("SLURM_PROCID", "{SLURM_PROCID}"), dice.one("SLURM_NODEID", "SLURM_LOCALID")
    )
    launch.variables["LOCAL_RANK"] = "0" if options.get("gpus-per-task") == "1" else f"{LATE}SLURM_LOCALID"
    if launch.variables["LOCAL_RANK"] != "0" and dice.chance(0.15):
        launch.variables |= {"CUDA_VISIBLE_DEVICES": f"{LATE}SLURM_LOCALID", "LOCAL_RANK": "0"}
    return launch

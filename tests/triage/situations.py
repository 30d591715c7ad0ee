"""Makes real NCCL and real PyTorch fail on the simulated node, for a known reason, and keeps what they print."""

import json
import lzma
import pickle
import re
from dataclasses import asdict, dataclass, field

from riglib.versus import HarnessError, draw, failure, releases
from riglib.versus.bench import Bench
from riglib.versus.situation import Situation
from support import BINARY, ROOT
from support.node import Node
from support.pytorch import torch_bin

RECORDED = ROOT / "tests/triage/recorded"


@dataclass
class RealLog:
    name: str
    text: str
    causes: list[str] = field(default_factory=list)  # the families or signatures that are right; none if it worked
    proof: str = ""  # a pattern for the line that shows the cause
    rank: int | None = None


def recorded(name):
    return json.loads(lzma.decompress((RECORDED / f"{name}.json.xz").read_bytes()))


def record(name, data):
    """Without the folders of the machine that ran it."""
    text = json.dumps(data, indent=1, default=asdict)
    text = re.sub(r"/[\w./-]*/(?=lib/python3|bin/(?:python|torchrun)|nvidia/nccl)", "/opt/venv/", text)
    text = re.sub(r"/tmp/[\w./-]*/", "/srv/job/", text)
    (RECORDED / f"{name}.json.xz").write_bytes(lzma.compress(text.encode()))


def without_the_rigs_lines(log):
    return re.sub(r"^real-(nccl|torch): .*\n", "", log, flags=re.MULTILINE)


def on_two_hosts(base="h200", env=None, **node):
    return Situation(base, 2, [0], node={key.replace("__", "."): value for key, value in node.items()}, env=env or {})


# What versus-nccl does not draw. Each has the right answers, and the words that prove it.
VENDOR_FAULTS = [
    (on_two_hosts(hcas__calls__ibv_create_cq=12), ["locked-memory"], "ibv_create_cq failed"),
    (on_two_hosts(hcas__calls__ibv_create_qp=22), ["rdma"], "ibv_create_qp failed"),
    (on_two_hosts(hcas__calls__ibv_modify_qp=61), ["gid"], "ibv_modify_qp failed"),
    (on_two_hosts(hcas__calls__ibv_alloc_pd=22, env={"NCCL_NET": "IB"}), ["rdma"], "ibv_alloc_pd failed"),
    (on_two_hosts(hcas__calls__ibv_open_device=13, env={"NCCL_NET": "IB"}), ["rdma"], "network IB not|any NET plugin"),
    (on_two_hosts(hcas__calls__ibv_open_device=13), [], ""),
    (on_two_hosts(env={"NCCL_SOCKET_IFNAME": "absent0"}), ["no-interface"], "no socket interface"),
    (on_two_hosts(limits__nofile=24), ["open-files"], "Too many open files"),
    (Situation("h200", 1, [0, 1], env={"NCCL_GRAPH_FILE": "/absent.xml"}), ["env"], "XML graph file"),
    (Situation("h200", 1, [0, 1, 2, 3], node={"multicast.error": 401}, env={"NCCL_NVLS_ENABLE": "1"}), ["nvls"], "401"),
]


def is_risky(s):
    """Most sound situations are passed over, and large ones, since each takes seconds."""
    troubled = s.slots or s.shm_mib <= 64 or any(key.endswith(".p2p") for key in s.node)
    named = {"NCCL_ALGO", "NCCL_PROTO", "NCCL_NET"} & set(s.env)
    damaged = s.topology in draw.topology_file.DAMAGES
    return s.hosts * s.ranks <= 4 and "b200" not in s.base and bool(troubled or named or damaged)


def nccl_logs(library, folder, seed, count):
    """CUDA_HOME must be set for the rig."""
    bench = Bench(str(BINARY), releases.at(library), folder, 40)
    version = bench.library.version
    drawn = (s for number in range(100 * count) if is_risky(s := draw.situation(seed, number)))
    for _, s in zip(range(count), drawn, strict=False):
        try:
            status, log = bench.nccl(s, "drawn", "training")
            failed = failure.read(status, log)
        except HarnessError:
            continue
        if not failed:
            yield RealLog(f"{version} {s}", without_the_rigs_lines(log))
        elif failed.families:  # else it crashed without a word
            proof = "NCCL WARN .*(" + "|".join(failure.CAUSES) + ")"
            yield RealLog(f"{version} {s}", without_the_rigs_lines(log), sorted(failed.families), proof)
    for s, causes, proof in VENDOR_FAULTS:
        try:
            status, log = bench.nccl(s, "chosen", "barrier")
        except HarnessError:  # the other rank waits for good
            with (folder / "chosen.barrier.log").open() as endless:
                status, log = 1, "".join(endless.readlines(100_000))
        if status == 0 or re.search(f"NCCL WARN .*({proof})", log):
            yield RealLog(f"{version} {s}", without_the_rigs_lines(log), causes if status else [], f"WARN .*({proof})")


PROGRAM = """
import os, signal, time, torch, torch.distributed as dist
rank = int(os.environ["RANK"])
gpu = rank
{before}
torch.cuda.set_device(gpu)
dist.init_process_group("nccl", device_id=torch.device("cuda", gpu))
values = torch.ones(1 << 20, device="cuda")
dist.all_reduce(values)
{after}
dist.broadcast(values, 0)
dist.barrier()
if rank == 0: time.sleep({linger})
dist.destroy_process_group()
"""
SMALL_SHM = 'shm.size = "4M"\nenv.NCCL_P2P_DISABLE = "1"\nenv.NCCL_CUMEM_HOST_ENABLE = "0"'
FEW_SLOTS = 'multicast.free_slots = 2\nenv.NCCL_NVLS_ENABLE = "1"'
MANY_GROUPS = "for _ in range(4): dist.all_reduce(values, group=dist.new_group([0, 1]))"
# The node, the program's lines, the right answer, its proof and its rank.
TORCH_FAULTS = {
    "sound": ("", {}, [], "", None),
    "one GPU for both": ("", {"before": "gpu = 0"}, ["duplicate-gpu"], "Duplicate GPU|same GPU", None),
    "no such GPU": ("", {"before": "gpu = 8 * rank"}, ["invalid-device"], "invalid device ordinal", 1),
    "small /dev/shm": (SMALL_SHM, {}, ["shm-full"], "shared memory|No space left", None),
    "few slots": (FEW_SLOTS, {"after": MANY_GROUPS}, ["nvls-slots"], "Failed to bind NVLink", None),
    "no algorithm": ('env.NCCL_ALGO = "Tree"', {}, ["no-algorithm"], "algorithm/protocol", None),
    "no interface": ('env.NCCL_SOCKET_IFNAME = "absent0"', {}, ["no-interface"], "no socket interface", None),
    "an exception": ("", {"after": "if rank == 1: open('/absent')"}, ["python-exception"], "FileNotFoundError", 1),
    "killed": ("", {"after": "if rank == 1: os.kill(os.getpid(), signal.SIGKILL)"}, ["killed"], "exitcode: -9", 1),
}


def run_on_torch(folder, program, case="", torch=None):
    (folder / "train.py").write_text(program)
    node = Node(f'base = "h200"\nenv.OMP_NUM_THREADS = "1"\n{case}', folder)
    launch = f"cd {folder}; real-torch {torch or torch_bin()}/torchrun --nproc-per-node 2 train.py 2>&1"
    return node.shell(launch)


def torch_logs(folder):
    for name, (case, lines, causes, proof, rank) in TORCH_FAULTS.items():
        program = PROGRAM.format(**{"before": "", "after": "", "linger": 0 if rank is None else 60} | lines)
        done = run_on_torch(folder, program, f'env.NCCL_DEBUG = "INFO"\n{case}')
        assert bool(done.returncode) == bool(causes) and re.search(proof, done.stdout), done.stdout[-3000:]
        yield RealLog(name, without_the_rigs_lines(done.stdout), causes, proof, rank)


DUMPING_PROGRAM = """
import os, pathlib, time, torch, torch.distributed as dist
from torch._C import _distributed_c10d as c10d
rank = int(os.environ["RANK"])
torch.cuda.set_device(rank)
dist.init_process_group("nccl", device_id=torch.device("cuda", rank))
def ones(size=256): return torch.ones(size, device="cuda")
for _ in range(2):
    batch = [dist.P2POp(dist.isend, ones(), 1 - rank), dist.P2POp(dist.irecv, ones(), 1 - rank)]
    for work in dist.batch_isend_irecv(batch): work.wait()
    dist.scatter(ones(), [ones(), ones()] if rank == 0 else None, 0)
    dist.gather(ones(), [ones(), ones()] if rank == 0 else None, 0)
    dist.all_gather([ones(8), ones(9)], ones(8 + rank))
    dist.all_to_all_single(ones(), ones())
    dist.send(ones(), 1) if rank == 0 else dist.recv(ones(), 0)
    dist.all_reduce(ones())  # the last call
torch.cuda.synchronize()
time.sleep(2)
if torch.__version__ < "2.16": pathlib.Path(f"trace_{rank}").write_bytes(c10d._dump_nccl_trace())
else: c10d._dump_fr_trace_file(rank, backend="nccl2")
time.sleep(1)
os._exit(0)
"""


def torch_dumps(folder, torch):
    """Of each rank of a sound job."""
    case = f'env.TORCH_FR_BUFFER_SIZE = "2000"\nenv.TORCH_FR_DUMP_TEMP_FILE = "{folder}/trace_"'
    done = run_on_torch(folder, DUMPING_PROGRAM, case, torch)
    assert done.returncode == 0, done.stdout[-3000:]
    return [pickle.loads((folder / f"trace_{rank}").read_bytes()) for rank in range(2)]

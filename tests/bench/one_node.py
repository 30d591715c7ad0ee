"""The time and memory of one run on a simulated H200 node."""

import json
import sys
import tempfile
from pathlib import Path

from bench import timing
from bench.timing import show

from support import BINARY, BUILD
from support.node import Node
from support.nvidia import real_nccl

H200 = 'base = "h200"\nvenv = { torch = "2.11.0", cuda = "13.0", requires_nccl = "2.28.9" }\n'
CHECK = [str(BINARY), "--profile", "h200", "--nnodes", "2", "--nproc-per-node", "8"]
BY_HAND = ["/bin/bash", "-c", "ibv_devinfo -v; lspci -vvv; ip addr; df /dev/shm; ldconfig -p; ulimit -a"]


def on_node(case, commands, rounds=21, before="true"):
    with tempfile.TemporaryDirectory() as folder:
        script = f'{before}; exec {sys.executable} {timing.__file__} "$1"'
        done = Node(case, Path(folder)).run("/bin/bash", "-c", script, "-", json.dumps([commands, rounds]), check=True)
    return json.loads(done.stdout)


def ratio(ours, other):
    return f"{ours / other:.2f} ({ours * 1000:.0f} ms / {other * 1000:.0f} ms)"


def against_an_operator():
    (ours, theirs), mib = on_node(H200, [CHECK, BY_HAND], 201)
    show("All passive checks, against the commands that an operator would type", ratio(ours, theirs), "goal 0.5")
    show("Peak memory", f"{mib:.1f} MiB", "goal 16")


def against_the_slowest_probe():
    """NVML has by far the most calls, so a node with nothing else is its probe alone."""
    slow = ["env", "SIMNODE_START_MS=300", "SIMNODE_CALL_MS=2"]
    hide = "mkdir /none; touch /none/lib{cuda.so.1,ibverbs.so,ibverbs.so.1}"
    (everything, alone), _ = on_node(
        H200, [[*slow, *CHECK], [*slow, "LD_LIBRARY_PATH=/none", *CHECK, "--only", "gpu"]], 3, hide
    )
    show("With slow drivers, against the NVML probe alone", ratio(everything, alone), "goal 1.2")


def against_a_small_library():
    library = real_nccl("2.32.3")
    case = f'base = "h200"\nnccl.large = {{ path = "/large/libnccl.so.2", real = "{library}" }}'
    case += '\nnccl.small = { path = "/small/libnccl.so.2", version = "2.32.3" }'
    (large, small), _ = on_node(
        case, [["env", f"LD_LIBRARY_PATH={folder}", *CHECK] for folder in ("/large", "/small")], 101
    )
    show(
        f"A real libnccl of {library.stat().st_size / 1e6:.0f} MB, against a stand-in of a few kB",
        ratio(large, small),
        "goal 1",
    )


def reading_a_job():
    """Both runs judge the same job: one is told its shape, and the other follows a script to accelerate's file."""
    script = "".join(f'export V{i}="${{V{i}:-$(({i} * 2))}}"  # a setting\n' for i in range(50))
    script += "accelerate launch --config_file /job/a.yaml /job/train.py\n"
    files = {
        "/job/train.sh": script,
        "/job/a.yaml": "distributed_type: FSDP\nnum_machines: 2\nnum_processes: 16\nmain_process_ip: 10.0.0.11\n",
        "/job/train.py": "loss = model(batch)  # a step\n" * 500,
    }
    case = H200 + "".join(f"files.{json.dumps(path)} = {json.dumps(text)}\n" for path, text in files.items())
    before = "export MASTER_PORT=29500"  # so that both list the taken ports, as any launch makes the tool do
    (reading, told), _ = on_node(case, [[*CHECK[:3], "--dry-run", "--", "bash", "/job/train.sh"], CHECK], 201, before)
    show("Reading a script, a YAML file and a program, against being told", ratio(reading, told), "goal 1.1")


def graph_seconds(case):
    with tempfile.TemporaryDirectory() as folder:
        script = f'"$0" snapshot {" ".join(CHECK[1:])} | {BUILD}/tests/graph_time'
        return float(Node(case, Path(folder)).shell(script, check=True).stdout)


def the_graph():
    (whole,), _ = on_node(H200, [CHECK])
    graph = graph_seconds(H200)
    show(
        "The topology graph, against the whole passive run", f"{graph / whole:.3f} ({graph * 1000:.2f} ms)", "goal 0.1"
    )
    few, many = (graph_seconds(with_adapters(count)) for count in (16, 128))
    show("The graph with 128 RDMA devices, against 16", f"{many / few:.2f} ({many * 1000:.2f} ms)", "goal 8")


def pricing():
    """Both runs have a finding, and advice to prove. Only the first finding is one of speed."""
    slow, other = (["env", variable, *CHECK] for variable in ("NCCL_IB_HCA==mlx5_0", "NCCL_DEBUG_SUBSY=NET"))
    (priced, unpriced), _ = on_node(H200, [slow, other], 201)
    show("A finding with a price, against one without", ratio(priced, unpriced), "goal 1.1")


def growth(what, few, many, case_for):
    (small,), _ = on_node(case_for(few), [CHECK], 7)
    (large,), _ = on_node(case_for(many), [CHECK], 7)
    show(f"{many} {what}, against {few}", ratio(large, small), f"goal {many // few}")


def with_interfaces(count):
    return H200 + "".join(
        f'net.cali{i} = {{ kind = "veth", addresses = ["10.{1 + i // 250}.{i % 250}.1/24"] }}\n' for i in range(count)
    )


def with_adapters(count):
    return H200 + f'hcas = {{ count = {count}, netdev = "" }}\npci.domains = true'


against_an_operator()
against_the_slowest_probe()
against_a_small_library()
reading_a_job()
the_graph()
pricing()
growth("interfaces", 100, 1000, with_interfaces)
growth("RDMA devices", 16, 128, with_adapters)

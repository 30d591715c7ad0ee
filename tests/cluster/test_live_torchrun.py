"""One communicator over the job through a real torchrun's store, with the libnccl that adds on the CPU."""

import pytest
from cluster.live_job import ALL_REDUCE, BANDWIDTH, TRIALS, fake_variables, report_from, small_profile

from support import BINARY, alarms, finding
from support.hosts import on_gpu_hosts
from support.pytorch import torch_bin

TRAIN = """
import os, sys, torch, torch.distributed as dist
dist.init_process_group("gloo")
total = torch.ones(1)
dist.all_reduce(total)
os.write(1, f"sum {int(total)} {sys.argv[1:]}\\n".encode())
"""


def on_each_host(node, count, line, variables=""):
    """The line has its node's rank as $rank."""
    (node.folder / "line").write_text(f"export {variables} OMP_NUM_THREADS=1\n{line}")
    start = f'/run/on n$((rank + 1)) "rank=$rank bash {node.folder}/line"'
    return on_gpu_hosts(node, count, f"for rank in $(seq 0 {count - 1}); do {start} & done; wait")


def torchrun(count, ranks):
    return f"{torch_bin()}/torchrun --nnodes {count} --nproc-per-node {ranks} --master-addr n1 --node-rank $rank"


def check(folder):
    return f"{BINARY} --live --cluster --only {TRIALS} --profile {small_profile(folder)}"


def test_under_torchrun_the_tool_checks_the_job_and_then_trains(node, tmp_path):
    (tmp_path / "train.py").write_text(TRAIN)
    tool = f"{check(tmp_path)} --program /bin/true"  # or it would take PyTorch's own libnccl
    line = f"{torchrun(2, 2)} --no-python {tool} -- {torch_bin()}/python {tmp_path}/train.py --name 'a b'"
    done = on_each_host(node(), 2, line, fake_variables(tmp_path))
    assert done.stdout == "sum 4 ['--name', 'a b']\n" * 4, done.stderr
    assert (done.stderr.count("2 of 2 nodes checked"), done.stderr.count("busbw")) == (1, 1)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("far corrupt", {ALL_REDUCE: "fail"}),
        ("far ncclGroupEnd hang", {ALL_REDUCE: "fail"}),
        ("far slow", {BANDWIDTH: "warn"}),
    ],
)
def test_the_node_at_fault_is_named(node, tmp_path, fault, expected):
    line = f"{torchrun(3, 2)} --no-python {check(tmp_path)} --cluster-timeout 60 --format json"
    report = report_from(on_each_host(node(), 3, line, fake_variables(tmp_path, fault, "n2")))
    assert (alarms(report), finding(report, *expected)["nodes"]) == (expected, ["n2"])

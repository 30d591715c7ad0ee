"""--cluster through the store of a real torchrun, with two agents on hosts in network namespaces."""

import pytest

from support.hosts import on_hosts
from support.pytorch import torch_bin

TRAIN = """
import os, torch, torch.distributed as dist
dist.init_process_group("gloo")
total = torch.ones(1)
dist.all_reduce(total)
os.write(1, f"sum {int(total)}\\n".encode())
"""
BACKENDS = {
    "static": "--master-addr n1 --node-rank $rank",
    "c10d": "--rdzv-backend c10d --rdzv-endpoint n1 --rdzv-id 7",
}


def launch(backend, worker, more="", before_second=""):
    torchrun = f"{torch_bin()}/torchrun --nnodes 2 --nproc-per-node 2 {BACKENDS[backend]} {more} --no-python"
    return on_hosts(
        2,
        f"""rank=0; /run/on n1 "{torchrun} {worker}" & rank=1; /run/on n2 "{before_second} {torchrun} {worker}"; wait""",
    )


@pytest.mark.parametrize("backend", BACKENDS)
def test_training_starts_after_a_go(backend, tmp_path):
    (tmp_path / "train.py").write_text(TRAIN)
    done = launch(backend, f"$0 --cluster --only cluster -- {torch_bin()}/python {tmp_path}/train.py")
    assert done.stdout == "sum 4\n" * 4, done.stderr
    assert done.stderr.count("2 of 2 nodes checked") == 1


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_no_go_is_printed_once_before_the_ranks_are_killed(backend):
    done = launch(backend, "$0 --cluster --only cluster -- echo started", before_second="NCCL_ALGO=Ring")
    assert "started" not in done.stdout
    assert (done.stderr.count("NO-GO"), done.stderr.count("FAIL cluster.different-variables")) == (1, 1), done.stderr


def test_an_unsure_is_printed_once_and_the_ranks_start():
    done = launch("static", "$0 --cluster --only cluster -- basename /started")
    assert (done.stderr.count("UNSURE"), done.stdout) == (1, "started\n" * 4), done.stderr


def test_a_restart_is_judged_anew(tmp_path):
    worker = tmp_path / "worker"
    mark = f"{tmp_path}/tried.$HOSTNAME.$LOCAL_RANK"
    worker.write_text(f"""#!/bin/bash
[ -e {mark} ] || {{ touch {mark}; [ $HOSTNAME = n2 ] && export NCCL_ALGO=Ring; }}
exec "$1" --cluster --only cluster -- echo started""")
    worker.chmod(0o755)
    done = launch("static", f"{worker} $0", more="--max-restarts 1")
    assert (done.stderr.count("NO-GO"), done.stdout) == (1, "started\n" * 4), done.stderr


@pytest.mark.parametrize("backend", ["--master-addr n1", "--rdzv-backend c10d --rdzv-endpoint n1:29500"])
def test_torchrun_takes_the_port_on_which_the_first_node_has_served(backend, tmp_path):
    (tmp_path / "train.py").write_text(TRAIN)
    line = f"$0 --cluster --only cluster -- {torch_bin()}/torchrun --nnodes 2 {backend} --node-rank"
    script = f"""for i in 1 2; do /run/on n$i "{line} $((i - 1)) {tmp_path}/train.py" & done; wait"""
    done = on_hosts(2, script)
    assert (done.stdout, done.stderr.count("2 of 2 nodes checked")) == ("sum 2\n" * 2, 2), done.stderr

"""Makes rank 1 of a real torchrun job fail in many ways, and triages the output. The ranks talk through Gloo."""

import subprocess

import pytest

from support import PLAIN_ENV, preflight, report_of, run
from support.namespaces import in_namespaces
from support.pytorch import torch_bin

PROGRAM = """
import ctypes, datetime, os, signal, time, torch
import torch.distributed as dist
dist.init_process_group("gloo")
group = dist.new_group(timeout=datetime.timedelta(seconds=15))
dist.barrier()
values = torch.ones(4)
if dist.get_rank() == 1:
    {fault}
dist.all_reduce(values, group=group)
print("step 1")
dist.destroy_process_group()
"""
HOST = "trainer7"


def launch(torchrun, script, options, env):
    run("ip", "link", "set", "lo", "up", check=True)
    run("hostname", HOST, check=True)
    hosts = script.with_name("hosts")
    hosts.write_text(f"127.0.0.1 {HOST} localhost\n")
    run("mount", "--bind", hosts, "/etc/hosts", check=True)
    command = [torchrun, "--nproc-per-node=2", "--master-addr=127.0.0.1", *options, script]
    env = PLAIN_ENV | {"GLOO_SOCKET_IFNAME": "lo", "TMPDIR": str(script.parent)} | env
    with script.with_name("job.log").open("w") as log:
        return subprocess.run(command, stdout=log, stderr=log, env=env, timeout=300).returncode


def triage_of(folder, program, options=(), env=None):
    script = folder / "train.py"
    script.write_text(program)
    torchrun = torch_bin() / "torchrun"  # it cannot be installed from within the namespaces
    status = in_namespaces(launch, torchrun, script, options, env or {})
    done = preflight("triage", "--format", "json", folder / "job.log")
    log = (folder / "job.log").read_text()
    assert done.returncode == status, log
    return report_of(done), log


@pytest.mark.parametrize(
    ("fault", "signature"),
    [
        ("open('/absent/vocab.json')", "python-exception"),
        ("torch.empty(1 << 50)", "host-memory"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "killed"),
        ("ctypes.string_at(0)", "crashed"),
        ("os._exit(3)", "exit-code"),
    ],
)
def test_the_rank_that_failed_is_named(fault, signature, tmp_path):
    report, log = triage_of(tmp_path, PROGRAM.format(fault=fault))
    cause = report["cause"]
    assert (cause["signature"], cause["rank"], cause["host"]) == (signature, 1, HOST), log


def test_a_failure_before_the_ranks_are_tagged_is_placed_through_tee(tmp_path):
    program = "import os, time\nassert os.environ['RANK'] != '1', 'bad shard'\ntime.sleep(60)\n"
    report, log = triage_of(tmp_path, program, ["--tee=3"])
    cause = report["cause"]
    assert (cause["signature"], cause["rank"], cause["host"]) == ("python-exception", 1, HOST), log


def test_ranks_that_disagree(tmp_path):
    program = PROGRAM.format(fault="values = torch.ones(5)")
    report, log = triage_of(tmp_path, program, env={"TORCH_DISTRIBUTED_DEBUG": "DETAIL"})
    assert report["cause"]["signature"] == "collective-mismatch", log


def test_a_hang_leaves_one_rank_waiting_and_one_silent(tmp_path):
    report, log = triage_of(tmp_path, PROGRAM.format(fault="time.sleep(200)"))
    assert (report["cause"]["family"], report["waiting"], report["silent"]) == ("unknown", [0], [1]), log


def test_a_job_that_succeeds_is_clean(tmp_path):
    report, log = triage_of(tmp_path, PROGRAM.format(fault="pass"))
    assert report["cause"] is None, log

"""What is judged with no node, with a profile and with a snapshot."""

import json

import pytest

from lint import SNAPSHOT, batch_script
from support import ROOT, alarms, finding, preflight, status

PROFILES = [path.stem for path in sorted((ROOT / "profiles").iterdir())]
# What vendors' recipes set. Whether it suits the node cannot be known without a snapshot.
NAMES = """\
export NCCL_SOCKET_IFNAME=bond0 NCCL_IB_HCA==mlx5_0,mlx5_3 NCCL_IB_GID_INDEX=3 GLOO_SOCKET_IFNAME=bond0
export NCCL_TOPO_FILE=/opt/topo.xml LD_LIBRARY_PATH=/opt/nccl/lib LD_PRELOAD=/opt/nccl/lib/libnccl.so FI_PROVIDER=efa
export NCCL_NET_PLUGIN=ofi NCCL_TUNER_PLUGIN=libtuner.so NCCL_NET_GDR_LEVEL=PHB NCCL_NEWER_THAN_THIS_TOOL=1
"""
POD = """\
apiVersion: v1
kind: Pod
metadata: {{name: trainer}}
spec:
  nodeSelector: {{node.kubernetes.io/instance-type: {machine}}}
  containers:
  - name: main
    image: train:1
    command: [torchrun, --standalone, --nproc-per-node=8, train.py]
    resources: {{limits: {{nvidia.com/gpu: 8}}}}
"""


@pytest.mark.parametrize("profile", PROFILES)
def test_a_profile_leaves_names_and_libraries_unknown(folder, profile):
    report = folder.report(batch_script(NAMES, gpus=1, ranks=1), "--profile", profile)
    assert (alarms(report), report["sure"], report["nodes_checked"]) == ({}, True, 0)
    assert [report["plan"][key] for key in ("nccl", "bootstrap", "network", "gpus")] == [None, None, None, []]


@pytest.mark.parametrize(
    "line, check, severity",
    [
        ("NCCL_SOCKET_IFNAM=eth0", "env.misspelt", "warn"),
        ("NCCL_IB_DISABLE=true", "env.misread-number", "warn"),
        ("NCCL_ALGO=Rong", "env.invalid-algorithm", "warn"),  # an old release skips the word
        ("TORCH_DISTRIBUTED_DEBUG=1", "env.torch-refuses", "fail"),
        ("PYTORCH_CUDA_ALLOC_CONF=expandable_segments=true", "env.allocator-config", "fail"),
    ],
)
def test_a_value_is_judged_with_no_node(folder, line, check, severity):
    report = folder.report(batch_script(f"export {line}\n"))
    assert (alarms(report), finding(report, check)["location"]["line"]) == ({check: severity}, 5)


@pytest.mark.parametrize(
    "text, options, check, line",
    [
        (batch_script(gpus=16), [], "job.slurm-request", 4),
        (batch_script("export NCCL_IB_DISABLE=1\n"), [], "rdma.turned-off", 5),
        (batch_script("export NCCL_P2P_DISABLE=1\n"), [], "env.slow-switch", 5),
        (batch_script(), ["--mesh=4x2:32"], "nvls.slots-exhausted", 5),
        ("torchrun --standalone --nproc-per-node 9 t.py\n", [], "binding.too-many-ranks", 1),
    ],
)
def test_a_profile_gives_what_its_machine_surely_has(folder, text, options, check, line):
    assert alarms(folder.report(text, *options)) == {}
    report = folder.report(text, "--profile=dgx-h200", *options)
    assert (list(alarms(report)), finding(report, check)["location"]["line"]) == ([check], line)


def test_an_issue_of_pytorch_does_not_pass_in_an_image_that_was_not_seen(folder):
    assert status(folder.report(POD.format(machine="any"), name="pod.yaml"), "known.abort-hangs") == "unknown"


def test_a_snapshot_gives_the_interfaces_and_beats_a_profile(folder):
    text = batch_script("export NCCL_SOCKET_IFNAME=bond0\n")
    assert alarms(folder.report(text, "--profile=h200", "--from", SNAPSHOT)) == {"socket.no-interface": "fail"}
    assert alarms(folder.report(text.replace("bond0", "eth0"), "--from", SNAPSHOT)) == {}


def test_the_faults_of_the_node_that_gave_the_snapshot_are_not_the_jobs(folder):
    node = json.loads(SNAPSHOT.read_text())
    node["nvml"]["gpus"][3]["row_remap"]["failed"] = True
    node["nvml"]["gpus"][4]["processes"] = [{"pid": 7, "memory": 1 << 36}]
    node["system"]["network"]["listening_ports"] = [29400]
    path = folder.path / folder.write("node.json", json.dumps(node))
    assert preflight("--from", path).returncode == 1
    assert alarms(folder.report(batch_script(), "--from", path)) == {}


@pytest.mark.parametrize(
    "machine, options, profile, go",
    [
        ("p5.48xlarge", [], "aws-p5", True),
        ("BM.GPU.GB200.4", [], "gb200", False),
        ("BM.GPU.GB200.4", ["--profile=h200"], "h200", True),
        ("unheard-of", [], "auto", True),
    ],
)
def test_a_manifest_selects_its_machine_unless_one_is_given(folder, machine, options, profile, go):
    report = folder.report(POD.format(machine=machine), *options, name="pod.yaml")
    assert (report["profile"], report["go"]) == (profile, go)

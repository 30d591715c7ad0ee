"""Each known issue that NCCL's host code can show on the simulated node, on the real release that has it."""

import re
import tomllib
from dataclasses import dataclass

import pytest

from support import ROOT
from support.nvidia import real_nccl

ROWS = {row["id"]: row for row in tomllib.loads((ROOT / "checks/known-issues.toml").read_text())["rule"]}
H200, GB200 = 'base = "h200"\n', 'base = "gb200"\n'
ONE_SLOT = H200 + "multicast.free_slots = 1\n"
TWO_COMMUNICATORS, TWO_HOSTS = "--ranks=4 --communicators=2", "--hosts=2 --ranks=2 --all-reduce"
NO_LIBMLX5 = H200 + 'remove = ["/usr/lib/x86_64-linux-gnu/libmlx5.so.1"]\n'
NIC_WITHOUT_NODE = 'base = "pcie-2gpu"\nfiles."/sys/class/net/eth0/device/numa_node" = "-1\\n"\n'
AMD = '<system version=\\"1\\"><cpu numaid=\\"0\\" arch=\\"x86_64\\" vendor=\\"AuthenticAMD\\"/></system>'
ON_AMD = f'base = "pcie-2gpu"\ngpus.count = 4\nenv.NCCL_TOPO_FILE = "/t.xml"\nfiles."/t.xml" = "{AMD}"\n'
EMPTY_PLUGIN = H200 + 'library.plugin.path = "/opt/net.so"\nenv.NCCL_NET_PLUGIN = "/opt/net.so"\n'
OLD_PLUGIN = H200 + 'library.plugin = { path = "{libdir}/libnccl-net.so", symbols = ["ncclNetPlugin_v5"] }\n'


@dataclass
class Scene:
    row: str
    case: str
    options: str
    sign: str  # in the log
    shown_by: str
    spared: str | None = None  # a release without the issue


SCENES = [
    Scene("nvls-bind-was-fatal", ONE_SLOT, TWO_COMMUNICATORS, "FAILED in communicator 2", "2.26.2", "2.27.3"),
    Scene(
        "nvls-forced-bind-is-fatal",
        ONE_SLOT + 'env.NCCL_NVLS_ENABLE = "1"',
        TWO_COMMUNICATORS,
        "FAILED in communicator 2",
        "2.28.9",
    ),
    Scene("nvls-fallback-can-hang", ONE_SLOT, "--ranks=8 --all-reduce", "SIGFPE", "2.28.9", "2.29.3"),
    Scene("nvls-bind-is-fatal", ONE_SLOT, TWO_COMMUNICATORS, "FAILED in communicator 2", "2.29.3", "2.28.9"),
    Scene("nvls-slots-eased", H200, "--ranks=8 --all-reduce", r"all-reduce 1: .*multicast_slots=1", "2.32.3", "2.31.2"),
    Scene("nvls-slots-eased", ONE_SLOT, TWO_COMMUNICATORS, "FAILED in communicator 2", "2.32.7"),
    Scene("interface-without-numa-node", NIC_WITHOUT_NODE, "--ranks=2", "SIGSEGV", "2.22.3", "2.24.3"),
    Scene("queue-pairs-out-of-range", H200 + 'env.NCCL_IB_QPS_PER_CONNECTION = "256"', TWO_HOSTS, "FAILED", "2.30.7"),
    Scene("crash-without-mlx5", NO_LIBMLX5, "--ranks=2", "SIGSEGV", "2.28.9", "2.29.3"),
    Scene(
        "no-fallback-to-ring",
        H200 + 'env.NCCL_ALGO = "Tree"',
        "--ranks=2 --then=training",
        "no algorithm/protocol",
        "2.24.3",
        "2.22.3",
    ),
    Scene(
        "algorithm-for-one-collective",
        H200 + 'env = { NCCL_ALGO = "allreduce:tree", NCCL_PROTO = "Simple" }',
        "--ranks=2 --then=training",
        "FAILED",
        "2.32.7",
        "2.30.7",
    ),
    Scene("imex-is-required", GB200 + "driver.imex_channels = []", TWO_HOSTS, "FAILED", "2.27.3", "2.26.2"),
    Scene("mnnvl-without-cumem", GB200 + 'env.NCCL_CUMEM_ENABLE = "0"', TWO_HOSTS, "via NET/IB", "2.28.9"),
    Scene("slow-p2p-through-amd-cpu", ON_AMD, "--ranks=4 --all-reduce", "via P2P", "2.22.3", "2.24.3"),
    Scene("peermem-unseen", H200 + "gpus.dma_buf = false", TWO_HOSTS, r"via NET/IB/\d\n", "2.22.3", "2.24.3"),
    Scene(
        "dead-interface-chosen",
        H200 + 'net.eno1 = { order = 10, up = false, addresses = ["192.168.50.11/24"] }',
        "--ranks=1",
        "Using eno1",
        "2.27.3",
        "2.28.9",
    ),
    Scene(
        "comm-id-subnet-inverted",
        H200 + 'env.NCCL_COMM_ID = "10.0.0.11:23456"',
        "--ranks=1",
        "Using lo",
        "2.29.3",
        "2.30.7",
    ),
    Scene("plugin-path-ignored", EMPTY_PLUGIN, "--ranks=1", r"libnccl-net-/opt/net\.so", "2.27.3", "2.28.9"),
    Scene("plugin-api-dropped", OLD_PLUGIN, "--ranks=1", r"(?s)\A(?!.*\(v5\)).*Using network IB", "2.26.2", "2.24.3"),
    Scene("gid-zero-by-default", 'base = "h100-roce"', TWO_HOSTS, r"GID 0 \(", "2.20.5", "2.22.3"),
]


def log_of(node, scene, release, more=""):
    command = ["timeout", "100", "real-nccl", f"--lib={real_nccl(release)}", *scene.options.split()]
    done = node(f"{scene.case}\n{more}").run("env", "NCCL_DEBUG_SUBSYS=INIT,NET,P2P,SHM,BOOTSTRAP", *command)
    return done.stdout + done.stderr


@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: f"{scene.row}-{scene.shown_by}")
def test_the_real_release_has_the_issue(node, scene):
    log = log_of(node, scene, scene.shown_by)
    assert re.search(scene.sign, log), log[-3000:]
    if scene.spared:
        log = log_of(node, scene, scene.spared)
        assert "NCCL version" in log and not re.search(scene.sign, log), log[-3000:]


def test_the_cure_for_the_crash_without_libmlx5_works(node):
    scene = next(scene for scene in SCENES if scene.row == "crash-without-mlx5")
    cure = "".join(f'env.{name} = "{value}"\n' for name, value in ROWS["known.crash-without-mlx5"]["set"].items())
    assert "host 0 after communicator 1" in log_of(node, scene, scene.shown_by, cure)


def test_a_topology_file_can_prevent_the_crash_on_an_interface_without_numa_node(node):
    scene = next(scene for scene in SCENES if scene.row == "interface-without-numa-node")
    file = f'env.NCCL_TOPO_FILE = "/t.xml"\nfiles."/t.xml" = "{AMD}"\n'
    assert "host 0 after communicator 1" in log_of(node, scene, scene.shown_by, file)


def test_the_table_marks_these_rows_and_no_other():
    marked = {(row, release) for row in ROWS for release in reproduced_with(ROWS[row]["confidence"])}
    assert marked == {(f"known.{scene.row}", scene.shown_by) for scene in SCENES}


def reproduced_with(confidence):
    return re.findall(r"\d+\.\d+\.\d+", confidence.partition("reproduced with")[2])

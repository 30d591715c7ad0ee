"""The trials through NVIDIA's own libnccl on simulated hosts. It starts and connects, but its kernels are skipped, so
every value is wrong."""

import json
from pathlib import Path

import pytest
from cluster.live_job import report_from, small_profile, under_mpirun

from support import alarms, finding, run, status
from support.nvidia import real_nccl

LOCAL, WIDE = "live.nccl-differs-from-plan", "cluster.nccl-differs-from-plan"


def case_for(release, lines="", base="h200"):
    return f"""base = "{base}"
{lines}
nccl.system.real = "{real_nccl(release)}"
links."/usr/lib/x86_64-linux-gnu/libcuda.so" = "libcuda.so.1"
env.LD_PRELOAD = "/usr/local/lib/libsimnode-runtime.so"
env.SIMNODE_QUEUE_PAIRS = "idle"
"""


def tried(report):
    return str([report["findings"], [check for check in report["checks"] if check["status"] == "unknown"]])


SITUATIONS = {
    "a whole node": ("h200", "", 8),
    "one GPU": ("h200", "", 1),
    "two GPUs": ("h200", "", 2),
    "RoCE": ("h100-roce", "", 3),
    "no NVLS, two adapters": ("h200", 'env.NCCL_NVLS_ENABLE = "0"\nenv.NCCL_IB_HCA = "mlx5_1,mlx5_2"', 3),
    "sockets": ("a100", 'env.NCCL_IB_DISABLE = "1"', 2),
    "no GPUDirect": ("h200", "driver.peermem = false\ngpus.dma_buf = false\nhcas.dma_buf = false", 3),
    "PCIe": ("pcie-2gpu", "", 2),
}


@pytest.mark.parametrize("situation", SITUATIONS)
def test_on_one_node_nccl_chooses_as_planned(node, tmp_path, release, situation):
    base, lines, ranks = SITUATIONS[situation]
    options = ["--live", "--timeout", "200", "--nnodes", "2", "--nproc-per-node", ranks]
    options += ["--profile", small_profile(tmp_path), "--only", LOCAL]
    report = node(case_for(release, lines, base)).report(*options)
    assert (alarms(report), status(report, LOCAL)) == ({}, "passed"), tried(report)


def test_nccls_own_estimate_is_recorded_beside_the_model(node, tmp_path, release):
    (tmp_path / "p.toml").write_text('extends = "h200"\n[gpu]\nall_reduce_mib = 64\n')
    options = ["--live", "--timeout", "200", "--nproc-per-node", "2", "--profile", tmp_path / "p.toml"]
    trial = json.loads(node(case_for(release)).preflight("snapshot", *options).stdout)["trials"]["all_reduce"]
    assert trial["nccl_estimate"] == pytest.approx(trial["modelled"], rel=0.15)


def test_one_rank_needs_no_kernel_and_passes(node, tmp_path, release):
    options = ["--timeout", "200", "--nproc-per-node", "1", "--profile", small_profile(tmp_path), "--only", "live"]
    report = node(case_for(release)).report("--live", *options)
    assert (alarms(report), status(report, "live.nccl-all-reduce")) == ({}, "passed"), tried(report)


@pytest.mark.parametrize(
    ("variable", "words"),
    [
        ("NCCL_SOCKET_IFNAME=lo", "bootstrap interface lo (planned: eth0)"),
        ("NCCL_IB_DISABLE=1", "TCP sockets"),
        ("NCCL_IB_HCA=mlx5_3", "adapters mlx5_3 (planned: mlx5_0 "),
        ("NCCL_NVLS_ENABLE=0", "NVLS off (planned: on)"),
    ],
)
def test_what_no_probe_saw_is_found_in_nccls_log(node, tmp_path, release, variable, words):
    name, value = variable.split("=")
    source, library = Path(__file__).with_name("hidden_variable.c"), tmp_path / "hidden.so"
    run(
        "cc",
        "-D_GNU_SOURCE",
        "-shared",
        "-fPIC",
        f'-DNAME="{name}"',
        f'-DVALUE="{value}"',
        "-o",
        library,
        source,
        check=True,
    )
    case = case_for(release).replace('LD_PRELOAD = "', f'LD_PRELOAD = "{library} ')
    options = ["--timeout", "200", "--nproc-per-node", "3", "--profile", small_profile(tmp_path), "--only", LOCAL]
    report = node(case).report("--live", *options)
    assert (alarms(report), len(finding(report, LOCAL)["subjects"])) == ({LOCAL: "warn"}, 1)
    assert words in finding(report, LOCAL)["message"]


@pytest.mark.parametrize(
    ("slots", "before", "options"),
    [(3, "", ""), (3, "CUDA_VISIBLE_DEVICES=$OMPI_COMM_WORLD_LOCAL_RANK", ""), (1, "", "--nproc-per-node 3")],
)
def test_two_hosts_connect_as_planned_and_every_value_is_read(node, tmp_path, release, slots, before, options):
    check = f'"$0" --live --cluster --cluster-timeout 280 --only {WIDE},cluster.nccl-all-reduce --format json'
    rank = f"{before} {check} --profile {small_profile(tmp_path)} {options}"
    for _ in range(4):  # with 2.31.2, about one run in ten here ends in this C++ exception
        report = report_from(under_mpirun(node(case_for(release)), 2, "SIMNODE_HOST=${HOSTNAME#n}", rank, slots))
        if "the trial stopped: Invalid argument" not in tried(report):
            break
    assert (alarms(report), status(report, WIDE)) == ({"cluster.nccl-all-reduce": "fail"}, "passed"), tried(report)
    assert "over 6 GPUs on 2 nodes gave wrong values" in finding(report, "cluster.nccl-all-reduce")["message"]

"""Whether the speed in nccl-tests' output is normal. The logs are composed, in the formats of NCCL and nccl-tests."""

import csv

import pytest

from support import ROOT, preflight, report_of

H100 = "NVIDIA H100 80GB HBM3"


def results(busbw, nodes=2, gpu=H100, size=8 << 30, gpus=8, steps=2):
    ranks = nodes * gpus
    algbw = busbw * ranks / (steps * (ranks - 1))
    half = f"{size / algbw / 1e3:8.0f} {algbw:7.2f} {busbw:7.2f}      0"
    devices = [
        f"#  Rank {rank:2} Group  0 Pid {100 + rank:6} on {f'n{rank // gpus}':>10} device {rank % gpus:2} [0x18] {gpu}"
        for rank in range(ranks)
    ]
    return [
        *devices,
        "#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong",
        f"{size:12} {size // 4:13}     float     sum      -1 {half} {half}",
        f"# Avg bus bandwidth    : {busbw}",
    ]


def info(*extra, rails=8, rate=400, path="IB/0/GDRDMA"):
    ports = " ".join(f"[{rail}]mlx5_{rail}:1/IB" for rail in range(rails))
    lines = [
        *extra,
        *[
            f"NET/IB: [{rail}] mlx5_{rail}:uverbs{rail}:1/IB provider=Mlx5 speed={rate}000 ar=0"
            for rail in range(rails)
        ],
        *[f"NET/IB : Using {ports} [RO]; OOB eth0:10.0.0.1<0>"] * (rails > 0),
        "comm 0x1 rank 0 nRanks 16 nNodes 2 localRanks 8 localRank 0 MNNVL 0",
        f"Channel 00/0 : 0[0] -> 8[0] [send] via NET/{path}",
    ]
    return [f"n{node}:{100 + 8 * node}:{100 + 8 * node} [0] NCCL INFO {line}" for node in (0, 1) for line in lines]


@pytest.fixture
def judge(tmp_path):
    def speed_of(lines):
        (tmp_path / "run.log").write_text("\n".join(lines) + "\n")
        done = preflight("triage", "--format", "json", tmp_path / "run.log")
        assert done.returncode == 0  # slow is no failure
        return report_of(done)["speed"]

    return speed_of


@pytest.mark.parametrize(
    ("lines", "verdict", "words"),
    [
        (results(473, nodes=1), "normal", "8 x NVIDIA H100"),
        (results(235, nodes=1, gpu="NVIDIA A100-SXM4-40GB"), "normal", "about 240"),
        (results(366, nodes=1), "slow", "without NVLS"),
        (results(120, nodes=1), "slow", "--live"),
        (results(479), "normal", "8 x 400 Gb/s (assumed)"),
        (results(231), "low", "NCCL_DEBUG_SUBSYS"),
        (info() + results(231), "slow", "Nothing in the logs"),
        (info(rate=200) + results(260), "normal", "8 x 200 Gb/s."),
        (info(rails=4) + results(230), "normal", "4 x 400 Gb/s."),
        (
            info("NCCL_IB_HCA set to mlx5_0", rails=1) + results(60),
            "slow",
            "1 rail for the 8 GPUs of a node (NCCL_IB_HCA",
        ),
        (info(rails=1) + results(60), "slow", "With 1 rail, about 66"),
        (info(path="IB/0") + results(90), "slow", "2 of 2 network channels without GPUDirect"),
        (info(rails=0, path="Socket/0") + results(3), "slow", "TCP sockets"),
        (info("NCCL_ALGO set by environment to Tree") + results(250), "slow", "NCCL_ALGO=Tree"),
        (info("NCCL_ALGO set by environment to Ring") + results(380), "normal", "about 461"),
        (info(rails=1), "hindered", "1 rail for the 8 GPUs"),
        (results(80, size=8 << 20), "unknown", "-e 8G"),
    ],
)
def test_the_verdict_and_its_reason(judge, lines, verdict, words):
    speed = judge(lines)
    assert speed["verdict"] == verdict and words in speed["message"], speed


@pytest.mark.parametrize(
    "lines",
    [
        info(),
        results(20, gpu="NVIDIA GeForce RTX 4090"),
        results(20, gpu="NVIDIA H200 NVL"),
        results(100, steps=1),  # a reduce-scatter
        results(100)[:8] + results(100)[16:],  # the table was cut
    ],
)
def test_what_the_model_does_not_cover_gets_no_verdict(judge, lines):
    assert judge(lines) is None


def test_no_published_sound_run_is_called_slow(judge):
    names = {"H100": H100, "H200": "NVIDIA H200", "H800": "NVIDIA H800", "B300": "NVIDIA B300 SXM6 AC"}
    names |= dict.fromkeys(["A100 SXM4", "A100 (DGX)"], "NVIDIA A100-SXM4-80GB")
    verdicts = []
    for run in csv.DictReader((ROOT / "tests/rig/cases/speed/published.csv").read_text().splitlines()):
        gpu = next((name for start, name in names.items() if run["gpu"].startswith(start)), None)
        if gpu and run["state"] == "sound":
            nodes, size = int(run["nodes"]), int(run["message_mib"] or 8192) << 20
            speed = judge(results(float(run["busbw_gb_s"]), nodes, gpu, size, int(run["count"]) // nodes))
            assert speed["verdict"] in (("normal",) if nodes == 1 else ("normal", "low")), run
            verdicts.append(speed["verdict"])
    assert verdicts.count("normal") >= 14


def test_text_has_the_verdict(tmp_path):
    (tmp_path / "run.log").write_text("\r\n".join(results(473, nodes=1)) + "\r\n")
    assert "speed          normal: 473 GB/s with 8 GiB" in preflight("triage", tmp_path / "run.log").stdout

"""Compose files. Each service with GPUs is a job."""

import pytest

from lint import SNAPSHOT, reports_in
from support import alarms, finding

TRAINER = """\
services:
  train:
    image: pytorch
    ipc: host
    command: torchrun --standalone --nproc-per-node ${RANKS:-4} train.py
"""
ALL_GPUS = TRAINER + "    gpus: all\n"


def judged(folder, text, *arguments):
    return folder.report(text, *arguments, name="compose.yaml")


@pytest.mark.parametrize(
    "grant",
    [
        "gpus: [{driver: nvidia, count: 2}]",
        "deploy: {resources: {reservations: {devices: [{capabilities: [gpu], count: 2}]}}}",
        "deploy: {resources: {reservations: {devices: [{driver: nvidia, device_ids: ['2', '3']}]}}}",
        "devices: [nvidia.com/gpu=0, nvidia.com/gpu=1]",
        "runtime: nvidia\n    environment: {NVIDIA_VISIBLE_DEVICES: '0,1'}",
    ],
)
def test_each_way_to_ask_for_gpus_is_counted(folder, grant):
    report = judged(folder, f"{TRAINER}    {grant}\n")
    assert alarms(report) == {"binding.too-many-ranks": "fail"}
    assert finding(report, "binding.too-many-ranks")["location"] == {"file": "compose.yaml", "line": 5}
    folder.write(".env", "RANKS=2\n")
    assert alarms(judged(folder, f"{TRAINER}    {grant}\n")) == {}


def test_only_services_with_gpus_get_a_report(folder):
    servers = "".join(
        f"  {name}:\n    <<: *server\n    command: [--model, m, --tensor-parallel-size, '{size}']\n"
        for name, size in [("large", 4), ("small", 2)]
    )
    text = "x-server: &server {image: vllm/vllm-openai, gpus: all, ipc: host}\nservices:\n  db: {image: redis}\n"
    done = folder.lint("--format=json", folder.write("compose.yaml", text + servers))
    assert [report["plan"]["ranks"] for report in reports_in(done)] == [4, 2]


def test_a_fix_is_in_the_words_of_compose(folder):
    text = ALL_GPUS.replace("--standalone", "--nnodes 2 --master-addr 10.0.0.11")
    report = judged(folder, text, "--from", SNAPSHOT)
    assert "network_mode: host" in finding(report, "socket.behind-bridge")["fix"]


def test_an_override_is_read_with_its_file(folder):
    folder.write("compose.override.yaml", "services:\n  train:\n    command: torchrun --nproc-per-node 2 t.py\n")
    assert judged(folder, ALL_GPUS, "compose.override.yaml")["plan"]["ranks"] == 2


def test_a_script_that_starts_compose_gives_it_its_variables(folder):
    folder.write("compose.yaml", ALL_GPUS)
    assert folder.report("#!/bin/bash\nRANKS=8 docker compose up -d\n", name="up.sh")["plan"]["ranks"] == 8


def test_a_file_from_windows_is_the_same_file(folder):
    assert judged(folder, "\ufeff" + ALL_GPUS.replace("\n", "\r\n")) == judged(folder, ALL_GPUS)


def test_a_malformed_file_names_its_line(folder):
    done = folder.lint(folder.write("compose.yaml", ALL_GPUS + "   volumes: [\n"))
    assert done.returncode == 2 and "compose.yaml:7" in done.stderr


def test_no_ray_cluster_helps_a_server_that_is_alone_behind_a_bridge(folder):
    text = "services:\n  llm:\n    image: vllm/vllm-openai\n    gpus: [count: 2]\n    command: --model m -tp 4\n"
    assert alarms(judged(folder, text + "    ipc: host\n")) == {"binding.too-many-ranks": "fail"}
    assert "fail" not in alarms(judged(folder, text + "    ipc: host\n    network_mode: host\n")).values()

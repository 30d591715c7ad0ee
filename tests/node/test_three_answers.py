"""NO-GO, UNSURE, and a GO that says what it rests on."""

import json

import pytest

from support import ROOT, alarms, preflight, report_of
from support.node import Node

HEALTHY = ROOT / "examples/healthy-h200.json"
BLIND_POD = """base = "h200"
container = true
gpus.granted = false
hcas.granted = false
nvml.present = false
cuda.present = false
"""
AMD = """base = "cpu"
files."/sys/bus/pci/devices/0000:c1:00.0/vendor" = "0x1002"
files."/sys/bus/pci/devices/0000:c1:00.0/class" = "{pci_class}"
"""


def judge(folder, script, *options):
    (folder / "job.sh").write_text(script)
    return preflight("--from", HEALTHY, "--dry-run", *options, "--", "bash", "job.sh", cwd=folder)


@pytest.mark.parametrize(
    "script",
    [
        "helm install x ./chart",
        "helm install x ./chart\nsleep 5",
        "./job.yaml",
        "kubectl apply -f job.yaml",
        'eval "$(make-launch-line)"',
        "torchrun --nnodes $(count-nodes) --nproc-per-node 8 --rdzv-backend c10d t.py",
        "torchrun --nproc-per-node $(count-gpus) t.py",
    ],
)
def test_a_launch_that_was_not_read_is_unsure(tmp_path, script):
    report = report_of(judge(tmp_path, script, "--format", "json"))
    assert (report["go"], report["sure"], report["plan"]["ranks"]) == (True, False, None)
    assert alarms(report) == {"job.not-understood": "warn"}
    first, second, *_ = judge(tmp_path, script).stdout.splitlines()
    assert first.startswith("UNSURE  ") and report["not_seen"][0]["message"].startswith(second.strip())
    assert judge(tmp_path, script, "--strict").returncode == 1


@pytest.mark.parametrize(
    ("script", "launch"),
    [
        ("python t.py", "python at {script}:1, with no launcher"),
        ("./build/all_reduce_perf -g 8", "all_reduce_perf at {script}:1, with no launcher"),
        ("mkdir out; echo done", "none given, so this is about the node"),
        (
            "\ntorchrun --nnodes 2 --nproc-per-node 8 --master-addr 10.0.0.11 t.py",
            "torchrun at {script}:2; 2 nodes x 8 ranks; meeting at 10.0.0.11:29500",
        ),
    ],
)
def test_a_go_says_what_it_rests_on(tmp_path, script, launch):
    for name in ("text", "brief", "html"):
        text = " ".join(judge(tmp_path, script, "--format", name).stdout.split())
        assert launch.format(script=tmp_path / "job.sh") in text and "--live" in text and "UNSURE" not in text


def test_the_json_has_the_grounds(tmp_path):
    line = "srun -N2 --ntasks-per-node 1 torchrun --nnodes 2 --nproc-per-node 8 --rdzv-backend c10d"
    report = report_of(judge(tmp_path, f"{line} --rdzv-endpoint 10.0.0.11:29400 t.py", "--format", "json"))
    place = f"{tmp_path}/job.sh:1"
    assert report["plan"]["launchers"] == [{"name": "srun", "place": place}, {"name": "torchrun", "place": place}]
    assert (report["sure"], report["plan"]["ranks"], report["plan"]["meeting_point"]) == (True, 16, "10.0.0.11:29400")
    assert [part["how"] for part in report["untried"]] == ["--live", "--cluster"]


@pytest.mark.parametrize("name", ["text", "brief", "sh", "dotenv", "slurm", "html"])
def test_every_format_says_unsure_even_without_the_warning(tmp_path, name):
    done = judge(tmp_path, "helm install x ./chart", "--skip", "job", "--quiet", "--format", name)
    assert done.returncode == 0 and "UNSURE" in done.stdout and "before the launcher" in done.stdout


def test_the_metrics_say_unsure(tmp_path):
    lines = judge(tmp_path, "helm install x ./chart", "--format", "prometheus").stdout.splitlines()
    assert [line[-1] for line in lines if line.startswith(("ncclpreflight_go", "ncclpreflight_sure"))] == ["1", "0"]


def test_the_command_starts_when_unsure(tmp_path):
    done = Node('base = "h200"', tmp_path).preflight("--", "basename", "/started")
    assert (done.returncode, done.stdout, done.stderr[:7]) == (0, "started\n", "UNSURE ")


def test_a_pod_that_sees_no_gpu_is_unsure_of_its_node(tmp_path):
    report = Node(BLIND_POD, tmp_path).report("--context", "prolog", "--profile", "dgx-h200")
    assert (report["go"], report["sure"]) == (True, False)
    assert "GPUs could not be looked at" in report["not_seen"][0]["message"]


def test_leaving_the_gpus_out_is_no_doubt(tmp_path):
    assert Node('base = "h200"', tmp_path).report("--only", "socket")["sure"]


@pytest.mark.parametrize("order", [1, -1])
def test_one_blind_node_makes_the_job_unsure(tmp_path, order):
    sound = json.loads(HEALTHY.read_text())
    blind = sound | {"host": "blind", "nvml": {"?": "it was not recorded"}}
    (tmp_path / "nodes.json").write_text("\n".join(map(json.dumps, [sound, blind][::order])))
    arguments = ["--skip", "cluster", "--from", tmp_path / "nodes.json"]
    assert [spot["nodes"] for spot in report_of(preflight("--format", "json", *arguments))["not_seen"]] == [["blind"]]
    first, second, *_ = preflight(*arguments).stdout.splitlines()
    assert first.startswith("UNSURE") and second.startswith("  On blind: ")


def test_an_amd_node_is_told_that_it_is_not_judged(tmp_path):
    report = Node(AMD.format(pci_class="0x120000"), tmp_path).report()
    assert (report["go"], report["sure"], alarms(report)) == (True, False, {"gpu.not-judged": "warn"})


def test_a_servers_display_chip_is_no_amd_gpu(tmp_path):
    assert alarms(Node(AMD.format(pci_class="0x030000"), tmp_path).report())["gpu.missing"] == "fail"


@pytest.mark.parametrize("name", ["text", "brief"])
def test_a_no_go_that_is_not_enforced_is_never_called_go(tmp_path, name):
    done = judge(tmp_path, "torchrun --nproc-per-node 16 train.py\n", "--report-only", "--format", name)
    assert (done.returncode, done.stdout.startswith("NO-GO (not enforced)")) == (0, True), done.stdout

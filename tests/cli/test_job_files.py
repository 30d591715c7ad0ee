"""The files that COMMAND names, as users save them; and a launch line tried on a snapshot."""

import json
import os
import re

import pytest

from support import ROOT, alarms, finding, preflight, report_of

HEALTHY = ROOT / "examples/healthy-h200.json"
READERS = {
    "bash {}": "export NCCL_DEBUG=WARN\ntorchrun --nnodes 2 t.py\n",
    "accelerate launch --main_process_ip 10.0.0.11 --config_file {} t.py": "distributed_type: FSDP\nnum_machines: 2\nnum_processes: 16\n",
    "deepspeed --hostfile {} t.py": "a slots=8\nb slots=8\n",
    "mpirun --hostfile {} python t.py": "a slots=8\nb slots=8\n",
    "vllm serve m --config {}": "nnodes: 2\ntensor-parallel-size: 16\n",
}


def tried(line, *options, **more):
    return report_of(preflight("--format=json", "--from", HEALTHY, "--dry-run", *options, "--", *line.split(), **more))


@pytest.mark.parametrize("line", READERS)
@pytest.mark.parametrize("trouble", ["missing", "malformed", "oversized"])
def test_a_bad_file_gives_one_finding_that_names_it(tmp_path, line, trouble):
    texts = {"malformed": 'if [ ( "\n: - {\n', "oversized": "#\n" * (1 << 19) + READERS[line]}
    if trouble in texts:
        (tmp_path / "file").write_text(texts[trouble])
    report = tried(line.format(tmp_path / "file"))
    (check,) = alarms(report)
    assert check.startswith("job.") and str(tmp_path / "file") in finding(report, check)["message"]


@pytest.mark.parametrize("line", list(READERS)[1:])
def test_of_the_launchers_only_mpirun_refuses_crlf(tmp_path, line):
    (tmp_path / "file").write_text(READERS[line].replace("\n", "\r\n"))
    report = tried(line.format(tmp_path / "file"))
    assert alarms(report) == {"job.bad-file": "fail"} if "mpirun" in line else report["plan"]["ranks"] == 16


@pytest.mark.parametrize(
    ("line", "text", "is_refused"),
    [
        *((line, READERS[line], "hostfile" in line) for line in list(READERS)[1:]),
        ("accelerate launch --config_file {} t.py", '{"num_machines": 2, "num_processes": 16}', True),
    ],
)
def test_a_byte_order_mark_is_read_as_the_launcher_reads_it(tmp_path, line, text, is_refused):
    path = tmp_path / ("file.json" if text.startswith("{") else "file")
    path.write_text("\ufeff" + text)
    report = tried(line.format(path))
    if is_refused:
        assert "byte-order mark" in finding(report, "job.bad-file")["message"]
    else:
        assert (alarms(report), report["plan"]["ranks"]) == ({}, 16)


def test_the_shell_keeps_a_carriage_return_and_a_byte_order_mark(tmp_path):
    script = tmp_path / "t.sh"
    script.write_text("#!/bin/bash\r\nexport NCCL_SOCKET_IFNAME=eth0\r\ntorchrun t.py\r\n")
    script.chmod(0o755)
    assert alarms(tried(f"bash {script}"))["socket.no-interface"] == "fail"
    assert alarms(tried(str(script))) == {"job.bad-file": "fail"}
    script.write_text("\ufeffexport NCCL_SOCKET_IFNAME=bond0\ntorchrun --nproc-per-node 4 t.py\n")
    report = tried(f"bash {script}")
    assert (alarms(report), report["plan"]["ranks"]) == ({"job.bad-file": "warn"}, 4)  # `export` is not found


def test_a_pipe_is_left_for_the_job(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert alarms(tried(f"bash {tmp_path}/pipe")) == {"job.not-understood": "warn"}


def test_a_missing_python_program_raises_no_alarm():
    assert alarms(tried("torchrun --nproc-per-node 8 absent.py")) == {}


def test_a_line_replaces_the_snapshots_own_and_is_never_started():
    report = tried("torchrun --nproc-per-node 16 t.py")
    assert (alarms(report), report["plan"]["nodes"]) == ({"binding.too-many-ranks": "fail"}, 1)
    assert preflight("--from", HEALTHY, "--", "true").returncode == 2


def test_a_batch_script_is_tried_with_its_own_allocation(tmp_path):
    head = "#!/bin/bash\n#SBATCH -N 4 --gpus-per-node=8\n#SBATCH --ntasks-per-node=1  # one agent\n"
    launch = "srun torchrun --nnodes $SLURM_NNODES --nproc-per-node 8 --node-rank $SLURM_NODEID --master-addr 10.0.0.11"
    (tmp_path / "job.sbatch").write_text(f"{head}{launch} t.py\n")
    report = tried(f"sbatch --nodes 2 {tmp_path}/job.sbatch")
    assert (alarms(report), report["plan"]["ranks"]) == ({"job.same-node-rank": "fail"}, 16)


def test_verbose_says_where_each_variable_came_from(tmp_path):
    (tmp_path / "t.sh").write_text("\nexport NCCL_DEBUG=WARN\ntorchrun t.py\n")
    text = preflight("--verbose", "--dry-run", "--", "bash", tmp_path / "t.sh", env={"NCCL_IB_SL": "1"}).stdout
    assert f"NCCL_DEBUG=WARN (from {tmp_path}/t.sh:2)" in " ".join(text.split())
    assert "NCCL_IB_SL=1 (from the environment)" in text


def test_a_program_that_is_not_followed_is_told_where_the_tool_goes():
    report = tried("sudo HF_TOKEN=hunter2 torchrun t.py --lr 1")
    assert finding(report, "job.not-understood")["fix"].endswith("`ncclpreflight --` before `torchrun` in COMMAND")


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("pixi run torchrun --node_rank $SLURM_NODEID t.py --key $TOKEN", "`torchrun`"),
        ('ray job submit --runtime-env-json="{\\"env_vars\\": {\\"A\\": \\"$TOKEN\\"}}" -- python3 t.py', "`python3`"),
        ('sshpass -p "$TOKEN" ssh node-002 torchrun t.py', "`torchrun`"),
    ],
)
def test_no_launch_line_is_printed_back(tmp_path, line, word):
    (tmp_path / "t.sh").write_text(f"\n{line}\n")
    formats = ["json", "html", "brief", "text", "sh", "prometheus"]
    outputs = [f"--output={name}={tmp_path}/{name}" for name in formats]
    preflight(*outputs, "--from", HEALTHY, "--dry-run", "--", "env", "TOKEN=hunter2", "bash", tmp_path / "t.sh")
    assert [name for name in formats if re.search(r"hunter2|t\.py", (tmp_path / name).read_text())] == []
    fix = finding(json.loads((tmp_path / "json").read_text()), "job.not-understood")["fix"]
    assert fix.endswith(f"before {word} at {tmp_path}/t.sh:2")


@pytest.mark.parametrize(
    ("text", "ranks"),
    [
        ("accelerate launch --config_file fsdp-*.yaml t.py", 8),
        ('G=({0..7}); export CUDA_VISIBLE_DEVICES=$(IFS=,; echo "${G[*]}"); torchrun --nproc-per-node 8 t.py', 8),
        ("export NCCL_SOCKET_IFNAME=$(basename /sys/class/net/eth*); torchrun --nproc-per-node 8 t.py", 8),
        ("G=({0..3}); torchrun --nproc-per-node ${#G[@]} t.py", 4),
    ],
)
def test_braces_and_patterns_are_not_taken_for_text(tmp_path, text, ranks):
    (tmp_path / "fsdp-v2.yaml").write_text("distributed_type: MULTI_GPU\nnum_processes: 8\n")
    (tmp_path / "t.sh").write_text(text)
    report = tried("bash t.sh", cwd=tmp_path)
    assert (alarms(report), report["plan"]["local_ranks"]) == ({}, ranks)


@pytest.mark.parametrize("padding", range(6))
@pytest.mark.parametrize(
    "loop",
    [
        "for ((i = 0; i < 8192; i++)); do test -f $(printf shard%05d $i) || echo missing; done",
        "for i in {1..400}; do for j in {1..400}; do x=$(echo $j); done; done",
    ],
)
def test_wherever_the_effort_runs_out_the_launch_is_not_passed(tmp_path, loop, padding):
    (tmp_path / "t.sh").write_text(":\n" * padding + loop + "\ntorchrun --nproc-per-node 16 t.py\n")
    assert set(alarms(tried(f"bash {tmp_path}/t.sh"))) in [{"job.not-understood"}, {"binding.too-many-ranks"}]


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-16", "\n"), ("utf-16-le", "\r\n"), ("utf-8", "\r")])
def test_a_script_that_the_shell_cannot_read_is_a_bad_file(tmp_path, encoding, line_end):
    (tmp_path / "t.sh").write_text("#!/bin/bash\ntorchrun --nproc-per-node 8 t.py\n", encoding, newline=line_end)
    assert alarms(tried(f"bash {tmp_path}/t.sh")) == {"job.bad-file": "fail"}


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("\ufeff#!/bin/bash\nsrun python t.py\n", "byte-order mark"),
        ("#!/bin/bash\r\nsrun python t.py\r\n", "CRLF"),
        ("", "empty"),
    ],
)
def test_what_sbatch_refuses_is_a_bad_file(tmp_path, text, why):
    (tmp_path / "t.sh").write_text(text)
    assert why in finding(tried(f"sbatch {tmp_path}/t.sh"), "job.bad-file")["message"].split("t.sh")[-1]


def test_many_variables_and_conditions_do_not_use_up_the_effort(tmp_path):
    conditions = "".join(f'if [ -n "$(probe)" ]; then export V{i}=1; fi\n' for i in range(1000))
    (tmp_path / "t.sh").write_text(conditions + "torchrun --nproc-per-node 4 t.py\n")
    services = {f"SERVICE_{i}_PORT": "80" for i in range(10_000)}
    report = tried(f"bash {tmp_path}/t.sh", env=services)
    assert (alarms(report), report["plan"]["local_ranks"]) == ({}, 4)


@pytest.mark.parametrize(
    "text",
    [
        "# hunter2\nexport HF_TOKEN=hunter2\nsource hunter2.sh\nmodule load hunter2\ntorchrun t.py --data hunter2",
        'eval "$(hunter2 --x hunter2)"',
        "docker run -e A=hunter2 hunter2 python t.py hunter2",
        "$(hunter2) hunter2",
        "hunter2 'hunter2",
    ],
)
def test_no_text_of_a_script_reaches_a_snapshot(tmp_path, text):
    (tmp_path / "t.sh").write_text(text)
    done = preflight("snapshot", "--", "bash", tmp_path / "t.sh", "hunter2")
    assert (done.returncode, "hunter2" in done.stdout) == (0, False)

"""What a container's line grants and sets, in a script and in front of a command."""

import pytest

from lint import SNAPSHOT, batch_script
from support import alarms, finding, preflight, report_of, status

ONE_NODE = "torchrun --standalone --nproc-per-node 4 train.py"
TWO_NODES = "torchrun --nnodes 2 --node-rank 0 --master-addr 10.0.0.11 --nproc-per-node 8 train.py"
SOUND = "--gpus all --ipc host --network host --device /dev/infiniband --ulimit memlock=-1"


def on_h200(folder, line):
    return folder.report(f"#!/bin/bash\n{line}\n", "--from", SNAPSHOT, name="run.sh")


@pytest.mark.parametrize(
    "runtime",
    [
        "docker run --rm -it --gpus all --ipc=host image",
        "docker run -dp 8000:8000 -itv /data:/data --gpus=4 --shm-size 8g image",
        "sudo docker run --runtime nvidia --ipc host $OPTIONS registry/image:1",
        "podman run --device nvidia.com/gpu=all --ipc host image",
        "nvidia-docker run --ipc host image",
        "apptainer exec --nv -eB /data image.sif",
        'singularity run --nv "$IMAGE"',
        "enroot start --mount /data:/data image",
        "singularity_wrapper exec",
        "shifter --image=image",
        "sarus run image",
        "ch-run -b /data image --",
    ],
)
def test_a_container_changes_no_count(folder, runtime):
    report = on_h200(folder, f"{runtime} {ONE_NODE}")
    assert (alarms(report), report["plan"]["ranks"]) == ({}, 4)
    assert status(report, "nccl.missing") == "unknown"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--gpus 2", {"binding.too-many-ranks": "fail"}),
        ("""--gpus '"device=4,5"'""", {"binding.too-many-ranks": "fail"}),
        ("--runtime nvidia -e NVIDIA_VISIBLE_DEVICES=1,2", {"binding.too-many-ranks": "fail"}),
        ("--gpus all -e CUDA_VISIBLE_DEVICES=0,1", {"binding.too-many-ranks": "fail"}),
        ("""--gpus '"device=4,5,6,7"' -e CUDA_VISIBLE_DEVICES=0,1,2,3""", {}),
        ("--gpus 2 --privileged", {}),
        ("--gpus 16", {"binding.gpus-not-granted": "fail"}),
        ("--gpus device=0,1,2,3", {"job.bad-line": "fail"}),
        ("", {"binding.gpus-not-granted": "warn"}),
    ],
)
def test_the_ranks_are_held_to_the_granted_gpus(folder, options, expected):
    assert alarms(on_h200(folder, f"docker run --ipc host {options} image {ONE_NODE}")) == expected


@pytest.mark.parametrize(
    ("left_out", "check", "fix"),
    [
        ("--network host", "socket.behind-bridge", "--network host"),
        ("--device /dev/infiniband", "rdma.not-granted", "--device /dev/infiniband"),
        ("--ipc host", "shm.too-small", "--shm-size"),
    ],
)
def test_what_a_site_can_supply_is_only_a_warning(folder, left_out, check, fix):
    assert alarms(on_h200(folder, f"docker run {SOUND} image {TWO_NODES}")) == {}
    report = on_h200(folder, f"docker run {SOUND.replace(left_out, '')} image {TWO_NODES}")
    assert alarms(report) == {check: "warn"}
    assert fix in finding(report, check)["fix"] and finding(report, check)["location"]["line"] == 2


@pytest.mark.parametrize(
    ("runtime", "severity"),
    [
        (f"docker run {SOUND} image", None),
        (f"docker run {SOUND} -e NCCL_SOCKET_IFNAME image", "fail"),
        (f"podman run {SOUND} -e 'NCCL_*' image", "fail"),
        ("docker run --gpus all --ipc host -e NCCL_SOCKET_IFNAME image", "warn"),
        ("apptainer exec --nv image.sif", "warn"),
        ("apptainer exec --nv --cleanenv image.sif", None),
        ("APPTAINERENV_NCCL_SOCKET_IFNAME=bond7 apptainer exec --nv -e image.sif", "fail"),
        ("srun -n1 --container-image x.sqsh", "warn"),
        ("srun -n1 --container-image x.sqsh --container-env NCCL_SOCKET_IFNAME", "fail"),
    ],
)
def test_a_variable_is_certain_only_if_it_beats_the_image(folder, runtime, severity):
    report = on_h200(folder, f"export NCCL_SOCKET_IFNAME=bond7\n{runtime} {ONE_NODE}")
    assert alarms(report).get("socket.no-interface") == severity


def test_a_script_is_read_through_its_mount_and_no_other_way(folder):
    folder.write("inner.sh", ONE_NODE)
    line = "docker run --gpus all --ipc host {} -w /work image bash inner.sh"
    assert on_h200(folder, line.format('-v "$PWD":/work'))["plan"]["ranks"] == 4
    assert alarms(on_h200(folder, line.format(""))) == {"job.not-understood": "warn"}


def test_a_container_in_front_of_a_command_is_followed():
    line = f"docker run --gpus 2 --ipc host image {ONE_NODE}".split()
    report = report_of(preflight("--format=json", "--from", SNAPSHOT, "--dry-run", "--", *line))
    assert alarms(report) == {"binding.too-many-ranks": "fail"}


@pytest.mark.parametrize(
    "lines",
    [
        '[ -f "$IMAGE" ] || { echo "no image"; exit 1; }\n',
        'if [ -z "$DATA" ]; then exit 1; fi\n',
        ': "${DATA:?}"\n',
        'set -eu\ntest -n "${DATA:-}"\ncd "$PROJECT"\necho "$1"\n',
    ],
)
def test_the_submitter_is_trusted_to_satisfy_a_guard(folder, lines):
    report = folder.report(batch_script(lines))
    assert (alarms(report), report["plan"]["ranks"]) == ({}, 16)


def test_nodes_that_the_script_does_not_count_are_left_to_the_submitter(folder):
    script = batch_script().replace("#SBATCH --nodes=2\n", "").replace("--nnodes 2", "--nnodes $SLURM_NNODES")
    assert folder.report(script)["plan"]["ranks"] is None
    assert folder.report(script, "--nnodes", "4")["plan"]["ranks"] == 32


def test_a_command_that_fails_under_set_e_ends_the_script(folder):
    report = folder.report(batch_script("set -e\ncount=0\n((count++))\n"))
    assert finding(report, "job.not-understood")["location"]["line"] == 7
    assert alarms(folder.report(batch_script("set -e\ncount=0\n((count++)) || true\n"))) == {}


@pytest.mark.parametrize(
    "script",
    [
        "#SBATCH -N 2-4 --ntasks-per-node 8 --gpus-per-node 8\nsrun python train.py",
        "srun -N 2-4 --ntasks-per-node 8 --gpus-per-node 8 python train.py",
        "#SBATCH -N1\n#SBATCH hetjob\n#SBATCH -N4 --gpus-per-node 8\nsrun --het-group=1 -N4 python train.py",
        "#SBATCH -N1 --gpus-per-node 8\nsrun -N1 python serve.py : -N4 python train.py",
    ],
)
def test_a_size_that_slurm_chooses_is_unknown(folder, script):
    report = folder.report(f"#!/bin/bash\n{script}\n")
    assert report["plan"]["ranks"] is None and set(alarms(report)) <= {"job.not-understood"}


def test_tasks_in_a_gpu_image_are_a_gpu_job_without_asking_for_gpus(folder):
    script = "#!/bin/bash\n#SBATCH -N2 --exclusive --ntasks-per-node 8\nsrun --container-image {} python train.py\n"
    assert folder.report(script.format("nvcr.io/nvidia/pytorch:25.04-py3"))["plan"]["ranks"] == 16
    assert "no GPU job" in folder.lint(folder.write("cpu.sbatch", script.format("python:3"))).stderr
    shared = script.format("nvcr.io/nvidia/nemo").replace("--exclusive", "")
    assert "no GPU job" in folder.lint(folder.write("cpu.sbatch", shared)).stderr

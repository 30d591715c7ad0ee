"""Which files are jobs, and what a bad one costs."""

import os

import pytest

from lint import HEAD, SNAPSHOT, batch_script, reports_in
from support import BINARY, ROOT, alarms, finding, preflight, run

POD = """\
apiVersion: v1
kind: Pod
metadata: {name: trainer}
spec:
  containers:
  - name: main
    image: train:1
    command: [torchrun, --standalone, --nproc-per-node=4, train.py]
    resources: {limits: {nvidia.com/gpu: 2}}
"""


def test_each_job_is_one_line_in_the_order_of_the_files(folder):
    files = [folder.write("b.sbatch", batch_script()), folder.write("pod.yaml", POD)]
    files.append(folder.write("jobs/a.sh", "torchrun --nproc-per-node 2 train.py\n"))
    done = folder.lint("--format=json", *files, "./b.sbatch")
    jobs = [(each["job"]["location"]["file"], each["plan"]["ranks"], each["go"]) for each in reports_in(done)]
    assert (done.returncode, jobs) == (1, [("b.sbatch", 16, True), ("pod.yaml", 4, False), ("jobs/a.sh", 2, True)])


@pytest.mark.parametrize("text", [batch_script(gpus=2, ranks=4), POD, "# rendered\n---\n" + POD])
def test_stdin_is_told_by_its_content(folder, text):
    (report,) = reports_in(folder.lint("--format=json", "-", input=text))
    assert finding(report, "binding.too-many-ranks")["location"]["file"] == "<stdin>"


@pytest.mark.parametrize(
    "name, text",
    [
        ("empty.sh", ""),
        ("setup.sh", "#!/bin/sh\npip install torch deepspeed\nmkdir -p out  # torchrun comes later\n"),
        ("cpu.sbatch", "#!/bin/bash\n#SBATCH -N 2\nsrun python tokenize.py\n"),
        ("look.sbatch", "#!/bin/bash\n#SBATCH --gres=gpu:1\necho $CUDA_VISIBLE_DEVICES\n"),
        ("train.py", "import os\nos.system('torchrun --nproc-per-node 8 x.py')\n"),
        ("values.yaml", "replicas: 2\nimage: {tag: v1}\n"),
    ],
)
def test_a_file_with_no_gpu_job_says_so(folder, name, text):
    done = folder.lint("--strict", "--format=json", folder.write(name, text))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", f"ncclpreflight: no GPU job in {name}\n")


@pytest.mark.parametrize(
    "name, text, complaint",
    [
        ("t.sbatch", "#!/bin/bash\n#SBATCH --nodes={{ nodes }}\n", "t.sbatch:2: this is a template"),
        ("t.yaml", "kind: Job\n{{- if .Values.on }}\nspec: 1\n{{- end }}\n", "t.yaml:2: "),
        ("t.yaml", "kind: Job\nspec:\n  a: 1\n b: 2\n", "t.yaml:4: "),
        ("t.sh", b"\x7fELF\0\0", "t.sh: it is not text"),
        ("t.sh", "#!/bin/sh\rtorchrun t.py\r", "t.sh: its lines end in CR alone"),
        ("t.sh", "true\n" * 300_000, "t.sh: it is larger than 1 MiB"),
        ("t.yaml", "# a\n" * 5_000_000, "t.yaml: larger than the limit of 16 MiB"),
    ],
    ids=["script template", "chart", "malformed", "binary", "CR", "large script", "large manifest"],
)
def test_a_bad_file_is_status_2_and_the_others_are_judged(folder, name, text, complaint):
    done = folder.lint("--format=json", folder.write(name, text), folder.write("good.sbatch", batch_script()))
    assert (done.returncode, len(reports_in(done))) == (2, 1)
    assert done.stderr.startswith(f"ncclpreflight: {complaint}")


def test_a_kind_that_is_not_read_is_named_if_it_asks_for_gpus(folder):
    text = "apiVersion: v1\nkind: ResourceQuota\nspec: {hard: {nvidia.com/gpu: 8}}\n---\n"
    text += POD.replace("v1\nkind: Pod", "kubeflow.org/v1\nkind: TFJob")
    done = folder.lint(folder.write("a.yaml", text))
    remark = "ncclpreflight: a.yaml:5: this TFJob of kubeflow.org/v1 asks for GPUs, but that kind is not judged\n"
    assert (done.returncode, done.stdout, done.stderr) == (0, "", remark)


def test_a_missing_file_a_folder_and_a_pipe_that_stalls_are_named(folder):
    os.mkfifo(folder.path / "pipe")
    (folder.path / "jobs").mkdir()
    done = folder.lint("--timeout=0.3", "absent.sh", "jobs", "pipe")
    assert done.returncode == 2
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == ["absent.sh", "jobs", "pipe"]


def test_a_file_without_a_command_suggests_lint():
    done = preflight("train.sbatch")
    assert done.returncode == 2 and "`ncclpreflight lint train.sbatch`" in done.stderr


@pytest.mark.parametrize("arguments", [[], ["a.sh", "--", "sbatch"], ["--from", SNAPSHOT], ["--format=html", "a.sh"]])
def test_bad_usage(folder, arguments):
    folder.write("a.sh", "torchrun t.py\n")
    done = folder.lint(*arguments)
    assert (done.returncode, done.stdout) == (2, "")


def test_the_checking_options_apply(folder):
    text = batch_script("export NCCL_SOCKET_IFNAM=eth0\n")
    assert [folder.report(text, *options)["go"] for options in ([], ["--strict"])] == [True, False]
    assert folder.report(text, "--strict", "--skip=env")["go"]
    assert folder.report(text, env={"NCCLPREFLIGHT_REQUIRE": "gpu"})["go"]  # that default is meant for nodes
    failing = folder.write("bad.sbatch", batch_script(gpus=4))
    statuses = [folder.lint(*options, failing).returncode for options in (["--report-only"], ["--fail-exit=job=7"])]
    assert statuses == [0, 7]


def test_quiet_prints_only_the_jobs_with_findings(folder):
    good, bad = folder.write("good.sbatch", batch_script()), folder.write("bad.sbatch", batch_script(gpus=4))
    assert folder.lint("--quiet", good).stdout == ""
    text = folder.lint("--quiet", good, bad).stdout
    assert text.startswith("NO-GO  bad.sbatch  16 ranks") and text.endswith("\n2 jobs: 1 GO, 1 NO-GO\n")


def test_the_jobs_own_files_are_read_and_this_machines_are_not(folder, tmp_path):
    slip = "export NCCL_SOCKET_IFNAM=eth0\n"
    (tmp_path / "site.sh").write_text(slip)
    (tmp_path / ".nccl.conf").write_text("NCCL_ALGO=none\n")
    (folder.path / "link.sh").symlink_to(tmp_path / "site.sh")
    own = folder.report(batch_script(f"source {folder.write('conf/env.sh', slip)}\n"))
    assert finding(own, "env.misspelt")["location"] == {"file": "conf/env.sh", "line": 1}
    for line in (f"source {tmp_path}/site.sh\n", "source ./link.sh\n", "source ./absent.sh\n"):
        assert alarms(folder.report(batch_script(line), env={"HOME": str(tmp_path), "NCCL_PROTO": "none"})) == {}


def test_behind_sbatch_its_line_and_the_variables_count(folder):
    script = folder.write("job.sbatch", batch_script(ranks="$RANKS"))

    def alarms_of(*options, **variables):
        return alarms(*reports_in(folder.lint("--format=json", "--", "sbatch", *options, script, env=variables)))

    assert alarms_of(RANKS="8") == {}
    assert alarms_of(RANKS="9") == alarms_of("--gpus-per-node=4", RANKS="8") == {"binding.too-many-ranks": "fail"}
    assert alarms_of(RANKS="8", NCCL_SOCKET_IFNAM="eth0") == {"env.misspelt": "warn"}


@pytest.mark.parametrize(
    "line",
    [
        "srun bash ./made-by-an-earlier-job.sh",
        "srun accelerate launch --config_file /local/nvme/accelerate.yaml t.py",
        "mpirun --hostfile /var/spool/hosts -np 16 python t.py",
        "set -u; cd $LOCAL_SCRATCH; torchrun t.py",
    ],
)
def test_behind_sbatch_what_only_the_jobs_node_may_have_is_no_failure(folder, line):
    script = folder.write("job.sbatch", f"{HEAD.format(gpus=8)}{line}\n")
    (report,) = reports_in(folder.lint("--format=json", "--", "sbatch", script))
    assert report["verdict"] == "warn" and report["findings"][0]["location"] == {"file": script, "line": 5}


def test_behind_sbatch_a_script_that_is_missing_is_status_2(folder):
    done = folder.lint("--", "sbatch", "absent.sbatch")
    assert done.returncode == 2 and "absent.sbatch: No such file" in done.stderr


def test_a_shells_process_substitution_is_a_file(folder):
    line = f"{BINARY} lint --format=json <(cat {folder.write('job.sbatch', batch_script())})"
    (report,) = reports_in(run("bash", "-c", line, cwd=folder.path))
    assert (report["sure"], report["plan"]["ranks"]) == (True, 16)


@pytest.mark.parametrize(
    "host, told",
    [("$(scontrol show hostnames | head -n 1)", "meeting on the first node"), ("$(./ask)", "meeting point not seen")],
)
def test_the_first_node_is_a_meeting_point_before_it_has_a_name(folder, host, told):
    script = folder.write("job.sbatch", batch_script().replace("$(hostname)", host))
    assert told in folder.lint(script).stdout


def test_the_readme_shows_what_the_example_gives():
    line = "lint --profile dgx-h200 examples/train.sbatch"
    shown = (ROOT / "README.md").read_text().split(f"$ ncclpreflight {line}\n")[1].split("```")[0]
    printed = preflight(*line.split(), cwd=ROOT).stdout
    assert shown.startswith("NO-GO") and all(part in printed for part in shown.split("...\n"))

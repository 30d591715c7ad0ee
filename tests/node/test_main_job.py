"""Check, then exec, on a simulated H200 node."""

import json

from support import alarms, finding, preflight, report_of
from support.nvidia import real_nccl

H200_2_29 = 'base = "h200"\nnccl.system.version = "2.29.7"'
MANY = ["--profile", "h200", "--nnodes", "1", "--communicators", "192"]
TORCH = 'base = "h200"\nvenv = { torch = "2.11.0", cuda = "13.0", requires_nccl = "2.28.9", link = "runpath" }\n'
SITE = "/opt/venv/lib/python3.11/site-packages"


def test_a_no_go_starts_nothing_and_apply_starts_the_command_with_the_cure(node):
    h200 = node(H200_2_29)
    refused = h200.preflight(*MANY, "--", "printenv", "NCCL_NVLS_ENABLE")
    assert (refused.returncode, refused.stdout, "nvls.slots-exhausted" in refused.stderr) == (1, "", True)
    cured = h200.preflight(*MANY, "--apply", "--", "printenv", "NCCL_NVLS_ENABLE")
    assert (cured.returncode, cured.stdout) == (0, "0\n")
    assert "applied: export NCCL_NVLS_ENABLE=0" in cured.stderr


def test_a_snapshot_gives_the_same_report_on_another_machine(node):
    h200 = node(H200_2_29)
    snapshot = h200.preflight("snapshot", *MANY, check=True).stdout
    assert report_of(preflight("--format", "json", "--from", "-", input=snapshot)) == h200.report(*MANY)


def test_a_pass_before_a_command_is_one_line_on_stderr(node):
    done = node().preflight("--nnodes", "1", "--", "echo", "started")
    assert (done.stdout, done.stderr.count("\n"), done.stderr[:3]) == ("started\n", 1, "GO ")


def test_apply_raises_a_soft_limit(node):
    done = node('base = "h200"\nlimits.nofile = [256, 4096]').preflight(
        "--nnodes", "4", "--apply", "--", "sh", "-c", "ulimit -n"
    )
    assert done.stdout == "4096\n"


def test_a_changed_library_path_is_proved_by_resolving_again(node):
    old = 'nccl.old = { path = "/opt/old/libnccl.so.2", version = "2.21.5", cuda = "12.4" }\n'
    report = node(TORCH + old + 'env.LD_LIBRARY_PATH = "/opt/old:/opt/other"').report("--nnodes", "1")
    assert report["env"]["set"] == {"LD_LIBRARY_PATH": "/opt/other"}
    assert (
        f"not loaded: 2.28.9 at {SITE}/nvidia/nccl/lib/libnccl.so.2"
        in finding(report, "nccl.older-than-build")["evidence"]
    )


def test_a_uv_script_and_a_conda_environment_lead_to_their_own_nccl(node):
    conda = "/opt/conda/lib/python3.11/site-packages/torch"
    script = f"""mkdir -p /opt/conda/{{bin,conda-meta}} {conda}/lib; cp /bin/true /opt/conda/bin/python3.11
    cp {SITE}/torch/version.py {conda}; cp {SITE}/torch/lib/libtorch_cuda.so {SITE}/nvidia/nccl/lib/libnccl.so.2 {conda}/lib
    echo '{{"depends": ["nccl >=2.29.3.1,<3.0a0"]}}' >/opt/conda/conda-meta/libtorch-2.11.0-cuda.json
    printf '%s\\n' '#!/bin/sh' "'''exec' '/opt/conda/bin/python3.11' \\"\\$0\\" \\"\\$@\\"" >/opt/train; chmod +x /opt/train
    "$0" --format json --nnodes 1 --dry-run -- /opt/train"""
    report = json.loads(node(TORCH).shell(script).stdout)
    assert report["plan"]["nccl"]["path"] == f"{conda}/lib/libnccl.so.2"
    assert finding(report, "nccl.older-than-build")["fix"] == "conda install 'nccl>=2.29.3'"


def test_a_statically_linked_nccl_is_the_one_that_counts(node):
    script = (
        f"""cp {SITE}/nvidia/nccl/lib/libnccl.so.2 {SITE}/torch/lib/libtorch_cuda.so; "$0" --format json --nnodes 1"""
    )
    report = json.loads(node(TORCH).shell(script).stdout)
    assert (report["plan"]["nccl"]["path"], alarms(report)) == (f"{SITE}/torch/lib/libtorch_cuda.so", {})


def test_a_real_libnccl_is_read_and_its_names_are_the_valid_ones(node):
    case = f'base = "h200"\nnccl.system.real = "{real_nccl()}"\nenv = {{ NCCL_NTHREADS = "256", NCCL_NTHRAEDS = "256", NCCL_CROSS_NIK = "1" }}'
    report = node(case).report("--nnodes", "1")
    assert report["plan"]["nccl"]["version"].startswith("2.")
    assert "NCCL_CROSS_NIC was probably meant" in finding(report, "env.misspelt")["message"]


def test_a_learned_profile_passes_its_node_and_fails_a_lesser_one(node, tmp_path):
    (tmp_path / "site.toml").write_text(node('base = "h100-roce"').preflight("profile", "learn", check=True).stdout)
    arguments = ["--profile", tmp_path / "site.toml", "--nnodes", "2"]
    assert alarms(node('base = "h100-roce"').report(*arguments)) == {}
    assert alarms(node('base = "h100-roce"\nhcas.rate = 200').report(*arguments)) == {"rdma.slow-port": "warn"}


def test_as_root_an_executable_that_another_user_can_write_is_refused(node):
    done = node().shell('mkdir /opt/checks; install -m 777 /bin/true /opt/checks/x; "$0" --checks-dir /opt/checks')
    assert (done.returncode, "another user can write to /opt/checks/x" in done.stderr) == (2, True)

"""--apply before a script, which then really runs. torchrun is a stand-in that prints its variables."""

import pytest

LAUNCH = "./torchrun --standalone --nproc-per-node 8 train.py"
ON_TWO_NODES = "./torchrun --nnodes=2 --rdzv-backend c10d --rdzv-endpoint 10.0.0.11 --nproc-per-node 8 train.py"
BAD_INTERFACE = 'env.NCCL_SOCKET_IFNAME = "absent0"'


@pytest.fixture
def apply(node, tmp_path):
    (tmp_path / "torchrun").write_text('#!/bin/sh\necho "${NCCL_SOCKET_IFNAME-unset} ${NCCL_NVLS_ENABLE-unset}"\n')
    (tmp_path / "torchrun").chmod(0o755)

    def run(case, script, options=""):
        (tmp_path / "t.sh").write_text(script)
        done = node(f'base = "h200"\n{case}').shell(f'cd {tmp_path}; "$0" {options} --apply -- bash t.sh')
        return done.stdout, " ".join(done.stderr.split())

    return run


@pytest.mark.parametrize("start", ["set -u", ': "${NCCL_SOCKET_IFNAME:=eth0}"'])
def test_a_variable_that_the_script_can_do_without_is_unset(apply, start):
    assert apply(BAD_INTERFACE, f"{start}\n{LAUNCH}")[0] == "unset unset\n"


@pytest.mark.parametrize(
    "start",
    [
        'set -u; echo "$NCCL_SOCKET_IFNAME" >&2',
        ': "${NCCL_SOCKET_IFNAME:?}"',
        "export NCCL_SOCKET_IFNAME=${NCCL_SOCKET_IFNAME:=absent1}",
    ],
)
def test_a_variable_that_the_script_needs_gets_a_value_instead(apply, start):
    assert apply(BAD_INTERFACE, f"{start}\n{LAUNCH}")[0] == "eth unset\n"


def test_what_was_not_applied_is_said_with_the_reason(apply):
    started, report = apply(BAD_INTERFACE, f"export NCCL_SOCKET_IFNAME=absent1\n{LAUNCH}")
    assert started == "" and "--apply did not change NCCL_SOCKET_IFNAME" in report
    assert "t.sh:1 sets NCCL_SOCKET_IFNAME itself" in report


def test_a_later_launch_on_more_nodes_keeps_a_job_wide_variable_as_it_is(apply):
    assert apply("multicast.error = 401", LAUNCH, "--live")[0] == "unset 0\n"
    started, report = apply("multicast.error = 401", f"{LAUNCH}\n{ON_TWO_NODES}", "--live")
    assert (started, "another launch of the script may have nodes" in report) == ("unset unset\n" * 2, True), report

"""A trouble of the check's own keeps no job from starting under --report-only, and never passes for a job that ran."""

import os
import signal
import subprocess

import pytest

from support import BINARY, PLAIN_ENV, run

AS_NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"
SITE_FILE = "/etc/ncclpreflight.toml"
# What the shell does first, and the options.
TROUBLES = {
    "unknown profile": ("", "--profile h2000"),
    "absent rules": ("", "--checks-dir /absent"),
    "absent program": ("", "--program /absent"),
    "unwritable report": ("", "--output json=/absent/report.json"),
    "no launcher": ("", "--cluster"),
    "bad variable": ("export NCCLPREFLIGHT_MESH=4by2", ""),
    "broken site file": (f"echo 'profile = h200' >{SITE_FILE}", ""),
    "unreadable site file": (f"echo 'quiet = true' >{SITE_FILE}; chmod 600 {SITE_FILE}", ""),
    "small file limit": ("ulimit -f 1", "--output json=/tmp/report.json"),
}


def troubled(node, trouble, options):
    before, more = TROUBLES[trouble]
    script = f'"$0" install /opt/bin >/dev/null; {before}\n{AS_NOBODY} /opt/bin/ncclpreflight {more} {options}'
    return node().shell(f"{script} -- sh -c 'echo started; exit 42'")


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("options", ["--report-only", "--context prolog"])
def test_the_command_starts_and_the_trouble_is_told(node, trouble, options):
    done = troubled(node, trouble, options)
    assert (done.returncode, done.stdout, "ncclpreflight: " in done.stderr) == (42, "started\n", True), done.stderr


@pytest.mark.parametrize("trouble", TROUBLES)
def test_otherwise_the_status_says_that_nothing_ran(node, trouble):
    done = troubled(node, trouble, "")
    assert (done.returncode, done.stdout) == (2, ""), done.stderr


@pytest.mark.parametrize("mistake", ["--porfile h200", "--nnodes many"])
def test_a_line_that_cannot_be_read_is_refused_except_in_a_prolog(node, mistake):
    runs = [
        node().preflight(*f"{how} {mistake} -- echo started".split()) for how in ("--report-only", "--context prolog")
    ]
    assert [(done.returncode, done.stdout) for done in runs] == [(2, ""), (0, "started\n")]


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_an_option_that_only_prints_is_no_success_before_a_command(node, option):
    done = node().preflight(option, "--", "echo", "started")
    assert (done.returncode, done.stdout) == (2, "")


def test_a_crash_of_our_own_starts_the_command(tmp_path):
    profile = tmp_path / "profile.toml"
    os.mkfifo(profile)
    command = [BINARY, "--report-only", "--profile", profile, "--", "echo", "started"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=PLAIN_ENV) as check, open(profile, "w"):
        check.send_signal(signal.SIGSEGV)  # the FIFO opened, so the check is under way
        assert (check.stdout.readline(), check.wait()) == (b"started\n", 0)


def test_a_shell_that_evaluates_a_refused_check_stops():
    script = 'eval "$("$0" --format sh --apply --profile h2000)" && echo went on'
    assert run("sh", "-c", script, BINARY, env=PLAIN_ENV).stdout == ""


def test_report_only_in_a_task_prolog_changes_nothing(node):
    h200 = node('base = "h200"\nenv.NCCL_SOCKET_IFNAME = "bond0"')
    prolog = ["--context", "task-prolog", "--format", "slurm", "--nnodes", "1"]
    assert "unset NCCL_SOCKET_IFNAME" in h200.preflight(*prolog).stdout.splitlines()
    lines = h200.preflight(*prolog, "--report-only").stdout.splitlines()
    assert lines and all(line.startswith("print ") for line in lines)


def test_a_slow_reader_of_a_non_blocking_pipe_gets_all():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    filler = os.write(writer, b" " * (1 << 20))  # full before we start
    with subprocess.Popen([BINARY, "list", "--format", "markdown"], stdout=writer) as listing:
        os.close(writer)
        with pytest.raises(subprocess.TimeoutExpired):
            listing.wait(0.5)
        with open(reader, "rb") as pipe:
            text = pipe.read()[filler:].decode()
    assert (listing.returncode, text) == (0, run(BINARY, "list", "--format", "markdown").stdout)


def test_dash_takes_the_raised_limits(node):
    script = (
        """dash -c 'eval "$("$0" --nnodes 2 --nproc-per-node 8 --format sh)"; grep processes /proc/self/limits' "$0" """
    )
    done = node('base = "h200"\nlimits.nproc = [1000, 20000]').shell(script)
    assert (done.stdout.split()[2:4], done.stderr) == (["20000", "20000"], "")

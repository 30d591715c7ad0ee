"""Every command has its own help, and the same way out for what it prints."""

import os
import re
import subprocess

import pytest

from support import BINARY, PLAIN_ENV, ROOT, preflight, run

HEALTHY, SLOTS = (ROOT / "examples" / f"{name}.json" for name in ("healthy-h200", "too-many-communicators"))
# A line, and one of its formats.
COMMANDS = {
    "lint": (f"lint {ROOT}/examples/train.sbatch", "sarif"),
    "site": ("site site.toml", "json"),
    "topo": (f"topo --from {HEALTHY}", "html"),
    "triage": ("triage oom.log", "json"),
    "snapshot": ("snapshot", "json"),
    "fleet": (f"fleet {SLOTS}", "prometheus"),
    "diff": (f"diff {HEALTHY} {SLOTS}", "json"),
    "list": ("list", "markdown"),
    "explain": ("explain gpu.lost", "text"),
    "profile list": ("profile list", "text"),
    "profile show": ("profile show h200", "text"),
    "profile learn": (f"profile learn {HEALTHY}", "text"),
}


@pytest.fixture(params=COMMANDS)
def command(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "oom.log").write_text("[rank1]: torch.OutOfMemoryError: CUDA out of memory.\n")
    (tmp_path / "site.toml").write_text('profile = "absent"\n')
    line, form = COMMANDS[request.param]
    return [*line.split(), "--format", form]


def test_the_table_above_has_every_command():
    listed = re.findall(r"(?m)^  ncclpreflight ([a-z]+(?: [a-z]+)?)\b.*  ", preflight("--help").stdout)
    assert set(listed) == {*COMMANDS, "install"}


def test_output_holds_what_stdout_does(command, tmp_path):
    done = preflight(*command, "--output", f"{command[-1]}=out")
    assert done.stdout and (tmp_path / "out").read_text() == done.stdout, done.stderr


def test_an_output_that_stalls_meets_the_timeout(command, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    done = preflight(*command, "--timeout", "1", "--output", f"{command[-1]}=pipe", timeout=60)
    assert (done.returncode, "pipe: no answer within" in done.stderr, bool(done.stdout)) == (2, True, True), done.stderr


def test_a_closed_stdout_is_an_error_and_a_reader_that_left_is_none(command):
    closed = run("sh", "-c", '"$@" >&-', "sh", BINARY, *command, env=PLAIN_ENV)
    assert (closed.returncode, "cannot write the output" in closed.stderr) == (2, True)
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([BINARY, *command], stdout=writer, env=PLAIN_ENV).returncode in (0, 1)
    os.close(writer)


def test_a_format_of_the_checks_is_refused_if_typed_and_passed_over_as_a_default(command, tmp_path):
    typed = preflight(*command, "--output", "brief=out")
    assert (typed.returncode, "has no format 'brief'" in typed.stderr) == (2, True)
    defaults = {"NCCLPREFLIGHT_FORMAT": "brief", "NCCLPREFLIGHT_OUTPUT": "sh=out", "NCCLPREFLIGHT_QUIET": "1"}
    done = preflight(*command[:-2], env=defaults)
    assert (done.returncode in (0, 1), bool(done.stdout), (tmp_path / "out").exists()) == (True, True, False)


def test_quiet_loses_no_snapshot_and_a_snapshot_overwrites_no_report(tmp_path):
    assert preflight("snapshot", "--quiet", env={"NCCLPREFLIGHT_OUTPUT": f"json={tmp_path}/report"}).stdout
    assert not preflight("snapshot", "--quiet", "--output", f"json={tmp_path}/node").stdout
    assert [path.name for path in tmp_path.iterdir()] == ["node"]


@pytest.mark.parametrize("name", [*COMMANDS, "install"])
def test_each_has_its_own_help(name):
    done = preflight(*name.split(), "--help")
    assert (done.returncode, done.stdout.startswith(f"Usage:\n  ncclpreflight {name} ")) == (0, True)
    assert "--output" in done.stdout and "--apply" not in done.stdout
    assert ("  --running" in done.stdout) == (name == "triage")


def test_the_help_names_the_commands_own_formats():
    assert re.search(r"--format F +text \(default\) or json\n", preflight("triage", "-h").stdout)
    assert preflight("profile", "--help").stdout.count("Usage:") == 3


def test_no_command_but_the_check_starts_a_program():
    for name in ("topo", "snapshot"):
        done = preflight(name, "--report-only", "--profile", "absent", "--", "echo", "started")
        assert (done.returncode, done.stdout) == (2, "")

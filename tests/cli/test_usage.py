"""The command line, on this machine and on the sample snapshots."""

import json
import os
import pty
import re
import resource
import subprocess

import pytest

from support import BINARY, PLAIN_ENV, ROOT, alarms, preflight, report_of, run, status

HEALTHY, SLOTS, CONTAINER = (
    ROOT / "examples" / f"{name}.json" for name in ("healthy-h200", "too-many-communicators", "misconfigured-container")
)


def judged(snapshot, *arguments):
    return report_of(preflight("--format", "json", *arguments, "--from", snapshot))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--profil h200", "unknown option '--profil'; did you mean '--profile'?"),
        ("--profile h20", "unknown profile 'h20'; did you mean 'h200'?"),
        ("--only nvsl", "--only: unknown check or family 'nvsl'; did you mean 'nvls'?"),
        ("--format jsno", "--format: unknown format 'jsno'; did you mean 'json'?"),
        ("--nnodes 0", "--nnodes: '0' should be a whole number from 1"),
        ("--mesh 4*2", "should look like 4x2"),
        ("--parallel tp4", "should look like tp=2"),
        ("--parallel xp=2", "should be one of tp, cp, dp, pp, ep"),
        ("--parallel tp=2,tp=4", "tp is given twice"),
        ("--groups 4/2", "'2' should be a whole number from 4"),
        ("--timeout nan", "should be a number of seconds"),
        ("--nnodes", "'--nnodes' is missing"),
        ("--apply", "--apply needs a COMMAND"),
        ("--strict --report-only", "contradict"),
        ("--program /absent", "--program: /absent is not found"),
        ("--from /absent.json", "/absent.json: No such file"),
        ("--cluster", "srun --mpi=pmix"),
        ("explain gpu.lots", "did you mean 'gpu.lost'?"),
        ("fleet", "usage: ncclpreflight fleet SNAPSHOT..."),
        ("fleet /absent.json", "/absent.json: No such file"),
        ("fleet --format brief -", "fleet has no format 'brief'; it writes text, json, prometheus and html"),
        ("flete", "did you mean 'fleet'?"),
        ("diff one.json", "usage: ncclpreflight diff GOOD BAD"),
        ("diff - -", "usage: ncclpreflight diff GOOD BAD"),
        ("diff --format html a b", "diff has no format 'html'"),
        ("snapshto", "did you mean 'snapshot'?"),
        ("torchrun train.py", "put -- before it"),
    ],
)
def test_bad_usage_is_status_2_and_names_the_cause(arguments, message):
    done = preflight(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends = "h200"\n[gpu]\ncuont = 4', "p.toml:3: unknown key 'cuont'; did you mean 'count'?"),
        ('[gpu]\ncount = "eight"', "p.toml:2: 'count' should be a whole number"),
        ('[severity]\n"gpu.lots" = "warn"', "p.toml:2: unknown check 'gpu.lots'; did you mean 'gpu.lost'?"),
        ('extends = "h20"', "p.toml:1: unknown profile 'h20'"),
        ('extends = "p.toml"', "in a circle"),
        ("schema = 2", "upgrade ncclpreflight"),
        ("", "p.toml:1: it is empty"),
        ('[network]\nlink_layer = "eaf"', "did you mean 'efa'?"),
    ],
)
def test_a_bad_profile_names_the_file_and_line(tmp_path, text, message):
    (tmp_path / "p.toml").write_text(text)
    done = preflight("--profile", tmp_path / "p.toml")
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(("schema", "message"), [("2", "upgrade ncclpreflight"), ('"1"', "should be a whole number")])
def test_only_a_newer_snapshot_asks_for_an_upgrade(schema, message):
    done = preflight("--from", "-", input=HEALTHY.read_text().replace('"schema":1', f'"schema":{schema}', 1))
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_a_cut_snapshot_is_refused():
    done = preflight("--from", "-", input=HEALTHY.read_text()[:5000])
    assert (done.returncode, done.stderr) == (2, "ncclpreflight: stdin:1: the JSON is cut short after 5000 bytes\n")


@pytest.mark.parametrize(
    "arguments",
    [
        "--from /dev/zero",
        "--profile /dev/zero",
        "--from -",
        "--profile {}/deep.toml",
        "--from {}/deep.json",
        "--checks-dir {}/rules",
    ],
)
def test_each_limit_is_a_quick_refusal_in_little_memory(tmp_path, arguments):
    (tmp_path / "deep.toml").write_text("a = " + "[" * 100_000)
    (tmp_path / "deep.json").write_text("[" * 1_000_000)
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/large.toml").write_text("#" * (2 << 20))

    def confine():
        resource.setrlimit(resource.RLIMIT_AS, (200 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    with open("/dev/zero") as zeros:
        done = preflight(*arguments.format(tmp_path).split(), stdin=zeros, preexec_fn=confine)
    assert (done.returncode, bool(re.search("larger than the limit|nested", done.stderr))) == (2, True), done.stderr


def test_our_own_files_read_the_same_with_a_byte_order_mark_and_crlf(tmp_path):
    def as_from_windows(name, text):
        (tmp_path / name).write_text("\ufeff" + text.replace("\n", "\r\n"))
        return tmp_path / name

    profile = as_from_windows("h200.toml", preflight("profile", "show", "h200").stdout)
    snapshot = as_from_windows("node.json", json.dumps(json.loads(SLOTS.read_text()), indent=4))
    (tmp_path / "rules").mkdir()
    as_from_windows("rules/site.toml", (ROOT / "tests/fixtures/rules-1/site.toml").read_text())
    assert judged(snapshot, "--profile", profile, "--checks-dir", tmp_path / "rules") == judged(
        SLOTS, "--checks-dir", ROOT / "tests/fixtures/rules-1"
    )


@pytest.mark.parametrize("option", ["--from", "--profile"])
def test_a_file_in_utf_16_is_told_so(tmp_path, option):
    (tmp_path / "saved").write_text(HEALTHY.read_text() if option == "--from" else "schema = 1", encoding="utf-16")
    done = preflight(option, tmp_path / "saved")
    assert (done.returncode, "is saved as UTF-16" in done.stderr) == (2, True)


def test_a_choice_in_a_profile_is_read_in_any_case(tmp_path):
    (tmp_path / "p.toml").write_text('[network]\nlink_layer = "InfiniBand"')
    assert 'link_layer = "infiniband"' in preflight("profile", "show", tmp_path / "p.toml").stdout


def test_strict_and_report_only_change_the_decision_and_not_the_verdict():
    outcomes = [
        judged(SLOTS, *arguments.split())
        for arguments in ("", "--report-only", "--communicators 100", "--communicators 100 --strict")
    ]
    assert [(report["verdict"], report["go"]) for report in outcomes] == [
        ("fail", False),
        ("fail", True),
        ("warn", True),
        ("warn", False),
    ]


def test_only_and_skip_take_families_and_ids():
    assert list(alarms(judged(CONTAINER, "--only", "shm,env.misspelt"))) == ["shm.too-small", "env.misspelt"]
    skipped = judged(CONTAINER, "--skip", "socket", "--skip", "limits,shm")
    assert (list(alarms(skipped)), status(skipped, "shm.too-small")) == (["env.misspelt"], "disabled")


def test_quiet_is_silent_only_on_a_pass_and_verbose_lists_every_check():
    assert preflight("--quiet", "--from", HEALTHY).stdout == ""
    assert "NO-GO" in preflight("--quiet", "--from", SLOTS).stdout
    verbose = preflight("--verbose", "--from", HEALTHY).stdout
    assert all(line.split()[0] in verbose for line in preflight("list").stdout.splitlines())


def test_a_shell_can_evaluate_the_advice():
    script = 'eval "$("$0" --format sh $1 --from "$2")"; echo $? $NCCL_NVLS_ENABLE'
    assert [run("sh", "-c", script, BINARY, apply, SLOTS).stdout for apply in ("", "--apply")] == ["1 0\n", "0 0\n"]


def on_terminal(columns, env):
    master, slave = pty.openpty()
    run("stty", "cols", columns, stdin=slave, check=True)
    with subprocess.Popen([BINARY, "--from", CONTAINER], stdout=slave, env=PLAIN_ENV | env):
        os.close(slave)
        output = b""
        try:
            while block := os.read(master, 4096):
                output += block
        except OSError:
            pass  # that is how a terminal ends
    os.close(master)
    return output.decode()


def test_text_fits_the_terminal_and_honours_no_color():
    assert "\x1b[1;31mNO-GO" in on_terminal(80, {})
    plain = on_terminal(80, {"NO_COLOR": "1"})
    assert "\x1b" not in plain
    assert max(len(line) for line in plain.splitlines()) <= 80


def test_explain_gives_a_known_issues_source():
    assert "github.com/NVIDIA/nccl/issues/1611" in preflight("explain", "known.predates-blackwell").stdout
    assert "github.com/NVIDIA/nccl/issues/2077" in preflight("explain", "nvls.slots-exhausted").stdout


@pytest.mark.parametrize("how", ["--report-only", "--report-only --quiet"])
def test_a_no_go_that_is_not_enforced_says_just_that(how):
    done = preflight(*how.split(), "--from", SLOTS)
    assert (done.returncode, done.stdout.startswith("NO-GO (not enforced)")) == (0, True), done.stdout


def test_a_healthy_node_shows_no_note_that_asks_for_nothing():
    notes = [note["id"] for note in judged(HEALTHY)["findings"]]
    text = preflight("--from", HEALTHY).stdout
    assert notes and not any(note in text for note in notes)


def test_verbose_lists_only_what_was_selected():
    listed = re.findall(r"\b([a-z]+)\.[a-z]+-[a-z]", preflight("--verbose", "--only", "shm", "--from", HEALTHY).stdout)
    assert set(listed) == {"shm"}


def test_apply_says_what_it_changed_and_why_and_keeps_what_it_is_told_to(tmp_path):
    def applied(*more):
        options = ["--apply", "--format", "sh", "--output", f"json={tmp_path}/report.json", *more]
        preflight(*options, "--from", SLOTS)
        return json.loads((tmp_path / "report.json").read_text())

    (change,) = applied()["applied"]["why"]
    assert (change["commands"], change["finding"]) == (["export NCCL_NVLS_ENABLE=0"], "nvls.slots-exhausted")
    kept = applied("--keep", "NCCL_NVLS_ENABLE")
    assert (kept["go"], kept["env"]["set"], "applied" in kept) == (False, {}, False)


@pytest.mark.parametrize("how", ["-u NCCL_ALGO", "--unset=NCCL_ALGO", "-i", "-"])
def test_a_variable_that_the_command_drops_is_not_judged(how):
    check = ["--format", "json", "--only", "env", "--dry-run", "--"]
    assert alarms(report_of(preflight(*check, "env", "true", env={"NCCL_ALGO": "Rign"})))
    assert not alarms(report_of(preflight(*check, "env", *how.split(), "true", env={"NCCL_ALGO": "Rign"})))


def test_a_dry_run_that_was_not_typed_is_told():
    done = preflight("--quiet", "--only", "limits.stack", "--", "echo", "started", env={"NCCLPREFLIGHT_DRY_RUN": "1"})
    assert (done.stdout, "COMMAND was not started" in done.stderr) == ("", True)


def test_the_divider_that_torchrun_drops_is_not_needed_under_it():
    env = {"TORCHELASTIC_RUN_ID": "7", "NCCLPREFLIGHT_REPORT_ONLY": "1"}
    assert preflight("echo", "--help", "me", env=env).stdout == "--help me\n"


def test_the_binary_is_hardened():
    headers = run("readelf", "--wide", "--dynamic", "--segments", "--dyn-syms", BINARY, check=True).stdout
    assert all(mark in headers for mark in ("PIE", "NOW", "GNU_RELRO", "__stack_chk_fail"))
    assert re.search(r"GNU_STACK.* RW ", headers)


def test_the_binary_links_only_the_c_library():
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", BINARY, check=True).stdout)
    assert [name for name in needed if not re.match(r"lib(c|m|dl|pthread)\.so|ld-linux", name)] == []

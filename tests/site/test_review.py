"""`site`, on files that are not deployed yet."""

import json

import pytest

from support import preflight
from support.fleets import OTHER_PRODUCT, lines, snapshot_of

KINDS = """schema = 1
profile = "h100"
[[nodes]]
hosts = "dgx[01-04]"
profile = "dgx-h200"
[[nodes]]
product = "XE96*"
profile = "/etc/ncclpreflight.d/dell.toml"
"""


def waiver(hosts="dgx01", until="2999-01-01", finding="rdma.port-down"):
    return f'[[waiver]]\nfinding = "{finding}"\nhosts = "{hosts}"\nreason = "cable"\nuntil = {until}\n'


@pytest.fixture
def review(tmp_path):
    (tmp_path / "ncclpreflight.d").mkdir()
    (tmp_path / "ncclpreflight.d/dell.toml").write_text('extends = "h200"')
    (tmp_path / "ncclpreflight.d/typo.toml").write_text("[gpu]\ncuont = 8")

    def run(text, *arguments, **options):
        (tmp_path / "new.toml").write_text(text)
        done = preflight("site", "new.toml", *arguments, cwd=tmp_path, **options)
        return done.returncode, " ".join(done.stdout.split())

    return run


def test_it_says_which_profile_each_host_gets(review):
    status, text = review(KINDS + waiver(), "--hosts", "dgx[01-02],gpu7")
    assert (status, text.split()[0]) == (0, "PASS")
    assert "dgx[01-02] get profile dgx-h200 (new.toml:5)" in text
    assert "gpu7 gets profile /etc/ncclpreflight.d/dell.toml (new.toml:8, if the product is xe96*)" in text
    assert "gpu7 gets profile h100 (no [[nodes]] matches, for any other product)" in text


def test_a_snapshot_settles_the_product(review):
    snapshots = lines([snapshot_of("dgx01", OTHER_PRODUCT), snapshot_of("a", OTHER_PRODUCT), snapshot_of("b")])
    _, text = review(KINDS, "--format=json", "--hosts=b", "--from", "-", input=snapshots)
    assert {host: use["profile"][-9:] for use in json.loads(text)["profiles"] for host in use["hosts"]} == {
        "dgx01": "dgx-h200",
        "a": "dell.toml",
        "b": "h100",
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('porfile = "h200"', "new.toml:1: unknown key 'porfile'"),
        ('profile = "h2000"', "new.toml:1: unknown profile 'h2000'"),
        ('profile = "ncclpreflight.d/dell.toml"', "give its whole path"),
        ('skip = "rdma.port-dwon"', "did you mean 'rdma.port-down'"),
        ('checks-dir = "/absent"', "/absent: No such file"),
        ('extends = "h200"\n[gpu]\ncount = 8', "new.toml is a profile"),
        ("timeout = -1", "new.toml:1: timeout"),
        (KINDS.replace("dell", "typo"), "typo.toml:2: unknown key 'cuont'"),
        (KINDS.replace("dell", "absent"), "new.toml:8: /etc/ncclpreflight.d/absent.toml"),
        (KINDS.replace("04]", "04"), "new.toml:4: hosts: a [ is never closed"),
        ('[[partition]]\nname = "gpu"\nsnapshot = "gpu.json"', "new.toml:2: ./gpu.json: No such file"),
        (waiver(finding="rdma.prot-down"), "new.toml:2: unknown check"),
        (waiver() + "report-only = true", "must stand above the first"),
    ],
)
def test_a_mistake_fails_with_its_line(review, text, words):
    status, said = review(text, env={"NCCLPREFLIGHT_PROFILE": "h200"})
    assert (status, said.split()[0], words in said) == (1, "FAIL", True), said


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (waiver(until="2001-01-01"), "new.toml:2: the waiver for rdma.port-down ended on 2001-01-01"),
        (waiver(hosts="dgx1"), "new.toml:2: the waiver for rdma.port-down matches no node"),
        (KINDS.replace("dgx[", "dxg["), "new.toml:5: this [[nodes]] matches no node"),
        (KINDS, "new.toml:8: this [[nodes]] is never used"),
        ("\n", "new.toml is empty"),
    ],
)
def test_what_has_no_effect_is_a_warning(review, text, words):
    status, said = review(text, "--hosts=dgx[01-04]")
    assert (status, said.split()[0], words in said) == (0, "WARN", True), said
    assert review(text, "--hosts=dgx[01-04]", "--strict")[0] == 1


def test_a_broken_file_in_place_is_reported_and_does_not_stop_the_check_of_its_successor(site):
    done = site("porfile = 1").shell('echo "schema = 1" >/tmp/new.toml; "$0" site /tmp/new.toml && "$0" site')
    assert (done.returncode, done.stdout.split()[0]) == (1, "PASS") and "/etc/ncclpreflight.toml:1: " in done.stdout


def test_a_file_in_place_that_a_prolog_would_refuse_is_a_mistake(site):
    assert "a prolog will refuse it" in site("schema = 1").shell('chmod 666 /etc/ncclpreflight.toml; "$0" site').stdout


def test_a_file_that_is_not_there_is_bad_input():
    assert preflight("site", "/absent.toml").returncode == 2

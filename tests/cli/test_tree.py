"""The source tree's own rules, and the docs against the binary."""

import re
from pathlib import Path

import pytest
from make_picture import PICTURE, picture

from support import ROOT, preflight, run

MACHINE_HEADERS = re.compile(
    r"<(?!re2/)(\w+/)*\w+\.h>|<(fstream|filesystem|iostream|cstdio|chrono|ctime|random|thread)>"
)
MACHINE_CALLS = re.compile(r"\b(getenv|system|popen|fopen)\(")
PURE_FOLDERS = [
    "checks",
    "src/nccl",
    "src/shell",
    "src/job",
    "src/launchers",
    "src/workloads",
    "src/plan",
    "src/engine",
    "src/site",
    "src/lint",
    "src/compare",
]


def layers_below(folder):
    """What its CMake target uses, directly or not."""
    declared = re.search(r"USES((?: [a-z]+)+)", (folder / "CMakeLists.txt").read_text())
    direct = declared[1].split() if declared else []
    return set(direct).union(*(layers_below(ROOT / "src" / name) for name in direct))


def sources_in(folder):
    return [*folder.rglob("*.cpp"), *folder.rglob("*.h")]


@pytest.mark.parametrize("folder", sorted((ROOT / "src").iterdir()), ids=lambda folder: folder.name)
def test_a_layer_includes_only_the_layers_that_it_uses(folder):
    allowed = {folder.name, *layers_below(folder)}
    for path in sources_in(folder):
        assert set(re.findall(r'#include "(\w+)/', path.read_text())) <= allowed, path


@pytest.mark.parametrize("folder", PURE_FOLDERS)
def test_what_judges_touches_nothing(folder):
    assert "os" not in layers_below(ROOT / folder)
    for path in sources_in(ROOT / folder):
        text = path.read_text()
        assert not MACHINE_HEADERS.search(text) and not MACHINE_CALLS.search(text), path
        for name, layer in re.findall(r'#include "((\w+)/.*)"', text):
            assert (ROOT / "checks" / name).exists() or layer in {Path(folder).name, *layers_below(ROOT / folder)}, path


def test_the_page_of_checks_is_current():
    assert (ROOT / "docs/checks.md").read_text() == preflight("list", "--format", "markdown").stdout


def test_the_readmes_picture_shows_what_the_binary_prints():
    assert "nvls.slots-exhausted" in PICTURE.read_text() and PICTURE.read_text() == picture()


def test_the_options_in_the_docs_exist():
    known = set(re.findall(r"--[a-z-]+", preflight("--help").stdout))
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for line in re.findall(r"(?m)\bncclpreflight (--\w.*?)(?: -- |[|;`)#]|$)", page.read_text()):
            assert set(re.findall(r"--[a-z-]+", line)) - {"--"} <= known, (page, line)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_links_in_the_docs_lead_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_first_run_shows_a_report():
    done = run(ROOT / "scripts/run")
    assert done.returncode == 0 and re.search(r"(?m)^(NO-GO|UNSURE|GO) .*passed", done.stdout), done.stderr

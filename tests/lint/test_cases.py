"""Whole job files, composed in the manner of real ones. Their expect.json is model-labelled, and no job was run.

ranks      of the one report, or a list with an entry for each; null is any
quiet      no warning and no failure. Otherwise one finding must be in one of `families` and at least `least`,
           hold each of `mentions` (an inner list is a choice), and lie in one of `lines`
most       the worst that `families` may give; `allow` names other families that may warn
innocent   what no alarm's message may name
"""

import json
import re
from pathlib import Path

import pytest

from lint import reports_in
from support import preflight

CASES = sorted(path.parent for path in Path(__file__).parent.glob("inputs/*/expect.json"))
LEVELS = {"info": 0, "warn": 1, "fail": 2}


def holds(text, wanted):
    """A number must stand alone."""
    choices = [wanted] if isinstance(wanted, str) else wanted
    patterns = [rf"(?<![\w.]){word}(?!\w|\.\d)" if word.isdigit() else re.escape(word) for word in choices]
    return re.search("|".join(patterns), text, re.IGNORECASE)


def lies_in(location, lines):
    file, first, last = re.fullmatch(r"(.+):(\d+)(?:-(\d+))?", lines).groups()
    return location["file"] == file and int(first) <= location["line"] <= int(last or first)


def is_the_mistake(finding, expect):
    text = " ".join([finding["message"], *finding["evidence"], finding["fix"]])
    return (
        finding["id"].split(".")[0] in expect["families"]
        and LEVELS[finding["severity"]] >= LEVELS[expect["least"]]
        and all(holds(text, wanted) for wanted in expect["mentions"])
        and any(lies_in(finding["location"], lines) for lines in expect["lines"])
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_job_is_read_and_its_mistake_found(case):
    expect = json.loads((case / "expect.json").read_text())
    stdin = (case / expect["stdin"]).read_text() if "stdin" in expect else ""
    done = preflight("lint", "--format=json", *expect["args"], cwd=case, input=stdin)
    reports = reports_in(done)
    found = [finding for report in reports for finding in report["findings"] if finding["severity"] != "info"]
    assert done.returncode == any(finding["severity"] == "fail" for finding in found), done.stderr

    ranks = expect["ranks"] if isinstance(expect["ranks"], list) else [expect["ranks"]]
    for wanted, report in zip(ranks, reports, strict=True):
        assert wanted in (None, report["plan"]["ranks"]) and expect["sure"] in (None, report["sure"])

    worst = dict.fromkeys(expect.get("allow", []), "warn")
    worst |= dict.fromkeys(expect.get("families", []), expect.get("most", "fail"))
    for finding in found:
        assert LEVELS[finding["severity"]] <= LEVELS[worst.get(finding["id"].split(".")[0], "info")], finding
        assert not any(holds(finding["message"], name) for name in expect.get("innocent", [])), finding
    assert expect.get("quiet") or any(is_the_mistake(finding, expect) for finding in found), found

"""Every warning that a real libnccl can print, each as the last line of a log."""

import functools
import platform
import re

import pytest
from triage.nccl_formats import filled, warn_formats

from support import BUILD, ROOT, run
from support.nvidia import real_nccl

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the formats are read from x86-64 code")

LINES = (ROOT / "tests/triage/survivable_warnings.txt").read_text().splitlines()
SURVIVABLE = tuple(line for line in LINES if line and not line.startswith("#"))
# Their errors never reach the job.
ASIDE = re.compile(r"\b(ras|diagnostics)/")
# The signatures that one of NCCL's own warnings must lead to, each from the release that has such a warning.
KNOWN = {
    (2, 22): """bad-xml completion-error connect-failed counts-disagree cuda-failure duplicate-gpu gid gpu-memory
        host-memory invalid-comm-id message-truncated mixed-networks network-unavailable no-algorithm no-interface
        no-transport nvlink-without-p2p nvls-fabric peer-lost registration shm-full topology-incomplete""",
    (2, 24): "invalid-algorithm mixed-releases",
    (2, 28): "imex",
}


@functools.cache
def verdicts(release):
    """The signature, or "clean", by source file and format."""
    formats = warn_formats(real_nccl(release))
    assert len(formats) > 300, "the library's calls of its logger were not found"
    log = "".join(f"n1:8:8 [1] {source}:7 NCCL WARN {' '.join(filled(text).split())}\n" for source, text in formats)
    answers = run(BUILD / "tests/judge_each_line", input=log, check=True).stdout.splitlines()
    return dict(zip(formats, (answer.split()[0] for answer in answers), strict=True))


def test_no_warning_that_ends_a_job_is_clean(release):
    clean = [
        text for (source, text), found in verdicts(release).items() if found == "clean" and not ASIDE.search(source)
    ]
    assert [text for text in clean if not text.startswith(SURVIVABLE)] == []


def test_no_warning_that_a_job_survives_is_a_failure(release):
    failed = [(source, text) for (source, text), found in verdicts(release).items() if found != "clean"]
    assert [text for source, text in failed if text.startswith(SURVIVABLE) or ASIDE.search(source)] == []


def test_no_known_warning_was_reworded(release):
    version = tuple(map(int, release.split("."))) if release else max(KNOWN)
    wanted = {signature for since, names in KNOWN.items() if version >= since for signature in names.split()}
    assert wanted - set(verdicts(release).values()) == set()

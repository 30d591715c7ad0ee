"""Writes what the product said on a case as text that reads well in a diff, on any machine."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from .toolchain import LIB_DIR
from .trial import Run, Trial

ABSENT = "(absent)"
SHOWN_APART = ("verdict", "go", "findings", "checks")
NOT_PINNED = ("not_seen", "untried", "plan.launchers", "plan.meeting_point")
# Without NVLink, whether NCCL chooses P2P follows the machine's CPU.
FINDINGS_NOT_PINNED = ("topology.p2p-untried",)
# What the node takes from the machine.
MASKS = {
    rf"(/usr)?{LIB_DIR.removeprefix('/usr')}": "{libdir}",
    r"/usr(/local)?/bin/python3\b": "{python}",
}


def _flat(value: Any, path: str = "") -> dict[str, str]:
    """The values of nested objects, by dotted path."""
    if not isinstance(value, dict):
        return {path: json.dumps(value, ensure_ascii=False)}
    return {k: v for key in value for k, v in _flat(value[key], f"{path}.{key}".lstrip(".")).items()}


def _brief_plan(plan: dict[str, Any]) -> dict[str, Any]:
    """A line for the ranks' rails. Without NVLink, the paths between GPUs follow the machine's CPU."""
    if not (ranks := plan.get("per_rank")):
        return plan
    rails = ["+".join(rank["adapters"]) + " staged" * (rank["gpudirect"] is False) for rank in ranks]
    brief = plan | {"per_rank": ", ".join(rails)}
    if any(path not in ("LOC", "NVL") for rank in ranks for path in rank["paths"]):
        brief["shm_bytes"] = "(follows the CPU)"
    return brief


def _values(report: dict[str, Any]) -> dict[str, str]:
    shown = {key: value for key, value in report.items() if key not in SHOWN_APART}
    values = _flat(shown | {"plan": _brief_plan(report["plan"])} if report else {})
    return {path: value for path, value in values.items() if path not in NOT_PINNED}


def _differences(ours: dict[str, str], reference: dict[str, str]) -> dict[str, str]:
    return {key: ours.get(key, ABSENT) for key in sorted(ours | reference) if ours.get(key) != reference.get(key)}


def _outcome(run: Run) -> str:
    if not run.report:
        return f"exit {run.status}"
    return f"exit {run.status}, verdict {run.report.verdict}, {'go' if run.report.go else 'no go'}"


def _finding(finding: dict[str, Any]) -> Iterator[str]:
    rest = dict(finding)
    yield f"\n{rest.pop('id')} ({rest.pop('severity')}, {rest.pop('owner')})"
    if rest["action"] == "none":
        del rest["action"]
    if location := rest.pop("location"):
        rest["location"] = "{file}:{line}".format(**location)
    subjects = textwrap.wrap(", ".join("{kind} {name}".format(**s) for s in rest.pop("subjects")), 108)
    for key, value in (rest | {"subjects": subjects}).items():
        yield from (f"  {key}: {item}" for item in (value if isinstance(value, list) else [value]))


def _lines(trial: Trial, reference: dict[str, Any]) -> Iterator[str]:
    yield _outcome(trial.first)
    yield from (f"stderr: {line}" for line in trial.first.stderr.splitlines())
    if not trial.first.report:
        return
    report = json.loads(trial.first.stdout)
    for finding in report["findings"]:
        if finding["id"] not in FINDINGS_NOT_PINNED:
            yield from _finding(finding)
    if values := _differences(_values(report), _values(reference)):
        yield ""
        yield from (f"{path} = {value}" for path, value in values.items())
    if trial.advised:
        yield f"\nwith the advice: {_outcome(trial.advised)}"
        left = trial.advised.report.findings
        yield from (f"  {finding}" for finding in left if finding.id not in FINDINGS_NOT_PINNED)


def text(trial: Trial, reference: Trial | None) -> str:
    """Findings are given in full; the plan and the advice where `reference` has others."""
    whole = "".join(f"{line}\n" for line in _lines(trial, json.loads(reference.first.stdout) if reference else {}))
    for pattern, mask in MASKS.items():
        whole = re.sub(pattern, mask, whole)
    return whole

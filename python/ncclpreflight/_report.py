"""The report, as docs/report.schema.json describes it, and the errors."""

from __future__ import annotations

import socket
from typing import Any, Literal, TypedDict


class Finding(TypedDict):
    id: str
    severity: Literal["info", "warn", "fail"]
    owner: Literal["node", "job"]
    message: str
    evidence: list[str]
    fix: str


class Changes(TypedDict):
    set: dict[str, str]
    unset: list[str]
    limits: dict[str, int | Literal["unlimited"]]


class BlindSpot(TypedDict):
    message: str
    fix: str


class _EveryReport(TypedDict):
    verdict: Literal["pass", "warn", "fail"]
    go: bool
    sure: bool
    not_seen: list[BlindSpot]
    host: str
    plan: dict[str, Any]
    findings: list[Finding]
    checks: list[dict[str, str]]
    env: dict[str, Any]


class Report(_EveryReport, total=False):
    applied: Changes
    not_applied: list[str]


def unchecked_report() -> Report:
    """In place of the report that the tool could not make."""
    advice: dict[str, Any] = {"set": {}, "unset": [], "job_wide": [], "withheld": []}
    not_seen = [BlindSpot(message="Nothing was checked.", fix="correct the error that was printed")]
    return Report(
        verdict="warn",
        go=True,
        sure=False,
        not_seen=not_seen,
        host=socket.gethostname(),
        plan={},
        findings=[],
        checks=[],
        env=advice,
    )


def lines_about(report: Report) -> list[str]:
    """What it lacks, its alarms, what was changed, and what was not."""
    lines = []
    if report["verdict"] != "fail":
        for spot in report.get("not_seen", []):
            lines += [f"UNSURE {spot['message']}", f"  fix: {spot['fix']}"]
    for finding in report["findings"]:
        if finding["severity"] != "info":
            lines.append(f"{finding['severity'].upper()} {finding['id']}: {finding['message']}")
            lines.append(f"  fix: {finding['fix']}")
    if "applied" in report:
        changes = report["applied"]
        lines += [f"unset {name}" for name in changes["unset"]]
        lines += [f"set {name}={value}" for name, value in changes["set"].items()]
        lines += [f"raised the {name} limit to {value}" for name, value in changes["limits"].items()]
    lines += report.get("not_applied", [])
    return ["".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line) for line in lines]


class CheckError(RuntimeError):
    """The check could not be run."""


class NoGo(RuntimeError):
    """The job should not go on. `report` is the whole report."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)  # so that it survives pickling, as between processes
        self.report = report

    def __str__(self) -> str:
        return "\n".join([f"NO-GO on {self.report['host']}", *lines_about(self.report)])

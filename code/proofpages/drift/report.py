"""Findings for the terminal, for GitHub Actions and as JSON."""

import json
import os
import sys
from dataclasses import asdict
from html import escape
from pathlib import Path

from proofpages.findings import Finding

_COLOURS = {"  - ": "31", "  + ": "32"}
_SUMMARY_BYTES = 900_000  # GitHub drops a summary over 1 MiB.


def for_terminal(text: str) -> str:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return text
    first, *rest = text.split("\n")
    lines = [f"\x1b[{_COLOURS[x[:4]]}m{x}\x1b[0m" if x[:4] in _COLOURS else x for x in rest]
    return "\n".join([f"\x1b[1m{first}\x1b[0m", *lines])


def as_json(findings: list[Finding]) -> str:
    rows = [
        {"file": f.place.path, "line": f.place.line, "cell": f.place.cell or None}
        | {key: value for key, value in asdict(f).items() if key != "place"}
        for f in findings
    ]
    return json.dumps({"passed": not findings, "findings": rows}, indent=1) + "\n"


def _escaped(text: str, also: str = "") -> str:
    for sign in f"%\r\n{also}":
        text = text.replace(sign, f"%{ord(sign):02X}")
    return text


def annotation(finding: Finding, root: Path) -> str:
    place = finding.place
    path = os.path.relpath(root / place.path, os.environ.get("GITHUB_WORKSPACE") or root)
    # A line of a notebook's cell is no line of its file.
    where = f"file={_escaped(path, ':,')}" + ("" if place.cell else f",line={place.line}")
    return f"::error {where},title=Proofpages::{_escaped(str(finding))}"


def show(findings: list[Finding], outcome: str, root: Path) -> None:
    on_actions = os.environ.get("GITHUB_ACTIONS") == "true"
    # Output that a post printed must not be taken for a command to the runner.
    token = os.urandom(8).hex()
    if on_actions and findings:
        print(f"::stop-commands::{token}")
    for finding in findings:
        print(for_terminal(str(finding)), end="\n\n")
    if on_actions and findings:
        print(f"::{token}::", *(annotation(finding, root) for finding in findings), sep="\n")
    print(outcome)
    if on_actions and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        blocks = "".join(f"<pre>{escape(str(finding))}</pre>\n\n" for finding in findings)
        with open(summary, "ab") as file:
            file.write(f"## Proofpages\n\n{outcome}\n\n{blocks}".encode()[:_SUMMARY_BYTES])

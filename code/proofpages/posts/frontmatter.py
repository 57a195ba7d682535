"""Front matter and other YAML as people type it, with a line and a remedy for each slip."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from proofpages.findings import Fault, Finding, Place

BLOCK = re.compile(r"(\s*?)^---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S | re.M)
_CRAMPED = re.compile(r"(?m)^( *[\w-]+):(?=\S)")
_MOST_MENDS = 10


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except ValueError as error:  # Such as 30 February, which PyYAML refuses without a line.
            raise yaml.MarkedYAMLError(problem=str(error), problem_mark=node.start_mark) from None


def listed(value: Any) -> list[Any]:
    """Returns a list as it is, and anything else as a list of one."""
    return value if isinstance(value, list) else [value]


def _load(lines: list[str]) -> tuple[dict[str, Any], str, list[int]]:
    """The values; or else the problem, and the lines where YAML stopped and where it had begun."""
    try:
        values = yaml.load("\n".join(lines), _Loader)
    except yaml.MarkedYAMLError as error:
        marks = [mark.line for mark in (error.problem_mark, error.context_mark) if mark]
        return {}, str(error.problem), [min(line, len(lines) - 1) for line in marks] or [0]
    except yaml.YAMLError as error:
        return {}, str(error), [0]
    if isinstance(values, dict | None):
        return values or {}, "", []
    return {}, "it holds no `name: value`", [0]


def _mends(lines: list[str], suspects: list[int]) -> Iterator[tuple[int, int, str, str]]:
    """What may have been meant: its rank, the line's number, the new line and the advice."""
    for at in suspects:
        line, bare = lines[at], lines[at].strip()
        key, colon, value = line.partition(": ")
        spaced = _CRAMPED.sub(r"\1: ", line)
        yield 0, at, spaced, f"Put a space after the colon: {spaced.strip()}"
        for opening, closing in ("[]", "{}", '""', "''"):
            if value.lstrip().startswith(opening) and closing not in value.lstrip()[1:]:
                yield 0, at, line.rstrip() + closing, f"Close the {opening}: {bare}{closing}"
        indent = len(line) - len(line.lstrip())
        for width in sorted({len(x) - len(x.lstrip()) for x in ["", *lines[: at + 2]]}):
            advice = f"Indent this line by {width} spaces." if width else "Remove its indentation."
            yield 2 * abs(width - indent) + (width > indent), at, " " * width + bare, advice
        if colon:
            quoted = f"{key}: {json.dumps(value.strip(), ensure_ascii=False)}"
            yield 99, at, quoted, f"Quote the value: {quoted.strip()}"


def _mend(lines: list[str], marks: list[int]) -> tuple[int, str] | None:
    """Makes the likeliest change that gets YAML further. Returns its line and the advice."""
    above = [at for at in range(marks[0]) if lines[at].strip()][-1:]
    for _, at, line, advice in sorted(_mends(lines, marks + above), key=lambda mend: mend[0]):
        still = _load([*lines[:at], line, *lines[at + 1 :]])[2]
        if not still or still[0] > marks[0]:
            lines[at] = line
            return at, advice
    return None


def read_yaml(text: str, place: Place, what: str) -> tuple[dict[str, Any], list[Finding]]:
    """Returns the values that were meant, as far as that can be told, and what is wrong."""
    # Tabs pass for spaces on the screen, but YAML refuses them.
    typed = re.sub(r"(?m)^[ \t]+|(?<=:)\t+", lambda tabs: tabs[0].expandtabs(2), text)
    lines, findings = typed.split("\n"), list[Finding]()
    values, problem, marks = _load(lines) if text.strip() else ({}, "", [])
    while problem and len(findings) < _MOST_MENDS:
        mended = _mend(lines, marks)
        at, advice = mended or (marks[0], "Write one `name: value` a line.")
        if "must be in" in problem or "out of range" in problem:
            advice = "Write the date as year-month-day, such as 2027-01-31"
        findings.append(Finding(place.down(at), f"cannot read the {what}: {problem}", advice))
        values, problem, marks = _load(lines) if mended else ({}, "", [])
    for key, value in values.items():
        if isinstance(value, str) and "\\" in text and re.search(r"[\a\b\t\v\f\r\x1b]", value):
            problem = f"in double quotes, the backslashes of `{key}` are read as control signs"
            findings.append(Finding(place.down(line_of(text, key)), problem, "Use single quotes."))
    return values, findings


def load_yaml(text: str, place: Place, what: str) -> dict[str, Any]:
    """Returns the values, or raises with all that is wrong."""
    values, findings = read_yaml(text, place, what)
    if findings:
        raise Fault(*findings)
    return values


def line_of(text: str, key: str) -> int:
    """Returns how many lines down `key` is set in the YAML `text`: where it is least indented."""
    settings = re.finditer(rf"""(?m)^([ \t]*)["']?{re.escape(str(key))}["']?\s*:""", text)
    match = min(settings, key=lambda setting: len(setting[1]), default=None)
    return text.count("\n", 0, match.start()) if match else 0


@dataclass
class FrontMatter:
    place: Place
    text: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    # Whether `values` differ from what a plain YAML reader finds at the top of the file.
    tidied: bool = False
    findings: list[Finding] = field(default_factory=list)
    # Where other files set the keys that it lacks.
    inherited: dict[str, Place] = field(default_factory=dict)

    def at(self, key: str) -> Place:
        return self.inherited.get(key) or self.place.down(line_of(self.text, key))

    def set(self, key: str, value: Any) -> None:
        if self.values.get(key) != value:
            self.values[key], self.tidied = value, True


def split_front_matter(text: str, place: Place) -> tuple[FrontMatter, str, Place]:
    """Returns the front matter at the top of `text`, the rest, and the place of the rest."""
    match = BLOCK.match(text)
    if not match and re.match(r"---[ \t]*\n(title|date): ", text):
        unclosed = Finding(place, "this front matter is never closed", "End it with a line of ---")
        return FrontMatter(place, findings=[unclosed]), text, place
    # Between two rules there may be prose instead.
    if not match or not re.match(r"\s*\Z|(?:\s*#.*\n)*\s*[\w\"'-]+\s*:", match[2]):
        return FrontMatter(place), text, place
    start = place.down(match[1].count("\n") + 1)
    values, findings = read_yaml(match[2], start, "front matter")
    tidied = bool(match[1]) or "\t" in match[2] or not match[0].endswith("\n")
    front = FrontMatter(start, match[2], values, tidied, findings)
    return front, text[match.end() :], place.down(match[0].count("\n"))

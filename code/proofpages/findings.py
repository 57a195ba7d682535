"""What is wrong, where it is, and what to do about it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import PurePath


@dataclass(frozen=True, order=True)
class Place:
    """A line of a file. In a notebook, `line` counts from the top of `cell`."""

    path: str
    line: int = 1
    cell: int = 0

    def down(self, lines: int) -> "Place":
        return Place(self.path, self.line + lines, self.cell)

    def __str__(self) -> str:
        if self.cell:
            return f"{self.path}:cell {self.cell}:{self.line}"
        return f"{self.path}:{self.line}"


@dataclass(frozen=True)
class Finding:
    place: Place
    problem: str
    remedy: str
    detail: str = ""

    def below(self, folder: PurePath) -> "Finding":
        """Returns it with its path given from outside this folder."""
        return replace(self, place=replace(self.place, path=(folder / self.place.path).as_posix()))

    def __str__(self) -> str:
        rest = [*self.detail.splitlines(), *self.remedy.splitlines()]
        return "\n  ".join([f"{self.place}: {self.problem}", *rest])


class Fault(Exception):
    """Bad input. Shown to the user as its findings, never as a stack."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    @classmethod
    def at(cls, place: Place, problem: str, remedy: str, detail: str = "") -> "Fault":
        return cls(Finding(place, problem, remedy, detail))

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


class UsageError(Exception):
    """A wrong command line or configuration: exit code 2."""


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests the known word most like `word`, or nothing."""
    matches = get_close_matches(word, list(known), n=1)
    return f"Did you mean `{matches[0]}`? " if matches else ""

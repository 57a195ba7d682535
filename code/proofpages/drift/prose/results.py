"""The numbers and shapes in a run's outputs, and what became of each in a later run."""

import json
import math
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from proofpages import html
from proofpages.displays import BARE_HTML
from proofpages.drift.prose.mentions import stems
from proofpages.drift.prose.numbers import Axes, Number, Shape, numbers_in, shapes_in
from proofpages.run.model import CellRun, Output, Run
from proofpages.run.outputs.cleaning import ESCAPE

_TEXTS = ("stdout", "text/plain", "text/markdown", "text/latex", "application/json")
_PLOT_WORDS = re.compile(r"""\["(?:[^"]*, )?(?:title|text|legend)(?: \d+)?",""")
_LONGEST_LABEL = 200


def text_of(output: Output) -> str:
    """Returns what a reader can read in an output, a table's row to a line."""
    if output.kind in _TEXTS:
        return ESCAPE.sub("", output.content)
    if output.plotted:  # Its titles, legends and notes, as in "AUC = 0.93".
        facts = (json.loads(x) for x in output.plotted.split("\n") if _PLOT_WORDS.match(x))
        return "\n".join(str(words).replace(" | ", "\n") for _, words in facts)
    if output.kind == BARE_HTML and output.plain:
        return output.plain
    return html.laid_out(output.content) if output.kind.endswith("html") else ""


def _magnitude(amount: float) -> int:
    return math.floor(2 * math.log10(amount))


class Line:
    def __init__(self, text: str, row: int) -> None:
        self.text, self.row = text, row
        self.shapes = list(shapes_in(text))
        self.numbers = list(numbers_in(text))

    @cached_property
    def wording(self) -> str:
        """The line without its numbers, by which it is known in another run."""
        ends = [0, *(number.end for number in self.numbers)]
        starts = [*(number.start for number in self.numbers), len(self.text)]
        between = (self.text[end:start] for end, start in zip(ends, starts, strict=True))
        return "".join("#".join(between).split())


class Printed:
    """The text of one cell's outputs. `at` is its place among the cells of today's post."""

    def __init__(self, result: CellRun, at: int) -> None:
        self.result, self.at = result, at
        texts = (text for output in result.outputs for text in text_of(output).splitlines())
        self.lines = [Line(text, row) for row, text in enumerate(filter(str.strip, texts))]
        self.size = sum(len(line.numbers) for line in self.lines)
        self.later: Printed | None = None

    @cached_property
    def stems(self) -> frozenset[str]:
        """Those of the code's last line and of a table's header, which name bare numbers."""
        header = self.lines[0].text if self.lines and not self.lines[0].numbers else ""
        last_line = self.result.code[-_LONGEST_LABEL:].rpartition("\n")[2]
        return stems(f"{last_line} {header[:_LONGEST_LABEL]}")

    @cached_property
    def _magnitudes(self) -> Counter[int]:
        amounts = {abs(number.value) for line in self.lines for number in line.numbers}
        return Counter(_magnitude(amount) for amount in amounts if amount)

    def peers_of(self, number: Number) -> int:
        """How many different numbers here are of about this one's size."""
        middle = _magnitude(abs(number.value))
        return sum(self._magnitudes[middle + step] for step in (-1, 0, 1))

    @cached_property
    def _later_lines(self) -> dict[Line, Line]:
        """Each line's counterpart: the next with the same wording, or else the one in its row."""
        lines = self.later.lines if self.later else []
        waiting: dict[str, deque[Line]] = defaultdict(deque)
        for line in lines:
            waiting[line.wording].append(line)
        paired = {x: waiting[x.wording].popleft() for x in self.lines if waiting[x.wording]}
        taken = set(paired.values())
        if len(lines) == len(self.lines):
            for old, new in zip(self.lines, lines, strict=True):
                if old not in paired and new not in taken:
                    paired[old] = new
        return paired

    def later_line(self, line: Line) -> Line | None:
        return self._later_lines.get(line)


@dataclass(frozen=True, slots=True)
class Value:
    """The number or shape at `index` among those of its line."""

    cell: Printed
    line: Line
    index: int
    is_shape: bool = False

    @property
    def number(self) -> Number:
        return self.line.numbers[self.index]

    @property
    def shape(self) -> Shape:
        return self.line.shapes[self.index]

    @property
    def text(self) -> str:
        found = self.shape if self.is_shape else self.number
        return self.line.text[found.start : found.end]

    @property
    def label(self) -> frozenset[str]:
        """The stems of the words that are printed beside it."""
        found = self.shape if self.is_shape else self.number
        return stems(self.line.text[max(0, found.start - _LONGEST_LABEL) : found.end + 20])

    def later(self) -> "Value | None":
        """What stands in its place in the later run."""
        line = self.cell.later_line(self.line)
        if not line or not self.cell.later:
            return None
        old, new = (len(x.shapes if self.is_shape else x.numbers) for x in (self.line, line))
        return Value(self.cell.later, line, self.index, self.is_shape) if old == new else None


def numbers_of(cells: list[Printed]) -> Iterator[Value]:
    for cell in cells:
        for line in cell.lines:
            yield from (Value(cell, line, index) for index in range(len(line.numbers)))


def shapes_of(cells: list[Printed]) -> Iterator[Value]:
    for cell in cells:
        for line in cell.lines:
            yield from (Value(cell, line, index, True) for index in range(len(line.shapes)))


def stretches(axes: Axes) -> Iterator[tuple[int, Axes]]:
    """Returns each run of two or more neighbouring axes, with where it starts."""
    for start in range(len(axes) - 1):
        for end in range(start + 2, len(axes) + 1):
            yield start, axes[start:end]


def paired(old: Run, new: Run) -> tuple[list[Printed], list[Printed]]:
    """Returns the cells of both runs, each old one linked to the new one that it became."""
    after = [Printed(result, at) for at, result in enumerate(new.cells)]
    before = [Printed(result, 0) for result in old.cells]
    waiting: dict[str, deque[Printed]] = defaultdict(deque)
    for cell in after:
        waiting[cell.result.meaning].append(cell)
    for cell in before:
        if same_code := waiting[cell.result.meaning]:
            cell.later = same_code.popleft()
    # An edited cell is the first one left over between its neighbours that has numbers too.
    taken = Counter(cell.later for cell in before)
    at = -1
    for cell in before:
        if not cell.later and cell.size:
            cell.later = _edited(cell, after[at + 1 : at + 9], taken)
            taken[cell.later] += 1
        at = cell.later.at if cell.later else at
        cell.at = max(at, 0)
    return before, after


def _edited(
    old: Printed, following: list[Printed], taken: Counter[Printed | None]
) -> Printed | None:
    for cell in following:
        if taken[cell]:
            break
        if cell.size and cell.result.inline == old.result.inline:
            return cell
    return None

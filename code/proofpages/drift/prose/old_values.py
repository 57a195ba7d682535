"""Finds the typed numbers and shapes that repeat a value which has left a post's results.

Any two digits occur somewhere in a long table. So a match counts only if the typed digits can
tell apart more numbers than there are to choose from: see `_crowd`.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from proofpages.drift.prose.mentions import LARGEST_SMALL, Mention, stems_near
from proofpages.drift.prose.numbers import Axes, Shape, numbers_in
from proofpages.drift.prose.passages import Passage
from proofpages.drift.prose.results import Printed, Value, numbers_of, paired, shapes_of, stretches
from proofpages.drift.prose.rounding import Index, Match, Reading, readings_of
from proofpages.posts.post import Post
from proofpages.run.model import Run

# Another post's words count as at most this many results away.
_ELSEWHERE = 6
# A source that shares a word with the sentence is this many times as likely.
_NAMED = 4
# A value that still fits the words excuses them, unless it is this many times less likely.
_BENEFIT_OF_DOUBT = 2


@dataclass(frozen=True)
class Repeat:
    """Typed text that repeats `old`."""

    passage: Passage
    start: int
    end: int
    old: Value
    # For a number, how it was read and what it matched. For a shape, which axes it repeats.
    reading: Reading | None = None
    match: Match | None = None
    axes: slice | None = None


class Departures:
    """What left one post's results between its record and a new run."""

    def __init__(self, post: Post, old: Run, new: Run) -> None:
        self.post = post
        before, self.after = paired(old, new)
        # What is published uncompared may differ at every run.
        before = [x for x in before if not x.later or post.cells[x.later.at].options.compare]
        self.old, self.new = Index(numbers_of(before)), Index(numbers_of(self.after))
        self.printed = {(x.number.face, x.number.power) for x in numbers_of(self.after)}
        self.held = {part for x in shapes_of(self.after) for _, part in stretches(x.shape.axes)}
        self.gone_shapes = self._gone_shapes(before)
        self.in_code = {abs(x.value) for cell in post.cells for x in numbers_in(_bare(cell.code))}
        is_result = (bool(cell.size) and not cell.result.inline for cell in self.after)
        self.results_above = [0, *accumulate(is_result)]

    def _gone_shapes(self, before: list[Printed]) -> dict[Axes, tuple[Value, slice]]:
        gone: dict[Axes, tuple[Value, slice]] = {}
        for value in shapes_of(sorted(before, key=lambda cell: cell.size)):
            whole = value.shape.axes
            for start, part in stretches(whole):
                is_small = max(size or 0 for size in part) <= LARGEST_SMALL // 2
                if part not in self.held and (part == whole or not is_small):
                    gone.setdefault(part, (value, slice(start, start + len(part))))
        return gone

    def shapes(self, passage: Passage, typed: list[Shape], own: "Own | None") -> Iterator[Repeat]:
        """Returns the typed shapes that are gone."""
        for shape in typed:
            if shape.axes in self.gone_shapes and not (own and shape.axes in own.shapes):
                old, axes = self.gone_shapes[shape.axes]
                is_citation = passage.text[shape.start] == "[" and len(set(shape.axes)) == len(
                    shape.axes
                )
                if not is_citation or passage.text[shape.start : shape.end] == old.text:
                    yield Repeat(passage, shape.start, shape.end, old, axes=axes)

    def number(self, mention: Mention, own: "Own | None") -> Repeat | None:
        """Returns the likeliest old value behind a typed number, if the number is outdated."""
        position = None if own else mention.passage.position
        words = stems_near(mention.passage, mention.number)
        readings = list(readings_of(mention))
        if any(self._is_a_setting(each) or (own and own.holds(each)) for each in readings):
            return None
        departed: list[tuple[float, Reading, Match]] = []
        fitting: list[tuple[float, Match]] = []
        for reading in readings:
            for match in self.old.near(reading, position or 0):
                crowd = self._crowd(reading, match, words, position)
                if not self._has_left(reading, match):
                    fitting.append((crowd, match))
                elif _is_telling(reading, match, crowd, words):
                    departed.append((crowd, reading, match))
            for match in self.new.near(reading, position or 0):
                if reading.doubt_of(match.amount) == 1:
                    fitting.append((self._crowd(reading, match, words, position), match))
        if not departed:
            return None
        # One result is often printed twice. The words are about the nearer.
        _, reading, old = min(
            departed, key=lambda each: each[0] * self._distance(each[2].value.cell.at, position)
        )
        limit = min(each[0] for each in departed) * _BENEFIT_OF_DOUBT
        if any(crowd <= limit and not old.amount > 0 > new.amount for crowd, new in fitting):
            return None
        span = mention.number.start, mention.number.end
        return Repeat(mention.passage, *span, old.value, reading, old)

    def _is_a_setting(self, reading: Reading) -> bool:
        """As in "a test set of 20%", beside code that says 0.2."""
        digits = str(reading.steps).rstrip("0")
        is_plain = len(digits) <= 2 and reading.amount != 1  # All code has a 1 somewhere.
        return is_plain and float(f"{reading.amount:.12g}") in self.in_code

    def _has_left(self, reading: Reading, match: Match) -> bool:
        old, later = match.value.number, match.value.later()
        if (old.face, old.power) in self.printed and _is_distinct(match, reading):
            return False
        if not later:
            return not reading.mention.bound and (old.face, old.power) not in self.printed
        new = later.number
        amount = new.value if match.power or new.power != old.power else new.face
        last = new.last + (new.power if amount != new.face else 0)
        if last > reading.last and old.last >= new.last:
            last = reading.last  # 0.5 is printed without the zeros that it has.
        return not reading.still_holds(match.amount, amount, last)

    def _crowd(
        self, reading: Reading, match: Match, words: frozenset[str], position: int | None
    ) -> float:
        """How many numbers the author could as well have meant as this one."""
        doubt = reading.doubt * reading.doubt_of(match.amount)
        value, cell = match.value, match.value.cell
        if value.number.is_whole and reading.power != reading.mention.number.power:
            doubt *= 3  # A count is seldom quoted as a percentage.
        crowd = float(cell.peers_of(value.number))
        if words & value.label:
            crowd = math.sqrt(crowd) / _NAMED
        elif words & cell.stems:
            crowd /= _NAMED
        return crowd * doubt * self._distance(cell.at, position)

    def _distance(self, at: int, position: int | None) -> float:
        """1 for the result just above the words, and more for each result in between."""
        above = self.results_above
        if position is None or at >= len(self.after):
            return min(_ELSEWHERE, 1 + above[-1])
        if at < position:
            return 1 + above[position] - above[at + 1]
        return 2 + above[at] - above[position]


class Own:
    """The results of a post that links to the changed one. Its words may be about those."""

    def __init__(self, run: Run) -> None:
        cells = [Printed(result, at) for at, result in enumerate(run.cells)]
        self.numbers = Index(numbers_of(cells))
        self.shapes = {part for x in shapes_of(cells) for _, part in stretches(x.shape.axes)}

    def holds(self, reading: Reading) -> bool:
        return any(reading.doubt_of(x.amount) == 1 for x in self.numbers.near(reading, 0))


def _is_distinct(match: Match, reading: Reading) -> bool:
    """Whether a value that is printed elsewhere is the same result, and no coincidence."""
    number = match.value.number
    if number.value == 1:
        return False
    return abs(number.face) / 10.0**number.last >= 100 or reading.is_exactly(match.amount)


def _is_telling(reading: Reading, match: Match, crowd: float, words: frozenset[str]) -> bool:
    mention, number = reading.mention, reading.mention.number
    is_named = words & (match.value.label | match.value.cell.stems)
    # Most bounds are thresholds that the author chose, as in "age > 14.4".
    if mention.bound and not is_named and crowd > 8:
        return False
    if number.is_whole and abs(number.face) < 100:
        is_equation = "=" in mention.passage.text[max(0, number.start - 2) : number.start]
        is_alone = match.value.cell.size == 1 and crowd <= 4
        is_close = mention.is_rough or mention.bound or reading.is_exactly(match.amount)
        if not (is_close and (is_named or is_equation or is_alone)):
            return False
    # People often pick round numbers for other reasons.
    steps = reading.steps if number.last else int(str(reading.steps).rstrip("0") or 0)
    return steps >= max(crowd, 1) * (1 if steps >= 10 or crowd < 1 or number.power > 0 else 2)


def _bare(code: str) -> str:
    return re.sub(r"(?m)(?:^| )#.*", "", code)

"""A new label says nothing new about what varies, so its post need not be measured again.

The code must differ only in such words, and the results only by those same words.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from proofpages.run.inputs.kinds import Frozen, Input, Kind
from proofpages.run.matching.allowing import by_name, readings, unexcused
from proofpages.run.matching.excuses import Terms
from proofpages.run.matching.runs import Comparison
from proofpages.run.matching.tokens import Reading, Token
from proofpages.run.model import Allowance, CellRun, Output, Run, shown
from proofpages.run.store.encoding import FORMAT
from proofpages.run.store.records import Record
from proofpages.syntax import outline, statements

_NAMES_A_LABEL = re.compile("label|title|caption")
# Each place doubles the ways in which a line can be read.
_MOST_PLACES_IN_A_LINE = 10


class _Edit(NamedTuple):
    old: str
    new: str


class _MoreThanWords(Exception):
    """Something besides the wording has changed."""


def kept_allowances(comparison: Comparison, new: Record) -> dict[int | str, list[Allowance]] | None:
    """Returns what varies in each cell and saved file, or None unless only words have changed."""
    old = comparison.record
    if old.format != FORMAT or not comparison.is_same_machine:
        return None
    if not comparison.are_inputs_as_recorded or _sources(old.run) != _sources(new.run):
        return None
    if len(old.run.cells) != len(new.run.cells) or old.saved.keys() != new.saved.keys():
        return None
    try:
        return _allowances(comparison, new)
    except _MoreThanWords:
        return None


def _sources(run: Run) -> set[Input]:
    return {x for x in run.inputs if x.kind.frozen is not Frozen.NOTHING or x.kind is Kind.UNSEEN}


def _allowances(comparison: Comparison, new: Record) -> dict[int | str, list[Allowance]]:
    old, cells = comparison.record, comparison.post.cells
    edits = list(map(_edits_between, old.run.cells, new.run.cells))
    if not any(edits):
        raise _MoreThanWords
    found: dict[int | str, list[Allowance]] = {}
    in_files = _Rewording(set().union(*edits))
    for name, output in new.saved.items():
        found[name] = old.saved_varies.get(name, [])
        if comparison.saved(name, output):
            found[name] = in_files.follow([old.saved[name]], [output], found[name])
    for at, (cell, was, now) in enumerate(zip(cells, old.run.cells, new.run.cells, strict=True)):
        found[at] = was.varies
        in_cell = _Rewording(edits[at])
        if comparison.cell(at, at):
            found[at] = in_cell.follow(shown(cell, was), shown(cell, now), was.varies)
        # A string that shows nowhere may be a setting.
        if edits[at] - in_cell.seen - in_files.seen:
            raise _MoreThanWords
    return found


def _edits_between(was: CellRun, now: CellRun) -> set[_Edit]:
    if was.meaning == now.meaning:
        return set()
    before, after = statements(was.code), statements(now.code)
    if not before or not after or now.inline:
        raise _MoreThanWords
    old_words, new_words = _take_out_words(before), _take_out_words(after)
    if outline(before) != outline(after):
        raise _MoreThanWords
    return {_Edit(old, new) for old, new in zip(old_words, new_words, strict=True) if old != new}


def _take_out_words(body: list[ast.stmt]) -> list[str]:
    """Empties the strings that may be labels, and returns what they said."""
    words = []
    for constant in dict.fromkeys(_labels(body)):
        words.append(_spaced(str(constant.value)))
        constant.value = "…"
    return words


def _labels(body: list[ast.stmt]) -> Iterator[ast.Constant]:
    """Yields the strings in calls whose result is not kept, and those passed as a label."""
    for node in ast.walk(ast.Module(body, [])):
        is_bare_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        is_label = isinstance(node, ast.keyword) and _NAMES_A_LABEL.search(node.arg or "")
        if is_bare_call or is_label:
            for inner in ast.walk(node):
                if isinstance(inner, ast.Constant) and isinstance(inner.value, str):
                    yield inner


def _spaced(text: str) -> str:
    return " ".join(text.split())


class _Rewording:
    """Finds some edits in the outputs that they changed."""

    def __init__(self, edits: set[_Edit]) -> None:
        # Digits alone could stand for part of a result.
        self.edits = {edit for edit in edits if any(map(str.isalpha, edit.old))}
        self.seen: set[_Edit] = set()

    def follow(
        self, old: list[Output], new: list[Output], allowances: list[Allowance]
    ) -> list[Allowance]:
        """Returns the allowances, at the positions that their tokens have in the new outputs."""
        before, after = by_name(old), by_name(new)
        if list(before) != list(after) or any(allowance.lines for allowance in allowances):
            raise _MoreThanWords
        moved = []
        for name in before:
            own = [allowance for allowance in allowances if allowance.output == name]
            was, now = readings(before[name], after[name])
            moved += self._follow_tokens(was, now, own)
        return moved

    def _follow_tokens(
        self, before: Reading, after: Reading, allowances: list[Allowance]
    ) -> list[Allowance]:
        if len(before.lines) != len(after.lines):
            raise _MoreThanWords
        # The old tokens with the new words, and the position that each old one has among them.
        reworded = Reading()
        places: list[int | None] = []
        for (old_line, was), (new_line, now) in zip(_lines(before), _lines(after), strict=True):
            is_reworded = old_line != new_line and self._explains(old_line, new_line)
            start = len(reworded.tokens)
            if is_reworded:
                places += _places_among_new_words(was, now, start)
            elif len(was) == len(now):
                places += range(start, start + len(was))
            else:
                raise _MoreThanWords
            reworded.tokens += now if is_reworded else was
        moved = [_at_new_places(allowance, places) for allowance in allowances]
        pairs = enumerate(zip(reworded.tokens, after.tokens, strict=True))
        different = [at for at, (was, now) in pairs if was.text != now.text]
        if unexcused(reworded, after, different, moved, Terms()):
            raise _MoreThanWords
        return moved

    def _explains(self, old_line: str, new_line: str) -> bool:
        """Whether the one line becomes the other when edits are made in some of their places."""
        if not self.edits:
            return False
        longest_first = sorted({edit.old for edit in self.edits}, key=len, reverse=True)
        any_old = "|".join(map(re.escape, longest_first))
        pieces = re.split(rf"(?<![^\W\d])({any_old})(?![^\W\d])", _spaced(old_line))
        olds = pieces[1::2]
        if not olds or len(olds) > _MOST_PLACES_IN_A_LINE:
            return False
        pattern = re.escape(pieces[0])
        for old, rest in zip(olds, pieces[2::2], strict=True):
            choices = [old, *(edit.new for edit in self.edits if edit.old == old)]
            pattern += f"({'|'.join(map(re.escape, choices))}){re.escape(rest)}"
        found = re.fullmatch(pattern, _spaced(new_line))
        if found:
            self.seen.update(map(_Edit, olds, found.groups()))
        return bool(found)


def _lines(reading: Reading) -> Iterator[tuple[str, list[Token]]]:
    tokens: list[list[Token]] = [[] for _ in reading.lines]
    for token in reading.tokens:
        tokens[token.line].append(token)
    return zip(reading.lines, tokens, strict=True)


def _places_among_new_words(was: list[Token], now: list[Token], start: int) -> list[int | None]:
    """Returns the position of each token of a line, or None where it may have moved."""
    places: list[int | None] = [None] * len(was)
    if len(was) == len(now):
        for at, (old, new) in enumerate(zip(was, now, strict=True)):
            # Words may have gone from before a number to after it.
            if old.text == new.text:
                places[at] = start + at
    return places


def _at_new_places(allowance: Allowance, places: list[int | None]) -> Allowance:
    positions = []
    for at in allowance.positions:
        place = places[at] if at < len(places) else None
        if place is None:
            raise _MoreThanWords
        positions.append(place)
    return replace(allowance, positions=positions)

"""The inline value that would keep a typed number true, where the code tells which it is."""

import ast
import re
from bisect import bisect_right
from dataclasses import dataclass, field

from proofpages.drift.prose.numbers import numbers_in
from proofpages.drift.prose.old_values import Repeat
from proofpages.drift.prose.results import Value
from proofpages.posts.post import Post
from proofpages.syntax import statements

_ARRAY = re.compile(r"(?:array\()?\[(?:[-+\de,\s]|\.(?!\.))*\]\)?")
_MOST_STATEMENTS = 100


@dataclass
class _Source:
    """A statement that shows one line: its fixed words, and the expressions between them."""

    words: str = ""
    expressions: list[ast.expr] = field(default_factory=list)
    # For each expression, whether its format multiplies it by a hundred.
    as_percent: list[bool] = field(default_factory=list)
    line: int = 0
    # A call that ends a cell may print or draw by itself, and return nothing.
    is_last_call: bool = False

    def add(self, node: ast.expr) -> None:
        match node:
            case ast.Constant(value):
                self.words += f" {value!s}"
            case ast.JoinedStr(pieces) | ast.Tuple(pieces):
                for piece in pieces:
                    self.add(piece)
            case ast.FormattedValue(expression, _, form):
                self.expressions.append(expression)
                self.as_percent.append(bool(form and "%" in ast.unparse(form)))
            case _:
                self.expressions.append(node)
                self.as_percent.append(False)


class Suggestions:
    def __init__(self, post: Post) -> None:
        self.post = post
        self.bodies = [statements(cell.code) or [] for cell in post.cells]
        self.sources = [_sources(body) for body in self.bodies]
        # Where each name is given a value: the cell and the line.
        self.assigned: dict[str, list[tuple[int, int]]] = {}
        for at, body in enumerate(self.bodies):
            for node in (node for statement in body for node in ast.walk(statement)):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    self.assigned.setdefault(node.id, []).append((at, node.lineno))
        for places in self.assigned.values():
            places.sort()
        # Values are evaluated in reading order, so this many cells must stand above the words.
        self.ready: list[int] = []
        for at, cell in enumerate(post.cells):
            self.ready.append(self.ready[-1] if cell.inline and at else at + (not cell.inline))

    def inline_value(self, repeat: Repeat, new: Value) -> str:
        """Returns an inline value that writes `new` as the author wrote the old one, or ""."""
        at, position = new.cell.at, repeat.passage.position
        if self.post.language != "python" or not repeat.passage.takes_values:
            return ""
        source = self._source_of(new)
        if not source or position < self.ready[at]:
            return ""
        picked = _picked(source, new)
        if not picked or self._is_rebound(picked[0], (at, source.line), position):
            return ""
        expression, as_percent = picked
        code = ast.unparse(expression)
        if not isinstance(expression, ast.Name | ast.Attribute | ast.Call | ast.Subscript):
            code = f"({code})"
        written = _written(code, as_percent, repeat, new)
        return f"`{{python}} {written}`" if written and not re.search(r'["`\n]', code) else ""

    def _is_rebound(self, expression: ast.expr, shown: tuple[int, int], position: int) -> bool:
        """Whether one of its names gets a new value before the words are reached."""
        for node in ast.walk(expression):
            if isinstance(node, ast.Name):
                places = self.assigned.get(node.id, [])
                if bisect_right(places, shown) < bisect_right(places, (position, 0)):
                    return True
        return False

    def _source_of(self, value: Value) -> _Source | None:
        """The one statement that printed the value's line."""
        sources, line = self.sources[value.cell.at], value.line
        if len(sources) == len(value.cell.lines):
            sources = [sources[line.row]]
        elif len(sources) <= _MOST_STATEMENTS:
            sources = [x for x in sources if x.words.strip() and _has_words(line.text, x.words)]
        if len(sources) != 1 or not _has_words(line.text, sources[0].words):
            return None
        result = value.cell.result
        gave_a_value = result.inline or result.outputs[-1].kind == "text/plain"
        return sources[0] if gave_a_value or not sources[0].is_last_call else None


def _picked(source: _Source, value: Value) -> tuple[ast.expr, bool] | None:
    """The expression that gave the value, and whether it was printed as a percentage."""
    line, expressions = value.line, source.expressions
    if any(numbers_in(source.words)) or not expressions:
        return None
    if value.is_shape:
        return (expressions[0], False) if len(line.shapes) == len(expressions) == 1 else None
    if len(expressions) == 1 and not source.words and _ARRAY.fullmatch(line.text):
        return ast.Subscript(expressions[0], ast.Constant(value.index)), False
    if len(line.numbers) != len(expressions) or re.search(r"[\[{]", line.text):
        return None
    return expressions[value.index], source.as_percent[value.index]


def _has_words(line: str, words: str) -> bool:
    return all(word in line for word in words.split())


def _sources(body: list[ast.stmt]) -> list[_Source]:
    sources = []
    for statement in body:
        match statement:
            case ast.Expr(ast.Call(ast.Name("print"), shown)):
                pass
            case ast.Expr(last) if statement is body[-1]:
                shown = [last]
            case _:
                continue
        sources.append(source := _Source(line=statement.lineno))
        source.is_last_call = shown == [statement.value] and isinstance(statement.value, ast.Call)
        for node in shown:
            source.add(node)
    return sources


def _written(code: str, as_percent: bool, repeat: Repeat, new: Value) -> str:
    typed = repeat.passage.text[repeat.start : repeat.end]
    # Text that the code formats by itself can be used as it is, and in no other way.
    if re.search(r"\bformat\(|['\"] %|\bstr\(|\.join\(", code) or (
        new.is_shape and not new.shape.listed
    ):
        return code
    if repeat.axes:
        is_whole = repeat.axes == slice(0, len(new.shape.axes))
        part = code if is_whole else f"{code}[{repeat.axes.start}:{repeat.axes.stop}]"
        return f"tuple({part})" if typed[0] in "([" else f'"×".join(map(str, {part}))'
    if not (repeat.reading and repeat.match) or repeat.reading.mention.bound:
        return ""
    number = repeat.reading.mention.number
    # The power of ten from the expression's value to the typed digits.
    power = 2 * as_percent + repeat.match.power - repeat.reading.power
    code = f"abs({code})" if new.number.face < 0 < number.face else code
    decimals, comma = (
        max(0, -number.last),
        "," if abs(number.face) >= 1000 and not typed.isdigit() else "",
    )
    if re.search(r"\d[eE][-+]?\d|10[\^⁻]", typed):
        digits = len(re.findall(r"\.(\d*)|$", typed)[0])
        return f'f"{{{code}:.{digits}e}}"'
    unit = re.sub(r"^.*\d", "", typed)
    if power == 2 and unit.strip() == "%":
        return f'f"{{{code}:.{decimals}%}}"'
    if power:
        code += f" * {10**power}" if power > 0 else f" / 1e{-power}"
    return f'f"{{{code}:{comma}.{decimals}f}}{unit}"'

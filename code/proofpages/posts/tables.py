"""Pipe tables, Pandoc's grid tables and Quarto's list tables, with their captions."""

import re
import textwrap
from collections.abc import Callable, Sequence
from itertools import pairwise

from markdown_it.token import Token

from proofpages.findings import Fault, Finding, Place
from proofpages.posts.attributes import BRACED, Attributes, read_attributes
from proofpages.posts.dialect import Dialect
from proofpages.posts.inline import rewritten
from proofpages.posts.looks import take_options
from proofpages.posts.model import Container, Div, Paragraph, Part, Span, Table
from proofpages.posts.sentences import read_sentence, read_words

GRID_BORDER = re.compile(r"\+(?:[-=:]{2,}\+)+ *")
_CAPTION = re.compile(
    rf"(?:(?:[Tt]able)?: +(.*?)|(?=\{{[^{{}}]*(?:#tbl-|\.quoted\b)))(?:(?<![\])`])({BRACED}))?\s*",
    re.S,
)
_RULE = re.compile(r" *\|(?: *:?-+:? *[|+])*(?: *:?-+:? *\|?) *")
_ALIGNMENTS = {"l": "left", "c": "center", "r": "right"}

Read = Callable[[str, Place], list[Part]]


def pipe_table(lines: list[str], place: Place, dialect: Dialect) -> Table:
    """Returns the table that these lines draw with `|`. The last may be its caption."""
    table = Table(place, [], options=dialect.look)
    if take_caption(table, lines[-1], place.down(len(lines) - 1), dialect):
        lines = lines[:-1]
    for number, line in enumerate(lines):
        # The second line rules the columns, and its dashes are no punctuation.
        read = read_words if number == 1 else read_sentence
        words = read(rewritten(line, _bare_pipes), place.down(number), dialect)
        table.rows.append(Paragraph(place.down(number), inner=words))
    return table


def _bare_pipes(token: Token, typed: str) -> str:
    """In a table, Python-Markdown knows code when it sees it, and would show the backslash."""
    if "claim=" in (braces := token.meta.get("attributes", "")):
        return typed.removesuffix(braces) + braces.replace("\\|", "|")
    return typed.replace("\\|", "|") if token.type == "code" else typed


def take_caption(table: Part | None, typed: str, place: Place, dialect: Dialect) -> bool:
    """Returns whether this paragraph is the caption of `table`, which then has it."""
    if not isinstance(table, Table) or table.label or table.inner:
        return False
    if not (found := _CAPTION.fullmatch(typed)):
        return False
    # Outside posts, a site's own extensions may mean something else by a colon.
    if not (found[2] or dialect.jupyter_lists):
        return False
    table.label, table.attributes = read_attributes(found[2] or "")
    table.options = take_options(table, dialect)
    table.inner = read_sentence((found[1] or "").rstrip(), place, dialect)
    return True


def _cell(blocks: Sequence[Part], place: Place, alignment: str, is_head: bool) -> Div:
    cell = Div(place, inner=blocks, tag="th" if is_head else "td")
    if alignment:
        cell.attributes = Attributes(values={"style": f"text-align: {alignment}"})
    return cell


def _grid(rows: list[Div], heads: int, place: Place) -> Div:
    groups = [
        Div(place, inner=rows[:heads], tag="thead"),
        Div(place, inner=rows[heads:], tag="tbody"),
    ]
    return Div(place, inner=[group for group in groups if group.inner], tag="table")


def grid_table(lines: list[str], place: Place, read: Read) -> Table:
    """Returns the table that these lines draw with `+`, `-` and `|`."""
    lines = [line.strip() for line in lines]
    borders = [at for at, line in enumerate(lines) if GRID_BORDER.fullmatch(line)]
    edges = [at for at, sign in enumerate(lines[0]) if sign == "+"]
    under_head = next((at for at in borders[1:] if "=" in lines[at]), 0)
    alignments = [_alignment(lines[under_head][a + 1 : b]) for a, b in pairwise(edges)]
    if borders[-1] != len(lines) - 1:
        remedy = "End it with a line like its first."
        raise Fault.at(place.down(len(lines) - 1), "this grid table is never closed", remedy)
    rows = []
    for top, bottom in pairwise(borders):
        split = [_split(lines[at], edges, place.down(at)) for at in range(top + 1, bottom)]
        here, cells = place.down(top + 1), []
        for column, alignment in zip(zip(*split, strict=True), alignments, strict=False):
            text = textwrap.dedent("\n".join(line.rstrip() for line in column))
            cells.append(_cell(read(text, here), here, alignment, bottom <= under_head))
        rows.append(Div(here, inner=cells, tag="tr"))
    return Table(place, [], grid=_grid(rows, borders.index(under_head), place))


def _alignment(border: str) -> str:
    if border.endswith(":"):
        return "center" if border.startswith(":") else "right"
    return "left" if border.startswith(":") else ""


def _split(line: str, edges: list[int], place: Place) -> list[str]:
    if not line.endswith("|"):  # Pandoc does without the last bar.
        line = line.ljust(edges[-1]) + "|"
    if all(line[at : at + 1] == "|" for at in edges):
        return [line[a + 1 : b] for a, b in pairwise(edges)]
    # Wide letters, such as Chinese ones, shift the bars.
    cells = line.split("|")[1:-1]
    if len(cells) != len(edges) - 1:
        problem = "this row's bars do not stand under the `+` signs of the table's first line"
        remedy = "Line them up. For a cell that spans others, write a `.list-table` or HTML."
        raise Fault.at(place, problem, remedy)
    return cells


def with_even_rule(lines: list[str]) -> list[str] | None:
    """Returns a pipe table's lines with as many columns in the rule as in the head, or None.

    Pandoc reads a table whose two differ, and CommonMark does not.
    """
    if len(lines) < 2 or not lines[0].startswith("|") or not _RULE.fullmatch(lines[1]):
        return None
    head = re.split(r"(?<!\\)\|", lines[0].strip().removeprefix("|").removesuffix("|"))
    rule = re.findall(r":?-+:?", lines[1])
    columns = max(len(head), len(rule))
    head += [" "] * (columns - len(head))
    rule += ["---"] * (columns - len(rule))
    return [f"|{'|'.join(head)}|", f"|{'|'.join(rule)}|", *lines[2:]]


def _items(blocks: Sequence[Part]) -> list[Part]:
    lists = [block for block in blocks if isinstance(block, Container) and block.kind == "list"]
    return [item for each in lists for item in each.inner] if len(lists) == len(blocks) else []


def list_table(div: Div) -> Part:
    """Returns the table of a `.list-table` block: a list of rows, each a list of cells."""
    blocks, values = list(div.inner), div.attributes.values
    caption = blocks.pop(0).inner if blocks and isinstance(blocks[0], Paragraph) else ()
    items = [_items(row.inner) for row in _items(blocks)]
    heads = values.get("header-rows", "1")
    if not items or not all(items) or not heads.isdecimal():
        remedy = "Give it a list of rows, each a list of cells, and a number as `header-rows`."
        div.faults += (Finding(div.place, "cannot read this list table", remedy),)
        return div
    letters = values.get("aligns", "").replace(" ", "").split(",")
    rows = []
    for number, row in enumerate(items):
        cells = []
        for letter, item in zip([*letters, *[""] * len(row)], row, strict=False):
            cell = _cell(item.inner, item.place, _ALIGNMENTS.get(letter, ""), number < int(heads))
            cells.append(_with_spans(cell))
        rows.append(Div(row[0].place, inner=cells, tag="tr"))
    table = Table(div.place, [], inner=caption, label=div.label, options=div.options)
    table.grid = _grid(rows, int(heads), div.place)
    table.attributes = div.attributes.without("list-table", "header-rows", "aligns")
    table.indent, table.faults, table.notices = div.indent, div.faults, div.notices
    return table


def _with_spans(cell: Div) -> Div:
    """An empty span at a cell's start holds the cell's attributes, such as `colspan`."""
    for block in cell.inner:
        block.indent = 0
    first = cell.inner[0] if cell.inner else None
    if isinstance(first, Paragraph) and isinstance(first.inner[0], Span):
        span = first.inner[0]
        if not span.inner:
            values = {**cell.attributes.values, **span.attributes.values}
            if "align" in values:
                values["style"] = f"text-align: {_ALIGNMENTS.get(values.pop('align')[:1], 'left')}"
            cell.attributes, first.inner = (
                Attributes(span.attributes.classes, values),
                first.inner[1:],
            )
    return cell

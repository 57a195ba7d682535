"""The one Markdown parser: CommonMark with Material's containers, `:::` lines and display maths.

The first token of each block carries a `Layout`. inline.py reads a paragraph's text.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from proofpages.posts.inline import awaited, inline_parser, rewritten

# Call-outs, tabs, footnotes and definitions hold whatever is indented under them.
_CONTAINER = re.compile(r"(?:!!!|\?\?\?\+?) ?[\w\"]|===[!+]* +\"|\[\^([^\]]+)\]:|: {3}(?!.*#tbl-)")
_MARGIN = re.compile(rf"</?(?:{'|'.join(block_names)})\b|<!--|///", re.I)
_FENCE = re.compile(r"(`{3,}|~{3,})[^`]*")
# The name of the group that matches is the token's type.
_ALONE = re.compile(r"(?P<colons>:::.*)|(?P<include>\{\{< *include [^<>]+>\}\}\s*)")
_UNDERLINE = re.compile(r"(=+|-+) *")
_HOLDERS = ("blockquote_open", "bullet_list_open", "ordered_list_open", "indented_open")
# Keeps the search for a missing end from growing with the post.
_LONGEST_FORMULA = 200


class Layout(NamedTuple):
    column: int  # from the margin, or from the `>` of the nearest quotation
    typed: str  # the lines from that column on; of a container, only the first


def line_at(state: StateBlock, number: int) -> str:
    """Returns a line's text, less its indentation and the marks of the blocks around it."""
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _is_words(line: str) -> bool:
    """Whether no block but a paragraph can start so, which saves asking each rule."""
    return line[0].isalpha() and "|" not in line


def _with_layout(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Runs the other rules, and notes what their tokens do not say."""
    first = len(state.tokens)
    column = state.blkIndent if state.is_code_block(start) else state.sCount[start]
    only_words = (
        _is_words(line_at(state, start)) and column == state.sCount[start] == state.blkIndent
    )
    for rule in [_paragraph] if only_words else state.md.block.ruler.getRules("")[1:]:
        if rule(state, start, end, False):
            break
    token = state.tokens[first]
    stop = start + 1 if token.type in _HOLDERS else state.line
    if state.level == column == 0:
        typed = state.src[state.bMarks[start] : state.eMarks[stop - 1]]
    else:
        typed = state.getLines(start, stop, column, False)
    token.meta["layout"] = Layout(column, typed)
    return True


def _indented(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    found = _CONTAINER.match(line_at(state, start))
    if not found or state.is_code_block(start):
        return False
    if silent:
        return True
    indent = state.sCount[start] + 4
    stop = start + 1
    while stop < end and (state.isEmpty(stop) or state.sCount[stop] >= indent):
        stop += 1
    opening = state.push("indented_open", "", 1)
    opening.map, opening.info = [start, stop], found[1] or ""  # a footnote's name
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, stop
    state.md.block.tokenize(state, start + 1, stop)
    state.blkIndent, state.lineMax = outer
    state.push("indented_close", "", -1)
    state.line = stop
    return True


def _alone(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """An include, or a `:::` line. Those are paired later: a block may span a notebook's cells."""
    found = _ALONE.fullmatch(line_at(state, start))
    if not found or state.is_code_block(start):
        return False
    if not silent:
        state.push(found.lastgroup or "", "", 0).map = [start, start + 1]
        state.line = start + 1
    return True


def _at_margin(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Ends a list or quotation at an outdented line such as `</div>`, which is no part of it."""
    outside = state.parentType == "blockquote" or state.sCount[start] < state.blkIndent
    return silent and outside and bool(_MARGIN.match(line_at(state, start)))


def _paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """As CommonMark's, but no line of a formula, comment or script starts another block."""
    enders = state.md.block.ruler.getRules("paragraph")
    outer, state.parentType = state.parentType, "paragraph"
    kind, tag, line = "paragraph", "", _last_line(state, start, end) + 1
    while line < state.lineMax and not state.isEmpty(line):
        depth, text = state.sCount[line] - state.blkIndent, line_at(state, line)
        if depth > 3 and (fence := _FENCE.fullmatch(text)):
            _lift(state, line, depth, fence[1])
            break
        if line == start + 1 and 0 <= depth <= 3 and _UNDERLINE.fullmatch(text):
            kind, tag, line = "underlined", "h1" if "=" in text else "h2", line + 1
            break
        may_end = depth <= 3 and state.sCount[line] >= 0 and not _is_words(text)
        if may_end and any(ends(state, line, end, True) for ends in enders):
            break
        line = _last_line(state, line, end) + 1
    state.push(kind, tag, 0).map = [start, line]
    state.line, state.parentType = line, outer
    return True


def _lift(state: StateBlock, start: int, depth: int, markup: str) -> None:
    """CommonMark reads an indented fence under a paragraph as text; the site shows code."""
    for line in range(start, state.lineMax):
        if state.src.startswith(" " * depth, state.bMarks[line]):
            state.bMarks[line] += depth
            state.tShift[line] -= depth
            state.sCount[line] -= depth
        if line > start and line_at(state, line).rstrip() == markup:
            break


def _last_line(state: StateBlock, line: int, end: int) -> int:
    """The line that closes the formulas, comments and scripts which this one leaves open."""
    text = line_at(state, line)
    while opened := awaited(text):
        last = _closing_line(state, line, end, *opened)
        if last is None:
            break
        line, text = last, " " + line_at(state, last).partition(opened[1])[2]
    return line


def _closing_line(state: StateBlock, start: int, end: int, at: int, closing: str) -> int | None:
    is_maths = not closing.endswith(">")
    if closing not in state.env:
        state.env[closing] = state.src.rfind(closing)
    if state.env[closing] < state.eMarks[start]:
        return None
    if is_maths or at:
        end = min(end, start + _LONGEST_FORMULA)
    for line in range(start + 1, end):
        text, after_blank = line_at(state, line), state.isEmpty(line - 1)
        # What opens in the middle of a line stays within its paragraph.
        if (at and not text) or ((at or is_maths) and text.startswith("```")):
            return None
        if is_maths and after_blank and not text:
            return None
        if closing == "$$" and after_blank and _opens_formula(state, start, line):
            return None
        if closing in text:
            return line
    return None


def _opens_formula(state: StateBlock, start: int, line: int) -> bool:
    """Whether, after a blank line, this `$$` is the next formula's and no end of an earlier one."""
    text = line_at(state, line).rstrip()
    if text == "$$":
        return not state.isEmpty(line + 1) and not state.isEmpty(start + 1)
    return text.count("$$") == 2 or (text.startswith("$$") and text[2].isalpha())


@cache
def _parser() -> MarkdownIt:
    parser = inline_parser().enable("table")
    # Python-Markdown finds fences inside HTML too, so HTML must not hide them here.
    parser.disable(["html_block", "reference", "lheading"])
    rules = parser.block.ruler
    rules.at("paragraph", _paragraph)
    rules.before("table", "layout", _with_layout)
    for rule in (_indented, _alone, _at_margin):
        rules.before("paragraph", rule.__name__, rule, {"alt": ["paragraph", "blockquote", "list"]})
    return parser


def parse_blocks(text: str) -> list[Token]:
    """Returns the block tokens of `text`."""
    tokens: list[Token] = []
    _parser().block.parse(text, _parser(), {}, tokens)
    return tokens


def with_blocks(text: str, change: Callable[[Token, str], str]) -> str:
    """Returns a whole text as typed, but for `change` to the lines of each innermost block."""
    lines = text.split("\n")
    skipped = ("blockquote_open", "bullet_list_open", "ordered_list_open")
    for token in reversed(parse_blocks(text)):
        if token.map and "layout" in token.meta and token.type not in skipped:
            start, stop = token.map
            stop = start + 1 if token.type == "indented_open" else stop
            lines[start:stop] = [change(token, "\n".join(lines[start:stop]))]
    return "\n".join(lines)


def with_changes(text: str, change: Callable[[Token, str], str]) -> str:
    """Returns a whole text as typed, but for `change` to each inline token outside its fences."""

    def changed(block: Token, typed: str) -> str:
        return typed if block.type == "fence" else rewritten(typed, change)

    return with_blocks(text, changed)

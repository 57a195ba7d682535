"""The block structure of Markdown, with Material's containers and display maths."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

ENVIRONMENTS = (
    r"(?:equation|align(?:at|ed)?|flalign|gather|multline|eqnarray|displaymath"
    r"|[pbBvV]?matrix|cases|array|split)\*?"
)

# Call-outs, tabs, footnotes and definitions hold whatever is indented under them.
_CONTAINER = re.compile(r"(?:!!!|\?\?\?\+?) ?[\w\"]|===[!+]* +\"|\[\^[^\]]+\]:|: {3}")
_MATHS = re.compile(rf"\$\$|\\\[|\\begin\{{({ENVIRONMENTS})\}}")
_RAW = re.compile(r"<!--|<(script|style|pre|textarea)\b", re.I)
# Keeps the search for a missing end from growing with the post.
_LONGEST_FORMULA = 200


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _container(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if state.is_code_block(start) or not _CONTAINER.match(_line(state, start)):
        return False
    if silent:
        return True
    indent = state.sCount[start] + 4
    stop = start + 1
    while stop < end and (state.isEmpty(stop) or state.sCount[stop] >= indent):
        stop += 1
    state.push("container_open", "", 1).map = [start, stop]
    state.push("inline", "", 0).map = [start, start + 1]
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, stop
    state.md.block.tokenize(state, start + 1, stop)
    state.blkIndent, state.lineMax = outer
    state.push("container_close", "", -1)
    state.line = stop
    return True


def _delimited(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Maths, comments and scripts, inside which a line is never a list item or a fence."""
    line = _line(state, start)
    if state.is_code_block(start):
        return False
    if opening := _MATHS.match(line):
        closing = {"$$": "$$", "\\[": "\\]"}.get(opening[0], f"\\end{{{opening[1]}}}")
        kind, end = "inline", min(end, start + _LONGEST_FORMULA)
    elif opening := _RAW.match(line):
        kind, closing = "raw", f"</{opening[1]}>" if opening[1] else "-->"
    else:
        return False
    if closing in line[opening.end() :] or line[opening.end() :].lstrip().startswith("{#"):
        return False
    if closing not in state.env:
        state.env[closing] = state.src.rfind(closing)
    if state.env[closing] < state.eMarks[start]:
        return False
    for last in range(start + 1, end):
        if kind == "inline" and (state.isEmpty(last) and state.isEmpty(last - 1)):
            break
        if kind == "inline" and _line(state, last).startswith("```"):
            break
        if closing in _line(state, last):
            # In the middle of a paragraph, this `$$` may be the end of an earlier formula.
            if silent:
                return closing != "$$" or "$$" not in _paragraph_above(state, start)
            state.push(kind, "", 0).map = [start, last + 1]
            state.line = last + 1
            return True
    return False


def _paragraph_above(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[min(state.line, line)] : state.bMarks[line]]


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
    # Python-Markdown finds fences inside HTML too, so HTML must not hide them here.
    parser.disable("html_block")
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "container", _container, {"alt": interrupts})
    parser.block.ruler.before("table", "delimited", _delimited, {"alt": interrupts})
    return parser


def parse_blocks(text: str) -> list[Token]:
    tokens: list[Token] = []
    _parser().block.parse(text, _parser(), {}, tokens)
    return tokens

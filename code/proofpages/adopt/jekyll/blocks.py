"""Finds kramdown's blocks. They are CommonMark's, apart from raw HTML and formulas."""

import re
from bisect import bisect_left
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from proofpages.html import Balance
from proofpages.posts.blocks import line_at
from proofpages.posts.inline import TAG

OPENING = re.compile(r"<(?:!--|/?([a-zA-Z][\w-]*)(?=[\s/>]|$))")
MAX_FORMULA_LINES = 500
# At the start of a line, any other element begins raw HTML.
SPAN_ELEMENTS = set(
    """a abbr acronym b big bdo br button cite code del dfn em i img input ins kbd label mark
    option q rb rbc rp rt rtc ruby samp select small span strong sub sup tt u var""".split()  # noqa: SIM905
)
VOID_ELEMENTS = {"area", "base", "col", "embed", "hr", "link", "meta", "param", "source", "track"}


@lru_cache(maxsize=1)
def parse(content: str) -> list[Token]:
    """Returns the block tokens. Several steps ask for the same text's, so none may change them."""
    return _parser().parse(content)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").disable(["inline", "reference"])
    parser.block.ruler.at("html_block", _html, {"alt": ["paragraph", "blockquote"]})
    parser.block.ruler.before("fence", "formula", _formula)
    return parser


def _push(state: StateBlock, kind: str, start: int, end: int) -> bool:
    token = state.push(kind, "", 0)
    token.map, token.content = [start, end], state.getLines(start, end, 0, False)
    state.line = end
    return True


def _formula(state: StateBlock, start: int, limit: int, silent: bool) -> bool:
    """Keeps a formula or `{::comment}` whole, whatever its rows begin with."""
    first = line_at(state, start)
    opening = re.match(r"\$\$|\\begin\{[\w*]+\}|\{::(?:comment|nomarkdown)\}", first)
    if not opening or state.is_code_block(start):
        return False
    closing = "{:/" if first.startswith("{") else opening[0].replace("begin", "end", 1)
    if closing in first[2:]:
        return False
    for number in range(start + 1, min(limit, start + MAX_FORMULA_LINES)):
        if closing in line_at(state, number):
            return _push(state, "formula", start, number + 1)
    return False


def _html(state: StateBlock, start: int, limit: int, silent: bool) -> bool:
    """Raw HTML lasts until its closing tag, however it is spaced and indented."""
    first = line_at(state, start)
    opening = OPENING.match(first)
    name = (opening[1] or "").lower() if opening else ""
    if not opening or name in SPAN_ELEMENTS or state.is_code_block(start):
        return False
    if silent:
        return True
    if not name:
        ends = (number for number in range(start, limit) if "-->" in line_at(state, number))
        return _push(state, "comment", start, next(ends, limit - 1) + 1)
    if re.match(r"""<[^>]*\smarkdown=["']?(1|block|span)""", first) or first.startswith("</"):
        return _push(state, "tag", start, start + 1)
    balance, last = Balance({name} - VOID_ELEMENTS), limit - 1
    for tag in TAG.finditer(state.src, state.bMarks[start], state.eMarks[limit - 1]):
        if not balance.open and tag.start() > state.eMarks[last]:
            break
        balance.feed(tag[0])
        last = bisect_left(state.eMarks, tag.end())
    return _push(state, "html_block", start, limit if balance.open else last + 1)

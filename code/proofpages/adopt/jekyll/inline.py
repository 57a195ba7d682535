"""Finds kramdown's spans: those of our own parser, and the few that kramdown reads otherwise."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, backtick
from markdown_it.token import Token

from proofpages.adopt.jekyll.formulas import is_maths
from proofpages.posts.inline import inline_parser, parse_inline, take

_BLANK_LINE = re.compile(r"\n[ \t>]*\n")
# A formula runs past no closing tag, blank line or {% highlight %} block.
_DOLLARS = re.compile(rf"\$((?:\\.|(?!</|{_BLANK_LINE.pattern})[^$\\`\ue000])++)\$(?!\d)", re.S)
# The name of the outermost group that matches is the token's type.
_KRAMDOWN = re.compile(
    r"""
      (?P<doubled>\\\\\[(?:(?!\\\\\[).)+?\\\\\] | \\\\\((?:(?!\\\\\().)+?\\\\\))
    | (?P<line_break>\\\\$)
    | (?P<words>\\\[\d[\d, -]*\\\])  # as in \[1, 2\], which is no formula to us either
    | (?P<escaped>\\[\[\]()])
    | (?P<autolink><https?://[^\s<>]+>)
    | (?P<defined>(?:^|(?<=^\ )|(?<=^\ {2})|(?<=^\ {3}))
        (?P<head>\[(?!\^)[^\]\n]+\]:[ \t]*)(?P<target>[^\n]+))
    | (?P<extension>\{::(?P<name>comment|nomarkdown|options)
        (?:[^}]*/\} | [^}]*\}(?P<body>.*?)\{:/\w*\}))
    | (?P<attribute_list>\{:[^{}\n]*\})
    """,
    re.X | re.S | re.M,
)
_UPPER_CASE_ELEMENT = re.compile(r"</?(?:CODE|PRE|SCRIPT|STYLE|TEXTAREA)\b", re.I)


def parse(content: str, *, in_html: bool) -> list[Token]:
    """Returns a token for all that is not plain words, with its offsets as its `map`."""
    content = _UPPER_CASE_ELEMENT.sub(lambda tag: tag[0].lower(), content)
    return parse_inline(content, _parser(in_html))


@cache
def _parser(in_html: bool) -> MarkdownIt:
    parser = inline_parser.__wrapped__()  # a new one: the cached one reads posts
    rules = parser.inline.ruler
    rules.before("_text", "dollar", _dollar)
    if in_html:
        rules.disable(["_code", "_bracketed"])
    else:
        rules.before("_text", "kramdown", _kramdown)
        rules.before("_code", "stray_backticks", _stray_backticks)
    return parser


def _dollar(state: StateInline, silent: bool) -> bool:
    """MathJax took more for a formula than we do, as in `$ x $` or `CO$_2$`."""
    if state.src[state.pos] != "$" or state.src.startswith("$$", state.pos):
        return False
    found = _DOLLARS.match(state.src, state.pos)
    if found and is_maths(found[1]):
        return take(state, silent, "dollar", found.end(), tex=found[1])
    return take(state, silent, "words", state.pos + 1)


def _stray_backticks(state: StateInline, silent: bool) -> bool:
    """Several paragraphs are read at once, but a code span ends within its own."""
    # What the rule remembers of earlier searches holds only for one paragraph.
    start, state.backticksScanned = state.pos, False
    backtick(state, True)
    code, state.pos = state.src[start : state.pos], start
    if not _BLANK_LINE.search(code):
        return False
    return take(state, silent, "words", start + len(code) - len(code.lstrip("`")))


def _kramdown(state: StateInline, silent: bool) -> bool:
    found = _KRAMDOWN.match(state.src, state.pos)
    if not found or _BLANK_LINE.search(found["doubled"] or ""):
        return False
    return take(state, silent, found.lastgroup or "", found.end(), **found.groupdict(""))

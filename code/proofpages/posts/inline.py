"""The parser's inline rules: where code, HTML, formulas, mentions, links and spans stand.

A token's `map` holds its offsets in the text. Emphasis has no rule: it stays in the words.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_inline import StateInline, backtick
from markdown_it.token import Token

from proofpages.html import spliced
from proofpages.posts.attributes import BRACED

ENVIRONMENTS = (
    r"(?:equation|align(?:at|ed)?|flalign|gather|multline|eqnarray|displaymath"
    r"|[pbBvV]?matrix|cases|array|split)\*?"
)
KEY = r"\w(?:\w|[:.#/+-](?=\w))*"
TAG = re.compile(r"""</?[a-zA-Z](?:="[^"]*+"|='[^']*+'|[^<>`])*+>""")
_TEX = r"(?:[^$\\`]|\\.|`\{python\}[^`]+`)++"

_PLAIN = re.compile(r"(?:[^`$@\\<\[\]!{:^]++|\^(?!\[)|://[^\s<>`\]]*+|:|!(?!\[))++")
_OPENING = re.compile(
    rf"\$\$|\\[\[(]|\\begin\{{(?P<environment>{ENVIRONMENTS})\}}"
    r"|\{\{<|<!--|<(?P<element>code|kbd|script|style|pre|textarea)\b"
)
_CLOSINGS = {"$$": "$$", "\\[": "\\]", "\\(": "\\)", "<!--": "-->", "{{<": ">}}"}
_RAW = re.compile(r"\{=([\w:-]+)\}")
_LABEL = re.compile(r"\s*\{\s*#(eq-[\w.:-]+)\s*\}")
_TAIL = re.compile(
    r"(?:\((?P<target>(?:[^()]|\([^()]*\))*+)\))?"
    rf"(?P<attributes> ?(?:{BRACED}|\{{:? *#fig-[^{{}}]*\}})|(?<=\))\{{\}})?"
)
# The name of the outermost group that matches is the token's type.
_SHORT = re.compile(
    rf"""
      (?P<tag>{TAG.pattern})
    | (?P<tex_reference>\\(?:eq)?ref\{{(?P<target>[^{{}}]+)\}})
    | (?P<escape>\\.)
    | (?P<dollar>(?<![A-Z]{{2}})\$(?![\s$]){_TEX}(?<!\s)\$(?![\d{{]|[A-Z_]{{2}})
      (?:(?![a-z])|(?<=[\w}})]\$)))  # not as in $PATH/$dir
    | (?P<padded>(?<![\w$])\$(?=\ *[^$\n]{{0,60}}?\\[a-z]|\ [^$\n]*?[=^_+]|\ [a-zA-Z]\ \$)
      (?![\d.,]+\ [a-z]{{2}})[^$`\n]++\$(?!\w))
    | (?P<definition>(?<!\S)(?<!\S\ )\[(?!\^)[^\[\]\n]+\]:\s*(?P<address><[^<>\n]*>|\S++)
      (?:\ +["'(][^\n]{{0,500}}["')])?\ *$)
    | (?P<cited>\[(?=[^\[\]`$]*+\])(?:[^\[\]`$]*?[\s;])?-?@\w[^\[\]`$]*\]
      (?![(\[]|{BRACED}|:\ *(?:<|https?:|\S+\.\w+\s*$)))
    | (?P<handle>\[@[^\[\]]*\](?!\(|{BRACED}))
    | (?P<key>(?<![\w@/.\[])@{KEY})
    # attr_list would swallow these braces, which hold no attributes and no template's tag.
    | (?P<brace>(?<![^*`\s])\{{(?![{{%\#.:]|-\}}|[-+=~>]{{2}}|\ [\#.])(?=[^{{}}=\n]*\}}\ *(?:\Z|\|))
      | (?<=\*)\{{(?=[\w\ ,]*\}}))
    """,
    re.X | re.S | re.M,
)


def take(state: StateInline, silent: bool, kind: str, end: int, **meta: str) -> bool:
    """Ends a rule: the text up to `end` is a token of this kind."""
    if not silent:
        state.tokens.append(Token(kind, "", 0, map=[state.pos, end], meta=meta))
    state.pos = end
    return True


def _text(state: StateInline, silent: bool) -> bool:
    """Words make no token: they are what lies between the others."""
    if plain := _PLAIN.match(state.src, state.pos):
        state.pos = plain.end()
    return bool(plain)


def _code(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if not backtick(state, True):
        return False
    end, state.pos = state.pos, start
    is_closed = bool(state.src[start:end].strip("`"))
    if is_closed and (raw := _RAW.match(state.src, end)):
        return take(state, silent, "raw", raw.end(), code=state.src[start:end], form=raw[1])
    return take(state, silent or not is_closed, "code", end)


def _delimited(state: StateInline, silent: bool) -> bool:
    """Maths, comments and elements such as scripts, in which nothing is Markdown."""
    if not (opening := _OPENING.match(state.src, state.pos)):
        return False
    closing = _CLOSINGS.get(opening[0], f"</{opening['element']}>")
    if opening["environment"]:
        closing = f"\\end{{{opening['environment']}}}"
    if closing not in state.env:
        state.env[closing] = state.src.rfind(closing)
    if state.env[closing] < opening.end():
        # A tag is read as one, by a later rule.
        take(state, silent, "unclosed", state.pos, opening=opening[0], closing=closing)
        return not opening["element"] and take(state, True, "", opening.end())
    stop = state.src.index(closing, opening.end())
    end = stop + len(closing)
    if closing.endswith(">"):
        return take(state, silent, "element", end)
    if closing == ">}}":
        return take(state, silent, "shortcode", end)
    if opening["environment"]:
        return take(state, silent, "display", end, tex=state.src[state.pos : end])
    kind = {"$$": "display", "\\]": "bracket", "\\)": "round"}[closing]
    tex = state.src[opening.end() : stop]
    if closing == "$$" and (label := _LABEL.match(state.src, end)):
        return take(state, silent, kind, label.end(), tex=tex, label=label[1])
    return take(state, silent, kind, end, tex=tex)


def _short(state: StateInline, silent: bool) -> bool:
    if not (found := _SHORT.match(state.src, state.pos)):
        return False
    target = found["target"] or found["address"] or ""
    return take(state, silent, found.lastgroup or "", found.end(), target=target)


def _bracketed(state: StateInline, silent: bool) -> bool:
    """A link, picture or span. As in Python-Markdown, an address may hold spaces."""
    is_picture = state.src.startswith("![", state.pos)
    bracket = state.pos + is_picture
    if state.src[bracket] != "[" or (stop := parseLinkLabel(state, bracket)) < 0:
        return False
    tail = _TAIL.match(state.src, stop + 1)
    assert tail
    words, attributes = state.src[bracket + 1 : stop], tail["attributes"] or ""
    kind, end = "picture" if is_picture else "link", tail.end()
    if attributes.startswith(" ") and tail["target"] is None:
        attributes, end = "", stop + 1
    if tail["target"] is None and not is_picture:
        kind = "span"
        # `[words][name]{.class}` is a link.
        if not attributes or state.src[bracket - 1 : bracket] == "]":
            return False
    target = tail["target"] or ""
    return take(state, silent, kind, end, words=words, target=target, attributes=attributes)


def _note(state: StateInline, silent: bool) -> bool:
    """An inline footnote. `2^[n](address)` is a link after a sign."""
    if not state.src.startswith("^[", state.pos):
        return False
    stop = parseLinkLabel(state, state.pos + 1)
    if stop < 0:
        take(state, silent, "unclosed", state.pos, opening="^[", closing="]")
    if stop < 0 or state.src.startswith("(", stop + 1):
        return False
    return take(state, silent, "note", stop + 1, words=state.src[state.pos + 2 : stop])


@cache
def inline_parser() -> MarkdownIt:
    """Returns the parser, to which blocks.py adds its rules."""
    parser = MarkdownIt("commonmark", {"maxNesting": 100})
    parser.inline.ruler.enableOnly([])
    for rule in (_text, _code, _delimited, _short, _note, _bracketed):
        parser.inline.ruler.push(rule.__name__, rule)
    return parser


def parse_inline(text: str, parser: MarkdownIt | None = None) -> list[Token]:
    """Returns a token for all in `text` that is not plain words."""
    state = StateInline(text, parser or inline_parser(), {}, [])
    state.md.inline.tokenize(state)
    return [token for token in state.tokens if token.map]


def nested_tokens(text: str, offset: int = 0) -> Iterator[tuple[int, int, Token]]:
    """Yields each token with its start and end, followed by those among its own words."""
    for token in parse_inline(text):
        start, end = token.map or (0, 0)
        yield offset + start, offset + end, token
        if words := token.meta.get("words"):
            yield from nested_tokens(words, offset + text.index("[", start) + 1)


def rewritten(text: str, change: Callable[[Token, str], str]) -> str:
    """Returns a paragraph with what `change` makes of each token and its text, inner ones first."""
    edits = []
    for token in parse_inline(text):
        start, end = token.map or (0, 0)
        typed = text[start:end]
        if words := token.meta.get("words"):
            typed = typed.replace(f"[{words}]", f"[{rewritten(words, change)}]", 1)
        edits.append((start, end, change(token, typed)))
    return spliced(text, edits)


def with_words(text: str, change: Callable[[str], str]) -> str:
    """Returns a paragraph with what `change` makes of the plain words between its tokens."""
    edges = [0, *(at for token in parse_inline(text) for at in token.map or ()), len(text)]
    stretches = zip(edges[::2], edges[1::2], strict=True)
    return spliced(text, [(start, end, change(text[start:end])) for start, end in stretches])


def awaited(line: str) -> tuple[int, str] | None:
    """Returns where the line leaves a formula, comment or script open, and what would end it."""
    for token in parse_inline(line) if _OPENING.search(line) or "^[" in line else ():
        if token.type == "unclosed" and token.map:
            at, closing = token.map[0], token.meta["closing"]
            if closing in ("$$", "-->", ">}}", "]") or (
                not at and closing not in ("\\)", "</code>", "</kbd>")
            ):
                return at, closing
    return None

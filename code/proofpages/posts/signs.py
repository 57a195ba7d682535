"""Pandoc's signs within words: dashes, superscripts, subscripts and loose bold."""

import re

from proofpages.posts.inline import parse_inline, with_words

_MAY_HOLD = re.compile(r"--|[~^]")
_STARS = re.compile(r"( ?)(?<![*\\])(\*{2,3})(?!\*)")
_LOOSE_END = re.compile(r" \*\*(?!\*?\w)")
_SIGN = re.compile(
    r"""
      (?P<kept>://\S*|-+8<-+.*|~~|\[\^|-{4,}|\{[^{}]*\})
    | (?P<dash>-{2,3})(?!>)
    | \^(?P<sup>[^\s^\[\]]+)\^
    | ~(?P<sub>[^\s~]+)~(?!~)
    """,
    re.X,
)


def _written(sign: re.Match[str]) -> str:
    if sign["kept"]:
        return sign[0]
    if sign["dash"]:
        return "–" if sign["dash"] == "--" else "—"
    return f"<{sign.lastgroup}>{sign[sign.lastgroup or '']}</{sign.lastgroup}>"


def with_tight_bold(text: str) -> str:
    """Returns a paragraph with `**words **` as `**words** `. Pandoc reads both as bold."""
    if not _LOOSE_END.search(text):
        return text
    verbatim = {at for token in parse_inline(text) if token.map for at in range(*token.map)}
    opening = ""

    def tightened(run: re.Match[str]) -> str:
        nonlocal opening
        space, stars, after = run[1], run[2], text[run.end() : run.end() + 1]
        if run.start(2) in verbatim:
            return run[0]
        if stars != opening:
            if after.strip() and not text[run.start(2) - 1 : run.start(2)].isalnum():
                opening = stars
            return run[0]
        opening = ""
        # Between two words with spaces around it, as in x ** 2, it is an operator.
        is_operator = after.isalnum() or (after == " " and text[run.start() - 1].isalnum())
        return run[0] if is_operator else stars + space

    return _STARS.sub(tightened, text)


def with_signs(text: str) -> str:
    """Returns a paragraph with these signs written out, outside its code, maths, tags and links."""
    if not _MAY_HOLD.search(text):
        return text
    return with_words(text, lambda words: _SIGN.sub(_written, words))

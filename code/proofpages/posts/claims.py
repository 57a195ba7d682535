"""Claims, and the mark for numbers that are not the post's own: `{claim="a < b"}`, `{.quoted}`."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from markdown_it.token import Token

from proofpages.findings import Fault, Finding, Place
from proofpages.posts.attributes import Attributes, read_attributes
from proofpages.posts.inline import rewritten
from proofpages.posts.model import Cell, Claim, Link, Part, Span, Text
from proofpages.posts.options import Options
from proofpages.posts.post import Post
from proofpages.syntax import parse_expression

# Front matter that readers see as sentences.
WORDED_KEYS = ("title", "subtitle", "description")

QUOTED = Attributes(("quoted",))

_AS_TYPED = re.compile(r"""\{:?\s*(?:[^\s{}]+\s+){0,9}claim\s*=""")
_HOW = (
    'Write [the words]{claim="a < b"}, with no space before the brace or around the =.\n'
    "Inside the expression, put strings in single quotes."
)


def is_quoted(part: Part) -> bool:
    """Returns whether the author marked this part's numbers as none of the post's results."""
    return "quoted" in part.attributes.classes


def without_marks(text: str) -> str:
    """Returns plain text, such as a subtitle, with each `[words]{.quoted}` as its words alone."""

    def bare(token: Token, typed: str) -> str:
        if token.type != "span":
            return typed
        attributes = read_attributes(token.meta["attributes"])[1]
        return token.meta["words"] if attributes == QUOTED else typed

    return rewritten(text, bare) if ".quoted" in text else text


def as_claim(part: Span | Link, options: Options | None) -> Part:
    """Returns the claim that a span or link makes, with that part inside it; or else the part."""
    if not options or "claim" not in part.attributes.values:
        return part
    if not options.eval:
        remedy = "Remove `eval: false` from the front matter, or remove the claim."
        raise Fault.at(part.place, "a claim in a post that does not run", remedy)
    expression = re.sub(r"\s*\n\s*", " ", part.attributes.values["claim"].strip())
    if not expression:
        raise Fault.at(part.place, "this claim has no expression", _HOW)
    part.attributes = part.attributes.without("claim")
    part.braces = part.attributes.braced(part.label)
    inner = part.inner if isinstance(part, Span) and not part.braces else [part]
    # No inline value can be a statement, so a stored run never takes one for the other.
    code = f"assert {expression}"
    silent = Options(output=False, timeout=options.timeout)
    return Claim(part.place, code, part.place, silent, inline=True, inner=inner)


def settle_claims(post: Post, language: str) -> None:
    """Gives claims the post's language. Raises for any that could not be evaluated."""
    for key in WORDED_KEYS:
        if isinstance(post.meta.get(key), str):
            post.front.set(key, without_marks(post.meta[key]))
    others = [cell.language for cell in post.cells if not isinstance(cell, Claim)]
    findings = list(_unread(post))
    for claim in post.all(Claim):
        claim.language = others[0] if others else language
        if claim.language == "python":
            findings += _syntax_errors(claim)
    if findings:
        raise Fault(*findings)


def _syntax_errors(claim: Claim) -> list[Finding]:
    try:
        parse_expression(claim.expression)
    except (SyntaxError, ValueError) as error:
        problem = f"{claim.called} is no Python expression: {getattr(error, 'msg', error)}"
        return [Finding(claim.place, problem, _HOW)]
    return []


def _unread(post: Post) -> Iterator[Finding]:
    """What looks like a claim and is none would pass for checked, so it is refused."""
    for key in WORDED_KEYS:
        yield from _left_in(str(post.meta.get(key, "")), post.front.at(key), f"the {key}")
    for part in post.parts:
        if isinstance(part, Text):
            yield from _left_in(part.text, part.place, "")
        elif isinstance(part, Cell):
            yield from _left_in(str(part.options.fig_alt), part.place, "`fig-alt`")
        for name in part.attributes.values:
            if name == "claim":
                yield Finding(part.place, "only words in brackets can make a claim", _HOW)
            elif isinstance(part, Span) and get_close_matches(name.lower(), ["claim"], cutoff=0.8):
                yield Finding(part.place, f"unknown attribute `{name}`", "Did you mean `claim`?")


def _left_in(text: str, place: Place, plain_field: str) -> Iterator[Finding]:
    if "claim" not in text:
        return
    outside_code = rewritten(text, _blank_code)
    for found in _AS_TYPED.finditer(outside_code):
        here = place.down(outside_code.count("\n", 0, found.start()))
        if plain_field:
            yield Finding(place, f"{plain_field} cannot hold a claim", "Make it in the text.")
        else:
            yield Finding(here, "cannot read this claim", _HOW)


def _blank_code(token: Token, typed: str) -> str:
    return "\n" * typed.count("\n") if token.type in ("code", "escape") else typed

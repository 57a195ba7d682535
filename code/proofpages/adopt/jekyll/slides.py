"""A deck of nested <section> tags becomes slides parted by rules."""

import re

from markdown_it.token import Token

from proofpages.adopt.jekyll import kramdown
from proofpages.adopt.jekyll.conversion import Conversion
from proofpages.adopt.jekyll.permalinks import read_date
from proofpages.adopt.jekyll.source import Document
from proofpages.adopt.jekyll.text import Text
from proofpages.html import Balance, without_comments
from proofpages.posts.blocks import with_changes
from proofpages.posts.schema import DECK_THEMES

# A tag that `_marked` has found outside code and comments.
SECTION = re.compile(r"\0/?section\b(?P<attributes>[^<>]*)>")
ACROSS, DOWN = "---", "<!-- down -->"
THEMES = {name: name for name in DECK_THEMES.split()} | {"default": "league"}
# reveal.js 2 to today's.
TRANSITIONS = {"default": "convex", "cube": "convex", "page": "slide", "linear": "slide"} | {
    name: name for name in ("concave", "convex", "fade", "none", "slide", "zoom")
}


def settings(to: Conversion) -> dict[str, str]:
    values = {"format": "revealjs"}
    for old, new, known in (("theme", "theme", THEMES), ("trans", "transition", TRANSITIONS)):
        if (value := to.document.text(old).lower()) in known:
            values[new] = known[value]
        elif value:
            problem = f"reveal.js has no {new} `{value}`, so the default is used"
            remedy = (
                f"In the new post, set `{new}` to one of: {', '.join(sorted({*known.values()}))}."
            )
            to.report(to.document.place(old), problem, remedy)
    return values


def convert(text: Text, to: Conversion) -> str:
    tags = list(SECTION.finditer(with_changes(text.content, _marked)))
    if not tags:
        return kramdown.convert(text, to)
    if styled := next((tag for tag in tags if "data-" in tag["attributes"]), None):
        to.report(
            text.place(styled.start()),
            "the slides' own backgrounds and other `data-` settings were left out",
            "The slides take their background from `theme`.",
        )
    parts: list[str] = []
    sections, done, parting = Balance({"section"}), 0, ACROSS
    for tag in [*tags, None]:
        piece = text.part(done, tag.start() if tag else len(text.content))
        slide = "" if not parts and _only_repeats_header(piece, to.document) else _slide(piece, to)
        if without_comments(slide).strip():
            parts += [parting, slide] if parts else [slide]
            parting = DOWN
        if tag:
            sections.feed(text.content[tag.start() : tag.end()])
            parting = parting if sections.open else ACROSS
            done = tag.end()
    return "\n\n".join(parts)


def _marked(token: Token, typed: str) -> str:
    return f"\0{typed[1:]}" if token.type == "tag" else typed


def _only_repeats_header(text: Text, deck: Document) -> bool:
    """The template opens each deck with its title, author and date, as ours does by itself."""
    header = {"", "<hr>", deck.title, deck.text("subtitle"), deck.text("author")}
    lines = {line.strip("# \t") for line in text.content.split("\n")} - header
    dates = (read_date(line, "") for line in (re.sub(r"^\d\d \d\d [AP]M ,", "", x) for x in lines))
    return all(date and deck.date and date.date() == deck.date.date() for date in dates)


def _slide(text: Text, to: Conversion) -> str:
    if to.document.is_html:
        return kramdown.convert_html(text, to)
    return kramdown.convert(text, to, slide=True)

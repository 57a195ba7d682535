"""Headings, with their numbers and the anchors that links expect."""

import re
from dataclasses import replace
from html import escape

from markdown.extensions.toc import slugify, unique

from proofpages.posts.model import Heading
from proofpages.render.article import TOKEN

WORKS_TITLE = re.compile(r"(?i)(references|bibliography)\b")


def heading_markdown(
    heading: Heading, words: str, plain: str, number: str, linked: set[str], ids: set[str]
) -> str:
    """`linked` holds the anchors that the site links to, and `ids` those taken on this page."""
    label, attributes = heading.label, heading.attributes
    # Neither a token nor a number belongs in the anchor that Markdown would make of the words.
    if not label and (number or TOKEN.search(words)):
        label = unique(slugify(plain, "-"), ids)
    if TOKEN.search(words):
        entry = re.sub(r"[\\{}\"]", "", f"{number} {plain}").strip()
        attributes = replace(attributes, values={**attributes.values, "data-toc-label": entry})
    if number:
        words = f'<span class="pp-number">{number}</span> {words}'
    # Jupyter's anchors keep their capitals and signs, and notebooks link to those.
    jupyter = plain.replace(" ", "-")
    if jupyter in linked and jupyter not in (label or slugify(plain, "-"), *ids):
        ids.add(jupyter)
        words = f'<span id="{escape(jupyter)}"></span>{words}'
    words = re.sub("#$", "&#35;", words)
    return f"{'#' * heading.level} {words} {attributes.braced(label)}".rstrip()

"""Headings, with their numbers and the anchors that links expect."""

import re
from html import escape

from markdown.extensions.toc import slugify, unique

from proofpages.posts.model import Heading
from proofpages.render.article import TOKEN


def heading_markdown(
    heading: Heading, words: str, plain: str, number: str, linked: set[str], ids: set[str]
) -> str:
    """`linked` holds the anchors that the site links to, and `ids` those taken on this page."""
    label, attributes = heading.label, [a for a in heading.attributes.split() if a != "-"]
    # Neither a token nor a number belongs in the anchor that Markdown would make of the words.
    if not label and (number or TOKEN.search(words)):
        label = unique(slugify(plain, "-"), ids)
    if TOKEN.search(words):
        entry = re.sub(r"[\\{}\"]", "", f"{number} {plain}").strip()
        attributes.append(f'data-toc-label="{entry}"')
    if number:
        words = f'<span class="pp-number">{number}</span> {words}'
    # Jupyter's anchors keep their capitals and signs, and notebooks link to those.
    jupyter = plain.replace(" ", "-")
    if jupyter in linked and jupyter not in (label or slugify(plain, "-"), *ids):
        ids.add(jupyter)
        words = f'<span id="{escape(jupyter)}"></span>{words}'
    listed = " ".join([f"#{label}", *attributes] if label else attributes)
    ending = f" {{{listed}}}" if listed else ""
    return f"{heading.lead}{'#' * heading.level} {re.sub('#$', '&#35;', words)}{ending}"

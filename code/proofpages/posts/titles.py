"""A post's title, which its first heading may give."""

import re
from collections.abc import Iterable, Mapping
from html import escape

from markdown_it.token import Token

from proofpages.html import plain_text
from proofpages.posts import model
from proofpages.posts.file_types import post_name
from proofpages.posts.inline import rewritten
from proofpages.posts.model import Heading, Part, Text, walk
from proofpages.posts.post import Post

_EMPHASIS = re.compile(r"(?<![\w\\])([*_]{1,3})(?=\S)(.+?)(?<=\S)\1(?!\w)")
_COMPUTED = model.Cell | model.Reference | model.Citation


def plain_words(parts: Iterable[Part], computed: Mapping[Part, str] | None = None) -> str:
    """Returns a heading or caption without its markup. `computed` has the text of its values."""
    words, in_formulas = [], set[Part]()
    for part in walk(parts):
        if isinstance(part, Text):
            words.append(rewritten(part.text, _bare_code) if "`" in part.text else part.text)
        elif isinstance(part, model.Raw) and not part.inner:
            words.append(part.text)
        elif isinstance(part, model.Formula):
            words.append(_literal(part.tex))
            in_formulas.update(part.inner)
        elif computed and part not in in_formulas:
            words.append(_literal(computed.get(part, "")))
    text = _EMPHASIS.sub(r"\2", " ".join("".join(words).split("\n")))
    return (plain_text(text) if re.search("[<&]", text) else text).strip()


def _bare_code(token: Token, typed: str) -> str:
    return _literal(typed.strip("`")) if token.type == "code" else typed


def _literal(text: str) -> str:
    return escape(text, quote=False).replace("*", "&#42;").replace("_", "&#95;")


def _is_prose(block: Part, post: Post) -> bool:
    """Above a notebook's title there may be badges and banners, but no words."""
    if isinstance(block, model.Cell | model.Listing):
        return False
    if isinstance(block, model.Div):
        return any(_is_prose(inner, post) for inner in block.inner)
    if isinstance(block, model.Figure) and post.form != ".md":
        return bool(block.label)
    if post.form == ".md" or not isinstance(block, model.Paragraph | model.Raw):
        return True
    return any(isinstance(part, Text) and re.search(r"\w", part.text) for part in block.inner)


def take_title(post: Post) -> None:
    """The page's header shows the title, so a heading that gives it leaves the text."""
    heading = next((piece for piece in post.pieces if isinstance(piece, Heading)), None)
    title = post.meta.get("title")
    if heading and not any(isinstance(part, _COMPUTED) for part in walk(heading.inner)):
        words = plain_words(heading.inner)
        at = post.pieces.index(heading)
        leads = not any(_is_prose(block, post) for block in post.pieces[:at])
        # For a Markdown file this is MkDocs' own rule, by which its address was made.
        takes = not title and leads and (post.form != ".md" or heading.level == 1)
        if takes:
            title = words
        if words == title and (heading.level == 1 or takes):
            del post.pieces[at]
    fallback = re.sub("[-_]", " ", post_name(post.path))
    post.front.set("title", title or fallback[:1].upper() + fallback[1:])

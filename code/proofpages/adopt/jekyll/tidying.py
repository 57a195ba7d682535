"""Slips that kramdown forgave, put right."""

import re
from dataclasses import replace

from markdown_it.token import Token

from proofpages.adopt.jekyll import blocks, inline
from proofpages.adopt.jekyll.text import Text
from proofpages.html import Balance
from proofpages.posts.blocks import parse_blocks, with_changes

NUMBERED = re.compile(r"( {0,3})\d+\. +")
BULLET = re.compile(r"( *)[-+*] ")
# A missing end to one of these would swallow the rest of the post, or the page around it.
CONTAINERS = "div section center details figure blockquote table ul ol article aside main"


def with_nested_bullets(text: Text) -> Text:
    """Under `1.`, kramdown nests any indented bullet. CommonMark wants three spaces."""
    lines = text.content.split("\n")
    item: re.Match[str] | None = None
    extra, verbatim = 0, _verbatim_lines(text)
    for number, line in enumerate(lines):
        depth = len(line) - len(line.lstrip(" "))
        if item and line.strip() and depth <= len(item[1]):
            item, extra = None, 0
        if not item and number not in verbatim:
            item = NUMBERED.match(line)
        elif item and not extra and number not in verbatim and BULLET.match(line):
            extra = max(0, item.end() - depth)
        if extra and line.strip():
            lines[number] = " " * extra + line
    return replace(text, content="\n".join(lines))


def _verbatim_lines(text: Text) -> set[int]:
    """The lines of fences, and of elements such as `<pre>`."""
    lines: set[int] = set()
    for token in [*blocks.parse(text.content), *inline.parse(text.content, in_html=False)]:
        start, end = token.map or (0, 0)
        if token.type == "fence":
            lines.update(range(start, end))
        elif token.type == "element":
            lines.update(range(text.line(start) + 1, text.line(end) + 1))
    return lines


def without_idle_footnotes(markdown: str) -> str:
    """Kramdown did not show a footnote that nothing refers to. It stays, as a comment."""
    used = set(re.findall(r"\[\^([^\[\]\n]+)\](?!:)|(?<=\S)\[\^([^\[\]\n]+)\]", markdown))
    names = {name for pair in used for name in pair}

    lines = markdown.split("\n")
    for token in parse_blocks(markdown) if "[^" in markdown else ():
        start, stop = token.map or (0, 0)
        opens_line = lines[start].lstrip().startswith("[^")
        if token.type == "indented_open" and opens_line and token.info not in names:
            last = max(number for number in range(start, stop) if lines[number].strip())
            lines[start:stop] = [line.replace("--", "- -") for line in lines[start:stop]]
            lines[start] = f"<!-- {lines[start]}"
            lines[last] += " -->"
    return "\n".join(lines)


def with_balanced_tags(markdown: str) -> str:
    """Closes what was left open, and drops an end tag that has no beginning."""
    balance = Balance(CONTAINERS.split())

    def kept(token: Token, typed: str) -> str:
        if token.type == "tag":
            return balance.feed(typed).replace("></", ">\n</")
        return typed

    balanced = with_changes(markdown, kept)
    return "\n\n".join([balanced, *(f"</{name}>" for name in reversed(balance.open))])

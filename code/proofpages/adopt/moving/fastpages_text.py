"""The shorthands of fastpages, in Markdown that the new blog reads."""

import re
from collections.abc import Callable
from typing import Any

from markdown_it.token import Token
from pymdownx import gemoji_db

from proofpages.adopt.jekyll import matter as jekyll_matter
from proofpages.adopt.jekyll.templating import PARAMETER
from proofpages.adopt.jekyll.text import HELD
from proofpages.adopt.moving.documents import Document
from proofpages.findings import Finding, Place
from proofpages.posts.blocks import with_blocks, with_changes
from proofpages.posts.fences import fenced
from proofpages.posts.inline import rewritten

_TAGS = {
    "hide": "remove-cell",
    "hide_input": "remove-input",
    "hide_output": "remove-output",
    "collapse": "hide-input",
    "collapse_hide": "hide-input",
    "collapse_input": "hide-input",
    "collapse_output": "hide-output",
}
_FLAG = re.compile(
    rf"(?im)^[ \t]*#[ \t]*({'|'.join(_TAGS)}|collapse_show)[ \t]*(?:\n|\Z)".replace("_", "[-_]")
)
_BOXES = {"note": "note", "tip": "tip", "warning": "warning", "important": 'info "Important"'}
_BOXES |= {"alert": "warning", "info": "info"}
_QUOTED = re.compile(r"(?im)^> *(note|tip|warning|important|youtube|twitter): *(.*(?:\n>.*)*)")
_INCLUDE = re.compile(r"\{%-? *include +(\w+)(?:\.html)? +(.*?) *-?%\}")
_NOTE = re.compile(r"""\{\{ *(["'])(.*?)\1 *\| *fndetail: *(\w+) *\}\}""", re.S)
_LIQUID = re.compile(r"\{%.*?%\}|\{\{ *(?:site|page)\..*?\}\}")


def _outside_code(text: str, change: Callable[[str], str]) -> str:
    held: list[str] = []

    def hold(code: str) -> str:
        held.append(code)
        return f"\ue0f5{len(held) - 1}\ue0f5"

    def without_code(block: Token, lines: str) -> str:
        if block.type in ("fence", "code_block"):
            return hold(lines)
        return rewritten(lines, lambda token, typed: hold(typed) if token.type == "code" else typed)

    prose = with_blocks(text, without_code)
    return re.sub("\ue0f5(\\d+)\ue0f5", lambda mark: held[int(mark[1])], change(prose))


def _embedded(kind: str, content: str) -> str:
    address = content.strip("`<> ")
    if kind == "youtube":
        return f"\n{{{{< video {address} >}}}}\n"
    if kind == "twitter":
        return f"<{address}>"
    lines = re.sub(r"\n> ?", "\n", content).split("\n")
    return f"\n!!! {_BOXES[kind]}\n\n" + "".join(f"    {line}\n" for line in lines)


def _shared(text: str) -> str:
    """Tags of fastpages' plugins, and emoji."""

    def cite(found: re.Match[str]) -> str:
        return f"[{'; '.join(f'@{key}' for key in found[1].partition(' -')[0].split())}]"

    def emoji(found: re.Match[str]) -> str:
        known = gemoji_db.emoji.get(gemoji_db.aliases.get(found[0], found[0]), {})
        points = str(known.get("unicode_alt") or known.get("unicode") or "")
        return "".join(chr(int(point, 16)) for point in points.split("-")) if points else found[0]

    text = re.sub(r"\{% *fn +(\w+) *%\}", r"[^\1]", text)
    text = _NOTE.sub(lambda note: f"\n[^{note[3]}]: {' '.join(note[2].split())}\n", text)
    text = re.sub(r"\{% *cite +(.*?) *%\}", cite, text)
    text = re.sub(r"\{% *bibliography\b.*?%\}", "", text)
    text = re.sub(r"\{% *twitter +(\S+).*?%\}", r"<\1>", text)
    return re.sub(r"(?<![\w:/]):[\w+-]+:(?![\w/])", emoji, text)


def _include(found: re.Match[str]) -> str:
    given = {key: value.strip("\"'") for key, value in PARAMETER.findall(found[2])}
    content = given.get("content") or given.get("text")
    if content and found[1] in (*_BOXES, "youtube", "twitter"):
        return _embedded(found[1], content)
    if found[1] == "video" and "url" in given:
        return f'<video controls src="{given["url"]}"></video>'
    if found[1] == "screenshot" and "url" in given:
        return f"![{given.get('caption', '')}](/images/{given['url']})"
    return found[0]


def without_includes(text: str) -> str:
    """Returns a Markdown post with only such Liquid as Jekyll itself knows."""

    def convert(prose: str) -> str:
        prose = _shared(_INCLUDE.sub(_include, prose))
        return re.sub(r"\{\{< video .*? >\}\}", r"{% raw %}\g<0>{% endraw %}", prose)

    return _outside_code(text, convert)


def from_kramdown(text: str, held: list[tuple[str, str]]) -> str:
    """Returns the post after Liquid. `held` has the language and code of each highlight tag."""

    def change(token: Token, typed: str) -> str:
        return _picture(token, typed, has_caption=False)

    def convert(prose: str) -> str:
        prose = re.sub(r"(?m)^(?:[*-]|1\.) .*\n\{: *toc\}|^\{: *(no_)?toc\}", "", prose)
        lines = map(_with_small_formulas, prose.split("\n"))
        return with_changes("\n".join(lines), change)

    def highlighted(mark: re.Match[str]) -> str:
        language, code = held[int(mark[1])]
        return f"\n{fenced(language.partition(' ')[0], code)}\n"

    return HELD.sub(highlighted, _outside_code(text, convert))


def _with_small_formulas(line: str) -> str:
    """In a sentence, kramdown's $$ is a small formula."""

    def small(token: Token, typed: str) -> str:
        in_sentence = token.type == "display" and typed.startswith("$$") and typed != line.strip()
        return f"${token.meta['tex'].strip()}$" if in_sentence else typed

    return rewritten(line, small)


def _picture(token: Token, typed: str, *, has_caption: bool) -> str:
    """There the title was a notebook's caption. Here the words in brackets would become one."""
    if token.type != "picture" or token.meta["attributes"] or not token.meta["target"]:
        return typed
    titled = re.fullmatch(r"""(?s)(.*?)\s+["“'](.*)["”']\s*""", token.meta["target"])
    words, target, caption = token.meta["words"], token.meta["target"], ""
    if titled and has_caption:
        target, caption = titled[1], titled[2].strip()
    alt = " ".join(words.replace('"', "'").split())
    if not alt or re.fullmatch(r"[\w -]+\.\w{3,4}", alt):  # Jupyter puts a file's name there.
        return f"![{caption}]({target})"
    return f'![{caption}]({target}){{fig-alt="{alt}"}}'


def take_header(document: Document) -> dict[str, Any]:
    """Returns the settings in a notebook's title cell, and takes them out of it."""
    for number, cell in enumerate(document.cells):
        title = re.match(r"\s*# +(.*)\n?", document.source(number))
        if cell["cell_type"] == "markdown" and title:
            break
    else:
        return {}
    lines, rest = [f"title: {title[1]}"], list[str]()
    for line in document.source(number)[title.end() :].split("\n"):
        if line.startswith(">") and len(lines) == 1:
            lines.append(f"description: {line[1:].strip()}")
        elif re.match(r"- *[\w-]+:", line) and not "".join(rest).strip():
            lines.append(line[1:].strip())
        else:
            rest.append(line)
    document.write(number, "\n".join(rest).strip())
    if not document.source(number):
        del document.cells[number]
    matter: dict[str, Any] = {}
    for line in lines:  # Each by itself, as a title may well hold a colon.
        matter |= jekyll_matter.read_front_matter(line, Place(""), [])
    return matter


def convert_notebook(document: Document, name: str, findings: list[Finding]) -> None:
    """Turn its flags into cell tags, and its shorthands into Markdown."""
    for number, cell in enumerate(document.cells):
        source = document.source(number)
        flags = [flag.lower().replace("-", "_") for flag in _FLAG.findall(source)]
        if cell["cell_type"] != "code":  # Anywhere else in prose, it is a heading.
            flags = ["hide"] if re.match(r"#hide\s*\n", source) else []
        if flags:
            tags = cell.setdefault("metadata", {}).setdefault("tags", [])
            tags += [_TAGS[flag] for flag in dict.fromkeys(flags) if flag in _TAGS]
            option = "#| code-fold: show\n" if "collapse_show" in flags else ""
            document.write(number, option + _FLAG.sub("", source))

    def convert(text: str, place: Place) -> str:
        def change(prose: str) -> str:
            prose = re.sub(r"\{\{ *site\.baseurl *\}\}", "", _shared(_INCLUDE.sub(_include, prose)))
            prose = _QUOTED.sub(lambda quote: _embedded(quote[1].lower(), quote[2]), prose)
            for tag in _LIQUID.findall(prose):
                here = place.down(text.count("\n", 0, max(text.find(tag), 0)))
                remedy = "Replace it by what it stood for, unless it is meant to be shown."
                findings.append(Finding(here, f"`{tag}` was left as written", remedy))
            return with_changes(prose, lambda t, typed: _picture(t, typed, has_caption=True))

        return _outside_code(re.sub(r"\{% *(end)?raw *%\}\n?", "", text), change)

    document.edit_prose(name, convert)

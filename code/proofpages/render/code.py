"""Highlighted code, and the frames around listings and unchecked code."""

import re
from functools import cache, lru_cache
from html import escape
from urllib.parse import quote

from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from proofpages.posts.listings import Source
from proofpages.project import Project

UNCHECKED = '<p class="pp-unchecked"><b>Unchecked</b> This code is not run or tested.</p>'
_TESTS_NAMED = 3


@cache
def _lexer(language: str) -> Lexer:
    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return get_lexer_by_name("text")


@cache
def _formatter(marked: tuple[int, ...], numbered: int) -> HtmlFormatter:
    numbers = "table" if numbered else False
    return HtmlFormatter(wrapcode=True, hl_lines=marked, linenos=numbers, linenostart=numbered or 1)


@lru_cache(maxsize=4096)
def highlighted(code: str, language: str, marked: tuple[int, ...] = (), numbered: int = 0) -> str:
    if language == "python" and re.search(r"(?m)^\s*[%!]", code):
        language = "ipython3"
    return highlight(code, _lexer(language), _formatter(marked, numbered)).strip()


def folded(summary: str, html: str, *, shown: bool = False) -> str:
    state = " open" if shown else ""
    return f'<details class="pp-fold"{state}><summary>{escape(summary)}</summary>{html}</details>'


def file_link(project: Project, name: str, text: str, anchor: str = "") -> str:
    if not project.source_url:
        return escape(text)
    return f'<a href="{escape(project.source_url)}{quote(name)}{anchor}">{escape(text)}</a>'


def listing_html(project: Project, source: Source, tests: list[str] | None, fence: str) -> str:
    name, first, last = project.name(source.path), source.lines[0], source.lines[-1]
    head = (
        f"{file_link(project, name, name, f'#L{first}-L{last}')} <span>lines {first}–{last}</span>"
    )
    language, foot = source.path.suffix[1:].replace("py", "python"), ""
    asked = dict(re.findall(r"""(\w+)=["']([^"']*)""", fence.partition("\n")[0]))
    head = f"<b>{escape(asked['title'])}</b> {head}" if "title" in asked else head
    spans = re.findall(r"(\d+)(?:-(\d+))?", asked.get("hl_lines", ""))
    marked = tuple(n for a, b in spans for n in range(int(a), min(int(b or a), last) + 1))
    numbered = int(start[0]) if (start := re.match(r"\d+", asked.get("linenums", ""))) else 0
    if tests:
        named = (test.partition("::") for test in tests)
        links = [f"<code>{file_link(project, file, test)}</code>" for file, _, test in named]
        foot = f"Tested by {', '.join(links)}"
        if len(links) > _TESTS_NAMED:
            foot = folded(f"Tested by {len(links)} tests", ", ".join(links))
        foot = f'<div class="pp-listing-tests">{foot}</div>'
    return (
        f'<div class="pp-listing" data-pp-needs="cells"><div class="pp-listing-file">{head}</div>'
        f"{highlighted(source.text, language, marked, numbered)}{foot}</div>"
    )

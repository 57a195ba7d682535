"""Highlighted code, and the frames around listings and unchecked code."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from html import escape
from itertools import chain, repeat
from urllib.parse import quote

from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from proofpages.disk import digest
from proofpages.memo import Memo
from proofpages.posts.annotations import MARK
from proofpages.posts.attributes import read_attributes
from proofpages.posts.listings import Source
from proofpages.posts.model import Cell, Fence, captions
from proofpages.project import Project
from proofpages.render.imports import imports_for

UNCHECKED = '<p class="pp-unchecked"><b>Unchecked</b> This code is not run or tested.</p>'
_TESTS_NAMED = 3


@cache
def _lexer(language: str) -> Lexer:
    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return get_lexer_by_name("text")


class _Formatter(HtmlFormatter):
    """Puts the number of its annotation on each line that has one."""

    notes: tuple[str, ...] = ()

    def wrap(self, source: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        return super().wrap(self._annotated(source) if self.notes else source)

    def _annotated(self, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        above = ""
        for (is_code, line), note in zip(lines, chain(self.notes, repeat("")), strict=False):
            if note:
                # The comment stays as text, for the feed and the clipboard.
                comment = f"  # &lt;{note}&gt;"
                mark = f'<span class="pp-mark" tabindex="0" data-note="{note}">{comment}</span>'
                code = line.replace("\n", f"{mark * (note != above)}\n")
                line = f'<span class="pp-annotated" data-note="{note}">{code}</span>'
            above = note
            yield is_code, line


@lru_cache(maxsize=256)
def _formatter(marked: tuple[int, ...], numbered: int, notes: tuple[str, ...]) -> HtmlFormatter:
    numbers = "table" if numbered else False
    formatter = _Formatter(
        wrapcode=True, hl_lines=marked, linenos=numbers, linenostart=numbered or 1
    )
    formatter.notes = notes
    return formatter


def highlighted(
    memo: Memo,
    code: str,
    language: str,
    marked: tuple[int, ...] = (),
    numbered: int = 0,
    notes: tuple[str, ...] = (),
) -> str:
    """Returns the code as HTML. `notes` has each line's annotation, or ""."""
    if language == "python" and re.search(r"(?m)^\s*[%!]", code):
        language = "ipython3"

    def make() -> str:
        return highlight(code, _lexer(language), _formatter(marked, numbered, notes)).strip()

    return memo.keep(digest(f"code {language, marked, numbered, notes} {code}"), make)


def _lines_in(spans: str, last: int) -> tuple[int, ...]:
    found = re.findall(r"(\d+)(?:-(\d+))?", spans)
    return tuple(n for a, b in found for n in range(int(a), min(int(b or a), last) + 1))


def _without_marks(part: Cell | Fence, code: str) -> tuple[str, tuple[str, ...]]:
    """The code less the comments that its list explains, and each line's annotation."""
    if part.options.code_annotations == "none":
        return MARK.sub("", code), ()
    explained = len(part.inner[-1].inner[0].inner)
    lines, notes = [], []
    for line in code.split("\n"):
        mark = MARK.search(line)
        if mark and 0 < int(mark[1]) <= explained:
            lines.append(line[: mark.start()])
            notes.append(mark[1])
        else:
            lines.append(line)
            notes.append("")
    return "\n".join(lines), tuple(notes)


def code_block(memo: Memo, part: Cell | Fence, code: str, language: str) -> str:
    """Returns `code` as the part's options show it. A fence may also have Material's options."""
    options, asked = part.options, part.attributes.values
    code, notes = code.strip("\n"), tuple[str, ...]()
    if captions(part, "annotations"):
        code, notes = _without_marks(part, code)
    spans = f"{options.code_line_numbers} {asked.get('hl_lines', '')}"
    first = asked.get("startFrom") or asked.get("linenums") or "1" * bool(options.code_line_numbers)
    numbered = int(start[0]) if (start := re.match(r"\d+", first)) else 0
    marked = _lines_in(spans, code.count("\n") + 1)
    html = highlighted(memo, code, language, marked, numbered, notes)
    if name := options.filename or asked.get("title"):
        html = html.replace(">", f'><span class="filename">{escape(name)}</span>', 1)
    if options.code_overflow == "wrap":
        html = f'<div class="pp-wraps" data-pp-needs="blocks">{html}</div>'
    if options.code_fold:
        html = folded(options.code_summary, html, shown=options.code_fold == "show")
    return html


@cache
def _summaries() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False})


def folded(summary: str, html: str, *, shown: bool = False) -> str:
    state = " open" if shown else ""
    title = _summaries().renderInline(summary) if re.search(r"[*_`[]", summary) else escape(summary)
    return f'<details class="pp-fold"{state}><summary>{title}</summary>{html}</details>'


def file_link(project: Project, name: str, text: str, anchor: str = "") -> str:
    if not project.source_url:
        return escape(text)
    return f'<a href="{escape(project.source_url)}{quote(name)}{anchor}">{escape(text)}</a>'


def listing_html(
    memo: Memo, project: Project, source: Source, tests: list[str] | None, fence: str
) -> str:
    name, first, last = project.name(source.path), source.lines[0], source.lines[-1]
    head = (
        f"{file_link(project, name, name, f'#L{first}-L{last}')} <span>lines {first}–{last}</span>"
    )
    language, foot = source.path.suffix[1:].replace("py", "python"), ""
    asked = read_attributes(fence.partition("\n")[0])[1].values
    head = f"<b>{escape(asked['title'])}</b> {head}" if "title" in asked else head
    marked = _lines_in(asked.get("hl_lines", ""), last)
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
        f"{_imports_html(memo, imports_for(project, source))}"
        f"{highlighted(memo, source.text, language, marked, numbered)}{foot}</div>"
    )


def _imports_html(memo: Memo, imports: str) -> str:
    """Folded above the listing, whose copy button takes both."""
    if not imports:
        return ""
    return (
        '<details class="pp-fold pp-listing-imports no-copy" data-search-exclude>'
        f"<summary>Imports</summary>{highlighted(memo, imports, 'python')}</details>"
    )

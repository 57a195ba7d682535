"""`:::` blocks and spans, in Material's own markup wherever it has some."""

import re
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from textwrap import indent

from proofpages.posts import model
from proofpages.posts.attributes import Attributes, css_length
from proofpages.posts.blocks import parse_blocks
from proofpages.posts.model import Callout, Div, Float, Part, Span, Tabs, Theorem
from proofpages.posts.writing import Writer
from proofpages.render.article import Article
from proofpages.render.frames import (
    column_classes,
    framed,
    laid_out,
    one_line,
    opening_tag,
    wrapped,
)
from proofpages.render.labels import Labels

# Material's names for the colours and icons nearest to Quarto's.
_ADMONITIONS = {"": "note", "important": "danger", "caution": "warning"}
_SPAN_TAGS = {"mark": "mark", "underline": "u", "ul": "u"}
_GRID_SPAN = re.compile(r"g-col-(?:(sm|md|lg|xl|xxl)-)?(\d\d?)")


class Divs:
    """Writes the blocks of one post. `writer` gives the Markdown of what they hold."""

    def __init__(self, writer: Writer, article: Article, labels: Labels) -> None:
        self.writer, self.article, self.labels = writer, article, labels

    def blocks(self, div: Div) -> list[str]:
        """Returns the block's Markdown, as paragraphs."""
        match div:
            case Callout():
                return self._callout(div)
            case Theorem():
                return self._theorem(div)
            case Tabs():
                return self._tabs(div)
            case Float():
                return self._float(div)
        return self._plain(div)

    def span(self, span: Span, words: str) -> str:
        """Returns the span's Markdown, given that of its words."""
        classes = span.attributes.classes
        tag = next((_SPAN_TAGS[name] for name in classes if name in _SPAN_TAGS), "span")
        ours = "pp-margin" if {"aside", "column-margin"} & set(classes) else ""
        opening = opening_tag(tag, ours, label=span.label, attributes=span.attributes)
        return self.article.inline(opening) + words + self.article.inline(f"</{tag}>")

    def _text(self, blocks: Sequence[Part]) -> str:
        return self.writer.blocks(blocks).strip("\n")

    def _body(self, div: Div) -> list[str]:
        if not div.options.has_layout:
            return [self._text(div.inner)]
        items: list[list[str]] = []
        unseen, under_heading = [], False
        for block in div.inner:
            text = self._text([block])
            if not text.strip() or _shows_nothing(block):
                unseen.append(text)
            elif under_heading:
                items[-1].append(text)
            else:
                items.append([text])
            under_heading = isinstance(block, model.Heading)
        return [*laid_out(self.article, items, div.options), *unseen]

    def _around(
        self, div: Div, tag: str, body: list[str], *classes: str, style: str = ""
    ) -> list[str]:
        column = column_classes(div.options.column)
        opening = opening_tag(
            tag, *classes, column, label=div.label, attributes=div.attributes, style=style
        )
        return wrapped(self.article, opening, body)

    def _plain(self, div: Div) -> list[str]:
        body, names = self._body(div), div.attributes.classes
        if div.tag in ("thead", "tbody", "tr", "td", "th", "dt", "dd"):
            return wrapped(
                self.article, opening_tag(div.tag, attributes=div.attributes, needs=""), body
            )
        classes, style, values = [], "", dict(div.attributes.values)
        spans = _grid_spans(div)
        if "columns" in names:
            classes.append("pp-columns")
        elif "grid" in names and any(map(_grid_spans, div.inner)):
            # Material has a `grid` of its own.
            classes, names = ["pp-grid"], tuple(name for name in names if name != "grid")
        if "column" in names and "width" in values:
            style = f"flex: 0 1 {css_length(values.pop('width'))}"
        elif spans:
            style = f"--pp-span: {spans.get('', 12)}; --pp-wide-span: {[*spans.values()][-1]}"
        if "hidden" in names:
            values["hidden"] = "hidden"
        shown = replace(div)
        shown.attributes = Attributes(names, values)
        return self._around(shown, div.tag, body, *classes, style=style)

    def _title(self, div: Div) -> str:
        return self.writer.words(div.title).replace("\n", " ").strip()

    def _callout(self, callout: Callout) -> list[str]:
        title, article = self._title(callout), self.article
        if name := self.labels.name(callout.label, captioned=bool(title)):
            title = f"{escape(name)} {title}".strip()
        if not title and (callout.collapse or callout.appearance == "default"):
            title = callout.kind.capitalize() or ("Details" if callout.collapse else "")
        classes = [_ADMONITIONS.get(callout.kind, callout.kind), "pp-callout"]
        if callout.appearance != "default":
            classes.append("pp-callout--simple")
        if not (callout.icon and callout.kind):
            classes.append("pp-callout--no-icon")
        body = self._body(callout)
        if not callout.collapse:
            head = [f"{one_line(article, title)}\n{{: .admonition-title }}"] if title else []
            return self._around(callout, "div", [*head, *body], "admonition", *classes)
        summary = wrapped(article, "<summary>", [one_line(article, title)])
        tag = "details" if callout.collapse == "true" else 'details open="open"'
        return self._around(callout, tag, [*summary, *body], *classes)

    def _theorem(self, theorem: Theorem) -> list[str]:
        name, title = escape(self.labels.name(theorem.label)), self._title(theorem)
        tag, stop = ("b", "") if name else ("i", ".")
        words = " ".join(filter(None, [name or theorem.kind.capitalize(), title and f"({title})"]))
        inline = self.article.inline
        head = inline(f'<{tag} class="pp-theorem-name">') + words + stop + inline(f"</{tag}>")
        body = self._body(theorem)
        opens_with_words = theorem.inner and isinstance(theorem.inner[0], model.Paragraph)
        if opens_with_words and not theorem.options.has_layout:
            return self._around(theorem, "div", [f"{head} {body[0]}"], "pp-theorem")
        return self._around(theorem, "div", [head, *body], "pp-theorem")

    def _float(self, div: Float) -> list[str]:
        body, kind = self._body(div), div.label.partition("-")[0]
        if kind not in model.FLOATS:
            kind = "tbl" if div.options.tbl_cap else "lst" if div.options.lst_cap else "fig"
        return self.framed(div, self.writer.words(div.caption), body, kind)

    def framed(
        self, part: Float | model.Figure | model.Table, caption: str, body: list[str], kind: str
    ) -> list[str]:
        """Returns `body` with the part's number, options and attributes, and this caption."""
        return framed(
            self.article,
            self.labels,
            part.label,
            caption,
            body,
            kind=kind,
            options=part.options,
            column=part.options.column,
            attributes=part.attributes,
        )

    def _tabs(self, tabs: Tabs) -> list[str]:
        own = [block for block in tabs.inner if isinstance(block, Div) and block.tag == "tab"]
        above = self._text(tabs.inner[: len(tabs.inner) - len(own)])
        pages = []
        for tab in own:
            title, text = self._title(tab), self._text(tab.inner)
            if tab.label:
                title += self.article.inline(f'<span id="{escape(tab.label)}"></span>')
            pages.append((title, text, "active" in tab.attributes.classes))
        if not own:
            above, pages = _printed_tabs(above)
        blocks = [above]
        for number, (title, text, is_active) in enumerate(pages):
            marks = "!" * (number == 0) + "+" * is_active
            blocks.append(f'==={marks} "{title}"\n\n{indent(text, "    ")}')
        return self._around(tabs, "div", blocks, "pp-tabs")


def _printed_tabs(markdown: str) -> tuple[str, list[tuple[str, str, bool]]]:
    """A cell may print the headings. Returns what stands above the first, and the tabs."""
    lines = markdown.split("\n")
    headings = [t for t in parse_blocks(markdown) if t.type == "heading_open" and not t.level]
    starts = [token.map[0] for token in headings if token.map and token.tag == headings[0].tag]
    pages = []
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=False):
        title, _, attributes = lines[start].lstrip("# ").partition(" { ")
        pages.append((title, "\n".join(lines[start + 1 : stop]), ".active" in attributes))
    return "\n".join(lines[: starts[0]] if starts else lines), pages


def _grid_spans(block: Part) -> dict[str, int]:
    """How many of Bootstrap's 12 columns the block takes, by screen size, the smallest first."""
    found = filter(None, map(_GRID_SPAN.fullmatch, block.attributes.classes))
    spans = {match[1] or "": int(match[2]) for match in found}
    return {size: spans[size] for size in ("", "sm", "md", "lg", "xl", "xxl") if size in spans}


def _shows_nothing(block: Part) -> bool:
    """Whether this is a comment, a footnote or a link's definition, which takes no place."""
    if isinstance(block, model.Container):
        return bool(block.footnote)
    if not isinstance(block, model.Paragraph):
        return False
    for part in block.inner:
        text = getattr(part, "text", "x")
        is_definition = isinstance(part, model.Link) and part.is_definition
        if text.strip() and not text.startswith("<!--") and not is_definition:
            return False
    return True

"""A post's prose in the Markdown that Jupyter reads."""

import re
from collections.abc import Callable, Sequence
from textwrap import dedent

from proofpages import html
from proofpages.posts import model
from proofpages.posts.fences import fenced
from proofpages.posts.inline import with_words
from proofpages.posts.model import Cell, Part
from proofpages.posts.post import Post
from proofpages.posts.titles import plain_words
from proofpages.posts.writing import Writer
from proofpages.render.footnotes import MENTION
from proofpages.render.labels import Labels
from proofpages.render.speaker_notes import NOTES, is_deck

# The first line of a call-out or tab.
_OPENER = re.compile(r'(?:!!!|\?\?\?\+?|===[!+]*) *(?P<kind>[\w-]*)[^"]*(?:"(?P<title>.*)")?\s*')
# The lines around one of PyMdown's blocks.
_SLASHES = re.compile(r"(?m)^/{3,}(?: *(?P<kind>[\w-]+) *(?:\| *(?P<title>.*))?)? *$")
_TABLE_TAGS = ("table", "thead", "tbody", "tr", "th", "td", "dl", "dt", "dd")
_CELL, _NOTE = "\ue0f2", "\ue0f3"


class JupyterProse(Writer):
    """Writes Markdown for Jupyter, with `_CELL` wherever one of `cells` stands."""

    def __init__(self, post: Post, labels: Labels, computed: Callable[[Part], str]) -> None:
        self.labels = labels
        self.computed, self.cells = computed, list[Cell]()
        self.hidden: set[Cell] = set()
        self.is_deck, self.keeps_hidden = is_deck(post.meta), post.meta.get("keep-hidden") is True
        # The asides that are open, counting from the speaker's note that is being written.
        self.asides = html.Balance({"aside"})
        self.footnotes = set(post.footnotes)
        self.footnote_numbers: dict[str, int] = {}
        # Each `[name]: address`, by its name in lower case.
        self.definitions: dict[str, str] = {}

    def stretches(self, post: Post) -> list[str]:
        """Returns the prose around the cells, less any speaker's notes."""
        between = self.blocks(post.pieces).split(_NOTE)
        between[1::2] = [_CELL * note.count(_CELL) for note in between[1::2]]
        return [self._with_definitions(prose) for prose in "".join(between).split(_CELL)]

    def _with_definitions(self, prose: str) -> str:
        """Jupyter reads each cell by itself, so each gets the addresses that its links name."""
        lowered = prose.lower()
        used = [line for name, line in self.definitions.items() if f"[{name}]" in lowered]
        return "\n\n".join([prose.rstrip("\n"), *used]) if used else prose

    def _footnote_mark(self, mention: re.Match[str]) -> str:
        name, numbers = mention[1], self.footnote_numbers
        if name not in self.footnotes:
            return mention[0]
        return f"<sup>{numbers.setdefault(name, len(numbers) + 1)}</sup>"

    def _text(self, text: str) -> str:
        """Jupyter has neither footnotes nor PyMdown's blocks."""
        text = _SLASHES.sub(_bold_title, text)
        return with_words(text, lambda words: MENTION.sub(self._footnote_mark, words))

    def _is_in_note(self, tag: str) -> bool:
        return bool(self.asides.open or html.select(tag, NOTES))

    def _note_tag(self, tag: str) -> str:
        """Leaves `_NOTE` where a speaker's note starts, and where it ends."""
        start = "" if self.asides.open else _NOTE
        self.asides.feed(tag)
        return start + ("" if self.asides.open else _NOTE)

    def part(self, part: Part) -> str:
        if isinstance(part, model.Container) and part.kind == "indented":
            # Jupyter knows no call-outs, and would show what is indented as code.
            title = self.words(part.title)
            if opener := _OPENER.fullmatch(title):
                title = _bold_title(opener)
            elif part.footnote:
                title = "\n" + title.replace(":", "", 1)
            return f"{title}\n{dedent(self.blocks(part.inner))}"
        if isinstance(part, model.Text):
            return self._text(part.text)
        if isinstance(part, model.Div) and part.tag == "aside":
            return self._speaker_notes(part)
        is_comment = isinstance(part, model.Html) and part.text.startswith("<!--")
        if is_comment:
            return ""
        if self.is_deck and isinstance(part, model.Html) and self._is_in_note(part.text):
            return self._note_tag(part.text)
        return super().part(part)

    def _speaker_notes(self, notes: model.Div) -> str:
        self.asides.feed("<aside>")
        cells = self.blocks(notes.inner).count(_CELL)
        self.asides.feed("</aside>")
        return _CELL * cells

    def link(self, link: model.Link) -> str:
        words = self.words(link.inner)
        if not link.is_definition:
            return f"{'!' * link.picture}[{words}]{link.tail}"
        self.definitions[words.lower()] = f"[{words}]{link.tail}"
        return ""

    def span(self, span: model.Span) -> str:
        words = self.words(span.inner)
        return f"({words})" if {"aside", "column-margin"} & set(span.attributes.classes) else words

    def _named(self, label: str, words: Sequence[Part]) -> str:
        """A caption or title, after its number."""
        text = self.words(words)
        return f"{self.labels.name(label, captioned=bool(text))} {text}".strip()

    def _div(self, div: model.Div) -> str:
        """Cells may cut a block in two, so it gets a title or caption and no box."""
        if div.tag in _TABLE_TAGS:
            return f"<{div.tag}>\n{self.blocks(div.inner)}\n\n</{div.tag}>"
        is_float = isinstance(div, model.Float)
        title = "" if is_float else self._named(div.label, div.title)
        title = title or getattr(div, "kind", "").capitalize()
        inner = self.blocks(div.inner).strip("\n")
        caption = self._named(div.label, div.caption) if is_float else ""
        return "\n" + "\n\n".join(filter(None, [title and f"**{title}**", inner, caption])) + "\n"

    def _under(self, code: Cell | model.Fence) -> str:
        """The annotations and captions of a cell or fence."""
        paragraphs, listed = [], 0
        for caption in (each for each in code.inner if isinstance(each, model.Caption)):
            listed += caption.role == "listed"
            labels = {"listing": code.options.lst_label, "listed": f"{code.label}-{listed}"}
            if caption.role == "annotations":
                paragraphs.append(self.blocks(caption.inner).strip("\n"))
            else:
                paragraphs.append(self._named(labels.get(caption.role, code.label), caption.inner))
        if isinstance(code, Cell) and not model.captions(code, "caption") and not listed:
            paragraphs += filter(None, [self.labels.name(code.label)])
        return "".join(f"\n\n{paragraph}" for paragraph in paragraphs)

    def _hides(self, cell: Cell) -> bool:
        return not self.keeps_hidden and (bool(self.asides.open) or not cell.options.include)

    def active(self, part: Part) -> str:
        if isinstance(part, model.Div):
            return self._div(part)
        has_captions = isinstance(part, Cell | model.Fence) and not isinstance(part, model.Claim)
        inner = "" if has_captions else self.words(part.inner)
        match part:
            case model.Embed():
                return part.text if part.instead is None else part.instead
            case model.Note():
                return f" ({inner})"
            case model.Claim():
                return inner
            case Cell(inline=False) if self._hides(part):
                if part.options.eval and part.code:
                    self.cells.append(part)
                    self.hidden.add(part)
                return _CELL if part in self.hidden else ""
            case Cell(inline=False) if part.options.eval:
                self.cells.append(part)
                return f"{_CELL}{self._under(part)}\n"
            case Cell(inline=False):
                return fenced(part.language, part.code) + self._under(part)
            case model.Listing():
                return fenced("python", self.computed(part))
            case model.Fence():
                opening, _, rest = part.markdown.partition("\n")
                markup = opening.removesuffix(opening.lstrip(" `~"))
                return f"{markup}{part.language}\n{rest}{self._under(part)}"
            case model.Formula():
                tex = self.computed(part) or part.tex
                return f"$${tex}$$" if part.display else f"${tex}$"
            case model.Heading():
                number = self.labels.sections.get(part, "")
                return " ".join(filter(None, ["#" * part.level, number, inner]))
            case model.Figure():
                picture = f"![{plain_words(part.inner)}]{part.picture.tail}"
                picture = f"[{picture}]{part.link.tail}" if part.link else picture
                return f"{picture}\n\n{self._named(part.label, part.inner)}\n"
            case model.Table():
                return f"{self.rows(part)}\n\n{self._named(part.label, part.inner)}"
        return self.computed(part)


def _bold_title(opener: re.Match[str]) -> str:
    title = opener["title"]
    if title is None:
        title = (opener["kind"] or "").capitalize()
    return f"**{title.strip()}**\n" if title.strip() else ""

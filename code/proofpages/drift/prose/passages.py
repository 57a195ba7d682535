"""What the author typed, a block at a time, less whatever is marked `.quoted`."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field

from proofpages import html
from proofpages.findings import Place
from proofpages.posts import model
from proofpages.posts.claims import WORDED_KEYS, is_quoted
from proofpages.posts.frontmatter import read_yaml
from proofpages.posts.model import Cell, Part, Table
from proofpages.posts.post import Post
from proofpages.posts.sentences import FORMULA_VALUE, Dialect, read_words

# Stands for a part that the author did not type, so that its neighbours do not join up.
GAP = "\ufffc"

_TEX = {
    r"\{,\}": ",",
    r"(?<=\d)\\[,;! ](?=\d)": "\u2009",
    r"\\(?:times|cdot)(?![a-z])": "×",
    r"\\(?:approx|sim|simeq)(?![a-z])": "≈",
    r"\\(?:leq?|lt)(?![a-z])": "<",
    r"\\(?:geq?|gt)(?![a-z])": ">",
    r"\\(?:to|rightarrow)(?![a-z])": "→",
    r"\\(?:label|tag|ref|eqref|[hv]space)\*?\{[^{}]*\}": GAP,
    r"\\[,;!]|\\(?=%)|(?<=\^)\{|\\(?:left|right)(?![a-z])": "",
    r"\\[a-zA-Z]+|[{}]": " ",
}
# Emphasis, escapes and addresses. A star between two digits is a product.
_MARKUP = re.compile(r"\w{1,9}://\S+|(?<![\d *])\*+|(?<![\d*])\*+(?! )|`|(?<!\w)_+|(?<!_)_++(?!\w)")
_CLOSING_STARS = re.compile(r"(?<=[\d%])\*+(?![\d*]| {1,9}\d|-\d)")


@dataclass(eq=False)
class Passage:
    """A paragraph, heading, caption or table row as plain text."""

    # How many of the post's cells stand above it.
    position: int
    # The first row, if this is a later row of a table.
    header: "Passage | None" = None
    # Whether an inline value would be evaluated here.
    takes_values: bool = True
    text: str = ""
    _pieces: list[str] = field(default_factory=list)
    _starts: list[int] = field(default_factory=list)
    _places: list[Place] = field(default_factory=list)
    _length: int = 0

    def add(self, text: str, place: Place) -> None:
        for below, line in enumerate(text.splitlines(keepends=True)):
            self._starts.append(self._length)
            self._places.append(place.down(below))
            self._pieces.append(line)
            self._length += len(line)

    def close(self) -> None:
        self.text = "".join(self._pieces).replace("\n", " ")

    def place_at(self, offset: int) -> Place:
        return self._places[bisect_right(self._starts, offset) - 1]


def passages_of(post: Post) -> list[Passage]:
    """Returns the passages of the front matter and the text, in reading order."""
    reader = _Reader(post)
    # The values of the front matter have lost their marks.
    typed = read_yaml(post.front.text, post.front.place, "front matter")[0]
    for key in WORDED_KEYS:
        reader.plain(str(typed.get(key) or ""), post.front.at(key))
    reader.read(post.pieces, Passage(0))
    for passage in reader.passages:
        passage.close()
    return [passage for passage in reader.passages if passage.text.strip(GAP)]


class _Reader:
    def __init__(self, post: Post) -> None:
        self.passages: list[Passage] = []
        self.numbers = {cell: number for number, cell in enumerate(post.cells, 1)}
        self.position = 0
        self.lines = {(at.path, at.cell): (at.line, text.split("\n")) for text, at in post.chunks}
        # The raw HTML element of class `quoted` that is open, and how many of its name are.
        self.quoting, self.depth = "", 0

    def _open(self, header: Passage | None = None, takes_values: bool = True) -> Passage:
        self.passages.append(Passage(self.position, header, takes_values))
        return self.passages[-1]

    def _pass(self, parts: Iterable[Part]) -> None:
        for part in parts:
            if isinstance(part, Cell):
                self.position = self.numbers.get(part, self.position)

    def plain(self, text: str, place: Place) -> None:
        """Words that stand in a setting or an attribute."""
        parts = read_words(" ".join(text.split()), place, Dialect(None))
        self.read(parts, self._open(takes_values=False))

    def read(self, parts: Iterable[Part], passage: Passage) -> None:
        """Adds words to `passage`. Whatever else holds words gets passages of its own."""
        for part in parts:
            self._pass([part])
            if is_quoted(part):
                self._pass(model.walk([part]))
                passage.add(GAP, part.place)
            elif isinstance(part, model.Embed):
                shown = html.without(part.text, ".quoted, pre")
                self.plain(FORMULA_VALUE.sub(GAP, html.plain_text(shown)), part.place)
            elif isinstance(part, model.Html):
                self._tag(part, passage)
            elif isinstance(part, model.Text):
                passage.add(GAP if self.depth else _plain(part.text), part.place)
            elif isinstance(part, model.Formula):
                self._pass(part.inner)
                passage.add(GAP if self.depth else _from_tex(part.tex), part.place)
            elif isinstance(part, model.Span | model.Link | model.Claim):
                self._alt_text(part)
                self.read(part.inner, passage)
            else:
                passage.add(GAP, part.place)
                self._alt_text(part)
                self._inside(part)

    def _inside(self, part: Part) -> None:
        for held in (getattr(part, "title", ()), part.inner, getattr(part, "caption", ())):
            if held:
                self.read(held, self._open())
        if isinstance(part, Table):
            header = None
            for row in part.rows:
                self.read(row.inner, passage := self._open(header))
                header = header or passage
            self.read([part.grid] if part.grid else [], self._open())

    def _alt_text(self, part: Part) -> None:
        picture = part.picture if isinstance(part, model.Figure) else part
        if alt := picture.attributes.values.get("fig-alt"):
            self.plain(alt, part.place)
        elif isinstance(part, Cell) and part.options.fig_alt and part.options.shows_output:
            alts = part.options.fig_alt
            self.plain(alts if isinstance(alts, str) else GAP.join(alts), self._alt_place(part))

    def _alt_place(self, cell: Cell) -> Place:
        """The line of a cell's `fig-alt` option."""
        first, lines = self.lines.get((cell.place.path, cell.place.cell), (0, []))
        options = lines[cell.place.line - first : cell.code_place.line - first]
        below = (at for at, line in enumerate(options) if re.search("fig[-._]alt", line))
        return cell.place.down(next(below, 0))

    def _tag(self, tag: model.Html, passage: Passage) -> None:
        self._pass(model.walk(tag.inner))
        if self.depth:
            opens = re.match(rf"(?i)<(/?){self.quoting}\b", tag.text)
            self.depth += (-1 if opens[1] else 1) if opens else 0
        elif "quoted" in tag.text and (marked := html.select(tag.text, ".quoted")):
            if marked[0].tag != "img" and f"</{marked[0].tag}" not in tag.text:
                self.quoting, self.depth = re.escape(marked[0].tag), 1
        elif "alt" in tag.text:
            for picture in html.select(tag.text, "img[alt]"):
                self.plain(FORMULA_VALUE.sub(GAP, picture.get("alt")), tag.place)
        # What follows is an exponent or a footnote's mark.
        passage.add("^" if tag.text.lower() == "<sup>" else GAP, tag.place)


def _plain(markdown: str) -> str:
    text = _CLOSING_STARS.sub("", _MARKUP.sub("", re.sub(r"\\(?=[*%])", "", markdown)))
    return re.sub(r"&#?\w{1,9};", lambda entity: html.plain_text(entity[0]).strip("\n"), text)


def _from_tex(tex: str) -> str:
    text = FORMULA_VALUE.sub(GAP, tex)
    for pattern, plain in _TEX.items():
        text = re.sub(pattern, plain, text)
    return text

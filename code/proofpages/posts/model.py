"""A post is a tree of parts, each of which knows its true place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from proofpages import html
from proofpages.findings import Finding, Place
from proofpages.posts.attributes import Attributes
from proofpages.posts.options import Options

# What can be numbered, by the prefix of its label.
FLOATS = {"fig": "Figure", "tbl": "Table", "lst": "Listing"}
CALLOUTS = {"nte": "Note", "tip": "Tip", "wrn": "Warning", "imp": "Important", "cau": "Caution"}
THEOREMS = {
    "thm": "Theorem",
    "lem": "Lemma",
    "cor": "Corollary",
    "prp": "Proposition",
    "cnj": "Conjecture",
    "def": "Definition",
    "exm": "Example",
    "exr": "Exercise",
    "sol": "Solution",
    "rem": "Remark",
    "alg": "Algorithm",
}
_DEFAULTS = Options()
KINDS = {**FLOATS, "eq": "Equation", "sec": "Section", **CALLOUTS, **THEOREMS}


@dataclass(eq=False)
class Part:
    place: Place
    # A container's blocks; the words of a paragraph, heading, link or span; or a caption.
    inner: Sequence["Part"] = field(default=(), kw_only=True)
    label: str = field(default="", kw_only=True)
    attributes: Attributes = field(default=Attributes(), init=False)
    # How a block is written: whether under a blank line, and how far into its container.
    spaced: bool = field(default=True, init=False)
    indent: int = field(default=0, init=False)
    # What is wrong with it, and what has no effect. Kept here, since a block may yet hide it.
    faults: tuple[Finding, ...] = field(default=(), init=False)
    notices: tuple[Finding, ...] = field(default=(), init=False)


@dataclass(eq=False)
class Text(Part):
    """Words as typed, with emphasis and code spans. Its lines are the file's, from `place` down."""

    text: str


@dataclass(eq=False)
class Raw(Part):
    """Markdown with no words of the author's: a rule, an escape or indented code."""

    text: str


class Html(Raw):
    """A tag, a comment, or a whole element such as a script."""


@dataclass(eq=False)
class Embed(Html):
    """Finished HTML, in which nothing is Markdown: a raw block, or what a shortcode makes."""

    block: bool = False
    instead: str | None = None  # Markdown for a notebook, where this HTML would not work


class Note(Part):
    """An inline footnote, `^[words]`."""


@dataclass(eq=False)
class Caption(Part):
    """Words that belong to a cell or fence: its `caption`, one `listed` for each of its outputs,
    that of its code as a `listing`, or the list of its `annotations`."""

    role: str


@dataclass(eq=False)
class Span(Part):
    """`[words]{attributes}`."""

    braces: str = ""  # the attributes as typed


@dataclass(eq=False)
class Link(Part):
    """A link or picture. `[name]: address` is one too, and the only one to hold that address."""

    address: str
    picture: bool = False
    tail: str = ""  # the address and title as typed
    braces: str = ""

    @property
    def is_definition(self) -> bool:
        return self.tail.startswith(":")


class Paragraph(Part):
    pass


@dataclass(eq=False)
class Container(Part):
    """A list, item or quote; or what is `indented` under its title, as in a call-out or tab."""

    kind: str
    title: Sequence[Part] = ()
    marker: str = ""  # of an item
    footnote: str = ""  # the name in `[^name]:`, if that is how its title starts


@dataclass(eq=False, kw_only=True)
class Div(Part):
    """A `:::` block, or another element that holds blocks. Without a `tag`, it adds nothing."""

    tag: str = "div"
    title: Sequence[Part] = ()
    caption: Sequence[Part] = ()
    options: Options = _DEFAULTS


class Callout(Div):
    kind = ""
    collapse = ""  # "true" or "false" if it can be folded
    appearance = "default"
    icon = True


class Theorem(Div):
    kind = ""  # "proof", "remark" or "solution", for one without a number


class Tabs(Div):
    """It holds a `Div` with the tag "tab" for each tab."""


class Float(Div):
    """Anything with a caption, numbered as a figure, table or listing."""


@dataclass(eq=False)
class Cell(Part):
    code: str
    code_place: Place
    options: Options
    language: str = "python"
    inline: bool = False
    header: str = ""  # its options as typed, if `echo: fenced` shows them

    @property
    def expression(self) -> str:
        """An inline value's or a claim's code, as typed."""
        return self.code

    @property
    def called(self) -> str:
        """How a message names it."""
        return f"the inline value `{self.code}`" if self.inline else "this cell"


class Claim(Cell):
    """`[words]{claim="expression"}`. It runs as an inline value does, and shows its words."""

    @property
    def expression(self) -> str:
        return self.code.removeprefix("assert ")

    @property
    def called(self) -> str:
        return f"the claim `{self.expression}`"


@dataclass(eq=False)
class Listing(Part):
    # A dotted name, or a snippet's path with its section or lines.
    target: str
    snippet: bool = False
    fence: str = ""


@dataclass(eq=False)
class Fence(Part):
    """Code that is shown and not run."""

    language: str
    code: str
    markdown: str
    unchecked: bool
    options: Options = _DEFAULTS


@dataclass(eq=False)
class Formula(Part):
    tex: str
    display: bool


@dataclass(eq=False)
class Reference(Part):
    """`@fig-x`, or `@other-post#fig-x`."""

    target: str
    post: str = ""
    # How to show the number, as in "({})". By default it follows the word for its kind.
    form: str = ""


@dataclass(frozen=True)
class Cited:
    key: str
    before: str = ""
    after: str = ""
    year_only: bool = False


@dataclass(eq=False)
class Citation(Part):
    items: list[Cited]
    typed: str
    bracketed: bool


@dataclass(eq=False)
class Heading(Part):
    level: int


@dataclass(eq=False)
class Figure(Part):
    """A Markdown picture with a caption or a `fig-` label."""

    picture: Link
    link: Link | None = None  # around the picture
    options: Options = _DEFAULTS


@dataclass(eq=False)
class Table(Part):
    rows: list[Paragraph]  # a line each
    grid: Div | None = None  # in place of rows, where cells hold blocks
    options: Options = _DEFAULTS


def walk(parts: Iterable[Part]) -> list[Part]:
    """Returns the parts and all that they hold, in reading order."""
    found = []
    for part in parts:
        found.append(part)
        if isinstance(part, Container | Div) and part.title:
            found += walk(part.title)
        if part.inner:
            found += walk(part.inner)
        if isinstance(part, Table):
            found += walk([part.grid] if part.grid else part.rows)
        elif isinstance(part, Div):
            found += walk(part.caption)
    return found


def captions(part: Cell | Fence, role: str) -> list[Caption]:
    """Returns those of the part's captions that have this role."""
    return [each for each in part.inner if isinstance(each, Caption) and each.role == role]


def links_in(parts: Iterable[Part]) -> list[Link]:
    """Returns the links and pictures among these parts, of Markdown or raw HTML."""
    links: list[Link] = []
    for part in parts:
        if isinstance(part, Figure):
            links += filter(None, [part.picture, part.link])
        elif isinstance(part, Link) and part.address:
            links.append(part)
        elif isinstance(part, Html):
            for address in html.addresses(part.text):
                above = part.text.count("\n", 0, max(part.text.find(address), 0))
                links.append(Link(part.place.down(above), address))
    return links

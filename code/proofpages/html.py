"""HTML, read as a browser reads it. Edits are spliced in, and the rest stays as typed."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from html import escape
from itertools import accumulate

import turbohtml
from turbohtml import Token, TokenType
from turbohtml.rewrite import rewrite

_ADDRESSES = frozenset({"href", "src", "poster", "xlink:href"})
_WITH_ADDRESSES = (
    "[href]:not(base), [src], [srcset], [poster], object, image, use, a, style, [style*='url(' i]"
)
_IN_SRCSET = re.compile(r"(?P<address>[^\s,](?:\S*[^\s,])?)(?:,|[^,]*)")
# Comments and strings are matched only to be passed over.
_IN_CSS = re.compile(
    r"""(?is)/\*.*?(?:\*/|$)|"[^"]*"|'[^']*'"""
    r"""|\burl\(\s*(["']?)(?P<address>(?<=")[^"]*|(?<=')[^']*|[^\s"'()]*)\1\s*\)"""
)
# Elements that last beyond their paragraph when left open.
_LASTING = frozenset(
    """div details center section aside blockquote figure table ul ol dl pre p form article main
    h1 h2 h3 h4 h5 h6 b i u s em strong font a code small big sub sup""".split()  # noqa: SIM905
)
_CELLS = ("td", "th", "text")
_LINES = ("tr", "p", "div", "li", "h1", "h2", "h3", "h4", "h5", "h6", "caption", "br")
# The one element in which even a lone table cell is allowed.
_ANYWHERE = "template"
Edit = tuple[int, int, str]


class Element:
    """An element, and where it stands in the HTML that it was read from."""

    def __init__(self, node: turbohtml.Element, html: str) -> None:
        place = node.source_location
        assert place
        self.node, self.html, self.tag, self.places = node, html, node.tag, place.attrs
        self.start, self.inner_start = place.start_tag.start_offset, place.start_tag.end_offset
        if place.end_tag:
            self.inner_end, self.end = place.end_tag.start_offset, place.end_tag.end_offset
        else:
            self.inner_end = self.end = max(self.inner_start, _implied_end(node, html))

    def get(self, name: str) -> str:
        """The value of an attribute, or "" without one."""
        value = self.node.attrs.get(name) or ""
        return value if isinstance(value, str) else " ".join(value)

    @property
    def outer(self) -> str:
        return self.html[self.start : self.end]

    @property
    def inner(self) -> str:
        return self.html[self.inner_start : self.inner_end]

    def setting(self, name: str, value: str | None) -> Edit:
        """The edit that gives an attribute this value, or removes it for None."""
        written = "" if value is None else f'{name}="{escape(value)}"'
        if name not in self.places:
            after_name = self.start + 1 + len(self.tag)
            return after_name, after_name, written and f" {written}"
        start, end = self.places[name].start_offset, self.places[name].end_offset
        if value is None and self.html[start - 1] == " " and self.html[end] in " >":
            start -= 1
        return start, end, written


def _implied_end(node: turbohtml.Element, html: str) -> int:
    """Where an element with no closing tag ends: at the next one, or with its parent."""
    if not len(node):
        return 0
    while isinstance(parent := node.parent, turbohtml.Element):
        after = node.next_sibling
        if isinstance(after, turbohtml.Element) and after.source_location:
            return after.source_location.start_tag.start_offset
        if parent.source_location and parent.source_location.end_tag:
            return parent.source_location.end_tag.start_offset
        node = parent
    return len(html)


def select(html: str, selector: str) -> list[Element]:
    """The elements that a CSS selector matches, in order. `:scope > p` is a top-level paragraph."""
    if "<" not in html:
        return []
    # The parser would count "\r\n" as one character.
    tree = turbohtml.parse_fragment(html.replace("\r", " "), _ANYWHERE, source_locations=True)
    # It also makes up elements, such as a table's body, and repeats those that overlap others.
    typed = (Element(node, html) for node in tree.select(selector) if node.source_location)
    by_start: dict[int, Element] = {}
    for element in typed:
        by_start.setdefault(element.start, element)
    return [by_start[start] for start in sorted(by_start)]


def spliced(html: str, edits: Iterable[Edit]) -> str:
    """`html` with each (start, end, new text) put in. One that starts inside another is void."""
    parts, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[0]):
        if start >= done:
            parts += [html[done:start], new]
            done = end
    return "".join(parts) + html[done:]


def replaced(html: str, selector: str, change: Callable[[Element], str]) -> str:
    """`html` with what `change` returns in the place of each outermost match."""
    return spliced(html, ((e.start, e.end, change(e)) for e in select(html, selector)))


def without(html: str, selector: str) -> str:
    """`html` less the matching elements and all that they hold."""
    return replaced(html, selector, lambda element: "")


def comments(html: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and words of each comment."""
    at = 0
    for token, typed in tokens(html) if "<!" in html else ():
        if token.type == TokenType.COMMENT:
            yield at, at + len(typed), token.data or ""
        at += len(typed)


def without_comments(html: str) -> str:
    """`html` less its comments."""
    return spliced(html, ((start, end, "") for start, end, _ in comments(html)))


def uncoloured(html: str) -> str:
    """`html` less the colours of its code: most of a post's tags, and of no use off the page."""
    colours = ("pre:not([class]) span", lambda span: span.remove_and_keep_content())
    return rewrite(html, elements=[colours])


def plain_text(html: str, skip: str = "script, style") -> str:
    """The text of `html`, unescaped, less that of the elements which `skip` selects."""
    return _pruned(html, skip).text


def words(html: str) -> str:
    """The same on one line, with one space between words."""
    return " ".join(plain_text(html).split())


def laid_out(html: str) -> str:
    """The text of `html`, with a line for each block and row, and two spaces after each cell."""
    if "<pre" not in html:
        html = html.replace("\n", " ")
    found = select(html, ", ".join(_CELLS + _LINES))
    edits = [(each.inner_end, each.inner_end, "  ") for each in found if each.tag in _CELLS]
    edits += [(each.inner_end, each.inner_end, "\n") for each in found if each.tag in _LINES]
    return plain_text(spliced(html, edits))


def svg_attributes(html: str) -> dict[str, str]:
    """The attributes of the first drawing in `html`, with their names in lower case."""
    for token in turbohtml.tokenize(html) if "<svg" in html else ():
        if token.tag == "svg":
            return dict(token.attrs or ())
    return {}


def is_blank(html: str) -> bool:
    """Whether `html` holds nothing but comments and empty paragraphs."""
    rest = (typed for token, typed in tokens(without_comments(html)) if token.tag != "p")
    return not "".join(rest).strip()


def texts(html: str, selector: str, skip: str) -> list[str]:
    """The text of each element that `selector` matches."""
    return [node.text for node in _pruned(html, skip).select(selector)]


def _pruned(html: str, skip: str) -> turbohtml.Element:
    tree = turbohtml.parse_fragment(html, _ANYWHERE, positions=False)
    for node in tree.select(skip):
        node.extract()
    return tree


def anchors(html: str) -> set[str]:
    """The names that a link to this page, or piece of a page, may give after `#`."""
    named = turbohtml.parse(html, positions=False).select("[id], a[name]")
    names = {node.attrs.get("id") for node in named}
    names |= {node.attrs.get("name") for node in named if node.tag == "a"}
    return {name for name in names if name and isinstance(name, str)}


def with_addresses(html: str, change: Callable[[str], str]) -> str:
    """`html` with every address that a browser would load or link to passed through `change`."""

    def changed(address: str, *, is_link: bool = False) -> str:
        bare = address.strip()
        # Except in a link, `#id` names a shape of the same drawing.
        if not bare or (bare[0] == "#" and not is_link):
            return address
        new = change(bare)
        return address if new == bare else new

    def within(found: re.Match[str]) -> str:
        if not found["address"]:
            return found[0]
        start, end = (at - found.start() for at in found.span("address"))
        return found[0][:start] + changed(found["address"]) + found[0][end:]

    edits = []
    for element in select(html, _WITH_ADDRESSES):
        if element.tag == "style":
            rules = _IN_CSS.sub(within, element.inner)
            edits.append((element.inner_start, element.inner_end, rules))
        for name in element.places:
            old = new = element.get(name)
            if name in _ADDRESSES or (element.tag, name) == ("object", "data"):
                new = changed(old, is_link=element.tag in ("a", "area"))
            elif name == "srcset":
                new = _IN_SRCSET.sub(within, old)
            elif name == "style":
                new = _IN_CSS.sub(within, old)
            if new != old:
                edits.append(element.setting(name, new))
    return spliced(html, edits)


def addresses(html: str) -> list[str]:
    """Every address that `with_addresses` would offer, in order."""
    found = []

    def note(address: str) -> str:
        found.append(address)
        return address

    with_addresses(html, note)
    return found


def tokens(html: str) -> Iterator[tuple[Token, str]]:
    """Each tag, comment and run of text, with the characters that it was read from."""
    lines = [0, 0, *accumulate(len(line) + 1 for line in html.split("\n"))]
    # A tag that never ends gives no token. It goes with the one before, or else counts as text.
    found = list(turbohtml.tokenize(html.replace("\r", " "))) or list(turbohtml.tokenize(" "))
    starts = [lines[token.line] + token.col for token in found[1:]]
    for token, start, end in zip(found, [0, *starts], [*starts, len(html)], strict=False):
        yield token, html[start:end]


class Balance:
    """Fed HTML bit by bit, it drops the closing tags that close nothing of its own."""

    def __init__(self, elements: Collection[str] = _LASTING) -> None:
        """Only the tags of these `elements` count."""
        self.elements = elements
        self.open: list[str] = []
        self.count = Counter[str]()

    def feed(self, html: str) -> str:
        """`html`, less stray closing tags and with those that its own imply."""
        parts = []
        for token, typed in tokens(html):
            if not token.tag or token.tag not in self.elements or token.self_closing:
                parts.append(typed)
            elif token.type == TokenType.START_TAG:
                self.open.append(token.tag)
                self.count[token.tag] += 1
                parts.append(typed)
            elif self.count[token.tag]:
                inner = list(iter(self.open.pop, token.tag))
                for name in (*inner, token.tag):
                    self.count[name] -= 1
                parts += [*(f"</{name}>" for name in inner if name != "p"), typed]
        return "".join(parts)

    def closing(self) -> str:
        """The tags that close what is still open."""
        return "".join(f"</{name}>" for name in reversed(self.open))


def balanced(html: str) -> str:
    """`html` kept to itself, as Jupyter keeps a cell's: it closes just what it opens."""
    balance = Balance()
    return balance.feed(html) + balance.closing()

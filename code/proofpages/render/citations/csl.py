"""A post's citations in the style that its `csl:` names. The derived cache keeps the result."""

from collections.abc import Mapping
from html import escape
from pathlib import Path
from xml.etree import ElementTree

from proofpages.disk import digest
from proofpages.findings import Fault, Place
from proofpages.memo import Memo
from proofpages.posts.model import Citation
from proofpages.render.citations.bibliography import Entry

_CSL = "{http://purl.org/net/xbiblio/csl}"
_LARGEST_STYLE = 2_000_000


class Styled:
    def __init__(
        self,
        path: Path,
        name: str,
        works: Mapping[str, Entry],
        memo: Memo,
        citations: list[Citation],
        uncited: list[str],
    ) -> None:
        self.name, self.works, self.memo, self.uncited = name, works, memo, uncited
        self.style = _read_style(path, name)
        self.numbers = {citation: number for number, citation in enumerate(citations)}
        self._set()

    def _set(self) -> None:
        """A citation's number or letter depends on all the others, so they are set together."""
        mentions = [(citation.items, citation.bracketed) for citation in self.numbers]
        keys = [item.key for items, _ in mentions for item in items] + self.uncited
        fields = {key: self.works[key].fields for key in keys}

        def make() -> tuple[list[str], list[str], dict[str, str]]:
            # These load citeproc-py and pybtex, which a rebuild can do without.
            from proofpages.render.citations.csl_engine import set_in_style
            from proofpages.render.citations.csl_items import as_item

            items = [as_item(key, each) for key, each in fields.items()]
            try:
                return set_in_style(self.style, items, mentions)
            except Exception as error:  # The library raises whatever it runs into.
                problem = f"this citation style cannot be applied ({type(error).__name__}: {error})"
                remedy = "Check it against the CSL 1.0 schema, or choose another style."
                raise Fault.at(Place(self.name), problem, remedy) from None

        key = f"csl {digest(self.style)} {digest(repr((mentions, fields)))}"
        self.citations, self.notes, self.entries = self.memo.keep(key, make)

    def html(self, citation: Citation) -> str:
        """Returns one citation."""
        if citation not in self.numbers:  # It stands in Markdown that a cell displayed.
            self.numbers[citation] = len(self.numbers)
            self._set()
        return self.citations[self.numbers[citation]]

    def reference_list(self) -> str:
        """Returns the list of works, after the notes of a style that has them."""
        notes = "".join(f'<li id="ref-note-{n}">{x}</li>' for n, x in enumerate(self.notes, 1))
        works = "".join(f'<li id="ref-{escape(k)}">{x}</li>' for k, x in self.entries.items())
        listed = f'<ul class="pp-bibliography">{works}</ul>' if works else ""
        return f"<ol>{notes}</ol>{listed}" if notes else listed


def _read_style(path: Path, name: str, *, is_parent: bool = False) -> bytes:
    remedy = "Save the .csl file itself, from https://www.zotero.org/styles"
    if path.stat().st_size > _LARGEST_STYLE:
        problem = f"a citation style may have at most {_LARGEST_STYLE // 10**6} MB"
        raise Fault.at(Place(name), problem, remedy)
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
    except ElementTree.ParseError as error:
        place = Place(name, error.position[0])
        raise Fault.at(place, f"this citation style is not XML: {error}", remedy) from None
    if root.find(f"{_CSL}citation/{_CSL}layout") is not None:
        # Written anew, so that the library meets UTF-8 and no entity.
        return ElementTree.tostring(root, "utf-8")
    link = root.find(f".//{_CSL}link[@rel='independent-parent']")
    if link is None or is_parent:
        raise Fault.at(Place(name), "this file is not a citation style", remedy)
    parent = path.with_name(link.get("href", "").rpartition("/")[2] + ".csl")
    if not parent.is_file():
        problem = f"this style only points to another, {parent.stem}"
        raise Fault.at(Place(name), problem, f"Save {link.get('href')} beside it as {parent.name}")
    return _read_style(parent, name, is_parent=True)

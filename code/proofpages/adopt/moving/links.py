"""Links of the old site, led to the new files. One that already leads there is left as typed."""

import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from html import unescape
from urllib.parse import quote, unquote, urlsplit

from markdown.extensions.toc import slugify
from markdown_it.token import Token

from proofpages import html
from proofpages.adopt.jekyll.links import address_key
from proofpages.adopt.moving.documents import Document
from proofpages.adopt.moving.plan import Page, Plan, listed
from proofpages.findings import Fault, Finding, Place
from proofpages.posts.blocks import with_blocks
from proofpages.posts.dialect import Dialect
from proofpages.posts.file_types import FORMS, form_of
from proofpages.posts.inline import rewritten
from proofpages.posts.model import Heading, walk
from proofpages.posts.prose import read_prose
from proofpages.posts.reading import relative
from proofpages.posts.sentences import read_address
from proofpages.posts.titles import plain_words

SHORTCODE_FILE = re.compile(
    r"""(?<!\{)(\{\{<\s*(?:include|video)\s+["']?)((?<=")[^"\n]+|(?<=')[^'\n]+|[^\s"'>]+)"""
)
_FILE_KEYS = ("image", "bibliography", "csl", "metadata-files")
_ELSEWHERE = re.compile(r"[a-zA-Z][\w+.-]*:|//|\{\{")
UNLINKED = "The words are still there. Link them again, or leave them."
_GONE = "data:,gone"

# Returns the new address for an old one, or None if it leads nowhere.
Lead = Callable[[str], str | None]


class Links:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.by_source = {page.old: page for page in plan.pages}
        self.by_address = plan.by_address()
        self.any_case = {old.casefold(): old for old in plan.files}
        self.base = urlsplit(plan.settings.site_url or "/").path
        self.drafts = {page for page in plan.pages if page.document.meta.get("draft") is True}
        self.headings: dict[Page, dict[str, str]] = {}
        # Files that pages include, each with the first page that does.
        self.included: dict[str, Page] = {}

    def convert(self) -> None:
        """Rewrite every page, and note the files that they need."""
        for page in self.plan.pages:
            self.front_matter(page.document, page)
            self._body(page.document, page.new, page)
        done: set[str] = set()
        while waiting := self.included.keys() - done:
            for old in sorted(waiting):
                done.add(old)
                # As in Quarto, its links are from the page that includes it.
                if form_of(old) in (".md", ".qmd") and (document := self.plan.open(old)):
                    self._body(document, self.plan.moved(old), self.included[old])
                    self.plan.made[self.plan.moved(old)] = document.text

    def front_matter(self, document: Document, page: Page) -> None:
        """Lead the settings that name files to them. The build names those that are missing."""
        meta = document.meta
        for key in _FILE_KEYS:
            names = [name for name in listed(meta.get(key)) if isinstance(name, str)]
            led = [self.lead(name, page, is_path=True) or name for name in names]
            if key == "image" and names and self.lead(names[0], page, is_path=True) is None:
                document.disable(key)
                problem = f"its picture `{names[0]}` does not exist"
                remedy = "`image` is now a comment."
                self.plan.findings.append(Finding(Place(f"docs/{page.new}"), problem, remedy))
            elif led != names:
                document.set(key, led if isinstance(meta[key], list) else led[0])

    def _body(self, document: Document, new: str, page: Page) -> None:
        def convert(text: str, place: Place) -> str:
            def lead(address: str) -> str | None:
                led = self.lead(address, page)
                if led is None:
                    line = text.count("\n", 0, max(text.find(address), 0))
                    self._report(address, place.down(line), page)
                return led

            def shortcode(found: re.Match[str]) -> str:
                if "include" in found[1] and isinstance(old := self._find(found[2], page), str):
                    self.included.setdefault(old, page)
                return found[1] + (self.lead(found[2], page, is_path=True) or found[2])

            return with_links(SHORTCODE_FILE.sub(shortcode, text), lead)

        document.edit_prose(f"docs/{new}", convert)
        for number, cell in enumerate(document.cells, 1):
            for saved in cell.get("outputs") or []:
                self._output(saved.get("data") or {}, Place(f"docs/{new}", 1, number), page)

    def _output(self, data: dict, place: Place, page: Page) -> None:
        def lead(address: str) -> str | None:
            led = address if address.startswith("#") else self.lead(address, page)
            if led is None:
                self._report(address, place, page)
            return led

        for kind, change in (("text/html", _in_html), ("text/markdown", with_links)):
            before = "".join(data.get(kind) or "")
            if (after := change(before, lead)) != before:
                data[kind] = after

    def _report(self, address: str, place: Place, page: Page) -> None:
        why = (
            "it leads to a draft" if self._find(address, page) else "the old site has no such file"
        )
        problem = f"`{address[:200]}` is no longer linked: {why}"
        self.plan.findings.append(Finding(place, problem, UNLINKED))

    def lead(self, address: str, page: Page, *, is_path: bool = False) -> str | None:
        """Returns the address as `page` is to give it, or None if it leads nowhere."""
        if not address or _ELSEWHERE.match(address):
            return address
        path, tail = re.findall(r"(?s)([^?#]*)(.*)", address)[0]
        if is_path:
            path, tail = address, ""
        target = self._find(path, page) if path else page
        if target is None:
            return self._generated(path, page)
        if isinstance(target, Page):
            if target in self.drafts and page not in self.drafts:
                return None
            new, tail = target.new, self._anchor(tail, target)
        else:
            new = self.plan.moved(target)
            if form_of(new) in FORMS[:3] and not is_path and not self._is_download(new):
                return None
            self.plan.copied[target] = None
        as_typed = posixpath.normpath(posixpath.join(posixpath.dirname(page.new), unquote(path)))
        if not path or as_typed == new or (is_path and path == f"/{new}"):
            return path + tail
        led = relative(new, page.new)
        return unquote(led) if is_path else led + tail

    def _is_download(self, new: str) -> bool:
        """A notebook that is no page is published as a file, unless it would be taken for one."""
        return form_of(new) == ".ipynb" and not self.plan.settings.options.get("notebooks")

    def _generated(self, path: str, page: Page) -> str | None:
        """The feed and the site map are no files, and another site may share the host."""
        url = self.plan.settings.site_url
        full = posixpath.normpath(posixpath.join("/", posixpath.dirname(page.address), path))
        name = full.removeprefix(self.base).lstrip("/")
        if url and name in (*self.plan.feeds, "feed.xml", "sitemap.xml"):
            return url + name
        is_outside = path.startswith("/") and not path.startswith(self.base)
        if url and is_outside and posixpath.splitext(path)[1] in ("", ".html"):
            return url.removesuffix(self.base) + path
        return None

    def _find(self, path: str, page: Page) -> Page | str | None:
        """The page or file that a path means, from the page's source or from its old address."""
        path = re.split("[?#]", path)[0] if "#" in path or "?" in path else path
        tried = []
        for spelling in dict.fromkeys([unquote(path), path, path.replace("\\", "/")]):
            for base in (page.old, page.address):
                full = posixpath.join("/", posixpath.dirname(base), spelling)
                full = "/" + posixpath.normpath(full).lstrip("/")
                tried += [full[1:], f"{full}/".removeprefix(self.base).strip("/")]
        for old in tried:
            old = self.plan.file_addresses.get(old, old)
            if old in self.by_source or old in self.plan.files:
                return self.by_source.get(old, old)
        for old in tried:
            # On macOS, where it was written, the case of a name did not matter.
            named = self.any_case.get(old.casefold())
            found = self.by_address.get(address_key(f"/{old}")) or self.by_source.get(named or "")
            if found or named or f"{old}/index.html" in self.plan.files:
                return found or named or f"{old}/index.html"
        return None

    def _anchor(self, tail: str, target: Page) -> str:
        """Pandoc, Jupyter and MkDocs each make a heading's anchor in their own way."""
        query, sign, name = tail.partition("#")
        if name.startswith(("category=", "listing-")):
            return query
        if sign and target not in self.headings:
            self.headings[target] = _headings(target.document)
        if not name or name in self.headings[target].values():
            return tail
        return f"{query}#{self.headings[target].get(_folded(unquote(name)), name)}"


def _folded(words: str) -> str:
    return re.sub(r"^\d+(?=\D)", "", re.sub(r"[\W_]", "", words.casefold()))


def _headings(document: Document) -> dict[str, str]:
    anchors: dict[str, str] = {}
    for _, _, text in document.prose():
        with suppress(Fault):  # The trial of the new blog reports it.
            parts = walk(read_prose(text, Place(""), Dialect(None)))
            for heading in (part for part in parts if isinstance(part, Heading)):
                words = plain_words(heading.inner)
                anchors.setdefault(_folded(words), heading.label or slugify(words, "-"))
            anchors |= {part.label: part.label for part in parts if part.label}
        anchors |= {name: name for name in html.anchors(text)}
    return anchors


def with_links(markdown: str, lead: Lead) -> str:
    """Returns the text with each address passed through `lead`. A dead link keeps its words."""

    def change(token: Token, typed: str) -> str:
        if token.type in ("tag", "element"):
            return _in_html(typed, lead)
        target = token.meta.get("target")
        if token.type not in ("link", "picture", "definition") or not target:
            return typed
        address = read_address(target)
        led = lead(address)
        if led == address:
            return typed
        if led is None and "#fig-" in token.meta.get("attributes", ""):
            led = "data:,"  # It keeps its number, for the text that refers to it.
        elif led is None and token.type != "definition":
            end = typed.rindex(f"]({target})")
            words = typed[typed.index("[") + 1 : end]
            lines = "\n" * typed.count("\n", end)
            return f"{words}<!-- was: {address.replace('--', '- -')}{lines} -->"
        start = typed.rindex(target)
        new = target.replace(address if address in target else target, led or "#", 1)
        return typed[:start] + new + typed[start + len(target) :]

    def in_block(block: Token, typed: str) -> str:
        if block.type != "fence":
            return rewritten(typed, change)
        return _in_html(typed, lead) if block.info.strip() == "{=html}" else typed

    return with_blocks(markdown, in_block)


def _in_html(markup: str, lead: Lead) -> str:
    def change(address: str) -> str:
        led = lead(unescape(address))
        return _GONE + quote(address, safe="/") if led is None else led

    changed = html.with_addresses(markup, change)
    edits = []
    for element in html.select(changed, "*") if _GONE in changed else ():
        for name, at in element.places.items():
            if element.get(name).startswith(_GONE):
                # Under another name, it asks for nothing and still tells what was there.
                was = f'data-was-{name}="{element.get(name).removeprefix(_GONE)}"'
                edits.append((at.start_offset, at.end_offset, was))
    return html.spliced(changed, edits)

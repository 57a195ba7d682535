"""Cross-references and citations, resolved against the whole blog."""

import re
from collections import ChainMap, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from html import escape
from pathlib import Path
from string import ascii_lowercase
from urllib.parse import unquote

from proofpages.findings import Fault, Finding, nearest
from proofpages.memo import Memo
from proofpages.posts.file_types import post_name
from proofpages.posts.inline import KEY
from proofpages.posts.model import Citation, Cited, Reference
from proofpages.posts.post import Post
from proofpages.posts.reading import relative
from proofpages.project import Project
from proofpages.render.article import as_text
from proofpages.render.citations import bibliography
from proofpages.render.citations.bibliography import Entry
from proofpages.render.citations.csl import Styled
from proofpages.render.labels import Labels, number

# Not by the tree, since a link may also stand in a cell's code or among its saved outputs.
_ANCHOR = re.compile(r"""(?m)#((?:[^\s"'\\()#]|\([^\s()]*\))++)(?=[)"'\\]| ["']|$)""")


class Library:
    """What posts can point at: each other's labels, and the works in the BibTeX files."""

    def __init__(
        self, project: Project, posts: list[Post], bib_files: list[Path], memo: Memo
    ) -> None:
        self.project, self.posts, self.memo = project, posts, memo
        self.shared = tuple(project.bibliography or bib_files)
        self._labels: dict[Post, Labels] = {}
        self._works: dict[tuple[Path, ...], Mapping[str, Entry]] = {}

    def labels(self, post: Post) -> Labels:
        if post not in self._labels:
            self._labels[post] = number(post)
        return self._labels[post]

    @cached_property
    def linked(self) -> set[str]:
        """The anchors that any page links to."""
        found = (name for post in self.posts for name in _ANCHOR.findall(post.text))
        return set(map(unquote, found))

    @cached_property
    def homes(self) -> dict[str, list[Post]]:
        homes = defaultdict(list)
        for post in self.posts:
            for label in self.labels(post).numbers:
                homes[label].append(post)
        return dict(homes)

    def file(self, post: Post, key: str, name: str) -> Path:
        """Returns the file that the front matter names under `key`."""
        for base in (post.path.parent, self.project.docs, self.project.root):
            for path in (base / name, base / name.lstrip("/")):
                if path.is_file():
                    return path.resolve()
        what = "citation style" if key == "csl" else key
        problem, remedy = f"the {what} `{name}` does not exist", "Give its path from the post."
        if "://" in name:
            problem = f"the {what} `{name}` is on another site"
            remedy = "A build fetches nothing: save it beside the post, and give its name."
        raise Fault.at(post.front.at(key), problem, remedy)

    def works(self, post: Post) -> Mapping[str, Entry]:
        names = post.meta.get("bibliography", [])
        paths = [self.file(post, "bibliography", name) for name in names]
        if (key := tuple(paths) or self.shared) not in self._works:
            named = [(path, self.project.name(path)) for path in key]
            self._works[key] = bibliography.load(named, self.memo)
        return self._works[key]

    def find(self, reference: Reference, post: Post) -> tuple[Post, str, str]:
        """The post that holds the label, its kind's word, and its number."""
        label, homes = reference.target, [post]
        if reference.post or label not in self.labels(post).numbers:
            homes = [home for home in self.homes.get(label, []) if _is_named(home, reference.post)]
        if not homes:
            hint = nearest(label, self.labels(post).numbers) or nearest(label, self.homes)
            remedy = f"{hint}Label what it points at, or write \\@ for a plain @."
            raise Fault.at(reference.place, f"nothing is labelled `{label}`", remedy)
        if len(homes) > 1:
            problem = f"`{label}` is a label in {' and '.join(home.name for home in homes[:3])}"
            remedy = f"Name the post: @{post_name(homes[0].path)}#{label}"
            raise Fault.at(reference.place, problem, remedy)
        return homes[0], *self.labels(homes[0]).numbers[label]

    def link(self, reference: Reference, post: Post) -> str:
        """The reference as Markdown."""
        home, word, count = self.find(reference, post)
        text = reference.form.replace("{}", count) if reference.form else f"{word}\xa0{count}"
        address = f"#{reference.target}"
        if home is not post:
            address = relative(home.uri, post.uri) + address
            text += f" of “{home.meta.get('title') or post_name(home.path)}”"
        return f"[{as_text(escape(text.strip(), quote=False))}]({address})"


def _is_named(post: Post, name: str) -> bool:
    stem = post.uri.rpartition(".")[0]
    endings = (
        f"/{post.uri}",
        f"/{stem}",
        f"/{stem.removesuffix('/index').removesuffix('/README')}",
    )
    return not name or any(ending.endswith(f"/{name}") for ending in endings)


class Citations:
    """The works that one post cites."""

    def __init__(self, library: Library, post: Post) -> None:
        self.library, self.post = library, post
        self.cited: dict[str, Entry] = {}
        self.findings: list[Finding] = []
        self.styled: Styled | None = None
        try:
            self._begin()
        except Fault as fault:
            self.findings += fault.findings

    def _begin(self) -> None:
        """Take in `nocite`, and set all citations at once if the post names a style."""
        meta = self.post.meta
        for key in re.findall(rf"@(\*|{KEY})", str(meta.get("nocite") or "")):
            if key != "*" and key not in self._works:
                remedy = f"{nearest(key, self._works)}Add it to the bibliography."
                raise Fault.at(self.post.front.at("nocite"), f"unknown citation `{key}`", remedy)
            self.cited |= self._works if key == "*" else {key: self._works[key]}
        if meta.get("csl") and (self.cited or self.post.all(Citation)):
            path = self.library.file(self.post, "csl", str(meta["csl"]))
            known = [
                citation
                for citation in self.post.all(Citation)
                if citation.typed[1:-1] not in self.post.link_names
                and all(item.key in self._works for item in citation.items)
            ]
            name = self.library.project.name(path)
            self.styled = Styled(path, name, self._works, self.library.memo, known, [*self.cited])

    @cached_property
    def _works(self) -> Mapping[str, Entry]:
        """The library's works, lettered where this post cites several of one author and year."""
        works, alike = self.library.works(self.post), defaultdict(list)
        keys = {item.key for citation in self.post.all(Citation) for item in citation.items}
        for work in sorted(
            (works[key] for key in keys if key in works), key=lambda w: (w.text, w.key)
        ):
            alike[work.authors, work.year].append(work)
        lettered = {}
        for group in (group for group in alike.values() if len(group) > 1):
            for work, letter in zip(group, ascii_lowercase, strict=False):
                old, new = f"({work.year})", f"({work.year}{letter})"
                html, text = work.html.replace(old, new, 1), work.text.replace(old, new, 1)
                lettered[work.key] = replace(work, year=work.year + letter, html=html, text=text)
        return ChainMap(lettered, works) if lettered else works  # type: ignore[arg-type]

    def html(self, citation: Citation) -> str | None:
        """Nothing if this is somebody's handle and no citation."""
        if citation.typed[1:-1] in self.post.link_names:
            return None  # a Markdown link, whose address is given further down
        works = self._works
        for item in citation.items:
            if item.key in works:
                self.cited[item.key] = works[item.key]
                continue
            if not self._is_meant(item.key, citation.bracketed):
                return None
            remedy = f"{nearest(item.key, works)}Add it to a .bib file under the docs folder"
            raise Fault.at(
                citation.place,
                f"unknown citation `{item.key}`",
                f"{remedy}, or write \\@ for a plain @.",
            )
        if self.styled:
            text = self.styled.html(citation)
        else:
            links = "; ".join(self._link(item, citation.bracketed) for item in citation.items)
            text = f"({links})" if citation.bracketed else links
        return f'<span class="pp-citation" data-pp-needs="cells">{text}</span>'

    def _is_meant(self, key: str, bracketed: bool) -> bool:
        """Whether an unknown key was meant as a citation."""
        if self.post.ordinary:
            return bracketed and bool(nearest(key, self._works))
        has_year = re.search(r"[A-Za-z]\W?(19|20)\d\d", key)
        if bracketed:
            return bool(self._works or self.post.cells or has_year)
        return bool(self._works and has_year)

    def _link(self, item: Cited, bracketed: bool) -> str:
        work = self.cited[item.key]
        words = f"{work.authors}, {work.year}" if bracketed else f"{work.authors} ({work.year})"
        words = escape(work.year if item.year_only else words)
        link = (
            f'<a href="#ref-{escape(item.key)}" data-preview-text="{escape(work.text)}">{words}</a>'
        )
        return f"{escape(item.before)} {link}{escape(item.after)}".strip()

    def reference_list(self) -> str:
        if self.styled:
            return self.styled.reference_list()
        works = sorted(self.cited.values(), key=lambda work: (work.authors.casefold(), work.year))
        items = "".join(f'<li id="ref-{escape(work.key)}">{work.html}</li>' for work in works)
        return f'<ul class="pp-bibliography">{items}</ul>'
